//! A copy of this program that outlives the package from which it runs. Hooks name it by its path,
//! and `npx` and `uvx` run it from a cache that is cleaned without warning.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// How the copy compares with the running program.
pub enum Standing {
    Missing,
    /// Also another build of the same version, and a file that does not run.
    Outdated,
    Same,
    Newer(String),
}

pub struct LastingCopy {
    source: PathBuf,
    pub path: PathBuf,
}

impl LastingCopy {
    /// None if `program` lies in a place that stays.
    pub fn of(program: &Path, home: Option<&Path>) -> Option<Self> {
        let home = home.filter(|_| is_in_package(program, home))?;
        let name = format!("{}{EXE_SUFFIX}", env!("CARGO_PKG_NAME"));
        Some(Self { source: program.to_owned(), path: home.join(".local").join("bin").join(name) })
    }

    pub fn standing(&self) -> Standing {
        let Ok(copy) = fs::read(&self.path) else { return Standing::Missing };
        if fs::read(&self.source).is_ok_and(|source| source == copy) {
            return Standing::Same;
        }
        match version_of(&self.path) {
            Some(version) if numbers(&version) > numbers(VERSION) => Standing::Newer(version),
            _ => Standing::Outdated,
        }
    }

    /// In one step, since hooks may be running the old copy.
    pub fn write(&self) -> Result<()> {
        let write = || -> Result<()> {
            let folder = self.path.parent().context("it has no folder")?;
            fs::create_dir_all(folder)?;
            let draft = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
            fs::copy(&self.source, &draft)?;
            if cfg!(windows) {
                // A program that is running cannot be replaced there, but it can be moved.
                let aside = self.path.with_extension("old");
                let _ = fs::rename(&self.path, &aside);
                let _ = fs::remove_file(aside);
            }
            Ok(draft.persist(&self.path)?)
        };
        write().with_context(|| format!("cannot copy this program to {}", self.path.display()))
    }
}

/// Whether it lies among Node's packages, in a Python environment or in the user's cache.
pub fn is_in_package(program: &Path, home: Option<&Path>) -> bool {
    program.iter().any(|part| part == "node_modules")
        || program.ancestors().nth(2).is_some_and(|top| top.join("pyvenv.cfg").is_file())
        || home.is_some_and(|home| program.starts_with(home.join(".cache")))
}

fn version_of(program: &Path) -> Option<String> {
    let output = Command::new(program).arg("--version").output().ok()?;
    let printed = String::from_utf8_lossy(&output.stdout);
    printed.split_whitespace().nth(1).map(str::to_owned)
}

fn numbers(version: &str) -> Vec<u64> {
    version.split(['.', '-', '+']).map_while(|part| part.parse().ok()).collect()
}
