//! Who else uses the folder, and what a person is told of them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::files;
use super::format::{Header, VERSION};
use super::patience::Patience;
use super::state::State;
use crate::config::Config;
use crate::store::Store;
use crate::text;
use crate::time::Timestamp;

const MAX_NAME_CHARS: usize = 100;
/// How long a command that only looks waits for the folder.
const CHECK_TIMEOUT: Duration = Duration::from_secs(10);

/// Another of the person's computers.
pub struct Computer {
    pub name: String,
    pub folder: PathBuf,
    /// When it last wrote, by its own clock.
    pub heard_at: Timestamp,
    /// How many items that were forgotten here it has yet to erase.
    pub yet_to_erase: usize,
}

/// Looks at the folder as it is now, and changes nothing. Fails if it cannot be used, once it is made.
pub fn check(config: &Config, top: &Path) -> Result<()> {
    if !top.exists() {
        return check_store_is_outside(config, top);
    }
    let state = if config.store_file().exists() {
        State::load(&Store::open(config)?)?
    } else {
        State::default()
    };
    newest_headers(config, top, &state).map(drop)
}

/// Looks at the folder as it is now. Fails if it cannot be used.
pub fn computers(config: &Config, store: &Store, top: &Path) -> Result<Vec<Computer>> {
    let state = State::load(store)?;
    let computer = |header: &Header| Computer {
        name: plain(&header.computer),
        folder: files::folder_of(top, &header.writer),
        heard_at: header.at.0,
        yet_to_erase: state
            .awaited
            .values()
            .filter(|places| places.contains(&header.place))
            .count(),
    };
    Ok(newest_headers(config, top, &state)?.iter().map(computer).collect())
}

/// Of each other store that has not gone on under another id.
fn newest_headers(config: &Config, top: &Path, state: &State) -> Result<Vec<Header>> {
    let (settings, folder, own) = (config.clone(), top.to_owned(), state.writer.clone());
    let look = move || -> Result<Vec<Header>> {
        check_store_is_outside(&settings, &folder)?;
        let mut headers = Vec::new();
        for shelf in files::list(&folder, Some(&own))?.values() {
            let mut read =
                shelf.batches.iter().rev().map(|(name, copies)| files::read(name, copies));
            headers.extend(read.find_map(Result::transpose).transpose()?.map(|batch| batch.header));
        }
        Ok(headers)
    };
    let patience = Patience::Bounded { each: CHECK_TIMEOUT, until: Instant::now() + CHECK_TIMEOUT };
    let headers = patience.wait_for(look).with_context(|| {
        format!("the sync folder {} does not answer; check its drive", top.display())
    })??;
    let present = headers.iter().filter(|header| !state.is_succeeded(header, headers.iter()));
    let headers: Vec<Header> = present.cloned().collect();
    match headers.iter().find_map(|header| refusal(config, top, header)) {
        Some(refusal) => bail!(refusal),
        None => Ok(headers),
    }
}

pub(super) fn check_store_is_outside(config: &Config, top: &Path) -> Result<()> {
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
