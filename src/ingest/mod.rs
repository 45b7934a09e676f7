//! Hook events and transcripts in, rows out.

mod batch;
pub mod caller;
pub mod catch_up;
pub mod heard;
pub mod import;
pub mod missed;
mod moves;
pub mod placing;
pub mod queue;
pub mod record;
pub mod repair;
pub mod reread;
mod rewinds;
mod screen;
pub mod secrets;
pub mod skipped;
mod splice;
pub mod spool;
mod subagents;
pub mod survey;
mod traceable;
pub mod transcript;
mod visits;
pub mod withheld;
