//! Jujutsu keeps its commits in a git directory, which a workspace need not name in `.git`.

use std::fs;
use std::path::{Path, PathBuf};

/// The git directory behind the workspace whose top is `root`. None if git finds one there itself.
pub fn git_dir(root: &Path) -> Option<PathBuf> {
    let mut repo = root.join(".jj/repo");
    // In every workspace but the first, it is a file that names the first one's.
    if fs::metadata(&repo).ok()?.is_file() {
        repo = root.join(".jj").join(fs::read_to_string(&repo).ok()?.trim());
    }
    if root.join(".git").exists() {
        return None;
    }
    let store = repo.join("store");
    let target = fs::read_to_string(store.join("git_target")).ok()?;
    dunce::canonicalize(store.join(target.trim())).ok()
}
