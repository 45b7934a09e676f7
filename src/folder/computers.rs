//! Who else uses the folder, and what a person is told of them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::files::{self, Listing};
use super::format::{Header, VERSION};
use super::patience::Patience;
use super::state::State;
use crate::config::Config;
use crate::store::Store;
use crate::text;
use crate::time::Timestamp;

const MAX_NAME_CHARS: usize = 100;
/// How long a command that only looks waits for the folder.
const SURVEY_TIMEOUT: Duration = Duration::from_secs(10);

/// Another of the person's computers.
pub struct Computer {
    pub name: String,
    pub folder: PathBuf,
    /// When it last wrote, by its own clock.
    pub heard_at: Timestamp,
    /// How many items that were forgotten here it has yet to erase.
    pub yet_to_erase: usize,
}

/// The folder as it is now.
pub struct Survey {
    /// Each other store that has not gone on under another id.
    pub computers: Vec<Computer>,
    /// Says that some files have yet to be downloaded.
    pub online_only: Option<String>,
}

/// It changes nothing, and fails if the folder cannot be used. `store` is None before there is one.
pub fn survey(config: &Config, store: Option<&Store>, top: &Path) -> Result<Survey> {
    let state = store.map(State::load).transpose()?.unwrap_or_default();
    let (settings, folder) = (config.clone(), top.to_owned());
    let look = move || look(&settings, &state, &folder);
    Patience::within(SURVEY_TIMEOUT, SURVEY_TIMEOUT).wait_for(look).with_context(|| {
        format!("the sync folder {} does not answer; check its drive", top.display())
    })?
}

fn look(config: &Config, state: &State, top: &Path) -> Result<Survey> {
    check_store_is_outside(config, top)?;
    let mut listing = files::list(top, None)?;
    check_mounted(top, state.mount_point.as_deref(), &listing)?;
    listing.remove(&state.writer);
    let mut headers = Vec::new();
    for shelf in listing.values() {
        let mut read = shelf.batches.iter().rev().map(|(name, copies)| files::read(name, copies));
        headers.extend(read.find_map(Result::transpose).transpose()?.map(|batch| batch.header));
    }
    let mut computers = Vec::new();
    for header in headers.iter().filter(|header| !state.is_succeeded(header, headers.iter())) {
        if let Some(refusal) = refusal(config, top, header) {
            bail!(refusal);
        }
        let awaited = state.awaited.values().filter(|places| places.contains(&header.place));
        computers.push(Computer {
            name: plain(&header.computer),
            folder: files::folder_of(top, &header.writer),
            heard_at: header.at.0,
            yet_to_erase: awaited.count(),
        });
    }
    Ok(Survey { computers, online_only: online_only(state, &listing) })
}

/// A drive that is not mounted leaves an empty folder, which must not be filled. Returns the folder
/// if it is a mount point. `known` is the one that was.
pub(super) fn check_mounted(
    top: &Path,
    known: Option<&Path>,
    listing: &Listing,
) -> Result<Option<PathBuf>> {
    let is_mounted = files::is_mount_point(top);
    ensure!(
        is_mounted || known != Some(top) || !listing.is_empty(),
        "nothing is mounted at the sync folder {}; connect its drive, or correct sync_folder",
        top.display()
    );
    Ok(is_mounted.then(|| top.to_owned()))
}

/// Unlike a file that is half copied, a placeholder may stay until a person does something.
pub(super) fn online_only(state: &State, listing: &Listing) -> Option<String> {
    let mut unread = 0;
    for (id, shelf) in listing.iter().filter(|(id, _)| **id != state.writer) {
        for (name, copies) in &shelf.batches {
            let is_read = state.peers.get(id).is_some_and(|peer| peer.read.contains(name));
            unread += usize::from(!is_read && copies.iter().all(|it| files::is_placeholder(it)));
        }
    }
    let files = text::count(unread, "file");
    (unread > 0)
        .then(|| format!("iCloud has not downloaded {files} that your other computers wrote"))
}

pub fn check_store_is_outside(config: &Config, top: &Path) -> Result<()> {
    ensure!(
        !resolved(&config.home).starts_with(resolved(top)),
        "the store in {} lies inside the sync folder {}, where copying would damage it; \
         choose another folder",
        config.home.display(),
        top.display()
    );
    Ok(())
}

/// With the links in the part that exists followed.
fn resolved(path: &Path) -> PathBuf {
    let through =
        |part: &Path| Some(dunce::canonicalize(part).ok()?.join(path.strip_prefix(part).ok()?));
    path.ancestors().find_map(through).unwrap_or_else(|| path.to_owned())
}

pub(super) fn refusal_in(state: &State, config: &Config) -> Option<String> {
    let top = config.sync_folder.as_deref()?;
    state.present_peers().find_map(|peer| refusal(config, top, &peer.header))
}

fn refusal(config: &Config, top: &Path, header: &Header) -> Option<String> {
    let (folder, computer) = (files::folder_of(top, &header.writer), plain(&header.computer));
    let folder = folder.display();
    if !config.names.has(&header.person) {
        let (them, us, file) = (plain(&header.person), &config.person, config.file.display());
        return Some(format!(
            "{folder} has the files of another person, {them} on {computer}, and you are {us}, so \
             they are refused and your conversations are not written beside them; if both are you, \
             give the `person` setting one value on both computers (here in {file}), or else choose \
             a folder of your own"
        ));
    }
    (header.version > VERSION).then(|| {
        format!("{computer} writes a newer format to {folder}; upgrade orion-hook on this computer")
    })
}

fn plain(name: &str) -> String {
    text::line(&text::without_controls(name), MAX_NAME_CHARS)
}

/// Notes that the other computers have yet to erase these. Call it before they are forgotten.
pub fn await_erasure(config: &Config, store: &Store, ids: &[String]) -> Result<()> {
    State::current(store, config)?;
    State::change(store, |state| {
        let own = state.present_peers().filter(|peer| !peer.is_stranger(config));
        let places: BTreeSet<String> = own.map(|peer| peer.header.place.clone()).collect();
        if !places.is_empty() {
            state.awaited.extend(ids.iter().map(|id| (id.clone(), places.clone())));
        }
        Ok(())
    })
}

/// The names of the computers that have yet to erase something that was forgotten here.
pub fn yet_to_erase(store: &Store) -> Result<Vec<String>> {
    let state = State::load(store)?;
    let places: BTreeSet<&String> = state.awaited.values().flatten().collect();
    let waiting = state.present_peers().filter(|peer| places.contains(&peer.header.place));
    let names: BTreeSet<String> = waiting.map(|peer| plain(&peer.header.computer)).collect();
    Ok(names.into_iter().collect())
}
