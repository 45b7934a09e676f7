//! All that touches the folder. Each store has a folder of its own in it, named by its id.

use std::collections::BTreeMap;
use std::fs::{self, FileType};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::format::{Batch, BatchName};
use crate::platform::{files, metadata};

const PREFIX: &str = "orion-hook-";
const ID_CHARS: usize = 32;

/// The files of one store: each batch with its copies.
#[derive(Default)]
pub struct Shelf {
    pub batches: BTreeMap<BatchName, Vec<PathBuf>>,
    /// What a write or a copy that was cut off has left.
    pub drafts: Vec<PathBuf>,
}

/// By the stores' ids.
pub type Listing = BTreeMap<String, Shelf>;

pub fn new_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

pub fn folder_of(top: &Path, writer: &str) -> PathBuf {
    top.join(format!("{PREFIX}{writer}"))
}

/// It reads names only. The files of the store `except` are left out.
pub fn list(top: &Path, except: Option<&str>) -> Result<Listing> {
    let folders = entries_in(top, FileType::is_dir).map_err(|error| {
        anyhow!(
            "cannot read the sync folder {} ({error}); connect its drive, or correct sync_folder",
            top.display()
        )
    })?;
    let mut listing = Listing::new();
    for (name, folder) in folders {
        let Some(writer) = id_within(&name).filter(|writer| Some(*writer) != except) else {
            continue;
        };
        // Reading anything else, such as a pipe, might never end.
        let files = entries_in(&folder, FileType::is_file).map_err(|error| {
            anyhow!(
                "cannot read {} ({error}); check its permissions, or if it has the files of \
                 another `person`, choose a folder of your own",
                folder.display()
            )
        })?;
        let shelf = listing.entry(writer.to_owned()).or_default();
        files.into_iter().for_each(|(name, path)| shelf.add(&name, path));
    }
    Ok(listing)
}

fn entries_in(
    folder: &Path,
    is_wanted: fn(&FileType) -> bool,
) -> io::Result<Vec<(String, PathBuf)>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type().is_ok_and(|kind| is_wanted(&kind)) {
            entries.push((entry.file_name().to_string_lossy().into_owned(), entry.path()));
        }
    }
    Ok(entries)
}

/// Whatever a sync program has put before or after it.
fn id_within(folder_name: &str) -> Option<&str> {
    let id = folder_name.split_once(PREFIX)?.1.get(..ID_CHARS)?;
    id.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(id)
}

impl Shelf {
    fn add(&mut self, name: &str, path: PathBuf) {
        // Sync programs hide the files that they are still writing.
        let is_hidden = name.starts_with('.') && !is_placeholder(&path);
        match BatchName::within(name) {
            Some(batch) if !is_hidden => self.batches.entry(batch).or_default().push(path),
            None if !name.starts_with(".tmp") => {}
            _ => self.drafts.push(path),
        }
    }
}

/// Whether the folder is on another drive than the one that holds it.
pub fn is_mount_point(top: &Path) -> bool {
    let device = |path: &Path| fs::metadata(path).ok().and_then(|file| metadata::device(&file));
    top.parent().is_some_and(|parent| device(parent) != device(top))
}

/// iCloud leaves this for a file that it keeps only on its servers.
pub fn is_placeholder(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "icloud")
}

pub fn has_full_size(name: &BatchName, path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|file| file.is_file() && file.len() == name.bytes)
}

/// The first copy that is whole, with its content.
pub fn whole_copy(name: &BatchName, copies: &[PathBuf]) -> Result<Option<(PathBuf, Vec<u8>)>> {
    for path in copies.iter().filter(|path| has_full_size(name, path)) {
        match fs::read(path) {
            Ok(content) if BatchName::of(name.number, &content) == *name => {
                return Ok(Some((path.clone(), content)));
            }
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return Err(error).with_context(|| format!("cannot read {}", path.display()));
            }
            _ => {}
        }
    }
    Ok(None)
}

/// None until a copy has arrived whole.
pub fn read(name: &BatchName, copies: &[PathBuf]) -> Result<Option<Batch>> {
    let Some((path, content)) = whole_copy(name, copies)? else { return Ok(None) };
    let batch = Batch::parse(&content);
    Ok(batch.map_err(|error| tracing::warn!("passed over {}: {error:#}", path.display())).ok())
}

pub fn write(top: &Path, writer: &str, name: &BatchName, content: &[u8]) -> Result<PathBuf> {
    // A drive that has just gone must not be made up on the disk below it.
    ensure!(top.is_dir(), "the sync folder {} is gone", top.display());
    let path = folder_of(top, writer).join(format!("{name}.jsonl"));
    files::replace(&path, content)?;
    Ok(path)
}

pub fn remove<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    paths.into_iter().try_for_each(|path| match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result.with_context(|| format!("cannot remove {}", path.display())),
    })
}
