//! Keeps one person's computers in step through a folder that another program keeps alike. Each
//! store writes only its own files there, and reads those of the others.

mod compaction;
mod computers;
mod entries;
mod files;
mod format;
mod former;
mod patience;
mod read;
mod state;
mod write;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::config::Config;
use crate::memory::forget;
use crate::platform::files::Lock;
use crate::store::{OwedItem, Store};
pub use computers::{await_erasure, check_store_is_outside, survey, yet_to_erase};
use files::Listing;
use patience::Patience;
use state::State;
use write::Writer;

/// A folder that takes longer to answer is left to the drainer.
const MAX_WAIT: Duration = Duration::from_millis(250);
/// Hooks then try it again, once it has answered the drainer within this time.
const QUICK: Duration = Duration::from_millis(80);
/// Of the time that a hook has for reading, the share that it waits for one answer.
const WAIT_SHARE: u32 = 5;

/// Numbers of sessions, learnings and erasures.
#[derive(Default)]
pub struct Exchanged {
    pub written: usize,
    pub read: usize,
    /// Says that some files have yet to be downloaded.
    pub online_only: Option<String>,
}

impl Exchanged {
    pub fn and(self, later: Self) -> Self {
        Self { written: self.written + later.written, read: self.read + later.read, ..later }
    }
}

/// What came of a look that may not take long.
#[derive(Default)]
pub struct Glance {
    pub needs_drainer: bool,
    /// What the person must know of the folder.
    pub notice: Option<String>,
}

/// For a hook. Reads what is new, for no longer than `time`, and writes nothing to the folder.
pub fn glance(config: &Config, store: &Store, time: Duration) -> Result<Glance> {
    let Some(top) = &config.sync_folder else { return Ok(Glance::default()) };
    let state = State::current(store, config)?;
    let left_to_drainer = Glance { needs_drainer: true, notice: None };
    if state.is_slow {
        return Ok(left_to_drainer);
    }
    let patience = Patience::within(time, MAX_WAIT.min(time / WAIT_SHARE));
    let Some(listing) = list_others(top, &state, patience) else {
        set_slow(store, true)?;
        return Ok(left_to_drainer);
    };
    let news = read::news(store, config, &state, &listing?, patience)?;
    let state = if news.is_any { State::load(store)? } else { state };
    Ok(Glance {
        needs_drainer: news.is_any || news.is_unfinished || state.files.is_empty(),
        notice: computers::refusal_in(&state, config),
    })
}

/// As [`glance`], for a command. It waits for a slow folder too, and tells all that kept it from
/// being up to date.
pub fn catch_up(config: &Config, store: &Store, time: Duration) -> Result<Glance> {
    let Some(top) = &config.sync_folder else { return Ok(Glance::default()) };
    let (state, patience) = (State::current(store, config)?, Patience::within(time, time));
    let unfinished = Glance {
        needs_drainer: true,
        notice: Some(
            "the sync folder is still being read, so work from other computers may be missing; \
             `orion-hook sync` waits for it"
                .into(),
        ),
    };
    let Some(listing) = list_others(top, &state, patience).transpose()? else {
        return Ok(unfinished);
    };
    let news = read::news(store, config, &state, &listing, patience)?;
    if news.is_unfinished {
        return Ok(unfinished);
    }
    let state = State::load(store)?;
    Ok(Glance {
        needs_drainer: news.is_any && has_work(store)?,
        notice: computers::refusal_in(&state, config)
            .or(news.unreadable.map(|error| format!("{error:#}")))
            .or_else(|| computers::online_only(&state, &listing)),
    })
}

fn list_others(top: &Path, state: &State, patience: Patience) -> Option<Result<Listing>> {
    let (top, own) = (top.to_owned(), state.writer.clone());
    patience.wait_for(move || files::list(&top, Some(&own)))
}

/// Reads and writes everything, after any other process that is doing so.
pub fn now(config: &Config, store: &Store) -> Result<Exchanged> {
    let Some(top) = &config.sync_folder else { return Ok(Exchanged::default()) };
    let mut total = Exchanged::default();
    // A drainer that found the lock taken has left its changes to us.
    loop {
        let lock = Lock::wait(&lock_file(config))?;
        total = total.and(exchange(config, store, top)?);
        drop(lock);
        if !has_work(store)? {
            return Ok(total);
        }
    }
}

/// As [`now`], unless another process is at it. So a folder that hangs holds up one drainer only.
pub fn in_background(config: &Config, store: &Store) {
    let run = |top: &Path| -> Result<()> {
        while let Some(lock) = Lock::try_take(&lock_file(config))? {
            exchange(config, store, top)?;
            drop(lock);
            if !has_work(store)? {
                break;
            }
        }
        Ok(())
    };
    if let Some(Err(error)) = config.sync_folder.as_deref().map(run) {
        tracing::info!("changes wait for the sync folder: {error:#}");
    }
}

fn has_work(store: &Store) -> Result<bool> {
    Ok(store.is_folder_owed()? || State::load(store)?.scrubbed != store.folder_scrubs()?)
}

fn lock_file(config: &Config) -> PathBuf {
    config.home.join("folder.lock")
}

fn set_slow(store: &Store, is_slow: bool) -> Result<()> {
    State::change(store, |state| {
        state.is_slow = is_slow;
        Ok(())
    })
}

fn exchange(config: &Config, store: &Store, top: &Path) -> Result<Exchanged> {
    let state = State::current(store, config)?;
    computers::check_store_is_outside(config, top)?;
    let started = Instant::now();
    let mut listing = files::list(top, None)?;
    if state.is_slow && started.elapsed() < QUICK {
        set_slow(store, false)?;
    }
    let mount_point = computers::check_mounted(top, state.mount_point.as_deref(), &listing)?;
    let own = listing.entry(state.writer).or_default();
    let mut writer = Writer::open(store, config, top, own)?;
    let news = read::news(store, config, &State::load(store)?, &listing, Patience::Endless)?;
    State::change(store, |state| {
        state.mount_point = mount_point;
        state.drop_what_is_gone(store, &listing)
    })?;

    let state = State::load(store)?;
    let has_stranger = state.present_peers().any(|peer| peer.is_stranger(config));
    let scrubs = store.folder_scrubs()?;
    let (stored, forgotten) = owed(store)?;
    let mut written = if has_stranger { 0 } else { writer.write(&stored)? };
    if scrubs != state.scrubbed || !forgotten.is_empty() {
        scrub(store, top, &mut writer, &listing, scrubs)?;
    }
    for (_, shelf) in state.former_shelves(&listing) {
        former::remove_parts(store, shelf)?;
    }
    // After the scrub, since a tombstone also tells the others that this computer has erased it.
    if !has_stranger || !state.files.is_empty() {
        written += writer.write(&forgotten)?;
    }
    if !has_stranger {
        writer.show_presence()?;
        writer.compact()?;
    }
    if let Some(refusal) = computers::refusal_in(&state, config) {
        bail!(refusal);
    }
    let online_only = computers::online_only(&state, &listing);
    news.unreadable.map_or(Ok(Exchanged { written, read: news.items, online_only }), Err)
}

/// The items that are stored, and those that are forgotten.
fn owed(store: &Store) -> Result<(Vec<OwedItem>, Vec<OwedItem>)> {
    let (mut stored, mut forgotten) = (Vec::new(), Vec::new());
    for item in store.folder_outbox()? {
        let is_stored = store.project_of_item(item.kind, &item.id)?.is_some();
        if is_stored { stored.push(item) } else { forgotten.push(item) }
    }
    Ok((stored, forgotten))
}

fn scrub(
    store: &Store,
    top: &Path,
    writer: &mut Writer,
    listing: &Listing,
    scrubs: i64,
) -> Result<()> {
    if let Err(error) = forget::finish(store, true) {
        tracing::info!("erased text stays in the store's file for now: {error:#}");
    }
    writer.scrub()?;
    for (id, shelf) in State::load(store)?.former_shelves(listing) {
        former::scrub(store, top, id, shelf)?;
    }
    State::change(store, |state| {
        state.scrubbed = scrubs;
        Ok(())
    })
}
