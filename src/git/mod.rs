//! A checkout's identity, branches, history and uncommitted changes.

pub mod blame;
mod cache;
mod checkout;
pub mod command;
mod exclude;
pub mod feature;
mod fence;
pub mod history;
mod ignored;
pub mod jj;
pub mod merges;
pub mod message;
pub mod patch;
mod place;
pub mod reflog;
pub mod refs;
pub mod remote;
mod ssh;
pub mod status;
mod url;

use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::model::project::{Project, ProjectKey};
use crate::model::session::Session;
pub use checkout::{checkout_id, created_at, listed_work_trees, repository_at, work_tree_holding};
pub use exclude::{
    excluded_repositories, is_excluded, is_row_excluded, note_excluded, note_if_of_excluded,
    was_excluded,
};
pub use fence::Fence;
pub use ignored::is_ignored;
use merges::Merges;
pub use place::{Place, place_of};

/// The project that a folder belongs to now.
pub fn project_at(config: &Config, dir: impl AsRef<Path>) -> Project {
    Merges::load(config).applied_to(checkout::locate(config, dir.as_ref()))
}

/// The project that holds a file, which need not exist, and its path without links to folders.
pub fn project_of_file(config: &Config, file: &Path) -> (Project, PathBuf) {
    let folder = file.ancestors().find(|folder| folder.is_dir()).unwrap_or(file);
    let real_folder = dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
    (project_at(config, folder), real_folder.join(file.strip_prefix(folder).unwrap_or(file)))
}

/// The project that a session ran in. Its folder may be gone, or hold another repository by now.
pub fn project_of(config: &Config, session: &Session) -> Project {
    let found = project_named(config, &session.project, None);
    let removed_top = session.local.work_tree.as_ref().filter(|top| !top.exists());
    if removed_top.is_none() && session.ran_in(&found) {
        return found;
    }
    let mut recorded = Project::without_checkout(&session.project, session.project_key.clone());
    if let Some(top) = &session.local.work_tree {
        recorded.root = top.clone();
    }
    Merges::load(config).applied_to(recorded)
}

/// The project of a folder that a row or a transcript names, which may be of another computer.
/// `repository` is the key that the transcript gives, if any.
pub fn project_named(config: &Config, dir: &str, repository: Option<ProjectKey>) -> Project {
    let merges = Merges::load(config);
    let found = merges.applied_to(if Path::new(dir).is_absolute() {
        checkout::locate(config, dir.as_ref())
    } else {
        Project::without_checkout(dir, ProjectKey::of_dir(dir))
    });
    match repository {
        Some(key) if !found.has_key(&key) => merges.applied_to(Project::without_checkout(dir, key)),
        _ => found,
    }
}
