//! The project's `.claude/cache` folder: confined to the project, locked, and hidden from git.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::root::Root;
use crate::platform::files;

pub const INDEX: &str = "symbol-index.json";
pub const MANIFEST: &str = "symbol-index.manifest";
const LOCK: &str = "symbol-index.lock";
const BACKGROUND_LOCK: &str = "symbol-index.background";
const REQUEST: &str = "symbol-index.request";
/// One name serves, since only the lock's holder writes. A killed run's draft is replaced.
const DRAFT: &str = "symbol-index.draft";
const FOLDERS: [&str; 2] = [".claude", "cache"];

pub fn has_index(folder: &Path) -> bool {
    folder.join(FOLDERS.join("/")).join(INDEX).is_file()
}

pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    /// Creates the folder if need be.
    pub fn of(root: &Root) -> Result<Self> {
        let mut folder = root.path().to_owned();
        // Step by step, so that nothing is created on the far side of a symlink.
        for name in FOLDERS {
            let inner = folder.join(name);
            folder = ignoring(ErrorKind::AlreadyExists, fs::create_dir(&inner))
                .and_then(|()| dunce::canonicalize(&inner))
                .with_context(|| cannot("create", &inner))?;
            ensure!(
                folder.starts_with(root.path()),
                "{} is a symlink that leaves the project; make it a folder to get a symbol index",
                inner.display()
            );
        }
        let cache = Self { folder };
        cache.hide_from_git(root).with_context(|| cache.cannot("write in"))?;
        Ok(cache)
    }

    /// Waits for whoever is writing the index. Dropping the file releases the lock.
    pub fn lock(&self) -> Result<File> {
        let file = self.touch(LOCK)?;
        file.lock().with_context(|| self.cannot("lock"))?;
        Ok(file)
    }

    /// `None` if the project has a background process already.
    pub fn try_lock_background(&self) -> Result<Option<File>> {
        let file = self.touch(BACKGROUND_LOCK)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).context(self.cannot("lock")),
        }
    }

    pub fn request_pass(&self) -> Result<()> {
        self.touch(REQUEST)?;
        Ok(())
    }

    pub fn is_pass_requested(&self) -> bool {
        self.folder.join(REQUEST).exists()
    }

    pub fn clear_request(&self) -> Result<()> {
        ignoring(ErrorKind::NotFound, fs::remove_file(self.folder.join(REQUEST)))
            .with_context(|| self.cannot("write in"))
    }

    pub fn open(&self, name: &str) -> io::Result<File> {
        files::open_no_follow(&self.folder.join(name))
    }

    /// A file without a name, on the project's disk rather than in a `/tmp` that may be memory.
    pub fn scratch(&self) -> Result<File> {
        tempfile::tempfile_in(&self.folder).with_context(|| self.cannot("write in"))
    }

    /// Readers see the old file or the whole new one.
    pub fn replace(&self, name: &str, write: impl FnOnce(&File) -> io::Result<()>) -> Result<()> {
        let draft = self.folder.join(DRAFT);
        // If this fails for any reason but absence, creating the draft reports it.
        fs::remove_file(&draft).ok();
        let result = write_and_rename(&draft, &self.folder.join(name), write);
        if result.is_err() {
            fs::remove_file(&draft).ok();
        }
        result.with_context(|| self.cannot(&format!("write {name} in")))
    }

    pub fn cannot(&self, action: &str) -> String {
        cannot(action, &self.folder)
    }

    /// A `.gitignore` that exists is never edited; if it falls short, ours goes one folder up.
    fn hide_from_git(&self, root: &Root) -> io::Result<()> {
        create_gitignore(&self.folder, "/symbol-index.*")?;
        let mut rules = String::new();
        let _ = self.open(".gitignore").and_then(|mut file| file.read_to_string(&mut rules));
        if rules.lines().any(|rule| ["/symbol-index.*", "*"].contains(&rule)) {
            return Ok(());
        }
        create_gitignore(&root.path().join(FOLDERS[0]), "/cache/symbol-index.*")
    }

    /// Refuses a symlink, which may have come with a clone.
    fn touch(&self, name: &str) -> Result<File> {
        let path = self.folder.join(name);
        files::create_no_follow(&path).with_context(|| {
            format!("cannot open {}; delete it, or check its permissions", path.display())
        })
    }
}

fn write_and_rename(
    draft: &Path,
    target: &Path,
    write: impl FnOnce(&File) -> io::Result<()>,
) -> io::Result<()> {
    write(&File::create_new(draft)?)?;
    fs::rename(draft, target)
}

/// It names itself, and nothing that others keep in the folder. It appears whole, or not at all.
fn create_gitignore(folder: &Path, rule: &str) -> io::Result<()> {
    let path = folder.join(".gitignore");
    if path.symlink_metadata().is_ok() {
        return Ok(());
    }
    let mut draft = files::ordinary_draft(folder, DRAFT)?;
    draft.write_all(format!("# Written by orion-hook.\n/.gitignore\n{rule}\n").as_bytes())?;
    ignoring(
        ErrorKind::AlreadyExists,
        draft.persist_noclobber(path).map(drop).map_err(io::Error::from),
    )
}

fn cannot(action: &str, folder: &Path) -> String {
    format!(
        "cannot {action} {}; check that it is a writable folder with space left",
        folder.display()
    )
}

fn ignoring(harmless: ErrorKind, result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == harmless => Ok(()),
        result => result,
    }
}
