//! Listing, closing, reopening and leaving open threads.

use anyhow::{Result, ensure};

use crate::config::Config;
use crate::git::{self, refs};
use crate::host;
use crate::memory::{Admitted, sessions};
use crate::model::session::title::MAX_TITLE;
use crate::model::session::update::MAX_STATED_SUMMARY;
use crate::model::session::{Closure, Outcome, Session, SessionId, State};
use crate::store::{Scope, Store};
use crate::text::redact::Redacted;
use crate::time::Timestamp;

/// The most threads that a start is offered, and the age in days after which none is.
pub const MAX_OFFERED: usize = 3;
pub const THREAD_DAYS: u32 = 14;
/// The most running sessions that a hook looks at.
pub const MAX_RUNNING: usize = 32;

/// Newest first.
pub fn open_threads(store: &Store, scope: &Scope) -> Result<Vec<Session>> {
    Ok(store.open_sessions(scope)?.into_iter().filter(is_open).collect())
}

/// Closes the thread whose id starts with `prefix`. Closing it again changes nothing.
pub fn close(store: &Store, prefix: &str) -> Result<Session> {
    store.write(|store| {
        let session = store.find_session(prefix)?;
        if session.closure.is_some() {
            return Ok(session);
        }
        sessions::close(
            store,
            session,
            Closure { at: Timestamp::now(), successor: None, because: None },
        )
    })
}

/// Closes all of them, or none if an id is unknown or ambiguous.
pub fn close_all(store: &Store, prefixes: &[String]) -> Result<Vec<Session>> {
    store.write(|store| prefixes.iter().map(|prefix| close(store, prefix)).collect())
}

/// Opens all of them, or none if an id is wrong or its session left no work.
pub fn reopen_all(store: &Store, config: &Config, prefixes: &[String]) -> Result<Vec<Session>> {
    store.write(|store| prefixes.iter().map(|prefix| reopen(store, config, prefix)).collect())
}

fn reopen(store: &Store, config: &Config, prefix: &str) -> Result<Session> {
    let session = store.find_session(prefix)?;
    let id = session.id.short();
    ensure!(
        session.left_work(),
        "session {id} left no unfinished work, so it has no thread; \
         `orion-hook resume {id}` goes on with it"
    );
    // The merge that closed it on another computer may have yet to be fetched here.
    let was_merged_elsewhere = session.closure.as_ref().is_some_and(Closure::is_by_git)
        && session.local.merged_at.is_none();
    let tips = if was_merged_elsewhere {
        Vec::new()
    } else {
        refs::default_tips(config, &git::project_of(config, &session))
    };
    sessions::reopen(store, session, tips)
}

/// States that a session's work is passed on. A later prompt for more work takes that back.
pub fn hand_off(
    store: &Store,
    project: &Admitted,
    id: &SessionId,
    title: Option<Redacted>,
    summary: Redacted,
) -> Result<()> {
    store.write(|store| {
        let mut session = store.find_session(id.as_str())?;
        session.working_on.state(title.map(|title| title.line(MAX_TITLE)));
        if session.working_on.text.is_none() {
            session.working_on.derive(Some(summary.line(MAX_TITLE)));
        }
        session.summary.state(Some(summary.cut(MAX_STATED_SUMMARY)));
        (session.stated_outcome, session.closure) = (Some(Outcome::Handoff), None);
        session.retitle(&store.transcript_state(id)?.unwrap_or_default());
        sessions::save(store, project, &session)
    })
}

/// Whether the session left work unfinished, and is no longer at it.
pub fn is_open(session: &Session) -> bool {
    session.has_open_work() && !is_at_work(session)
}

/// Whether it is running, and has not been left with its work unfinished: at an error such as a
/// usage limit, or as one idle chat among many.
pub fn is_at_work(session: &Session) -> bool {
    let is_idle_chat = session.state == State::Idle && host::holds_many_sessions(session);
    let is_left = session.has_open_work() && (session.is_stopped_by_error() || is_idle_chat);
    !is_left && host::is_alive(session)
}

/// What to add to a thread's age if its session may not be over. It starts with a comma.
pub fn caveat(thread: &Session, now: Timestamp) -> &'static str {
    if host::is_alive(thread) {
        ", still open in its host"
    } else if host::may_be_running(thread, now) {
        ", may still be running"
    } else {
        ""
    }
}
