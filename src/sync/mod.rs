//! Keeps the store and a shared PostgreSQL database in step: push an outbox, pull what others
//! wrote.

mod admission;
mod certificate;
mod chain;
pub mod choice;
mod connection;
mod cursor;
mod failover;
mod failure;
pub mod followers;
mod gate;
mod inline;
mod learning_row;
mod merge;
pub mod pending;
pub mod project_url;
mod pull;
mod push;
mod schema;
mod search_path;
mod session_row;
mod setback;
mod sync_session;
mod tls;
mod wire;

use anyhow::{Result, anyhow, bail};

use crate::config::{Config, Database, DatabaseKind};
use crate::git;
use crate::memory::{Admitted, forget};
use crate::store::{Remote, Store, SyncFailure};
use crate::time::Timestamp;
use connection::Timeout;
pub use failure::notice;
pub use gate::take_news;
pub use inline::InlineSync;
pub use schema::Consent;
pub use schema::Readiness;
pub use sync_session::SyncCounts;
use sync_session::{SyncProgress, SyncSession};

/// For a command that syncs: a `DATABASE_URL` is that of the project in which it is run.
pub fn note_current_project(config: &Config, store: &Store, remote: &Remote) -> Result<()> {
    let project = git::project_at(config, ".");
    if remote.kind == DatabaseKind::Dedicated || Admitted::new(config, project.clone()).is_none() {
        return Ok(());
    }
    project_url::resume(store, remote, &project)
}

/// Pulls and pushes everything, backed off or not.
pub fn now(config: &Config, store: &Store, database: &Database) -> Result<SyncCounts> {
    let remote = store.remote(database)?;
    let counts = match pull_and_push(config, store, database) {
        Ok(counts) => counts,
        Err(error) => {
            bail!(notice(&database.address, &failure::record(store, &remote, database, error)?))
        }
    };
    store.set_synced(&remote, Timestamp::now())?;
    if let Err(error) = forget::finish(store, true) {
        tracing::info!("erased text stays in the store's file for now: {error:#}");
    }
    Ok(counts)
}

fn pull_and_push(config: &Config, store: &Store, database: &Database) -> Result<SyncCounts> {
    let mut sync =
        SyncSession::open(config, store, database, Timeout::WhileItAnswers, Consent::IfRecognised)?;
    while sync.pull_page(None)? != SyncProgress::Done {}
    sync.gate().reconsider()?;
    while sync.push_batch()? != SyncProgress::Done {}
    sync.leave_mark()?;
    Ok(sync.counts)
}

/// Pulls what is new and sends nothing. A database that was never synced is left alone.
pub fn pull_news(config: &Config, store: &Store) -> Result<()> {
    let Some(database) = &config.database else { return Ok(()) };
    if store.remote(database)?.cursor.is_none() {
        return Ok(());
    }
    let mut sync =
        SyncSession::open(config, store, database, Timeout::WhileItAnswers, Consent::IfRecognised)?;
    while sync.pull_page(None)? != SyncProgress::Done {}
    Ok(())
}

/// One line for each row that the server would not take.
pub fn refusals(store: &Store, remote: &Remote) -> Result<Vec<String>> {
    let refused = store.refused(remote)?.into_iter();
    Ok(refused
        .map(|entry| format!("{} {}: {}", entry.kind, entry.id, entry.refusal.unwrap_or_default()))
        .collect())
}

/// Pulls every row again, as a rebuilt store needs. None if no database is configured.
pub fn pull_everything(config: &Config, store: &Store) -> Result<Option<SyncCounts>> {
    let Some(database) = &config.database else { return Ok(None) };
    note_current_project(config, store, &store.remote(database)?)?;
    store.write(|store| store.move_cursor(&store.remote(database)?, None))?;
    now(config, store, database).map(Some)
}

/// Connects and looks, changing nothing here or there.
pub fn probe(database: &Database) -> Result<Readiness, SyncFailure> {
    failover::connect(database, Timeout::WhileItAnswers)
        .and_then(|connection| {
            schema::inspect(&connection, Consent::of(database, Consent::IfRecognised))
        })
        .map(|found| found.readiness)
        .map_err(|error| failure::explain(&error, database))
}

/// Creates or adopts the tables, wherever the database's name came from. Returns how it was found.
pub fn migrate(config: &Config, database: &Database) -> Result<Readiness> {
    let found = failover::connect(database, Timeout::WhileItAnswers)
        .and_then(|connection| schema::adopt(&connection, Consent::Given))
        .map_err(|error| {
            anyhow!(
                "cannot set up PostgreSQL at {}: {}",
                database.address,
                failure::explain(&error, database).cause
            )
        })?;
    let store = Store::open(config)?;
    if let Some(remote) = store.known_remote(&database.address)? {
        store.set_failure(&remote, None)?;
    }
    Ok(found.readiness)
}
