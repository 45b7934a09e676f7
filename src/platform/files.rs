//! Private files, atomic replacement and locks.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use anyhow::{Context, Result};

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Whether the file exists and no other user has any right to it.
pub fn is_owner_only(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    fs::metadata(path).is_ok_and(|file| file.permissions().mode() & 0o077 == 0)
}

/// Opens for appending a file that only the user can read, creating it and its folder if need be.
pub fn open_private(path: &Path) -> io::Result<File> {
    let open = || OpenOptions::new().create(true).append(true).mode(0o600).open(path);
    match (open(), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == io::ErrorKind::NotFound => {
            create_private_dir(folder)?;
            open()
        }
        (result, _) => result,
    }
}

/// Replaces a file in one step. A symlink is followed and the permissions are kept; a new file is private.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    replace_with(path, |draft| Ok(draft.write_all(content)?))
}

/// [`replace`], for content that is too large to hold in memory.
pub fn replace_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let write = || -> Result<()> {
        let dangling = || fs::read_link(path).map(|link| path.with_file_name(link));
        let target =
            fs::canonicalize(path).or_else(|_| dangling()).unwrap_or_else(|_| path.to_owned());
        let folder = target.parent().unwrap_or(Path::new("."));
        create_private_dir(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        fill(&mut draft)?;
        if let Ok(old) = fs::metadata(&target) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file().sync_data()?;
        draft.persist(&target).map_err(io::Error::from)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Lets only the user read and write a file.
pub fn make_private(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, fs::Permissions::from_mode(0o600))
}

/// A temporary file with the permissions of any new file, rather than private ones.
pub fn ordinary_draft(folder: &Path, prefix: &str) -> io::Result<tempfile::NamedTempFile> {
    let permissions = fs::Permissions::from_mode(0o666);
    tempfile::Builder::new().prefix(prefix).permissions(permissions).tempfile_in(folder)
}

/// Opens for reading, without following a symlink or waiting on a pipe.
pub fn open_no_follow(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)
}

/// Opens for reading and writing, and creates the file if need be. Refuses a symlink.
pub fn create_no_follow(path: &Path) -> io::Result<File> {
    OpenOptions::new()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .custom_flags(libc::O_NOFOLLOW)
        .open(path)
}

pub fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(buffer, offset)
}

/// Several threads may write to different parts of one file at once.
pub fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

/// An exclusive lock that the system releases when it is dropped or its process dies.
pub struct Lock(#[expect(dead_code, reason = "held for its lock")] File);

impl Lock {
    pub fn wait(path: &Path) -> Result<Self> {
        let lock = || open_private(path).and_then(|file| file.lock().map(|()| Self(file)));
        lock().with_context(|| format!("cannot lock {}", path.display()))
    }

    /// `None` if another process holds it.
    pub fn try_take(path: &Path) -> Result<Option<Self>> {
        let lock = || {
            let file = open_private(path)?;
            match file.try_lock() {
                Ok(()) => Ok(Some(Self(file))),
                Err(TryLockError::WouldBlock) => Ok(None),
                Err(TryLockError::Error(error)) => Err(error),
            }
        };
        lock().with_context(|| format!("cannot lock {}", path.display()))
    }
}
