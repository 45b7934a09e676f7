//! Reading what hosts write. Shared by all hosts, and naming none.

mod app;
pub mod call;
pub mod edit;
pub(super) mod files;
pub mod json;
pub mod lines;
pub mod packed;
pub(super) mod prompt;
