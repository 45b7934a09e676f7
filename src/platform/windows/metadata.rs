//! What tells one file, or one version of it, from another.

use std::fs::Metadata;
use std::hash::Hash;
use std::os::windows::fs::MetadataExt;

/// Windows counts ticks of 100 nanoseconds from the year 1601.
pub(super) const TICKS_A_SECOND: u64 = 10_000_000;
const SECONDS_BEFORE_1970: i64 = 11_644_473_600;

/// Stays the same when the file is renamed or written.
pub fn file_id(file: &Metadata) -> u64 {
    file.creation_time()
}

/// When the content last changed, in seconds since the Unix epoch.
pub fn changed_at(file: &Metadata) -> i64 {
    (file.last_write_time() / TICKS_A_SECOND) as i64 - SECONDS_BEFORE_1970
}

/// A value that a write changes, unless it keeps the size and sets the modification time back.
pub fn version(file: &Metadata) -> impl Hash {
    (file.len(), file.creation_time(), file.last_write_time())
}

/// Windows has no such number.
pub fn owner(_: &Metadata) -> Option<u32> {
    None
}

/// Not needed, since a drive that is gone leaves no empty folder behind.
pub fn device(_: &Metadata) -> Option<u64> {
    None
}
