//! The projects that are known, what a person means by a project's name, and joining two.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use crate::config::Config;
use crate::git::merges::Merges;
use crate::git::{self, remote};
use crate::model::project::{ProjectKey, is_of_another_system, is_windows_path, tidy};
use crate::store::{Moved, Scope, Store};

#[derive(Serialize)]
pub struct KnownProject {
    pub key: ProjectKey,
    pub folders: BTreeSet<String>,
    pub sessions: u32,
    pub learnings: u32,
}

/// In the order of their keys.
pub fn known(store: &Store, config: &Config) -> Result<Vec<KnownProject>> {
    let merges = Merges::load(config);
    let mut projects = BTreeMap::new();
    for known in store.known_folders()? {
        if known.key.is_global() {
            continue;
        }
        let key = merges.resolve(&known.key);
        let project = projects.entry(key.0.clone()).or_insert_with(|| KnownProject {
            key,
            folders: BTreeSet::new(),
            sessions: 0,
            learnings: 0,
        });
        project.sessions += known.sessions;
        project.learnings += known.learnings;
        if !known.folder.is_empty() {
            project.folders.insert(known.folder);
        }
    }
    Ok(projects.into_values().collect())
}

/// Every project that the `exclude` setting does not cover.
pub fn all_but_excluded(store: &Store, config: &Config) -> Result<Scope> {
    if config.exclude.is_empty() {
        return Ok(Scope::ALL);
    }
    let (mut keys, mut excluded) = (Vec::new(), Vec::new());
    for known in store.known_folders()? {
        if git::is_row_excluded(config, &known.folder, &known.key) {
            excluded.push(known.key);
        } else {
            keys.push(known.key);
        }
    }
    keys.retain(|key| !excluded.contains(key));
    Ok(Scope::of(keys))
}

/// Moves every row, and has those that come later count as `into`'s too.
pub fn merge(
    store: &Store,
    config: &Config,
    from: &ProjectKey,
    into: &ProjectKey,
) -> Result<Moved> {
    if from == into {
        return Ok(Moved::default());
    }
    let mut keys = vec![from.clone()];
    // The transcripts of a repository that is gone name only its folder.
    let folder = ProjectKey::of_dir(from.label());
    if from.is_folder() && folder != *from && folder != *into {
        keys.push(folder);
    }
    let moved = store.write(|store| {
        let mut merges = Merges::load(config);
        let mut total = Moved::default();
        for key in &keys {
            let moved = store.merge_projects(key, into)?;
            total.sessions += moved.sessions;
            total.learnings += moved.learnings;
            merges.add(key, into);
        }
        merges.save(config)?;
        Ok(total)
    })?;
    store.save_tombstones()?;
    store.update_index()?;
    Ok(moved)
}

/// The project that a person means by a key, a URL or a folder.
pub fn key_named(config: &Config, known: &[KnownProject], name: &str) -> Result<ProjectKey> {
    ensure!(!name.trim().is_empty(), "a project's name is empty; see `orion-hook projects`");
    let merges = Merges::load(config);
    let key = ProjectKey(name.into());
    if key.is_folder() || known.iter().any(|project| project.key == key) {
        return Ok(merges.resolve(&key));
    }
    let at_folder = git::project_at(config, name);
    if Path::new(name).is_dir() {
        return Ok(at_folder.key);
    }
    // A folder that is gone stands for the project that was recorded there.
    let path =
        if is_of_another_system(name) { name.into() } else { tidy(&std::path::absolute(name)?) };
    let mut recorded = Vec::new();
    for project in known {
        if project.folders.iter().any(|folder| Path::new(folder) == path)
            || Path::new(project.key.label()) == path
        {
            recorded.push(&project.key);
        }
    }
    // `dir:` and `git:` of one path are merged together, under the second.
    if recorded.len() > 1 {
        recorded.retain(|key| **key != ProjectKey::of_dir(&path));
    }
    match recorded[..] {
        [] => Ok(merges.resolve(&as_remote(config, name).unwrap_or(ProjectKey::of_dir(&path)))),
        [only] => Ok(only.clone()),
        _ => {
            let keys: Vec<&str> = recorded.iter().map(|key| key.0.as_str()).collect();
            bail!("{name} has held {}; give one of these keys", keys.join(" and "))
        }
    }
}

/// For a URL, or a key such as `example.com/team/shop`.
fn as_remote(config: &Config, name: &str) -> Option<ProjectKey> {
    if is_windows_path(name) {
        return None;
    }
    let (first, _) = name.split_once('/')?;
    if first.contains('.') && !first.starts_with('.') && !first.contains(':') {
        return remote::key_of_url(config, &format!("https://{name}"));
    }
    remote::key_of_url(config, name)
}
