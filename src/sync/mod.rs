//! Keeps the store and a shared PostgreSQL database in step: push an outbox, pull what others wrote.

mod certificate;
mod chain;
mod connection;
mod cursor;
mod exchange;
mod failure;
mod inline;
mod learning_row;
pub mod pending;
mod pull;
mod push;
mod schema;
mod session_row;
mod tls;
mod wire;

use anyhow::{Context, Result, anyhow, bail};

use crate::config::{Config, Database};
use crate::store::{Failure, Remote, Store};
use crate::time::Timestamp;
use connection::{Connection, Timeout};
pub use exchange::Tally;
use exchange::{Progress, SyncSession};
pub use failure::notice;
pub use inline::InlineSync;
pub use schema::Consent;
pub use schema::Readiness;

pub fn configured(config: &Config) -> Result<&Database> {
    config.database.as_ref().context(
        "no database is configured; set ORION_DATABASE_URL, or run `orion-hook install --postgres URL`",
    )
}

/// Pulls and pushes everything, backed off or not.
pub fn now(config: &Config, store: &Store, database: &Database) -> Result<Tally> {
    let link = store.link(database)?;
    let exchange = || {
        let mut exchange = SyncSession::open(
            config,
            store,
            database,
            Timeout::WhileItAnswers,
            Consent::IfRecognised,
        )?;
        while exchange.pull_page(None)? != Progress::Done {}
        while exchange.push_batch()? != Progress::Done {}
        anyhow::Ok(exchange.tally)
    };
    let tally = match exchange() {
        Ok(tally) => tally,
        Err(error) => {
            bail!(notice(&database.address, &failure::record(store, &link, database, error)?))
        }
    };
    store.set_synced(&link, Timestamp::now())?;
    if store.link(database)?.needs_scrub {
        match store.scrub() {
            Ok(()) => store.set_needs_scrub(&link, false)?,
            Err(error) => {
                tracing::info!(
                    "erased text stays in the store's file until the next sync: {error:#}"
                )
            }
        }
    }
    Ok(tally)
}

/// One line for each row that the server would not take.
pub fn refusals(store: &Store, link: &Remote) -> Result<Vec<String>> {
    let refused = store.refused(link)?.into_iter();
    Ok(refused
        .map(|owed| format!("{} {}: {}", owed.kind, owed.id, owed.refusal.unwrap_or_default()))
        .collect())
}

/// Pulls every row again, as a rebuilt store needs. None if no database is configured.
pub fn pull_everything(config: &Config, store: &Store) -> Result<Option<Tally>> {
    let Some(database) = &config.database else { return Ok(None) };
    store.write(|store| store.move_cursor(&store.link(database)?, None))?;
    now(config, store, database).map(Some)
}

/// Connects and looks, changing nothing here or there.
pub fn probe(database: &Database) -> Result<Readiness, Failure> {
    Connection::open(database, Timeout::WhileItAnswers)
        .and_then(|connection| {
            schema::inspect(&connection, Consent::of(database, Consent::IfRecognised))
        })
        .map(|found| found.readiness)
        .map_err(|error| failure::explain(&error, database))
}

/// Creates or adopts the tables, wherever the database's name came from. Returns how it was found.
pub fn migrate(config: &Config, database: &Database) -> Result<Readiness> {
    let found = Connection::open(database, Timeout::WhileItAnswers)
        .and_then(|connection| schema::adopt(&connection, Consent::Given))
        .map_err(|error| {
            anyhow!(
                "cannot set up PostgreSQL at {}: {}",
                database.address,
                failure::explain(&error, database).cause
            )
        })?;
    let store = Store::open(config)?;
    if let Some(link) = store.known_link(&database.address)? {
        store.set_failure(&link, None)?;
    }
    Ok(found.readiness)
}
