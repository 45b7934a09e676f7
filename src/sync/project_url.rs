//! Which folders and projects a database from `DATABASE_URL` is for.
//!
//! Each folder in which a hook ran is listed with that hook's database, or with none. A row is for
//! the database of the nearest listed folder at or above its own.

use std::path::Path;

use anyhow::Result;

use crate::config::DatabaseKind;
use crate::memory;
use crate::model::project::{Project, ProjectKey, tidy};
use crate::store::{Remote, Store};

/// As a folder, it stands for the project's other work trees and clones.
const ELSEWHERE: &str = "";

/// For a hook that runs with this database as its `DATABASE_URL`.
pub fn start(store: &Store, remote: &Remote, project: &Project) -> Result<()> {
    if remote.kind == DatabaseKind::Dedicated {
        return Ok(());
    }
    let (folder, scope) = (folder_of(project), memory::scope(store, project)?);
    let listed = store.keys_listed_in(remote, &folder)?;
    let missing: Vec<_> = scope.keys().iter().filter(|key| !listed.contains(key)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let is_top = is_top_folder(project);
    store.write(|store| {
        for key in missing {
            store.list_folder(remote, key, &folder)?;
            // The rest of the project follows its top folder, as long as it has only one database.
            store.unlist_for_others(remote, key, ELSEWHERE)?;
            if is_top && !store.is_listed_for_others(remote, key)? {
                store.list_folder(remote, key, ELSEWHERE)?;
            }
        }
        store.catch_up_with_projects(remote)
    })
}

/// For a hook that runs without a `DATABASE_URL`: none of the project's counts any longer, and this
/// folder stays private when the URL comes back in another.
pub fn stop(store: &Store, project: &Project) -> Result<()> {
    let (folder, scope) = (folder_of(project), memory::scope(store, project)?);
    if !store.counts_or_lacks_folder(&scope, &folder)? {
        return Ok(());
    }
    store.write(|store| {
        store.stop_counting(&scope)?;
        store.list_without_database(&scope, &folder)
    })
}

/// For a command, which may be run anywhere. A database that no hook has had becomes this
/// folder's; any other only counts again where it once did.
pub fn resume(store: &Store, remote: &Remote, project: &Project) -> Result<()> {
    let scope = memory::scope(store, project)?;
    if !store.is_database_or_folder_listed(remote, &scope, &folder_of(project))? {
        return start(store, remote, project);
    }
    store.write(|store| {
        if store.count_again(remote, &scope)? {
            store.catch_up_with_projects(remote)?;
        }
        Ok(())
    })
}

fn folder_of(project: &Project) -> String {
    tidy(Path::new(&project.dir)).to_string_lossy().into_owned()
}

/// The top of a work tree, or a folder outside git.
fn is_top_folder(project: &Project) -> bool {
    if project.git_dir.is_none() {
        return project.key == ProjectKey::of_dir(&project.root);
    }
    dunce::canonicalize(&project.dir).is_ok_and(|dir| dir == project.root)
}
