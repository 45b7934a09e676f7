//! `pre-tool`. It runs on every edit and command, so it writes only when something has changed.

use std::path::Path;

use anyhow::Result;

use super::context::HookContext;
use crate::continuity::clashes::clashes;
use crate::continuity::reminder::Reminder;
use crate::host::reply::Reply;
use crate::model::project::tidy;
use crate::model::session::entry::Action;
use crate::model::session::update::Transition;
use crate::model::session::{Session, State};
use crate::platform::paths::with_slashes;
use crate::store::Note;
use crate::time::MINUTE;

pub fn run(context: &HookContext) -> Result<Reply> {
    let (store, id, reader) = (context.store()?, context.session_id()?, context.reader()?);
    if is_news(context, store.session(id)?) && context.record(id, Transition::UsingTool)?.is_none()
    {
        return Ok(Reply::saying("This session was forgotten"));
    }
    let Some(action) = &context.event.tool else { return Ok(Reply::saying("Nothing to say")) };
    let files: Vec<String> = match action {
        Action::Edit { paths } => paths
            .iter()
            .map(|path| tidy(&Path::new(&context.project.dir).join(path)))
            .map(|path| with_slashes(&path.to_string_lossy()).into_owned())
            .collect(),
        _ => Vec::new(),
    };
    let (reminder, unnoted) = store.read(|store| {
        let mut reminder =
            Reminder { clashes: clashes(store, id, &reader, &files)?, ..Reminder::default() };
        for learning in context.recall()?.for_action(action)? {
            if !store.has_note(&reader, Note::Told(&learning.id))? {
                reminder.learnings.push(learning);
            }
        }
        if context.event.drops_context {
            reminder = Reminder::default(); // A later event may still give it.
        }
        let mut unnoted = false;
        for file in &files {
            unnoted |= !store.has_note(id, Note::Edited(file))?;
        }
        Ok((reminder, unnoted))
    })?;
    if !unnoted && reminder.is_empty() {
        return Ok(Reply::saying("Nothing to say"));
    }
    let text = store.write(|store| {
        for file in &files {
            store.add_note(id, Note::Edited(file), context.now)?;
        }
        if reminder.is_empty() || !context.is_first_to_answer()? {
            return Ok(None);
        }
        for clash in &reminder.clashes {
            store.add_note(&reader, Note::Warned(&clash.file), context.now)?;
        }
        for learning in &reminder.learnings {
            store.add_note(&reader, Note::Told(&learning.id), context.now)?;
        }
        context.remind(reminder)
    })?;
    Ok(Reply { context: text, ..Reply::saying("Tool call noted") })
}

/// Whether the store has to hear that the session is at work.
fn is_news(context: &HookContext, session: Option<Session>) -> bool {
    let Some(session) = session else { return true };
    // A subagent in the background goes on after the turn has ended.
    if context.event.agent.is_some() && session.local.pending.has_ended() {
        return false;
    }
    session.state != State::Working || session.last_heartbeat <= context.now - MINUTE
}
