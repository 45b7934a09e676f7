//! The folders from which each host works out where its own files are.

use std::env;
use std::path::{Path, PathBuf};

use super::variable;

#[derive(Clone, Debug)]
pub struct HostFolders {
    pub home: Option<PathBuf>,
    /// Where applications keep their data.
    pub data: Option<PathBuf>,
    /// The absolute folders of `PATH`.
    pub search_path: Vec<PathBuf>,
}

impl HostFolders {
    pub fn load(home: Option<&Path>, data: Option<&Path>) -> Self {
        let path = env::var_os("PATH").unwrap_or_default();
        Self {
            home: home.map(Path::to_owned),
            data: data.map(Path::to_owned),
            search_path: env::split_paths(&path).filter(|folder| folder.is_absolute()).collect(),
        }
    }

    /// The folder that a host's variable names.
    pub fn chosen(&self, name: &str) -> Option<PathBuf> {
        std::path::absolute(variable(name)?).ok()
    }

    pub fn in_home(&self, name: &str) -> Option<PathBuf> {
        Some(self.home.as_ref()?.join(name))
    }
}
