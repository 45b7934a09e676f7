//! Symlinks and offsets. A file takes its permissions from its folder, and the folders of a user's
//! profile are private already.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

use windows_sys::Win32::Storage::FileSystem::FILE_FLAG_OPEN_REPARSE_POINT;

pub fn private_options() -> OpenOptions {
    OpenOptions::new()
}

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

/// Any file counts, as it does for PostgreSQL's own clients.
pub fn is_owner_only(path: &Path) -> bool {
    path.is_file()
}

pub fn make_private(_: &Path) -> io::Result<()> {
    Ok(())
}

pub fn ordinary_draft(folder: &Path, prefix: &str) -> io::Result<tempfile::NamedTempFile> {
    tempfile::Builder::new().prefix(prefix).tempfile_in(folder)
}

/// Opens for reading. Refuses a symlink.
pub fn open_no_follow(path: &Path) -> io::Result<File> {
    refuse_symlink(path)?;
    File::open(path)
}

/// Opens for reading and writing, and creates the file if need be. Refuses a symlink.
pub fn create_no_follow(path: &Path) -> io::Result<File> {
    refuse_symlink(path)?;
    OpenOptions::new()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .custom_flags(FILE_FLAG_OPEN_REPARSE_POINT)
        .open(path)
}

fn refuse_symlink(path: &Path) -> io::Result<()> {
    if path.is_symlink() { Err(io::Error::other("it is a symlink")) } else { Ok(()) }
}

pub fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    let mut done = 0;
    while done < buffer.len() {
        match file.seek_read(&mut buffer[done..], offset + done as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            length => done += length,
        }
    }
    Ok(())
}

/// Several threads may write to different parts of one file at once.
pub fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    let mut done = 0;
    while done < bytes.len() {
        match file.seek_write(&bytes[done..], offset + done as u64)? {
            0 => return Err(io::ErrorKind::WriteZero.into()),
            length => done += length,
        }
    }
    Ok(())
}

/// Goes by the attribute alone, which means nothing on a folder.
pub fn is_writable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_dir() || !file.permissions().readonly())
}
