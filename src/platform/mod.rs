//! All that differs between operating systems. `unix/` and `windows/` offer the same functions,
//! and the other modules here hold what both share.

pub mod clipboard;
pub mod detach;
pub mod files;
pub mod lasting;
pub mod mounts;
pub mod paths;
pub mod process;
pub mod programs;
pub mod stdio;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use os::{metadata, signals, system};
#[cfg(unix)]
use unix as os;
#[cfg(windows)]
use windows as os;
