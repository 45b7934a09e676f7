//! Finds sessions by what they touched, and by when, where and how they ran.

mod by_commit;
mod by_file;

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;

use crate::config::Config;
use crate::model::project::Project;
use crate::model::session::{Outcome, Session, SessionId};
use crate::store::{Scope, Store};
use crate::time::Timestamp;
pub use by_file::{Touch, touching};

/// A session must meet all that are given.
#[derive(Default)]
pub struct SessionFilter {
    pub outcome: Option<Outcome>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub mine: bool,
    /// As the person typed it.
    pub file: Option<String>,
    pub branch: Option<String>,
    pub commit: Option<String>,
}

/// Where a question about the past is asked, and of which projects.
pub struct Lookup<'a> {
    pub store: &'a Store,
    pub config: &'a Config,
    pub scope: &'a Scope,
    pub project: &'a Project,
    /// The folder that a relative path may start from, besides the project's.
    pub cwd: &'a Path,
}

pub struct FoundSession {
    pub session: Session,
    /// What ties it to the file or the commit that was asked for.
    pub because: Option<String>,
}

/// Newest first. Those that wrote the filter's file come before those that only read it.
pub fn find(lookup: &Lookup, filter: &SessionFilter) -> Result<Vec<FoundSession>> {
    let sessions = lookup.store.sessions(lookup.scope, Timestamp(i64::MIN))?;
    let mut touches = HashMap::new();
    if let Some(file) = &filter.file {
        touches = touching(lookup, file)?;
    }
    let mut ties = HashMap::<SessionId, String>::new();
    if let Some(commit) = &filter.commit {
        ties = by_commit::tied_to(lookup, &sessions, commit)?;
    }
    let mut found = Vec::new();
    for session in sessions {
        let touch = touches.get(&session.id);
        let tie = ties.remove(&session.id);
        if (filter.file.is_none() || touch.is_some())
            && (filter.commit.is_none() || tie.is_some())
            && filter.admits(lookup, &session)?
        {
            found.push(FoundSession { because: tie.or(touch.map(Touch::to_string)), session });
        }
    }
    found.sort_by_key(|found| touches.get(&found.session.id).is_some_and(|touch| !touch.wrote));
    Ok(found)
}

impl SessionFilter {
    fn admits(&self, lookup: &Lookup, session: &Session) -> Result<bool> {
        if (self.outcome.is_some() && session.outcome() != self.outcome)
            || (self.mine && !session.is_own(lookup.config))
            || self.since.is_some_and(|since| session.last_heartbeat < since)
            || self.until.is_some_and(|until| session.started_at > until)
        {
            return Ok(false);
        }
        match &self.branch {
            Some(branch) => worked_on(lookup.store, session, branch),
            None => Ok(true),
        }
    }
}

/// Whether it ended on the branch, or committed to it.
fn worked_on(store: &Store, session: &Session, branch: &str) -> Result<bool> {
    let branch = Some(branch.trim().trim_start_matches("refs/heads/"));
    if session.branch.as_deref() == branch {
        return Ok(true);
    }
    let state = store.transcript_state(&session.id)?.unwrap_or_default();
    Ok(session.commits(&state).iter().any(|commit| commit.branch.as_deref() == branch))
}
