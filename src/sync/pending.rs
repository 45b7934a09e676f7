//! The syncs that hooks leave to the drainer.

use anyhow::Result;

use crate::config::{Address, Config, Database, DatabaseKind};
use crate::log;
use crate::platform::files::Lock;
use crate::store::{PendingSync, Remote, Store};
use crate::time::Timestamp;

/// Notes that the database has changes waiting. Returns whether the drainer should start.
pub fn leave(config: &Config, store: &Store) -> Result<bool> {
    let Some(database) = &config.database else { return Ok(false) };
    let remote = store.remote(database)?;
    if store.outbox(&remote, 1)?.is_empty() {
        return Ok(false);
    }
    if !matches!(remote.pending, Some(PendingSync::Due | PendingSync::Overdue)) {
        store.set_pending(&remote, Some(PendingSync::Due))?;
    }
    Ok(!is_backed_off(&remote))
}

/// Runs those that are due, unless another process is at it, which will then see them.
pub fn run_due(config: &Config, store: &Store) -> Result<()> {
    for remote in store.remotes()? {
        while is_due(config, store, &remote.address)?
            && let Some((config, database)) = settings_for(store, &remote)?
            && let Some(_lock) = Lock::try_take(&lock_file(&config, &remote))?
        {
            if let Err(error) = run(&config, store, &remote, &database) {
                log::warn(error);
                break;
            }
        }
    }
    Ok(())
}

/// Waits for running ones, and tries each that is left once, backed off or not.
pub fn run_all(config: &Config, store: &Store) -> Result<()> {
    for remote in store.remotes()? {
        let _lock = Lock::wait(&lock_file(config, &remote))?;
        let Some(remote) = store.known_remote(&remote.address)? else { continue };
        let is_wanted = remote.pending.is_some() || has_own_backlog(config, store, &remote)?;
        if is_wanted && let Some((config, database)) = settings_for(store, &remote)? {
            run(&config, store, &remote, &database).unwrap_or_else(log::warn);
        }
    }
    Ok(())
}

fn is_due(config: &Config, store: &Store, address: &Address) -> Result<bool> {
    let Some(remote) = store.known_remote(address)? else { return Ok(false) };
    if remote.pending == Some(PendingSync::Overdue) {
        return Ok(true);
    }
    let is_wanted =
        remote.pending == Some(PendingSync::Due) || has_own_backlog(config, store, &remote)?;
    Ok(is_wanted && !is_backed_off(&remote))
}

fn run(config: &Config, store: &Store, remote: &Remote, database: &Database) -> Result<()> {
    store.set_pending(remote, None)?;
    let result = super::now(config, store, database);
    if result.is_err() {
        store.set_pending(remote, Some(PendingSync::Failed))?;
    }
    result.map(drop)
}

/// The drainer may have waited minutes for a model, and the settings have changed meanwhile.
fn settings_for(store: &Store, remote: &Remote) -> Result<Option<(Config, Database)>> {
    let config = Config::load()?;
    Ok(database_of(&config, store, remote)?.map(|database| (config, database)))
}

/// None if it is no longer configured, or needs a password that this process was not given.
fn database_of(config: &Config, store: &Store, remote: &Remote) -> Result<Option<Database>> {
    let own = config.database.clone().filter(|_| config.uses(&remote.address));
    let kind = own.as_ref().map_or(remote.kind, |database| database.kind);
    if kind == DatabaseKind::Dedicated {
        return Ok(own);
    }
    if !store.counts_for_a_project(remote)? {
        return Ok(None);
    }
    if own.is_some() || remote.needs_password {
        return Ok(own);
    }
    Ok(Some(Database {
        address: remote.address.clone(),
        password: None,
        kind,
        spelling: None,
        is_named_by_app: false,
    }))
}

fn has_own_backlog(config: &Config, store: &Store, remote: &Remote) -> Result<bool> {
    Ok(config.uses(&remote.address) && !store.outbox(remote, 1)?.is_empty())
}

fn is_backed_off(remote: &Remote) -> bool {
    remote.failure.as_ref().is_some_and(|failure| failure.holds_at(Timestamp::now()))
}

/// One for each database and apart from the queue's, so that a silent server holds up nothing else.
fn lock_file(config: &Config, remote: &Remote) -> std::path::PathBuf {
    config.home.join(format!("sync-{}.lock", remote.number))
}
