//! What tells one file, or one version of it, from another.

use std::fs::Metadata;
use std::hash::Hash;
use std::os::unix::fs::MetadataExt;

/// Stays the same when the file is renamed or written.
pub fn file_id(file: &Metadata) -> u64 {
    file.ino()
}

/// The id of the user who owns the file.
pub fn owner(file: &Metadata) -> Option<u32> {
    Some(file.uid())
}

/// When the content or the metadata last changed, in seconds since the Unix epoch.
pub fn changed_at(file: &Metadata) -> i64 {
    file.ctime()
}

/// A value that any write changes, even one that sets the modification time back.
pub fn version(file: &Metadata) -> impl Hash {
    (file.len(), file.ino(), file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec())
}

/// The id of the drive that holds the file.
pub fn device(file: &Metadata) -> Option<u64> {
    Some(file.dev())
}
