//! Storing, merging and recalling learnings, and the model that may extract them.

pub mod agents_file;
pub mod curate;
pub mod discover;
pub mod extract;
mod extractor;
pub mod host_memory;
pub mod learn;

pub mod suggestions;
mod twins;
pub mod worded;
