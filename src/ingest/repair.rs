//! Sets a damaged store aside, and salvages a new one from it. Nothing is ever deleted.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::config::Config;
use crate::ingest::queue;
use crate::memory::salvage::{self, Salvaged};
use crate::platform::files::{self, Lock};
use crate::store::{self, Store};
use crate::time::Timestamp;

/// Lies in a damaged store's folder until the new store is whole, so that a repair that was cut
/// short goes on.
const UNFINISHED: &str = "repair-unfinished";

/// A repair under way. It keeps the drainer, and any other repair, out.
pub struct Repair {
    /// Where the damaged files are.
    pub folders: Vec<PathBuf>,
    _lock: Lock,
}

impl Repair {
    /// None if the store is not damaged. One that is merely locked, unwritable or too new is not.
    pub fn begin(config: &Config) -> Result<Option<Self>> {
        if unfinished(config).is_empty() && !is_damaged(config) {
            return Ok(None);
        }
        let lock = Lock::wait(&queue::lock_file(config))?;
        if is_damaged(config) {
            set_aside(config).context("cannot set the damaged store aside")?;
        }
        Ok(Some(Self { folders: unfinished(config), _lock: lock }))
    }

    pub fn salvage(&self, store: &Store, config: &Config) -> Result<Vec<Salvaged>> {
        self.folders
            .iter()
            .map(|folder| salvage::salvage(store, config, &folder.join("store.db")))
            .collect()
    }

    pub fn finish(self) -> Result<()> {
        for folder in &self.folders {
            fs::remove_file(folder.join(UNFINISHED))?;
        }
        Ok(())
    }
}

fn is_damaged(config: &Config) -> bool {
    match Store::open(config).and_then(|store| store.examine()) {
        Ok(_) => false,
        Err(error) => store::is_corrupt(&error),
    }
}

/// Those that hold a store which was set aside, newest first.
pub fn damaged_folders(config: &Config) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for entry in fs::read_dir(&config.home).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with("damaged-") {
            folders.push(entry.path());
        }
    }
    folders.sort_by(|a, b| b.cmp(a));
    folders
}

/// Newest first, since salvage keeps the first version that it meets.
pub fn unfinished(config: &Config) -> Vec<PathBuf> {
    let mut folders = damaged_folders(config);
    folders.retain(|folder| folder.join(UNFINISHED).exists());
    folders
}

fn set_aside(config: &Config) -> std::io::Result<()> {
    let folder =
        config.home.join(Timestamp::now().utc().format("damaged-%Y%m%dT%H%M%S%.3fZ").to_string());
    files::open_private(&folder.join(UNFINISHED))?;
    // The log goes first: a hook that finds a log beside a new, empty store deletes it.
    for name in ["store.db-wal", "store.db-shm", "store.db"] {
        let file = config.home.join(name);
        if file.exists() {
            fs::rename(file, folder.join(name))?;
        }
    }
    Ok(())
}
