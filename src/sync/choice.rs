//! Which projects go to `database_url`: what `share_projects` covers, what holds without it, and
//! the lists that commands save.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use tokio_postgres::types::Type;

use super::connection::{Connection, Timeout};
use super::failover;
use super::sync_session::lacks_our_tables;
use crate::config::{Config, Database, DatabaseKind, SharedProject};
use crate::git::{self, merges::Merges};
use crate::host;
use crate::memory::{self, projects};
use crate::model::project::ProjectKey;
use crate::store::{Remote, Store};

/// The projects that go to a database.
pub enum Choice {
    Every,
    Only(Vec<ProjectKey>),
}

impl Choice {
    pub fn of_list(store: &Store, config: &Config, list: &[SharedProject]) -> Result<Self> {
        if list.iter().any(SharedProject::is_every_project) {
            return Ok(Self::Every);
        }
        let mut keys = Vec::new();
        for entry in list {
            keys.push(key_of(store, config, entry)?);
        }
        Ok(Self::Only(keys))
    }

    /// Without the setting, a database of one person's gets everything. One that others use gets
    /// only the projects that it has, or had before it was restored.
    pub(super) fn by_default(
        store: &Store,
        config: &Config,
        remote: &Remote,
        connection: &Connection,
    ) -> Result<Self> {
        let apps = host::ALL.iter().filter(|host| host.is_app);
        let apps: Vec<String> = apps.map(|app| app.name.to_string()).collect();
        let Contents { people, projects } =
            connection.ask(CONTENTS, &[(&remote.writer, Type::TEXT), (&apps, Type::TEXT_ARRAY)])?;
        if people.into_iter().all(|name| config.colleague(&Some(name)).is_none()) {
            return Ok(Self::Every);
        }
        let mut keys = store.projects_sent_to(remote)?;
        keys.extend(projects.iter().flatten().map(ProjectKey::canonical));
        Ok(Self::Only(keys))
    }

    pub fn covers(&self, store: &Store, config: &Config, key: &ProjectKey) -> Result<bool> {
        let Self::Only(chosen) = self else { return Ok(true) };
        if chosen.contains(key) {
            return Ok(true);
        }
        let mut names = vec![present_key(store, config, key)?];
        let mut next = 0;
        while let Some(name) = names.get(next) {
            let mut earlier = store.keys_renamed_to(name)?;
            earlier.retain(|key| !names.contains(key));
            names.extend(earlier);
            next += 1;
        }
        Ok(names.iter().any(|name| chosen.contains(name)))
    }
}

/// It names no project of ours, since a server may log what it is asked. What an application sent
/// from here went unchosen, and so does not bring the rest of its project along.
const CONTENTS: &str = "
    WITH unchosen AS (
        SELECT id::text FROM sessions WHERE orion->>'writer' = $1 AND orion->>'host' = ANY($2))
    SELECT json_build_object(
        'people', ARRAY(SELECT DISTINCT orion->>'person' FROM sessions
            WHERE orion->>'person' <> '' AND orion->>'writer' IS DISTINCT FROM $1),
        'projects', ARRAY(
            SELECT coalesce(project_key, 'dir:' || project) FROM sessions
            WHERE NOT EXISTS (SELECT FROM unchosen WHERE id = sessions.id)
            UNION SELECT project_key FROM archival_memory
            WHERE NOT EXISTS (SELECT FROM unchosen WHERE id = session_id::text)))";

/// Whose sessions other stores have written to a database, and which projects it has.
#[derive(Deserialize)]
struct Contents {
    people: Vec<String>,
    projects: Vec<Option<ProjectKey>>,
}

/// A key is not followed through a merge, which would share the project that it was merged into.
fn key_of(store: &Store, config: &Config, entry: &SharedProject) -> Result<ProjectKey> {
    let key = ProjectKey(entry.text.clone());
    match &entry.folder {
        Some(folder) if folder.is_dir() => Ok(git::project_at(config, folder).key),
        Some(gone) => {
            let known = projects::known(store, config)?;
            let named = projects::key_named(config, &known, &gone.to_string_lossy())?;
            // Its rows may only have been moved there.
            let own = [ProjectKey::of_dir(gone), ProjectKey::of_git_dir(&gone.join(".git"))];
            let renamed = store.keys_renamed_to(&named)?;
            let mut joined = store.former_keys(&named)?.into_iter();
            Ok(joined.find(|key| own.contains(key) && !renamed.contains(key)).unwrap_or(named))
        }
        None if key.is_folder() || store.has_rows_under(&key)? => Ok(key),
        None => Ok(projects::as_remote(config, &entry.text).unwrap_or(key)),
    }
}

/// The project that rows with this key count for. They may name only its folder.
fn present_key(store: &Store, config: &Config, key: &ProjectKey) -> Result<ProjectKey> {
    let folder = Path::new(key.label());
    if *key == ProjectKey::of_dir(folder) && folder.is_dir() {
        let project = git::project_at(config, folder);
        if project.root == folder && memory::scope(store, &project)?.contains(key) {
            return Ok(project.key);
        }
    }
    Ok(Merges::load(config).resolve(key))
}

/// The list that says what goes now. None if that is every project, for want of the setting and of
/// colleagues.
pub fn present_list(
    store: &Store,
    config: &Config,
    database: Option<&Database>,
) -> Result<Option<Vec<SharedProject>>> {
    if let Some(list) = &config.share_projects {
        return Ok(Some(list.clone()));
    }
    let Some(database) = database.filter(|database| database.kind == DatabaseKind::Dedicated)
    else {
        return Ok(Some(Vec::new()));
    };
    let remote = store.remote(database)?;
    let asked = failover::connect(database, Timeout::WhileItAnswers)
        .and_then(|connection| Choice::by_default(store, config, &remote, &connection));
    Ok(match asked {
        Ok(Choice::Every) => None,
        Ok(Choice::Only(keys)) => Some(list_of(keys)),
        Err(error) if lacks_our_tables(&error) => None,
        Err(error) => {
            tracing::info!("going by the projects that were sent from here: {error:#}");
            Some(list_of(store.projects_sent_to(&remote)?))
        }
    })
}

/// Whether `from` stays home while `into` goes, so that a move would send its rows.
pub fn would_share(
    store: &Store,
    config: &Config,
    list: &[SharedProject],
    from: &ProjectKey,
    into: &ProjectKey,
) -> Result<bool> {
    let choice = Choice::of_list(store, config, list)?;
    Ok(choice.covers(store, config, into)? && !choice.covers(store, config, from)?)
}

pub fn with_project(
    store: &Store,
    config: &Config,
    mut list: Vec<SharedProject>,
    key: &ProjectKey,
) -> Result<Vec<SharedProject>> {
    if !Choice::of_list(store, config, &list)?.covers(store, config, key)? {
        let entry = SharedProject::of_key(&key.0);
        list.push(entry.with_context(|| format!("{} cannot be listed; rename it", key.0))?);
    }
    Ok(list)
}

/// Every project, which `None` stands for too, first becomes a list of those that are known.
pub fn without_project(
    store: &Store,
    config: &Config,
    list: Option<Vec<SharedProject>>,
    key: &ProjectKey,
) -> Result<Vec<SharedProject>> {
    let list = match list {
        Some(list) if !list.iter().any(SharedProject::is_every_project) => list,
        _ => {
            let admitted = memory::all_but_excluded(store, config)?;
            let known = projects::known(store, config)?.into_iter().map(|project| project.key);
            list_of(known.filter(|key| admitted.contains(key)).collect())
        }
    };
    let mut kept = Vec::new();
    for entry in list {
        let named = key_of(store, config, &entry)?;
        if present_key(store, config, &named)? != *key
            && !Choice::Only(vec![named]).covers(store, config, key)?
        {
            kept.push(entry);
        }
    }
    Ok(kept)
}

/// Anybody can write a key to the database, so only what would be read back as a key is listed.
fn list_of(mut keys: Vec<ProjectKey>) -> Vec<SharedProject> {
    keys.retain(|key| !key.is_global() && *key != ProjectKey::unknown());
    keys.sort_by(|a, b| a.0.cmp(&b.0));
    keys.dedup();
    keys.iter().filter_map(|key| SharedProject::of_key(&key.0)).collect()
}
