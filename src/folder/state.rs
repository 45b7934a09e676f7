//! What a store knows of the folder. It is kept in the store, so a backup takes both back together.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::files::{self, Listing, Shelf};
use super::format::{BatchName, Header, VERSION};
use crate::config::Config;
use crate::platform::metadata;
use crate::store::Store;
use crate::text;
use crate::time::{Rfc3339, Timestamp};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// The id under which this store writes.
    pub writer: String,
    place: String,
    /// Tells the store's file from a copy of it.
    file: String,
    /// The folder, if a drive of its own was mounted there.
    pub mount_point: Option<PathBuf>,
    person: String,
    since: Timestamp,
    /// Ours, which should be in the folder.
    pub files: BTreeSet<BatchName>,
    pub last_batch: u64,
    pub written_at: Timestamp,
    /// The store's count of scrubs when our files were last scrubbed.
    pub scrubbed: i64,
    /// The other stores, by their ids.
    pub peers: BTreeMap<String, Peer>,
    /// For each item that `forget` erased here, the places that have yet to erase it.
    pub awaited: BTreeMap<String, BTreeSet<String>>,
    /// The patterns of `exclude` under which something was passed over.
    pub excluded: BTreeSet<PathBuf>,
    /// Hooks leave the folder alone, until the drainer finds it quick again.
    pub is_slow: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Peer {
    /// That of its newest batch.
    pub header: Header,
    pub newest: u64,
    pub read: BTreeSet<BatchName>,
}

impl Peer {
    pub fn is_stranger(&self, config: &Config) -> bool {
        !config.names.has(&self.header.person)
    }

    pub fn is_refused(&self, config: &Config) -> bool {
        self.is_stranger(config) || self.header.version > VERSION
    }

    pub fn is_news(&self, config: &Config, name: &BatchName) -> bool {
        !self.read.contains(name) && (name.number > self.newest || !self.is_refused(config))
    }
}

impl State {
    pub fn load(store: &Store) -> Result<Self> {
        Ok(store.folder_state()?.unwrap_or_default())
    }

    pub fn change<T>(store: &Store, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        store.write(|store| {
            let mut state = Self::load(store)?;
            let result = change(&mut state)?;
            store.save_folder_state(&state)?;
            Ok(result)
        })
    }

    /// Loads it, and brings it in line with where the store now is and with the settings.
    pub fn current(store: &Store, config: &Config) -> Result<Self> {
        let (state, place, file) = (Self::load(store)?, place(config), file(config)?);
        if state.place == place && state.file == file && state.has_settings_of(config) {
            return Ok(state);
        }
        Self::change(store, |state| {
            if state.writer.is_empty() {
                // A repair keeps them, but perhaps not the lines that they stand for.
                store.delete_cuts()?;
            }
            if state.place != place {
                // A store that was only moved, or whose computer was renamed, keeps its files.
                if state.file != file {
                    state.take_new_id(store)?;
                }
                (state.place, state.written_at) = (place, Timestamp::default());
            }
            state.file = file;
            if !state.has_settings_of(config) {
                state.peers.values_mut().for_each(|peer| peer.read.clear());
                (state.person, state.excluded) = (config.person.clone(), BTreeSet::new());
                write_all_again(store)?;
            }
            Ok(())
        })?;
        Self::load(store)
    }

    fn has_settings_of(&self, config: &Config) -> bool {
        self.person == config.person
            && self.excluded.iter().all(|pattern| config.exclude.contains(pattern))
    }

    /// For a store that is new, or a copy of another. The old id's files are then another store's.
    pub fn take_new_id(&mut self, store: &Store) -> Result<()> {
        (self.writer, self.since) = (files::new_id(), Timestamp::now());
        self.files.clear();
        store.owe_folder_everything()
    }

    /// If all of a computer's files are gone, this one writes what it has of them, for the computers
    /// that join later.
    pub fn drop_what_is_gone(&mut self, store: &Store, listing: &Listing) -> Result<()> {
        let has_left = |peer: &Peer| !listing.contains_key(&peer.header.writer);
        if self.present_peers().any(|peer| has_left(peer) && !peer.read.is_empty()) {
            write_all_again(store)?;
        }
        self.peers.retain(|id, peer| {
            let Some(shelf) = listing.get(id) else { return false };
            peer.read.retain(|name| shelf.batches.contains_key(name));
            true
        });
        Ok(())
    }

    pub fn header(&self, config: &Config) -> Header {
        Header {
            version: VERSION,
            writer: self.writer.clone(),
            place: self.place.clone(),
            computer: config.computer.clone(),
            person: config.person.clone(),
            since: Rfc3339(self.since),
            at: Rfc3339(Timestamp::now().max(self.since)),
        }
    }

    /// Whether it is this store before a restore or a repair. Nobody else will scrub its files.
    pub fn is_former_self(&self, header: &Header) -> bool {
        header.place == self.place && header.at.0 < self.since
    }

    pub fn former_shelves<'a>(&self, listing: &'a Listing) -> Vec<(&'a String, &'a Shelf)> {
        let is_former =
            |id: &String| self.peers.get(id).is_some_and(|peer| self.is_former_self(&peer.header));
        listing.iter().filter(|(id, _)| is_former(id)).collect()
    }

    /// The other stores, without those that went on under another id.
    pub fn present_peers(&self) -> impl Iterator<Item = &Peer> {
        let headers = || self.peers.values().map(|peer| &peer.header);
        self.peers.values().filter(move |peer| !self.is_succeeded(&peer.header, headers()))
    }

    pub fn is_succeeded<'a>(
        &self,
        header: &Header,
        mut others: impl Iterator<Item = &'a Header>,
    ) -> bool {
        self.is_former_self(header)
            || others.any(|other| other.place == header.place && other.since.0 > header.at.0)
    }
}

/// The scrub drops the entries that the new ones repeat.
pub fn write_all_again(store: &Store) -> Result<()> {
    store.owe_folder_everything()?;
    store.owe_folder_scrub()
}

fn place(config: &Config) -> String {
    text::fingerprint(format!("{}\n{}", config.computer, config.home.display()))
}

fn file(config: &Config) -> Result<String> {
    let file = fs::metadata(config.store_file())?;
    let born = file.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    Ok(format!("{} {}", metadata::file_id(&file), born.unwrap_or_default().as_nanos()))
}
