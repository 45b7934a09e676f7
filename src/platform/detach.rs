//! Starts this program again, so that it outlives a hook.

use std::ffi::OsStr;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::os;

/// After an upgrade, this is the path of the new file.
pub fn own_program() -> Result<PathBuf> {
    let path = std::env::current_exe().context("cannot find this program's own path")?;
    if let Some(text) = path.to_str()
        && let Some(replaced) = text.strip_suffix(" (deleted)")
    {
        return Ok(PathBuf::from(replaced));
    }
    Ok(path)
}

/// The new process does not end with the host, and holds none of the host's pipes.
pub fn spawn_detached(args: &[&OsStr]) -> Result<()> {
    let program = own_program()?;
    os::detach::spawn_detached(&program, args)
        .with_context(|| format!("cannot start {}", program.display()))
}
