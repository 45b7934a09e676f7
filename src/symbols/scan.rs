//! Reads and parses, on all cores, the files that may have changed.

use std::cmp::Reverse;
use std::fs::File;
use std::num::NonZero;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::thread;

use anyhow::{Context, Result};

use super::language::LanguageId;
use super::manifest::{ContentHash, FileRecord, IndexEntry, Manifest};
use super::parse::Extractor;
use super::root::Root;
use super::walk::SourceFile;
use super::{document, source};
use crate::platform::files;

pub enum Scanned {
    /// Its entry points into the previous index.
    Unchanged(FileRecord),
    /// Its entry points into the scratch file.
    Parsed(FileRecord),
}

impl Scanned {
    pub fn record(&self) -> &FileRecord {
        let (Self::Unchanged(record) | Self::Parsed(record)) = self;
        record
    }
}

/// New JSON objects go to `scratch` as they are made, so memory does not grow with the symbols.
struct Scan<'a> {
    root: &'a Root,
    previous: Option<&'a Manifest>,
    scratch: &'a File,
    scratch_length: AtomicU64,
}

/// Sorted by path. Files that have gone or cannot be read are left out.
pub fn scan(
    root: &Root,
    files: Vec<SourceFile>,
    previous: Option<&Manifest>,
    scratch: &File,
) -> Result<Vec<Scanned>> {
    let scan = Scan { root, previous, scratch, scratch_length: AtomicU64::new(0) };
    let mut scanned = Vec::with_capacity(files.len());
    let mut doubtful = Vec::new();
    for file in files {
        match scan.known(&file) {
            Some(known) if known.stamp.is_some() && known.stamp == file.stamp => {
                scanned.push(Scanned::Unchanged(FileRecord { path: file.path, ..*known }))
            }
            _ => doubtful.push(file),
        }
    }
    scanned.extend(scan.read_all(doubtful)?);
    scanned.sort_by(|left, right| left.record().path.cmp(&right.record().path));
    Ok(scanned)
}

impl Scan<'_> {
    fn known(&self, file: &SourceFile) -> Option<&FileRecord> {
        self.previous?.record(&file.path)
    }

    fn read_all(&self, mut files: Vec<SourceFile>) -> Result<Vec<Scanned>> {
        // Largest first, so that no core is left alone with a big file at the end.
        files.sort_by_key(|file| Reverse(file.size));
        let next = AtomicUsize::new(0);
        let threads = thread::available_parallelism().map_or(1, NonZero::get).min(files.len());
        thread::scope(|scope| {
            let helpers: Vec<_> =
                (1..threads).map(|_| scope.spawn(|| self.read_share(&files, &next))).collect();
            let mut scanned = self.read_share(&files, &next)?;
            for helper in helpers {
                scanned.extend(
                    helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
                );
            }
            Ok(scanned)
        })
    }

    /// One thread's part: it takes the next file until none is left.
    fn read_share(&self, files: &[SourceFile], next: &AtomicUsize) -> Result<Vec<Scanned>> {
        let mut extractor = Extractor::default();
        let mut scanned = Vec::new();
        while let Some(file) = files.get(next.fetch_add(1, Ordering::Relaxed)) {
            scanned.extend(self.read(file, &mut extractor)?);
        }
        Ok(scanned)
    }

    fn read(&self, file: &SourceFile, extractor: &mut Extractor) -> Result<Option<Scanned>> {
        let Ok(bytes) = source::read(&self.root.path().join(&file.path), file.size) else {
            return Ok(None);
        };
        let content = ContentHash::of(&bytes);
        let record =
            FileRecord { path: file.path.clone(), stamp: file.stamp, content, entry: None };
        if let Some(known) = self.known(file)
            && known.content == content
        {
            return Ok(Some(Scanned::Unchanged(FileRecord { entry: known.entry, ..record })));
        }
        let entry = self.parse(&file.path, &bytes, extractor)?;
        Ok(Some(Scanned::Parsed(FileRecord { entry, ..record })))
    }

    fn parse(
        &self,
        path: &str,
        bytes: &[u8],
        extractor: &mut Extractor,
    ) -> Result<Option<IndexEntry>> {
        let Some(text) = source::decode(bytes) else { return Ok(None) };
        let Some(language) = LanguageId::of_file(path, &text) else { return Ok(None) };
        if language.row().gets_minified && source::looks_minified(&text) {
            return Ok(None);
        }
        let symbols = extractor.symbols(language, &text)?;
        let object = document::file_object(path, &symbols)?;
        let length = object.len() as u64;
        let offset = self.scratch_length.fetch_add(length, Ordering::Relaxed);
        files::write_all_at(self.scratch, &object, offset)
            .context("cannot write the symbol index; free some space on the project's disk")?;
        Ok(Some(IndexEntry { offset, length, language, symbols: symbols.len() }))
    }
}
