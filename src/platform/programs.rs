//! Finding and running other programs.

use std::path::{Path, PathBuf};
use std::process::Command;

pub use super::os::programs::{ProcessGroup, exec, shell};

/// Finds a program as a shell would. A name is looked for in `folders`; a path stands for itself.
pub fn locate(program: &Path, folders: &[PathBuf]) -> Option<PathBuf> {
    let search_path = std::env::join_paths(folders).ok();
    let here = std::env::current_dir().unwrap_or_default();
    which::which_in(program, search_path, here).ok()
}

pub fn is_on_path(name: &str) -> bool {
    which::which_global(name).is_ok()
}

/// Whether [`command`] runs a batch file, whose arguments can hold no line break.
pub fn is_batch_file(name: &str) -> bool {
    let file = PathBuf::from(command(name).get_program());
    file.extension().is_some_and(|end| ["cmd", "bat"].iter().any(|it| end.eq_ignore_ascii_case(it)))
}

/// Runs a program from `PATH`. On Windows, npm installs agents as `.cmd` files, which `Command`
/// does not look for by itself.
pub fn command(name: &str) -> Command {
    Command::new(which::which_global(name).unwrap_or_else(|_| name.into()))
}
