//! Brings a project's index up to date.

use std::fmt;

use anyhow::Result;

use super::cache::{self, Cache};
use super::document::StoredObject;
use super::manifest::Manifest;
use super::root::Root;
use super::scan::{self, Scanned};
use super::{document, walk};
use crate::text::count;

/// What the index holds after an update.
#[derive(Debug, PartialEq, Eq)]
pub struct IndexUpdate {
    pub files: usize,
    pub symbols: usize,
    /// How many of the files this update had to parse.
    pub parsed: usize,
    /// Says that the index is incomplete, and what to do about it.
    pub note: Option<String>,
}

impl fmt::Display for IndexUpdate {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (symbols, files) = (count(self.symbols, "symbol"), count(self.files, "file"));
        write!(formatter, "Indexed {symbols} in {files} ({} parsed).", self.parsed)?;
        if let Some(note) = &self.note {
            write!(formatter, " {note}")?;
        }
        Ok(())
    }
}

pub fn update(cache: &Cache, root: &Root, max_files: usize) -> Result<IndexUpdate> {
    let walk::Listing { files, truncated } = walk::list(root, max_files);
    let note = if truncated { Some(truncation_note(max_files)) } else { None };
    let (previous, previous_index) = Manifest::load(cache, root).unzip();
    let scratch = cache.scratch()?;
    let scanned = scan::scan(root, files, previous.as_ref(), &scratch)?;

    let mut records = Vec::with_capacity(scanned.len());
    // For each record with an entry, the file that holds its object.
    let mut holders = Vec::new();
    let mut parsed = 0;
    for file in scanned {
        let (record, holder) = match file {
            Scanned::Unchanged(record) => (record, previous_index.as_ref()),
            Scanned::Parsed(record) => {
                parsed += usize::from(record.entry.is_some());
                (record, Some(&scratch))
            }
        };
        holders.extend(record.entry.and(holder));
        records.push(record);
    }
    let mut manifest = Manifest { records, truncated };

    let index_is_current = match &previous {
        Some(previous) if parsed == 0 => {
            previous.truncated == truncated && previous.entries().eq(manifest.entries())
        }
        _ => false,
    };
    if !index_is_current {
        let entries = manifest.records.iter_mut().filter_map(|record| record.entry.as_mut());
        let objects = entries.zip(holders).map(|(entry, file)| StoredObject { entry, file });
        cache.replace(cache::INDEX, |file| {
            document::write(file, root, note.as_deref(), objects.collect())
        })?;
    }
    if !index_is_current || previous.as_ref() != Some(&manifest) {
        manifest.save(cache, root)?;
    }
    let symbols = manifest.entries().map(|entry| entry.symbols).sum();
    Ok(IndexUpdate { files: manifest.entries().count(), symbols, parsed, note })
}

fn truncation_note(max_files: usize) -> String {
    format!(
        "Stopped at {max_files} files; \
         list folders in .ignore, or index a smaller folder, to choose which."
    )
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn the_file_limit_leaves_a_note_until_the_project_fits() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["a.py", "b.py", "c.py"] {
            fs::write(folder.path().join(name), "def f(): pass\n").unwrap();
        }
        let root = Root {
            path: dunce::canonicalize(folder.path()).unwrap(),
            in_checkout: false,
            config: None,
        };
        let cache = Cache::of(&root).unwrap();
        let index = || {
            serde_json::from_reader::<_, serde_json::Value>(cache.open(cache::INDEX).unwrap())
                .unwrap()
        };

        let report = update(&cache, &root, 2).unwrap();
        assert!(
            report
                .to_string()
                .starts_with("Indexed 2 symbols in 2 files (2 parsed). Stopped at 2 files;")
        );
        assert_eq!(index()["note"].as_str(), report.note.as_deref());

        assert_eq!(
            update(&cache, &root, 3).unwrap(),
            IndexUpdate { files: 3, symbols: 3, parsed: 1, note: None }
        );
        assert_eq!(index().get("note"), None);
    }
}
