//! Storing, merging and recalling learnings, and the model that may extract them.

pub mod extract;
mod extractor;
pub mod learn;
pub mod recall;
