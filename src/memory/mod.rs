//! The only writer of sessions and learnings, and the home of the rules on what may be written.
//!
//! Whatever adds text demands an [`Admitted`] project. What only ends, closes or erases needs none,
//! so that it still works after a project was excluded.

mod admit;
pub mod checkouts;
pub mod erasure;
pub mod forget;
pub mod learnings;
pub mod projects;
mod query;
pub mod redaction;
pub mod related;
pub mod salvage;
pub mod sessions;
pub mod sparing;

pub use admit::Admitted;
pub use query::{all_but_excluded, scope, with_global};
