//! Reading stdin under a time limit, and noticing that stdout has no reader.

pub use super::os::stdio::{is_stdout_closed, read_stdin};

pub(super) const CHUNK_BYTES: usize = 64 << 10;

/// What came of one attempt to read stdin.
pub enum StdinRead {
    Data,
    Closed,
    TimedOut,
    /// Nothing was read; try again.
    Interrupted,
}
