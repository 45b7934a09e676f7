//! `pre-tool`. It runs on every edit and command, so it writes only when something has changed.

use std::path::Path;

use anyhow::Result;

use super::context::HookContext;
use super::{compaction, start_continuity};
use crate::host::reply::Reply;
use crate::model::project::tidy;
use crate::model::session::entry::Action;
use crate::model::session::update::Transition;
use crate::model::session::{Session, State};
use crate::platform::paths::with_slashes;
use crate::store::{Note, Store};
use crate::tell::{self, Listener, Message};
use crate::time::MINUTE;

pub fn run(context: &HookContext) -> Result<Reply> {
    let (store, id) = (context.store()?, context.session_id()?);
    if is_news(context, store.session(id)?)
        && let Some(None) = context.warn_on_error(context.record(id, Transition::UsingTool))
    {
        return Ok(Reply::saying("This session was forgotten"));
    }
    let (listener, mut message) = (context.listener()?, Message::default());
    if let Some(breach) = &context.breach {
        breach.add_reminder(&mut message);
    }
    // Such a host does not wait for a start, which may therefore end after the first prompt.
    if context.event.may_drop_start && !context.event.drops_context && !context.is_locked_out() {
        context.warn_on_error(start_continuity::add_deferred(context, &listener, &mut message));
    }
    context.warn_on_error(compaction::add_if_owed(context, &listener, &mut message));
    if let Some(Action::Edit { paths, .. }) = &context.event.tool {
        add_for_edit(context, &listener, paths, &mut message)?;
    }
    Ok(Reply { context: context.say(&listener, message), ..Reply::saying("Tool call noted") })
}

/// Also notes the files, so that other sessions are warned.
fn add_for_edit(
    context: &HookContext,
    listener: &Listener,
    paths: &[String],
    message: &mut Message,
) -> Result<()> {
    let (store, id) = (listener.store, context.session_id()?);
    let files: Vec<String> = paths
        .iter()
        .map(|path| tidy(&Path::new(&context.project.dir).join(path)))
        .map(|path| with_slashes(&path.to_string_lossy()).into_owned())
        .collect();
    let unnoted = store.read(|store| {
        // Where the host would drop it, a later event may still give it.
        if !context.event.drops_context {
            tell::clashes::add(message, listener, &files)?;
            tell::learnings::add_for_edit(message, listener, paths)?;
        }
        files.iter().try_fold(false, |unnoted, file| {
            Ok(unnoted || !store.has_note(id, Note::Edited(file))?)
        })
    })?;
    if unnoted && !context.is_locked_out() {
        let note_all = |store: &Store| {
            files.iter().try_for_each(|file| store.add_note(id, Note::Edited(file), context.now))
        };
        context.warn_on_error(store.write(note_all));
    }
    Ok(())
}

/// Whether the store has to hear that the session is at work.
fn is_news(context: &HookContext, session: Option<Session>) -> bool {
    // What a subagent names as its parent may be another subagent.
    let Some(session) = session else { return context.event.agent.is_none() };
    // A subagent in the background goes on after the turn has ended.
    if context.event.agent.is_some() && session.local.pending.has_ended() {
        return false;
    }
    let ends_wait = session.local.wait.is_some() && context.event.agent.is_none();
    ends_wait || session.state != State::Working || session.last_heartbeat <= context.now - MINUTE
}
