//! Reading what hosts write. Shared by all hosts, and naming none.

pub(super) mod call;
pub mod json;
pub mod lines;
pub(super) mod prompt;
