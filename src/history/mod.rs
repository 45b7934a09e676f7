//! Looking back at what was recorded.

pub mod blame;
pub mod read;
pub mod recap;
pub mod search;
pub mod sessions;
pub mod snapshot;
