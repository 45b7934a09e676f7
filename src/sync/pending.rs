//! The syncs that hooks leave to the detached worker.

use anyhow::Result;

use crate::config::{Config, Database};
use crate::log;
use crate::model::project::Project;
use crate::platform::files::Lock;
use crate::store::{PendingSync, Remote, Store};
use crate::time::Timestamp;

/// Leaves word that the configured database is owed something. Returns whether a worker should start.
pub fn leave(config: &Config, store: &Store, project: Option<&Project>) -> Result<bool> {
    let Some(database) = &config.database else { return Ok(false) };
    let link = store.link(database)?;
    if let Some(project) = project {
        store.share_project(&link, project)?;
    }
    if store.outbox(&link, 1)?.is_empty() {
        return Ok(false);
    }
    if !matches!(link.errand, Some(PendingSync::Due | PendingSync::Overdue)) {
        store.set_errand(&link, Some(PendingSync::Due))?;
    }
    Ok(!is_backed_off(&link))
}

/// Runs those that are due, unless another process is at it, which will then see them.
pub fn run_due(config: &Config, store: &Store) -> Result<()> {
    let is_due = |link: Remote| {
        let is_wanted =
            link.errand == Some(PendingSync::Due) || has_own_backlog(config, store, &link)?;
        anyhow::Ok(
            link.errand == Some(PendingSync::Overdue) || (is_wanted && !is_backed_off(&link)),
        )
    };
    for link in store.links()? {
        let Some(database) = database_of(config, &link) else { continue };
        while store.known_link(&link.address)?.map_or(Ok(false), is_due)?
            && let Some(_lock) = Lock::try_take(&lock_file(config, &link))?
        {
            if let Err(error) = run(config, store, &link, &database) {
                log::warn(error);
                break;
            }
        }
    }
    Ok(())
}

/// Waits for running ones, and tries each that is left once, backed off or not.
pub fn run_all(config: &Config, store: &Store) -> Result<()> {
    for link in store.links()? {
        let _lock = Lock::wait(&lock_file(config, &link))?;
        let Some(link) = store.known_link(&link.address)? else { continue };
        let is_owed = link.errand.is_some() || has_own_backlog(config, store, &link)?;
        if is_owed && let Some(database) = database_of(config, &link) {
            run(config, store, &link, &database).unwrap_or_else(log::warn);
        }
    }
    Ok(())
}

fn run(config: &Config, store: &Store, link: &Remote, database: &Database) -> Result<()> {
    store.set_errand(link, None)?;
    let result = super::now(config, store, database);
    if result.is_err() {
        store.set_errand(link, Some(PendingSync::Failed))?;
    }
    result.map(drop)
}

/// None if it needs a password that this process was not given.
fn database_of(config: &Config, link: &Remote) -> Option<Database> {
    if config.uses(&link.address) {
        return config.database.clone();
    }
    (!link.needs_password).then(|| Database {
        address: link.address.clone(),
        password: None,
        kind: link.kind,
        spelling: None,
    })
}

fn has_own_backlog(config: &Config, store: &Store, link: &Remote) -> Result<bool> {
    Ok(config.uses(&link.address) && !store.outbox(link, 1)?.is_empty())
}

fn is_backed_off(link: &Remote) -> bool {
    link.failure.as_ref().is_some_and(|failure| failure.holds_at(Timestamp::now()))
}

/// One for each database and apart from the queue's, so that a silent server holds up nothing else.
fn lock_file(config: &Config, link: &Remote) -> std::path::PathBuf {
    config.home.join(format!("sync-{}.lock", link.number))
}
