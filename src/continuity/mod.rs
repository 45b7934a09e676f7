//! Which threads are open, and what a session is told about earlier ones.

pub mod brief;
pub mod briefing;
pub mod clashes;
mod closing;
pub mod compose;
mod offer;
pub mod past_session;
pub mod reminder;
pub mod resume;
pub mod review;
pub mod supersede;
pub mod threads;
