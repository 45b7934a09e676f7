//! The only writer of sessions and learnings, and the home of the rules on what may be written.
//!
//! Whatever adds text demands an [`Admitted`] project. What only ends, closes or erases needs none,
//! so that it still works after a project was excluded.

mod admit;
pub mod apply;
pub mod checkouts;
pub mod erasure;
pub mod forget;
pub mod learnings;
mod owner;
pub mod projects;
mod query;
pub mod record;
pub mod redaction;
pub mod related;
pub mod rivals;
pub mod salvage;
pub mod sessions;
pub mod sparing;

pub use admit::Admitted;
pub use owner::Reach;
pub use query::{all_but_excluded, scope, with_global};
