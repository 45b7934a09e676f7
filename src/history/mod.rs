//! Looking back at what was recorded.

pub mod commands;

pub mod fixes;

pub mod read;
pub mod recall;
pub mod recap;
pub mod search;
pub mod sessions;
pub mod snapshot;
