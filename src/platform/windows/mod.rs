//! Windows.

pub mod detach;
pub mod files;
pub mod metadata;
pub mod programs;
pub mod signals;
pub mod stdio;
pub mod system;
