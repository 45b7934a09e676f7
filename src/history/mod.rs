//! Looking back at what was recorded.

pub mod search;
pub mod snapshot;
