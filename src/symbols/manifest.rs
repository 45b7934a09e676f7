//! What the index was made from, so that the next run can skip what is unchanged.

use std::fs::{File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{Read, Write};
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::cache::{self, Cache};
use super::language::{LANGUAGES, LanguageId};
use super::root::Root;
use crate::platform::metadata;

/// The coarsest tick of a file system's clock: two writes within it can leave the same times.
const CLOCK_TICK_SECONDS: u64 = 2;

/// A hash of the metadata that any write changes.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp(u64);

impl Stamp {
    fn of(file: &Metadata) -> Self {
        Self(hash(metadata::version(file)))
    }

    pub fn if_settled(file: &Metadata, now: SystemTime) -> Option<Self> {
        let now = now.duration_since(UNIX_EPOCH).ok()?.as_secs();
        let age = now.saturating_add_signed(-metadata::changed_at(file));
        if age > CLOCK_TICK_SECONDS { Some(Self::of(file)) } else { None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ContentHash(u64);

impl ContentHash {
    pub fn of(bytes: &[u8]) -> Self {
        Self(hash(bytes))
    }
}

/// Where a source file's JSON object lies, and what the totals need to know of it.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct IndexEntry {
    pub offset: u64,
    pub length: u64,
    pub language: LanguageId,
    pub symbols: usize,
}

#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub struct FileRecord {
    pub path: String,
    pub stamp: Option<Stamp>,
    pub content: ContentHash,
    /// `None` for a binary or minified file, which is remembered only so as not to be read again.
    pub entry: Option<IndexEntry>,
}

#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    /// Sorted by path.
    pub records: Vec<FileRecord>,
    pub truncated: bool,
}

impl Manifest {
    /// The manifest and the index it describes. `None` if either is missing, damaged, moved, or
    /// from another version.
    pub fn load(cache: &Cache, root: &Root) -> Option<(Self, File)> {
        let index = cache.open(cache::INDEX).ok()?;
        let mut text = String::new();
        cache.open(cache::MANIFEST).ok()?.read_to_string(&mut text).ok()?;
        let (stated_seal, json) = text.split_once('\n')?;
        if stated_seal != seal(json, &index.metadata().ok()?, root) {
            return None;
        }
        Some((serde_json::from_str(json).ok()?, index))
    }

    pub fn save(&self, cache: &Cache, root: &Root) -> Result<()> {
        let index = cache.open(cache::INDEX).and_then(|index| index.metadata());
        let json = serde_json::to_string(self)?;
        let seal = seal(&json, &index.with_context(|| cache.cannot("read"))?, root);
        cache.replace(cache::MANIFEST, |mut file| write!(file, "{seal}\n{json}"))
    }

    pub fn record(&self, path: &str) -> Option<&FileRecord> {
        let position =
            self.records.binary_search_by(|record| record.path.as_str().cmp(path)).ok()?;
        self.records.get(position)
    }

    pub fn entries(&self) -> impl Iterator<Item = &IndexEntry> {
        self.records.iter().filter_map(|record| record.entry.as_ref())
    }
}

/// Ties a manifest to one index file in one place, and to the rules that made both.
fn seal(json: &str, index: &Metadata, root: &Root) -> String {
    let rules: Vec<_> =
        LANGUAGES.iter().map(|language| (language.name, language.queries)).collect();
    format!(
        "{:016x}",
        hash((json, Stamp::of(index).0, root.path(), env!("CARGO_PKG_VERSION"), rules))
    )
}

/// Another Rust release may hash differently, which costs one rebuild.
fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
