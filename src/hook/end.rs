//! `end-cleanup` and `outcome`. A host runs them at once, so each does the whole job.

use anyhow::{Result, bail};

use super::Hook;
use super::context::HookContext;
use crate::continuity::supersede::supersede;
use crate::host;
use crate::host::event::Cause;
use crate::host::reply::Reply;
use crate::ingest::catch_up;
use crate::ingest::queue;
use crate::lessons::host_memory;
use crate::memory;
use crate::model::session::SessionId;
use crate::model::session::update::Transition;
use crate::store::{Note, Scope};

pub fn run(context: &HookContext) -> Result<Reply> {
    let mut early_sync = None;
    let id = match &context.event.session {
        Some(id) => id.clone(),
        None => {
            // The only unended session may be one that another program has registered.
            early_sync = context.read_through(None);
            session_to_end(context)?
        }
    };
    let transition = Transition::Ended {
        cleared: context.event.cause == Cause::Clear,
        turn: context.event.turn_end.clone(),
    };
    let update = context.update(&id, transition);
    let store = context.store()?;
    let id = context.session().cloned().unwrap_or(id);
    // A session that was begun elsewhere must be read first, or it would get this folder as its
    // project.
    let is_foreign =
        context.config.database.is_some() && store.session(&id)?.is_none_or(|known| known.remote);
    if is_foreign {
        early_sync = early_sync.or_else(|| context.read_through(Some(&id)));
        context.warn_on_error(context.note_pulled_project(&id));
    }
    let Some(session) = context.save(&update)? else {
        return Ok(Reply::saying("This session was forgotten"));
    };
    context.warn_on_error(catch_up::read_or_queue(store, context.config, &session));
    if context.hook == Hook::EndCleanup {
        context.warn_on_error(host_memory::refresh_after(store, context.config, &session));
    }
    if session.local.transcript.is_none() && session.working_on.stated {
        context.warn_on_error(supersede(store, context.config, &id));
    }
    if host::writes_transcript_late(&session) {
        context.warn_on_error(store.queue(&id));
    }
    if context.config.sync_folder.is_some() || queue::has_work(store, context.config)? {
        context.wake_drainer()?;
    }
    let sync = early_sync.or_else(|| context.read_through(Some(&id)));
    let message = match store.session(&id)?.and_then(|session| session.outcome()) {
        Some(outcome) if context.hook == Hook::Outcome => format!("Outcome recorded: {outcome}"),
        _ => "Session cleaned up".into(),
    };
    Ok(context.write_through(sync, Reply::saying(message)))
}

/// For a payload without an id: the project's only unended session, or else the one that the other
/// end hook has just ended.
fn session_to_end(context: &HookContext) -> Result<SessionId> {
    let store = context.store()?;
    let scope = memory::scope(store, &context.project)?;
    let mut unended = store.unended_sessions(&scope)?;
    let has_own = unended.iter().any(|session| !session.remote);
    if !has_own && let Some(id) = half_ended(context, &scope)? {
        store.remove_note(&id, Note::AwaitsHook(context.hook.as_str()))?;
        return Ok(id);
    }
    // Another program's row counts if it names no computer, and no session of our own is there to
    // end.
    unended.retain(|session| !session.remote || (!has_own && session.computer.is_none()));
    let [only] = &unended[..] else {
        bail!(
            "no session id was given, and {} has {} unended sessions; \
             pass sessionId, --session-id or SESSION_ID",
            context.project.dir,
            unended.len()
        );
    };
    // Before the session ends, since the other hook may be looking at this moment.
    let other = if context.hook == Hook::Outcome { Hook::EndCleanup } else { Hook::Outcome };
    store.add_note(&only.id, Note::AwaitsHook(other.as_str()), context.now)?;
    Ok(only.id.clone())
}

/// The session that awaits this hook, unless a later one has run in the project.
fn half_ended(context: &HookContext, scope: &Scope) -> Result<Option<SessionId>> {
    let store = context.store()?;
    for id in store.sessions_with_note(Note::AwaitsHook(context.hook.as_str()))? {
        let Some(session) = store.session(&id)? else { continue };
        if scope.contains(&session.project_key) {
            let since = store.sessions(scope, session.last_heartbeat)?;
            let is_latest = since.iter().all(|other| other.remote || other.id == id);
            return Ok(if is_latest { Some(id) } else { None });
        }
    }
    Ok(None)
}
