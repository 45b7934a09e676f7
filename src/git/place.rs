//! Where a folder lies, as seen from the project in which a session began.

use std::path::Path;

use super::{is_excluded, project_named};
use crate::config::Config;
use crate::model::project::Project;

pub enum Place {
    /// It counts as the same project.
    Within,
    /// Another work tree or clone of the same repository.
    Beside(Project),
    Elsewhere(Project),
    Excluded(Project),
}

/// A submodule counts as part of its repository. A folder that is gone tells nothing.
pub fn place_of(config: &Config, home: &Project, folder: &str) -> Place {
    if folder == home.dir {
        return Place::Within;
    }
    let there = project_named(config, folder, None);
    if is_excluded(config, &there) {
        return Place::Excluded(there);
    }
    if there.checkout.is_none() || there.root == home.root {
        return Place::Within;
    }
    let is_same_repository = there.git_dir.is_some() && there.checkout == home.checkout;
    if is_same_repository || home.has_key(&there.key) {
        return Place::Beside(there);
    }
    let is_below = there.root.starts_with(&home.root) || Path::new(folder).starts_with(&home.dir);
    if is_below && (home.git_dir.is_some() || there.git_dir.is_none()) {
        return Place::Within;
    }
    Place::Elsewhere(there)
}
