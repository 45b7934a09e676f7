//! A session that starts outside git, as in `~/work`, and does all its work in one repository.

use std::collections::BTreeSet;
use std::path::Path;

use crate::config::Config;
use crate::git;
use crate::model::project::{Project, ProjectKey, tidy};

/// The one repository that holds the edited files. What lies neither in a repository nor in plain
/// sight in the session's folder is no work: a host's plan, or a scratch file.
pub fn repository_edited(config: &Config, home: &Project, files: &[String]) -> Option<ProjectKey> {
    if home.git_dir.is_some() || !home.key.is_folder() {
        return None;
    }
    let files: Vec<_> = files.iter().map(|file| tidy(&Path::new(&home.dir).join(file))).collect();
    let folders: BTreeSet<&Path> = files.iter().filter_map(|file| file.parent()).collect();
    let mut only = None;
    for folder in folders {
        let holder = git::project_at(config, folder);
        if holder.git_dir.is_none() {
            let below = folder.strip_prefix(&home.dir).or(folder.strip_prefix(&home.root));
            if below.is_ok_and(|below| !below.to_string_lossy().starts_with('.')) {
                return None;
            }
        } else if *only.get_or_insert_with(|| holder.key.clone()) != holder.key {
            return None;
        }
    }
    only
}
