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
use crate::model::session::{SessionId, State};
use crate::store::{Note, Store};
use crate::time::{MINUTE, Timestamp};

pub fn run(context: &HookContext) -> Result<Reply> {
    let (id, store) = (context.session_id()?, context.store()?);
    if !is_known_to_work(store, id, context.now)?
        && context.record(id, Transition::UsingTool)?.is_none()
    {
        return Ok(Reply::saying("This session was forgotten"));
    }
    let Some(action) = &context.event.tool else { return Ok(Reply::saying("Nothing to say")) };
    let files: Vec<String> = match action {
        Action::Edit { paths } => paths
            .iter()
            .map(|path| tidy(&Path::new(&context.project.dir).join(path)).display().to_string())
            .collect(),
        _ => Vec::new(),
    };
    let (reminder, unnoted) = store.read(|store| {
        let mut reminder = Reminder { clashes: clashes(store, id, &files)?, ..Reminder::default() };
        for learning in context.recall()?.for_action(action)? {
            if !store.has_note(id, Note::Told(&learning.id))? {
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
            store.add_note(id, Note::Warned(&clash.file), context.now)?;
        }
        for learning in &reminder.learnings {
            store.add_note(id, Note::Told(&learning.id), context.now)?;
        }
        context.remind(reminder)
    })?;
    Ok(Reply { context: text, ..Reply::saying("Tool call noted") })
}

/// Whether the store has seen the session at work within the last minute.
fn is_known_to_work(store: &Store, id: &SessionId, now: Timestamp) -> Result<bool> {
    let Some(session) = store.session(id)? else { return Ok(false) };
    Ok(session.state == State::Working && session.last_heartbeat > now - MINUTE)
}
