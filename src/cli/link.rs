//! The link by which a project's settings find the program, whatever is on the host's `PATH`.
//! Their MCP entry hides the user's own, so it must work wherever that one does.

use std::fs;
use std::path::{Path, PathBuf};

use crate::config::HostFolders;
use crate::host::install::program::{self, HOME_FOLDERS, NAME, Program};
use crate::log;
use crate::platform::files;

/// Returns what the person must do, if a project's settings were written and will not find it.
pub fn make(ours: &Program, folders: &HostFolders, for_project: bool) -> Option<String> {
    let [link, usual] = places(folders)?;
    let own = Path::new(ours.path());
    if !program::is_same_file(&link, own) {
        remove(folders);
        if !program::is_same_file(&usual, own) {
            files::link(own, &link).unwrap_or_else(log::warn);
        }
    }
    (for_project && program::locate_for_project(folders).is_none()).then(|| {
        format!(
            "The project's settings do nothing until {NAME} is on PATH or at {}.",
            usual.display()
        )
    })
}

pub fn remove(folders: &HostFolders) {
    if let Some([link, _]) = places(folders).filter(|[link, _]| link.is_symlink()) {
        fs::remove_file(link).unwrap_or_else(log::warn);
    }
}

fn places(folders: &HostFolders) -> Option<[PathBuf; 2]> {
    let home = folders.home.as_ref()?;
    Some(HOME_FOLDERS.map(|folder| home.join(folder).join(NAME)))
}
