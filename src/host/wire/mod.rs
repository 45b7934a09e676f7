//! Reading what hosts write. Shared by all hosts, and naming none.

pub mod call;
pub mod edit;
pub mod json;
pub mod lines;
pub(super) mod prompt;
