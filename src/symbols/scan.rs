//! Reads and parses, on all cores, the files that may have changed.

use std::cmp::Reverse;
use std::fs::File;
use std::num::NonZero;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::thread;

use anyhow::{Context, Result};

use super::language::LanguageId;
use super::manifest::{ContentHash, Entry, Manifest, Record};
use super::parse::Extractor;
use super::root::Root;
use super::walk::SourceFile;
use super::{document, source};

pub enum Scanned {
    /// Its entry points into the previous index.
    Unchanged(Record),
    /// Its entry points into the scratch file.
    Parsed(Record),
}

impl Scanned {
    pub fn record(&self) -> &Record {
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
    let (mut scanned, mut doubtful) = (Vec::with_capacity(files.len()), Vec::new());
    for file in files {
        match scan.known(&file).filter(|known| known.stamp.is_some() && known.stamp == file.stamp) {
            Some(known) => scanned.push(Scanned::Unchanged(Record { path: file.path, ..*known })),
            None => doubtful.push(file),
        }
    }
    scanned.extend(scan.read_all(doubtful)?);
    scanned.sort_by(|left, right| left.record().path.cmp(&right.record().path));
    Ok(scanned)
}

impl Scan<'_> {
    fn known(&self, file: &SourceFile) -> Option<&Record> {
        self.previous?.record(&file.path)
    }

    fn read_all(&self, mut files: Vec<SourceFile>) -> Result<Vec<Scanned>> {
        // Largest first, so that no core is left alone with a big file at the end.
        files.sort_by_key(|file| Reverse(file.size));
        let next = AtomicUsize::new(0);
        let work = || {
            let (mut extractor, mut scanned) = (Extractor::default(), Vec::new());
            while let Some(file) = files.get(next.fetch_add(1, Ordering::Relaxed)) {
                scanned.extend(self.read(file, &mut extractor)?);
            }
            anyhow::Ok(scanned)
        };
        let threads = thread::available_parallelism().map_or(1, NonZero::get).min(files.len());
        thread::scope(|scope| {
            let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
            let mut scanned = work()?;
            for helper in helpers {
                scanned.extend(
                    helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
                );
            }
            Ok(scanned)
        })
    }

    fn read(&self, file: &SourceFile, extractor: &mut Extractor) -> Result<Option<Scanned>> {
        let Ok(bytes) = source::read(&self.root.path().join(&file.path), file.size) else {
            return Ok(None);
        };
        let content = ContentHash::of(&bytes);
        let record = |entry| Record { path: file.path.clone(), stamp: file.stamp, content, entry };
        Ok(Some(match self.known(file).filter(|known| known.content == content) {
            Some(known) => Scanned::Unchanged(record(known.entry)),
            None => Scanned::Parsed(record(self.parse(&file.path, &bytes, extractor)?)),
        }))
    }

    fn parse(&self, path: &str, bytes: &[u8], extractor: &mut Extractor) -> Result<Option<Entry>> {
        let Some(text) = source::decode(bytes) else { return Ok(None) };
        let is_readable = |language: &LanguageId| {
            !(language.row().gets_minified && source::looks_minified(&text))
        };
        let Some(language) = LanguageId::of_file(path, &text).filter(is_readable) else {
            return Ok(None);
        };
        let symbols = extractor.symbols(language, &text)?;
        let object = document::file_object(path, &symbols)?;
        let length = object.len() as u64;
        let offset = self.scratch_length.fetch_add(length, Ordering::Relaxed);
        self.scratch
            .write_all_at(&object, offset)
            .context("cannot write the symbol index; free some space on the project's disk")?;
        Ok(Some(Entry { offset, length, language, symbols: symbols.len() }))
    }
}
