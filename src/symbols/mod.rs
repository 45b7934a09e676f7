//! A project's symbol index: walk, parse, look up.

mod cache;
mod document;
mod language;
mod lookup;
mod manifest;
mod outline;
mod parse;
mod query;
mod recovery;
mod root;
mod scan;
mod source;
mod symbol;
mod update;
mod walk;

use anyhow::{Context, Result, ensure};
use rustix::process::{getpid, getsid, setpriority_process};

use cache::Cache;
pub use lookup::Match;
pub use root::Root;
pub use update::IndexUpdate;

const MAX_FILES: usize = 200_000;
/// Not the lowest priority, because a look-up may be waiting for this process.
const BACKGROUND_NICENESS: i32 = 10;

pub struct Found {
    pub matches: Vec<Match>,
    /// The index that was searched.
    pub index: IndexUpdate,
}

/// Brings the index up to date, after waiting for any other process that is doing so.
pub fn index(root: &Root) -> Result<IndexUpdate> {
    let cache = Cache::of(root)?;
    let _writing = cache.lock()?;
    update::update(&cache, root, MAX_FILES)
}

/// Like [`index`], but at low priority, and in one process however many ask: the others leave a
/// request for another pass and return at once.
pub fn index_in_background(root: &Root) -> Result<()> {
    lower_priority();
    let cache = Cache::of(root)?;
    cache.request_pass()?;
    // Checked after unlocking, so that a request made just before that is not lost.
    while cache.is_pass_requested() {
        let Some(_in_background) = cache.try_lock_background()? else { break };
        let _writing = cache.lock()?;
        cache.clear_request()?;
        if let Some(note) = update::update(&cache, root, MAX_FILES)?.note {
            tracing::warn!("{}: {note}", root.path().display());
        }
    }
    Ok(())
}

/// Does its best: the priority may be lower already, and only Linux has scheduling groups.
fn lower_priority() {
    let _ = setpriority_process(None, BACKGROUND_NICENESS);
    // Where each session is a scheduling group, a process's niceness counts only within its session.
    if getsid(None) == Ok(getpid()) {
        let _ = std::fs::write("/proc/self/autogroup", BACKGROUND_NICENESS.to_string());
    }
}

/// Definitions that fit `query`, best first. Updates the index first, so lines are never stale.
pub fn find(root: &Root, query: &str, limit: Option<usize>) -> Result<Found> {
    ensure!(!query.trim().is_empty(), "the query is empty; give a name, or part of one");
    let cache = Cache::of(root)?;
    let _writing = cache.lock()?;
    let index = update::update(&cache, root, MAX_FILES)?;
    let matches =
        cache.open(cache::INDEX).and_then(|file| lookup::search(file, query, limit)).context(
            "cannot read .claude/cache/symbol-index.json; delete it, and it will be rebuilt",
        )?;
    Ok(Found { matches, index })
}
