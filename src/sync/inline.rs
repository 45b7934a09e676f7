//! The sync that a start or end hook does itself, within its deadline.

use std::time::Instant;

use anyhow::Result;

use super::connection::{TimedOut, Timeout};
use super::exchange::{Progress, SyncSession};
use super::failure;
use super::schema::Consent;
use crate::config::{Config, Database};
use crate::model::project::Project;
use crate::model::session::SessionId;
use crate::store::{Failure, FailureKind, PendingSync, Remote, Store};
use crate::text::count;
use crate::time::Timestamp;

/// How often a hook pulls again because another process merged first.
const MAX_PULLS: usize = 4;

pub struct InlineSync<'a> {
    store: &'a Store,
    database: &'a Database,
    link: Remote,
    exchange: Result<SyncSession<'a>, Failure>,
    /// What is left for the worker.
    errand: Option<PendingSync>,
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
        let link = store.link(database)?;

        let still_holds = |failure: &Failure| {
            failure.holds_at(Timestamp::now())
                && (failure.obstacle != FailureKind::EmptyDatabase || consent < Consent::IfEmpty)
        };
        if let Some(failure) = link.failure.clone().filter(still_holds) {
            return Ok(Self { store, database, link, exchange: Err(failure), errand: None });
        }
        let mut errand = None;
        let mut pull = || {
            let mut exchange =
                SyncSession::open(config, store, database, Timeout::Until(until), consent)?;
            let mut progress = Progress::Again;
            for _ in 0..MAX_PULLS {
                if progress == Progress::Again {
                    progress = exchange.pull_page(session)?;
                }
            }
            if progress != Progress::Done {
                exchange.pull_for_hook(session, project)?;
                errand = Some(PendingSync::Due);
            }
            anyhow::Ok(exchange)
        };
        let exchange = match pull() {
            Ok(exchange) => Ok(exchange),
            Err(error) => {
                errand = errand_after(&error);
                Err(failure::record(store, &link, database, error)?)
            }
        };
        Ok(Self { store, database, link, exchange, errand })
    }

    /// Pushes the newest changes, among them the hook's own, and leaves any others to the worker.
    pub fn end(self, project: &Project) -> Result<SyncOutcome> {
        let Self { store, database, link, exchange, mut errand } = self;
        store.share_project(&link, project)?;
        let mut refused = 0;
        let push = |mut exchange: SyncSession| {
            exchange.push_batch().inspect(|_| refused = exchange.tally.refused)
        };
        let failure = match exchange.map(push) {
            Err(earlier) => Some(earlier),
            Ok(Err(error)) => {
                errand = errand_after(&error);
                Some(failure::record(store, &link, database, error)?)
            }
            Ok(Ok(progress)) => {
                if progress == Progress::More || store.link(database)?.needs_scrub {
                    errand = Some(PendingSync::Due);
                }
                store.set_synced(&link, Timestamp::now())?;
                None
            }
        };
        if errand.is_some() {
            store.set_errand(&link, errand)?;
        }
        let refusal = || {
            format!("PostgreSQL refused {}; `orion-hook doctor` says why", count(refused, "row"))
        };
        Ok(SyncOutcome {
            notice: failure
                .as_ref()
                .map(|failure| failure::notice(&database.address, failure))
                .or((refused > 0).then(refusal)),
            failed: refused > 0
                || failure.is_some_and(|failure| failure.obstacle == FailureKind::Outage),
            needs_drainer: errand.is_some(),
        })
    }
}

/// The worker has the time for a slow network or a long migration.
fn errand_after(error: &anyhow::Error) -> Option<PendingSync> {
    error.is::<TimedOut>().then_some(PendingSync::Overdue)
}
