//! Closes the threads that a session has taken up.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::config::Config;
use crate::git;
use crate::host;
use crate::model::project::Project;
use crate::model::session::entry::Speaker;
use crate::model::session::succession::{self, Successor};
use crate::model::session::transcript_state::{Phase, TranscriptState};
use crate::model::session::{Closure, Outcome, Session, SessionId};
use crate::store::{Filter, Item, Store};
use crate::time::{DAY, Timestamp};

const MAX_THREADS: usize = 30;
const MAX_AGE_DAYS: u32 = 60;
const MAX_PROMPTS: usize = 50;

/// Safe to repeat, so it need not share a transaction with the read that it follows.
pub fn supersede(store: &Store, config: &Config, id: &SessionId) -> Result<()> {
    let Some(later) = store.session(id)?.filter(|later| !later.remote) else { return Ok(()) };
    let project = git::project_of(config, &later);
    let span = later.started_at - DAY * MAX_AGE_DAYS..=later.last_heartbeat;
    let mut threads =
        store.recent_open_sessions(&store.scope(&project)?, Filter::All, span, MAX_THREADS)?;
    threads.retain(|thread| thread.id != later.id && !host::is_alive(&thread));
    if threads.is_empty() {
        return Ok(());
    }
    let Some(state) = store.transcript_state(id)? else {
        return hand_over_same_task(store, &threads, &later);
    };
    if !has_done_something(&state) {
        return Ok(());
    }
    let prompts = store.first_turns(id, Speaker::Person, MAX_PROMPTS)?;
    let files = state.files.iter().map(|file| project.relative(file));
    let candidate = LaterSession {
        store,
        config,
        project: &project,
        later: &later,
        state: &state,
        successor: Successor::new(&prompts, files, state.turn.calls > 0),
        offered: offered_threads(store, id)?,
    };
    for thread in &threads {
        if candidate.takes_up(thread)? {
            hand_over(store, thread, id)?;
        }
    }
    Ok(())
}

/// Without a transcript, the only evidence is that the very same task was completed.
fn hand_over_same_task(store: &Store, threads: &[Session], later: &Session) -> Result<()> {
    if later.outcome() != Some(Outcome::Completed) {
        return Ok(());
    }
    for thread in threads {
        if thread.last_heartbeat <= later.started_at && task(thread) == task(later) {
            hand_over(store, thread, &later.id)?;
        }
    }
    Ok(())
}

fn task(session: &Session) -> Option<String> {
    session.working_on.text.as_ref().map(|title| title.to_lowercase())
}

/// The ids of the threads that a session's briefing named.
fn offered_threads(store: &Store, id: &SessionId) -> Result<Vec<String>> {
    let mut offered = Vec::new();
    for shown in store.shown(id)? {
        if shown.kind == Item::Session {
            offered.push(shown.id);
        }
    }
    Ok(offered)
}

/// What is known of the later session, against which each thread is compared.
struct LaterSession<'a> {
    store: &'a Store,
    config: &'a Config,
    project: &'a Project,
    later: &'a Session,
    state: &'a TranscriptState,
    successor: Successor,
    offered: Vec<String>,
}

impl LaterSession<'_> {
    fn takes_up(&self, thread: &Session) -> Result<bool> {
        let Self { later, state, successor, .. } = self;
        // Only a fork, which starts with copied lines, can begin before the thread stopped.
        if thread.last_heartbeat > later.started_at || thread.started_at == later.started_at {
            return self.is_fork_that_went_further(thread);
        }
        let title = thread.working_on.text.as_deref().unwrap_or_default();
        if successor.has_subject(title) && !self.is_parallel(thread)? {
            return Ok(true);
        }
        if successor.only_went_on && state.turn.calls > 0 && self.offered == [thread.id.as_str()] {
            return Ok(true);
        }
        // Shared files are weak evidence, and an unfinished session under another title would hide
        // the thread's.
        if state.files.is_empty() || (!successor.goes_on && later.has_open_work()) {
            return Ok(false);
        }
        Ok(successor.has_files(&self.files_of(thread)?, title))
    }

    fn is_fork_that_went_further(&self, thread: &Session) -> Result<bool> {
        if self.state.lineage.is_none() {
            return Ok(false);
        }
        let Some(theirs) = self.store.transcript_state(&thread.id)? else { return Ok(false) };
        Ok(theirs.lineage == self.state.lineage
            && self.store.goes_beyond(&self.later.id, &thread.id)?)
    }

    /// "Address the review comments" is other work on another branch.
    fn is_parallel(&self, thread: &Session) -> Result<bool> {
        let (Some(theirs), Some(ours)) = (&thread.branch, &self.later.branch) else {
            return Ok(false);
        };
        Ok(theirs != ours && self.successor.has_only_other_files(&self.files_of(thread)?))
    }

    fn files_of(&self, thread: &Session) -> Result<BTreeSet<String>> {
        let project = if thread.project == self.project.dir {
            self.project
        } else {
            &git::project_at(self.config, &thread.project)
        };
        let files = self.store.transcript_state(&thread.id)?.unwrap_or_default().files;
        Ok(succession::telling_files(files.iter().map(|file| project.relative(file))))
    }
}

/// A prompt that was never answered has taken nothing over.
fn has_done_something(state: &TranscriptState) -> bool {
    !state.files.is_empty()
        || !matches!(state.turn.phase, Phase::Unstarted | Phase::Asked | Phase::Failed)
}

fn hand_over(store: &Store, seen: &Session, to: &SessionId) -> Result<()> {
    store.write(|store| {
        let (Some(mut thread), Some(mut later)) = (store.session(&seen.id)?, store.session(to)?)
        else {
            return Ok(());
        };
        if thread != *seen {
            return Ok(()); // It was resumed or closed meanwhile.
        }
        thread.closure =
            Some(Closure { at: Timestamp::now(), successor: Some(to.clone()), because: None });
        store.save_session(&thread)?;
        // Without a title the later session could never be a thread, and the work would be lost.
        if later.working_on.text.is_none() {
            later.working_on.derive(thread.working_on.text);
            store.save_session(&later)?;
        }
        Ok(())
    })
}
