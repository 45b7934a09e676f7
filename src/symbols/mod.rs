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

use crate::platform::system;
use cache::Cache;
pub use lookup::Match;
pub use root::Root;
pub use update::IndexUpdate;

const MAX_FILES: usize = 200_000;

pub struct SymbolMatches {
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
    system::lower_priority();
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

/// Definitions that fit `query`, best first. Updates the index first, so lines are never stale.
pub fn find(root: &Root, query: &str, limit: Option<usize>) -> Result<SymbolMatches> {
    ensure!(!query.trim().is_empty(), "the query is empty; give a name, or part of one");
    let cache = Cache::of(root)?;
    let _writing = cache.lock()?;
    let index = update::update(&cache, root, MAX_FILES)?;
    let matches =
        cache.open(cache::INDEX).and_then(|file| lookup::search(file, query, limit)).context(
            "cannot read .claude/cache/symbol-index.json; delete it, and it will be rebuilt",
        )?;
    Ok(SymbolMatches { matches, index })
}
