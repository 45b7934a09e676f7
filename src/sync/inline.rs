//! The sync that a start or end hook does itself, within its deadline.

use std::time::Instant;

use anyhow::Result;

use super::connection::{TimedOut, Timeout};
use super::failure;
use super::schema::Consent;
use super::sync_session::{SyncProgress, SyncSession};
use crate::config::{Config, Database};
use crate::model::project::Project;
use crate::model::session::SessionId;
use crate::store::{FailureKind, PendingSync, Remote, Store, SyncFailure};
use crate::text::count;
use crate::time::Timestamp;

/// How often a hook pulls again because another process merged first.
const MAX_PULLS: usize = 4;

pub struct InlineSync<'a> {
    store: &'a Store,
    database: &'a Database,
    remote: Remote,
    sync: Result<SyncSession<'a>, SyncFailure>,
    /// What is left for the drainer.
    pending: Option<PendingSync>,
}

#[derive(Default)]
pub struct SyncOutcome {
    /// Why not everything was sent.
    pub notice: Option<String>,
    /// The notice is of a failure, not of a database that is rightly left alone.
    pub failed: bool,
    pub needs_drainer: bool,
}

impl<'a> InlineSync<'a> {
    /// Connects and pulls, unless hooks are backing off. Only the store's errors are returned.
    pub fn begin(
        config: &'a Config,
        store: &'a Store,
        database: &'a Database,
        (consent, session, project): (Consent, Option<&SessionId>, &Project),
        until: Instant,
    ) -> Result<Self> {
        let remote = store.remote(database)?;
        if let Some(failure) = remote.failure.clone()
            && still_holds(&failure, consent)
        {
            return Ok(Self { store, database, remote, sync: Err(failure), pending: None });
        }
        let mut pending = None;
        let opened = SyncSession::open(config, store, database, Timeout::Until(until), consent);
        let sync = match opened.and_then(|opened| pull(opened, session, project)) {
            Ok((sync, progress)) => {
                if progress != SyncProgress::Done {
                    pending = Some(PendingSync::Due);
                }
                Ok(sync)
            }
            Err(error) => {
                pending = pending_after(&error);
                Err(failure::record(store, &remote, database, error)?)
            }
        };
        Ok(Self { store, database, remote, sync, pending })
    }

    /// Pushes the newest changes, among them the hook's own, and leaves the rest to the drainer.
    pub fn end(self) -> Result<SyncOutcome> {
        let Self { store, database, remote, sync, mut pending } = self;
        let mut outcome = match sync {
            Err(earlier) => SyncOutcome::of_failure(database, &earlier),
            Ok(mut sync) => match push(&mut sync) {
                Err(error) => {
                    pending = pending_after(&error);
                    let failure = failure::record(store, &remote, database, error)?;
                    SyncOutcome::of_failure(database, &failure)
                }
                Ok(progress) => {
                    if progress == SyncProgress::More || store.has_unfinished_erasure()? {
                        pending = Some(PendingSync::Due);
                    }
                    store.set_synced(&remote, Timestamp::now())?;
                    SyncOutcome::of_push(sync.counts.refused)
                }
            },
        };
        if pending.is_some() {
            store.set_pending(&remote, pending)?;
            outcome.needs_drainer = true;
        }
        Ok(outcome)
    }
}

impl SyncOutcome {
    fn of_failure(database: &Database, failure: &SyncFailure) -> Self {
        Self {
            notice: Some(failure::notice(&database.address, failure)),
            failed: failure.kind == FailureKind::Outage,
            needs_drainer: false,
        }
    }

    fn of_push(refused: usize) -> Self {
        if refused == 0 {
            return Self::default();
        }
        let rows = count(refused, "row");
        Self {
            notice: Some(format!("PostgreSQL refused {rows}; `orion-hook doctor` says why")),
            failed: true,
            needs_drainer: false,
        }
    }
}

/// An empty database no longer holds back a hook that may set it up.
fn still_holds(failure: &SyncFailure, consent: Consent) -> bool {
    failure.holds_at(Timestamp::now())
        && (failure.kind != FailureKind::EmptyDatabase || consent < Consent::IfEmpty)
}

/// Pulls one page and, if there are more, the rows that this hook needs.
fn pull<'a>(
    mut sync: SyncSession<'a>,
    session: Option<&SessionId>,
    project: &Project,
) -> Result<(SyncSession<'a>, SyncProgress)> {
    let mut progress = SyncProgress::Again;
    for _ in 0..MAX_PULLS {
        progress = sync.pull_page(session)?;
        if progress != SyncProgress::Again {
            break;
        }
    }
    if progress != SyncProgress::Done {
        sync.pull_for_hook(session, project)?;
    }
    Ok((sync, progress))
}

fn push(sync: &mut SyncSession) -> Result<SyncProgress> {
    let progress = sync.push_batch()?;
    sync.leave_mark()?;
    Ok(progress)
}

/// The drainer has the time for a slow network or a long migration.
fn pending_after(error: &anyhow::Error) -> Option<PendingSync> {
    if error.is::<TimedOut>() { Some(PendingSync::Overdue) } else { None }
}
