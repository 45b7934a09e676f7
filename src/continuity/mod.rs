//! Which threads are open, and what is needed to carry one on.

pub mod brief;
pub mod overview;
pub mod resume;
pub mod review;
pub mod status;
pub mod supersede;
pub mod threads;
