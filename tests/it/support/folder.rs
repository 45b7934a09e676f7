//! Computers that share a sync folder, and what a person does to their stores.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Home, eventually, files_below};

impl Home {
    /// One of a person's computers, in a checkout of the same repository as the others.
    pub fn syncing(computer: &str, folder: impl AsRef<Path>) -> Self {
        let home = Self::sharing(computer, "");
        let folder = home.root.join(folder);
        fs::create_dir_all(&folder).unwrap();
        home.with("ORION_SYNC_FOLDER", folder)
    }

    /// Waits for the background processes, which run in the project's folder.
    pub fn rest(&self) {
        let is_ours = |process: fs::DirEntry| {
            fs::read_link(process.path().join("cwd")).is_ok_and(|cwd| cwd.starts_with(&self.root))
        };
        eventually("the drainer to end", || {
            (!fs::read_dir("/proc").unwrap().flatten().any(is_ours)).then_some(())
        });
    }

    /// Replaces a folder with a copy of the store's.
    pub fn back_up(&self, to: &Path) {
        self.rest();
        copy_folder(&self.orion, to);
    }

    pub fn restore(&self, from: &Path) {
        self.rest();
        copy_folder(from, &self.orion);
    }
}

pub fn copy_folder(from: &Path, to: &Path) {
    let _ = fs::remove_dir_all(to);
    for file in files_below(from) {
        let copy = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(file, copy).unwrap();
    }
}

pub fn files_with(folder: &Path, text: &str) -> Vec<PathBuf> {
    let mut files = files_below(folder);
    files.retain(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).contains(text));
    files
}

/// Each computer syncs, and then each hears what the others have made of that.
pub fn sync_all(computers: &[&Home]) {
    for home in computers.iter().chain(computers) {
        home.ok(&["sync"]);
    }
    computers.iter().for_each(|home| home.rest());
}
