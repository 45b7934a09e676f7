//! `session-start-continuity`: the briefing.

use anyhow::Result;

use super::context::HookContext;
use super::register;
use crate::continuity::briefing::{Briefing, Thread};
use crate::host;
use crate::host::event::Cause;
use crate::host::orion::app_db::AppDb;
use crate::host::reply::Reply;
use crate::host::resume_command;
use crate::ingest::catch_up;
use crate::ingest::queue;
use crate::log;
use crate::model::session::Session;
use crate::store::{self, Filter, Item, Note, Scope, Store};
use crate::text::count;
use crate::time::{DAY, Timestamp};

const MAX_THREADS: usize = 3;
const THREAD_DAYS: u32 = 14;
const MAX_PEERS: usize = 5;
const MAX_RUNNING: usize = 32;

pub fn run(call: &HookContext) -> Result<Reply> {
    // A store that cannot be written to can still brief, and Orion's file needs no store at all.
    let recorded = call.warn_on_error(update(call)).is_some();
    let visit = recorded.then(|| call.read_through(call.event.session.as_ref())).flatten();
    let mut briefing = compose(call);
    let context = match &call.event.session {
        Some(id) if recorded && call.event.drops_context => {
            call.warn_on_error(call.store()?.add_note(id, Note::Unbriefed, call.now));
            None
        }
        _ => render(call, &mut briefing, recorded),
    };
    let message = format!(
        "Loaded {}, {}",
        count(briefing.threads.len(), "open thread"),
        count(briefing.pinned.len() + briefing.recent.len(), "learning")
    );
    let notice = briefing.notice();
    let first = briefing.threads.into_iter().next().map(|thread| Box::new(thread.session));
    Ok(call.write_through(
        visit,
        None,
        Reply { context, notice, continuation: Some(first), ..Reply::saying(message) },
    ))
}

/// The briefing for a prompt, if the host would have dropped it at the start.
pub fn deferred_briefing(call: &HookContext) -> Result<Option<String>> {
    let (store, id) = (call.store()?, call.session_id()?);
    if !store.has_note(id, Note::Unbriefed)? {
        return Ok(None);
    }
    store.remove_note(id, Note::Unbriefed)?;
    Ok(render(call, &mut compose(call), true))
}

fn compose(call: &HookContext) -> Briefing {
    let mut briefing =
        Briefing { now: call.now, computer: call.config.computer.clone(), ..Briefing::default() };
    call.warn_on_error(
        call.store().and_then(|store| store.read(|store| remember(call, store, &mut briefing))),
    );
    add_orion_sections(call, &mut briefing);
    briefing
}

fn render(call: &HookContext, briefing: &mut Briefing, audited: bool) -> Option<String> {
    let context = briefing.render()?;
    let threads = briefing.threads.iter().map(|thread| (Item::Session, thread.session.id.as_str()));
    let learnings = briefing
        .pinned
        .iter()
        .chain(&briefing.recent)
        .map(|learning| (Item::Learning, learning.id.as_str()));
    if audited {
        call.warn_on_error(call.audit(&threads.chain(learnings).collect::<Vec<_>>(), &context));
    }
    Some(context)
}

/// Registers the session, since hooks run in any order, and reads what other sessions left unread.
fn update(call: &HookContext) -> Result<()> {
    let own = call
        .event
        .session
        .as_ref()
        .map(|id| call.record(id, register::transition(call)))
        .transpose()?
        .flatten();
    let store = call.store()?;
    store.prune_scratch(call.now)?;
    if let Some(own) = own.as_ref().filter(|_| call.event.cause == Cause::Compaction) {
        store.clear_context(&own.id)?;
    }
    let scope = store.scope(&call.project)?;
    let mut sessions = store.running_sessions(&scope, MAX_RUNNING)?;
    let recent = store.recent_sessions(&scope, MAX_THREADS)?;
    let unlisted: Vec<Session> = recent
        .into_iter()
        .filter(|recent| sessions.iter().all(|known| known.id != recent.id))
        .collect();
    sessions.extend(unlisted);
    let reserve = call.time_left() / 2;
    for session in sessions.iter().take_while(|_| call.time_left() > reserve) {
        match catch_up::read_or_queue(store, call.config, session) {
            Ok(()) => {}
            Err(error) if store::is_locked(&error) => return Err(error),
            Err(error) => log::warn(error),
        }
        catch_up::end_if_dead(store, session)?;
    }
    if queue::has_work(store, call.config)? { call.wake_drainer() } else { Ok(()) }
}

fn remember(call: &HookContext, store: &Store, briefing: &mut Briefing) -> Result<()> {
    let scope = store.scope(&call.project)?;
    let is_other = |session: &Session| Some(&session.id) != call.event.session.as_ref();
    briefing.peers = store.running_sessions(&scope, MAX_RUNNING)?;
    briefing.peers.retain(|session| is_other(session) && host::is_alive(&session));
    // The session itself and its peers may be the newest rows, and must not use up a limit.
    let spare = briefing.peers.len() + 1;
    briefing.peers.truncate(MAX_PEERS);
    if let Some(id) = call.event.session.as_ref().filter(|_| call.event.cause == Cause::Compaction)
    {
        briefing.own = store.session(id)?;
    } else {
        briefing.threads = threads(call, store, &scope, spare)?;
        let recent = store.recent_sessions(&scope, spare + 1)?;
        briefing.last =
            recent.into_iter().find(|session| is_other(session) && !host::is_alive(&session));
    }
    let recall = call.recall()?;
    (briefing.pinned, briefing.recent) = (recall.pinned()?, recall.recent(call.now)?);
    if let Some(id) = &call.event.session {
        // A resumed session still has what it was shown before.
        let shown =
            if call.event.cause == Cause::Resume { store.in_context(id)? } else { Vec::new() };
        for learnings in [&mut briefing.pinned, &mut briefing.recent] {
            learnings.retain(|learning| !shown.iter().any(|id| id == learning.id.as_str()));
        }
    }
    Ok(())
}

/// Those on the current branch come first, and scripts' last.
fn threads(call: &HookContext, store: &Store, scope: &Scope, spare: usize) -> Result<Vec<Thread>> {
    let span = call.now - DAY * THREAD_DAYS..=Timestamp(i64::MAX);
    let mut threads: Vec<Thread> = Vec::new();
    for filter in call
        .project
        .branch
        .iter()
        .map(Filter::InteractiveOn)
        .chain([Filter::Interactive, Filter::All])
    {
        for session in
            store.recent_open_sessions(scope, filter, span.clone(), MAX_THREADS + spare)?
        {
            let is_new = Some(&session.id) != call.event.session.as_ref()
                && threads.iter().all(|known| known.session.id != session.id);
            if is_new && !host::is_alive(&session) {
                threads
                    .push(Thread { resume: resume_command(&session, &call.project.dir), session });
            }
            if threads.len() == MAX_THREADS {
                return Ok(threads);
            }
        }
    }
    Ok(threads)
}

/// A missing file or table drops its section alone.
fn add_orion_sections(call: &HookContext, briefing: &mut Briefing) {
    let Some(path) = call.config.app_db.iter().find(|path| path.is_file()) else { return };
    let note = |error: anyhow::Error| {
        tracing::info!("left out a section from {}: {error:#}", path.display())
    };
    if let Ok(db) = AppDb::open(path).map_err(note) {
        briefing.projects = db.active_projects().map_err(note).unwrap_or_default();
        briefing.contacts = db.recent_contacts(call.now).map_err(note).unwrap_or_default();
    }
}
