//! Hook events and transcripts in, rows out.

pub mod caller;
pub mod catch_up;
pub mod import;
pub mod queue;
pub mod record;
pub mod repair;
pub mod reread;
pub mod spool;
pub mod transcript;
