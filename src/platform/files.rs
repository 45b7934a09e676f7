//! Private files, atomic replacement and locks.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};

pub use super::os::files::*;

/// Opens for appending a file that only the user can read, creating it and its folder if need be.
pub fn open_private(path: &Path) -> io::Result<File> {
    // Windows locks no file that is open for appending alone.
    let open = || private_options().create(true).append(true).read(true).open(path);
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

/// Makes a symbolic link and its folder. On Windows, where that takes a privilege, it does nothing.
#[cfg_attr(windows, expect(unused_variables))]
pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    {
        fs::create_dir_all(link.parent().unwrap_or(link))?;
        std::os::unix::fs::symlink(target, link)?;
    }
    Ok(())
}

/// [`replace`], for content that is too large to hold in memory.
pub fn replace_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let write = || -> Result<()> {
        let dangling = || fs::read_link(path).map(|link| path.with_file_name(link));
        let target =
            dunce::canonicalize(path).or_else(|_| dangling()).unwrap_or_else(|_| path.to_owned());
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
