//! The files of an id that this store had before a restore or a repair. A twin may still be using
//! them, so only what is forgotten is taken out.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::compaction::without_forgotten;
use super::files::{self, Shelf};
use super::format::{self, Batch, BatchName};
use crate::store::Store;

pub fn scrub(store: &Store, top: &Path, id: &str, shelf: &Shelf) -> Result<()> {
    for (name, copies) in &shelf.batches {
        let Some(Batch { header, entries }) = files::read(name, copies)? else { continue };
        let count = entries.len();
        let entries = without_forgotten(store, entries)?;
        if entries.len() < count {
            let content = Batch { header, entries }.render()?;
            files::write(top, id, &BatchName::of(name.number, &content), &content)?;
            files::remove(copies)?;
        }
    }
    Ok(())
}

/// Removes the parts of files that hold forgotten text. Any other may still be arriving.
pub fn remove_parts(store: &Store, shelf: &Shelf) -> Result<()> {
    let parts = shelf
        .batches
        .iter()
        .flat_map(|(name, copies)| copies.iter().filter(|path| !files::has_full_size(name, path)));
    for path in parts.chain(&shelf.drafts) {
        let content = fs::read(path).unwrap_or_default();
        for (kind, id) in String::from_utf8_lossy(&content).lines().filter_map(format::item_on_line)
        {
            if store.is_forgotten(kind, &id)? {
                files::remove([path])?;
            }
        }
    }
    Ok(())
}
