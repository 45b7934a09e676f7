//! This program, as settings files name it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::config::HostFolders;
use crate::platform::lasting::{self, LastingCopy};
use crate::platform::paths::with_slashes;
use crate::platform::programs;
use crate::text::shell::program_name;
use crate::text::shell_word;

pub const NAME: &str = "orion-hook";
/// Where a project's settings look for it before `PATH`, which may hold npm's slow launcher. In
/// the first, `install` leaves a link to the copy that it was run from.
pub const HOME_FOLDERS: [&str; 2] = [".local/libexec", ".local/bin"];
const HOME_SPELLINGS: [&str; 3] = ["~/", "$HOME/", "${HOME}/"];

/// The absolute path that hosts are told to run, since their `PATH` may differ from the shell's.
pub struct Program {
    path: String,
    folders: HostFolders,
    /// What `path` names, if this process runs from a package that may be deleted.
    pub copy: Option<LastingCopy>,
}

impl Program {
    /// A link on `PATH` is preferred to its target, which a package manager moves on each upgrade.
    pub fn current(folders: &HostFolders) -> Result<Self> {
        let own = std::env::current_exe().context("cannot find this program's own path")?;
        let home = folders.home.as_deref();
        let link = locate(NAME, folders)
            .filter(|found| is_same_file(found, &own) && !lasting::is_in_package(found, home));
        let copy = LastingCopy::of(&own, home).filter(|_| link.is_none());
        let path = copy.as_ref().map(|copy| copy.path.clone()).or(link).unwrap_or(own);
        let text =
            path.to_str().with_context(|| format!("{} is not UTF-8; move it", path.display()))?;
        Ok(Self { path: text.to_owned(), folders: folders.clone(), copy })
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    /// The start of a command line that runs it. Git Bash drops backslashes, and PowerShell takes a
    /// quoted path for a string unless `&` comes first.
    pub fn for_shell(&self) -> String {
        let path = with_slashes(&self.path);
        let word = shell_word(&path);
        if cfg!(windows) && word != path { format!("& {word}") } else { word.to_string() }
    }

    /// Whether a registered program is there, and is named from the home folder, as in settings
    /// that several computers share.
    pub fn is_found_from_home(&self, program: &str) -> bool {
        HOME_SPELLINGS.iter().any(|home| program.starts_with(home))
            && locate(program, &self.folders).is_some()
    }

    /// Whether a registered program is this one or another copy of it.
    pub fn is_named_by(&self, program: &str) -> bool {
        program == self.path || program_name(program) == NAME
    }
}

/// The executable that a shell would run for this word.
pub fn locate(program: &str, folders: &HostFolders) -> Option<PathBuf> {
    let in_home = HOME_SPELLINGS.iter().find_map(|home| program.strip_prefix(home));
    match in_home {
        Some(rest) => programs::locate(&folders.in_home(rest)?, &[]),
        None => programs::locate(Path::new(program), &folders.search_path),
    }
}

/// The copy that a project's settings would run.
pub fn locate_for_project(folders: &HostFolders) -> Option<PathBuf> {
    let in_home = |folder| locate(&format!("~/{folder}/{NAME}"), folders);
    HOME_FOLDERS.into_iter().find_map(in_home).or_else(|| locate(NAME, folders))
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    match (dunce::canonicalize(one), dunce::canonicalize(other)) {
        (Ok(one), Ok(other)) => one == other,
        _ => false,
    }
}
