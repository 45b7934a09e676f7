//! Keeps what git or ssh answered until one of the files that the answer rests on changes.
//! Starting either costs as much as a whole hook.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::platform::{files, metadata};
use crate::{log, text};

const TIMEOUT: Duration = Duration::from_secs(5);

/// The files that an answer rests on, existing or not, each with its stamp.
#[derive(Default, Serialize, Deserialize)]
pub struct Sources(Vec<Source>);

#[derive(Serialize, Deserialize)]
struct Source {
    path: PathBuf,
    stamp: u64,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    answer: Option<String>,
    sources: Sources,
}

impl Sources {
    pub fn add(&mut self, path: &Path) {
        if self.0.iter().all(|source| source.path != path) {
            self.0.push(Source { path: path.to_owned(), stamp: stamp(path) });
        }
    }

    fn are_unchanged(&self) -> bool {
        self.0.iter().all(|source| stamp(&source.path) == source.stamp)
    }
}

fn stamp(path: &Path) -> u64 {
    let mut hasher = DefaultHasher::new();
    if let Ok(file) = fs::metadata(path) {
        metadata::version(&file).hash(&mut hasher);
    }
    hasher.finish()
}

/// `ask` gets its deadline. If it fails, the last answer stands, so that no project moves.
pub fn answer(
    config: &Config,
    question: &str,
    ask: impl FnOnce(&mut Sources, Instant) -> Result<Option<String>>,
) -> Option<String> {
    let file = config.home.join("git-cache").join(text::fingerprint(question));
    let known = match read(&file) {
        Some(entry) if entry.sources.are_unchanged() => return entry.answer,
        Some(entry) => entry.answer,
        None => None,
    };
    let mut sources = Sources::default();
    match ask(&mut sources, Instant::now() + TIMEOUT) {
        Ok(answer) => {
            let entry = Entry { answer, sources };
            write(&file, &entry).unwrap_or_else(log::warn);
            entry.answer
        }
        Err(error) => {
            log::warn(error);
            known
        }
    }
}

fn read(file: &Path) -> Option<Entry> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

fn write(file: &Path, entry: &Entry) -> Result<()> {
    files::replace(file, &serde_json::to_vec(entry)?)
}
