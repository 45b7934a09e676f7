//! Looking into a host's folders.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::text::read_text;

/// In the order of their names.
pub fn subfolders(parent: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    let mut folders = Vec::from_iter(entries.map(|entry| entry.path()).filter(|it| it.is_dir()));
    folders.sort();
    folders
}

/// The transcripts in and below a folder, each with its name.
pub fn subagent_files(folder: &Path) -> Vec<(String, PathBuf)> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            found.extend(subagent_files(&path));
        } else if path.extension() == Some("jsonl".as_ref()) {
            found.push((path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), path));
        }
    }
    found
}

/// The start of a regular file. Opening a pipe would wait for its writer.
pub fn head(path: &Path, max_bytes: u64) -> Option<String> {
    let (file, mut bytes) = (path.is_file().then(|| File::open(path))?.ok()?, Vec::new());
    file.take(max_bytes).read_to_end(&mut bytes).ok()?;
    Some(read_text(&bytes).into_owned())
}
