//! Which rows count as a project's.

use anyhow::Result;

use super::Admitted;
use super::checkouts::keys_in_use;
use crate::config::Config;
use crate::git;
use crate::model::project::{Project, ProjectKey};
use crate::store::{Scope, Store};

pub fn scope(store: &Store, project: &Project) -> Result<Scope> {
    let mut keys = project.keys();
    keys.extend(keys_in_use(store, project)?);
    if !project.key.is_folder() && held_another_folder(store, project)? {
        keys.retain(|key| *key != ProjectKey::of_dir(&project.root));
    }
    Ok(Scope::of(keys))
}

/// Whether sessions ran in an earlier folder at the project's path, outside git. The rows that
/// name only that path are then not this project's.
fn held_another_folder(store: &Store, project: &Project) -> Result<bool> {
    Ok(match store.last_checkout_under(&ProjectKey::of_dir(&project.root))? {
        Some(folder) => git::checkout_id(&project.root) != Some(folder),
        None => false,
    })
}

/// For what is listed in `project`: an excluded one is shown no global learnings.
pub fn with_global(scope: Scope, config: &Config, project: Project) -> Scope {
    if Admitted::new(config, project).is_some() { scope.and_global() } else { scope }
}

/// Every project that the `exclude` setting does not cover.
pub fn all_but_excluded(store: &Store, config: &Config) -> Result<Scope> {
    if config.exclude.is_empty() {
        return Ok(Scope::ALL);
    }
    let (mut keys, mut excluded) = (Vec::new(), Vec::new());
    for known in store.known_folders()? {
        match Admitted::of_row(config, &known.folder, &known.key) {
            Some(_) => keys.push(known.key),
            None => excluded.push(known.key),
        }
    }
    keys.retain(|key| !excluded.contains(key));
    Ok(Scope::of(keys))
}
