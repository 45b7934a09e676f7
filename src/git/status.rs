//! Which files have uncommitted changes.

use std::collections::BTreeSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use anyhow::Result;

use super::checkout::own_git_dir;
use super::command::Git;
use crate::platform::metadata;

/// Keeps a command line within the system's limit.
const PATHS_PER_COMMAND: usize = 200;

/// Those of `paths` that are changed, staged or untracked. Where git cannot tell, all of them.
pub fn uncommitted(git: &Git, paths: &[&str]) -> Result<BTreeSet<String>> {
    let Some(overrides) = filters_turned_off(git)? else {
        return Ok(paths.iter().map(ToString::to_string).collect());
    };
    let mut changed = BTreeSet::new();
    for chunk in paths.chunks(PATHS_PER_COMMAND) {
        let mut args: Vec<&str> = overrides.iter().flat_map(|setting| ["-c", setting]).collect();
        args.extend(["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"]);
        args.extend(["--ignore-submodules=all", "--"]);
        args.extend(chunk);
        let Some(listing) = git.output(&args)? else {
            changed.extend(chunk.iter().map(ToString::to_string));
            continue;
        };
        for entry in listing.split_terminator('\0') {
            // Two letters and a space come before the path.
            changed.extend(entry.get(3..).map(String::from));
        }
    }
    Ok(changed)
}

/// `git status` would pass files through the configured filters, which are programs. None if one
/// has a name that `-c` cannot express.
pub(super) fn filters_turned_off(git: &Git) -> Result<Option<Vec<String>>> {
    let mut overrides = Vec::new();
    for setting in git.settings()? {
        if setting.key.contains(['=', char::REPLACEMENT_CHARACTER]) {
            return Ok(None);
        }
        if setting.key.starts_with("filter.") {
            overrides.push(format!("{}=", setting.key));
        }
    }
    Ok(Some(overrides))
}

/// A number that changes whenever the file is written, made or deleted.
pub fn file_version(path: &Path) -> u64 {
    let mut hasher = DefaultHasher::new();
    if let Ok(file) = fs::symlink_metadata(path) {
        metadata::version(&file).hash(&mut hasher);
    }
    hasher.finish()
}

/// A number that changes when git commits, restores, stashes or checks out in a work tree.
pub fn index_version(work_tree: &Path) -> u64 {
    match own_git_dir(work_tree) {
        Some(git_dir) => file_version(&git_dir.join("index")),
        None => 0,
    }
}
