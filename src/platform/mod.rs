//! All that differs between operating systems.

pub mod detach;
pub mod files;
pub mod metadata;
pub mod process;
pub mod programs;
pub mod stdio;
pub mod system;
