//! This program, as settings files name it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::config::HostFolders;
use crate::platform::programs::is_executable;

pub const NAME: &str = "orion-hook";

/// The absolute path that hosts are told to run, since their `PATH` may differ from the shell's.
pub struct Program(String);

impl Program {
    /// A link on `PATH` is preferred to its target, which a package manager moves on each upgrade.
    pub fn current(folders: &HostFolders) -> Result<Self> {
        let own = std::env::current_exe().context("cannot find this program's own path")?;
        let path = locate(NAME, folders).filter(|found| is_same_file(found, &own)).unwrap_or(own);
        let text =
            path.to_str().with_context(|| format!("{} is not UTF-8; move it", path.display()))?;
        Ok(Self(text.to_owned()))
    }

    pub fn path(&self) -> &str {
        &self.0
    }

    /// Whether a registered program is this one or another copy of it.
    pub fn is_named_by(&self, program: &str) -> bool {
        program == self.0 || Path::new(program).ends_with(NAME)
    }
}

/// The executable that a shell would run for this word.
pub fn locate(program: &str, folders: &HostFolders) -> Option<PathBuf> {
    let in_home = ["~/", "$HOME/", "${HOME}/"].iter().find_map(|home| program.strip_prefix(home));
    let candidates = match in_home {
        Some(rest) => folders.home.iter().map(|home| home.join(rest)).collect(),
        None if program.contains('/') => vec![PathBuf::from(program)],
        None => folders.search_path.iter().map(|folder| folder.join(program)).collect(),
    };
    candidates.into_iter().find(|path| is_executable(path))
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}
