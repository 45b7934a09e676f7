//! The queue of slow work, and starting the background process that drains it.

use std::path::PathBuf;

use anyhow::Result;

use crate::config::Config;
use crate::lessons::extract;
use crate::platform::detach;
use crate::platform::files::Lock;
use crate::store::Store;
use crate::sync::pending;

/// After this many failures a job waits for an explicit `process-turn`, or for the session's next
/// turn.
pub const MAX_ATTEMPTS: u32 = 5;

pub fn lock_file(config: &Config) -> PathBuf {
    config.home.join("queue.lock")
}

/// Has the queue drained soon. A drainer that holds the lock looks again after it lets go.
pub fn wake(config: &Config) -> Result<()> {
    if Lock::try_take(&lock_file(config))?.is_none() {
        return Ok(());
    }
    detach::spawn_detached(&["process-turn".as_ref(), "--background".as_ref()])
}

/// Has the drainer send what a command or a tool changed, if a database or the folder is owed that.
pub fn push_soon(config: &Config) -> Result<()> {
    let is_shared = config.database.is_some() || config.sync_folder.is_some();
    if is_shared && has_changes_to_send(&Store::open(config)?, config)? {
        wake(config)?;
    }
    Ok(())
}

/// Leaves the sending to the drainer, and returns whether one is needed.
pub fn has_changes_to_send(store: &Store, config: &Config) -> Result<bool> {
    Ok(pending::leave(config, store)?
        || (config.sync_folder.is_some() && store.is_folder_owed()?))
}

/// Whether a drainer would find something to do.
pub fn has_work(store: &Store, config: &Config) -> Result<bool> {
    Ok(store.jobs()?.iter().any(|job| job.attempts < MAX_ATTEMPTS)
        || store.has_outdated_sessions()?
        || store.has_unfinished_erasure()?
        || extract::is_due(store, config)?)
}
