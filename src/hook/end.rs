//! `end-cleanup` and `outcome`. A host runs them at once, so each does the whole job.

use anyhow::{Result, bail};

use super::Hook;
use super::context::Call;
use crate::host::event::Cause;
use crate::host::reply::Reply;
use crate::continuity::supersede::supersede;
use crate::ingest::catch_up;
use crate::ingest::queue;
use crate::model::session::SessionId;
use crate::model::session::update::Change;

pub fn run(call: &Call) -> Result<Reply> {
    let id = call.event.session.clone().map_or_else(|| only_unended(call), Ok)?;
    let change =
        Change::Ended { cleared: call.event.cause == Cause::Clear, turn: call.event.turn_end.clone() };
    let report = call.report(&id, change);
    let store = call.store()?;
    // A session that was begun elsewhere must be read first, or it would get this folder as its project.
    let is_foreign = call.config.database.is_some() && store.session(&id)?.is_none_or(|known| known.remote);
    let early_visit = if is_foreign { call.read_through(Some(&id)) } else { None };
    let Some(session) = call.save(&report)? else {
        return Ok(Reply::saying("This session was forgotten"));
    };
    call.carry_on(catch_up::read_or_queue(store, call.config, &session));
    if session.local.transcript.is_none() && session.working_on.stated {
        call.carry_on(supersede(store, call.config, &id));
    }
    if queue::has_work(store, call.config)? {
        call.wake_worker()?;
    }
    let visit = early_visit.or_else(|| call.read_through(Some(&id)));
    let message = match store.session(&id)?.and_then(|session| session.outcome()) {
        Some(outcome) if call.hook == Hook::Outcome => format!("Outcome recorded: {outcome}"),
        _ => "Session cleaned up".into(),
    };
    Ok(call.write_through(visit, Some(&session), Reply::saying(message)))
}

fn only_unended(call: &Call) -> Result<SessionId> {
    let store = call.store()?;
    let mut unended = store.unended_sessions(&store.scope(&call.project)?)?;
    // Another program's row counts if it names no computer, and no session of our own is there to end.
    let has_own = unended.iter().any(|session| !session.remote);
    unended.retain(|session| !session.remote || (!has_own && session.computer.is_none()));
    match &unended[..] {
        [only] => Ok(only.id.clone()),
        others => bail!(
            "no session id was given, and {} has {} unended sessions; pass sessionId, --session-id or SESSION_ID",
            call.project.dir,
            others.len()
        ),
    }
}
