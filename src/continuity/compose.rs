//! Chooses what a briefing holds.

use anyhow::Result;

use super::briefing::{Briefing, Thread};
use crate::config::Config;
use crate::host::event::Cause;
use crate::host::{self, resume_command};
use crate::lessons::recall::Recall;
use crate::model::project::Project;
use crate::model::session::{Session, SessionId};
use crate::store::{Filter, Scope, Store};
use crate::time::{DAY, Timestamp};

pub const MAX_THREADS: usize = 3;
pub const MAX_RUNNING: usize = 32;
pub const THREAD_DAYS: u32 = 14;
const MAX_PEERS: usize = 5;

/// The session that is to be briefed, and why it starts.
pub struct SessionStart<'a> {
    pub config: &'a Config,
    pub project: &'a Project,
    pub host: &'static dyn host::Host,
    pub session: Option<&'a SessionId>,
    pub cause: Cause,
}

impl SessionStart<'_> {
    fn is_other(&self, session: &Session) -> bool {
        Some(&session.id) != self.session
    }
}

/// Fills the briefing section by section, so that what was read before an error is still shown.
pub fn fill(store: &Store, start: &SessionStart, briefing: &mut Briefing) -> Result<()> {
    let scope = store.scope(start.project)?;
    briefing.peers = store.running_sessions(&scope, MAX_RUNNING)?;
    briefing.peers.retain(|session| start.is_other(session) && host::is_alive(session));
    // The session itself and its peers may be the newest rows, and must not use up a limit.
    let spare = briefing.peers.len() + 1;
    briefing.peers.truncate(MAX_PEERS);
    if let Some(id) = start.session
        && start.cause == Cause::Compaction
    {
        briefing.own = store.session(id)?;
    } else {
        briefing.threads = choose_threads(store, start, &scope, briefing.now, spare)?;
        let recent = store.recent_sessions(&scope, spare + 1)?;
        briefing.last =
            recent.into_iter().find(|session| start.is_other(session) && !host::is_alive(session));
    }
    add_learnings(store, start, briefing)
}

/// Those on the current branch come first, and scripts' last.
fn choose_threads(
    store: &Store,
    start: &SessionStart,
    scope: &Scope,
    now: Timestamp,
    spare: usize,
) -> Result<Vec<Thread>> {
    let span = now - DAY * THREAD_DAYS..=Timestamp(i64::MAX);
    let mut filters = Vec::new();
    if let Some(branch) = &start.project.branch {
        filters.push(Filter::InteractiveOn(branch));
    }
    filters.extend([Filter::Interactive, Filter::All]);
    let mut threads: Vec<Thread> = Vec::new();
    for filter in filters {
        for session in
            store.recent_open_sessions(scope, filter, span.clone(), MAX_THREADS + spare)?
        {
            let is_new = threads.iter().all(|known| known.session.id != session.id);
            let is_live = session.local.stale.is_none() && !host::is_alive(&session);
            if is_new && is_live && start.is_other(&session) {
                let resume = resume_command(&session, &start.project.dir);
                threads.push(Thread { session, resume });
            }
            if threads.len() == MAX_THREADS {
                return Ok(threads);
            }
        }
    }
    Ok(threads)
}

fn add_learnings(store: &Store, start: &SessionStart, briefing: &mut Briefing) -> Result<()> {
    let recall = Recall::new(store, start.config, start.project, start.host)?;
    let pinned = recall.pinned()?;
    briefing.recent = recall.recent(briefing.now)?;
    briefing.pinned = pinned;
    // A resumed session still has what it was shown before.
    if let Some(id) = start.session
        && start.cause == Cause::Resume
    {
        let shown = store.in_context(id)?;
        for learnings in [&mut briefing.pinned, &mut briefing.recent] {
            learnings.retain(|learning| !shown.iter().any(|id| id == learning.id.as_str()));
        }
    }
    Ok(())
}
