//! The projects that are known, what a person means by a project's name, and joining two.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use super::{forget, learnings, rivals, sessions};
use crate::config::Config;
use crate::git::merges::Merges;
use crate::git::{self, remote};
use crate::model::learning::Learning;
use crate::model::learning::likeness::{Likeness, Stance};
use crate::model::project::{ProjectKey, is_of_another_system, is_windows_path, tidy};
use crate::model::session::Session;
use crate::store::{Item, Scope, Store, TermIndex, Why};
use crate::time::Timestamp;

/// How many learnings of a project are compared with one that arrives, for each of its terms.
const ROWS_A_TERM: usize = 50;

#[derive(Default)]
pub struct Moved {
    pub sessions: usize,
    /// Those in use.
    pub learnings: usize,
}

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

/// Moves every row, and has those that come later count as `into`'s too. Returns what each source
/// gave. If one is not known, none is merged.
pub fn merge(
    store: &Store,
    config: &Config,
    sources: &[ProjectKey],
    into: &ProjectKey,
) -> Result<Vec<Moved>> {
    let known = known(store, config)?;
    let moved = store.write(|store| {
        let mut merges = Merges::load(config);
        let mut all = Vec::new();
        for from in sources {
            let mut total = Moved::default();
            for key in keys_to_merge(&known, from, into)? {
                let moved = move_rows(store, &key, into, Whose::Everyones)?;
                total.sessions += moved.sessions;
                total.learnings += moved.learnings;
                merges.add(&key, into);
            }
            all.push(total);
        }
        merges.save(config)?;
        Ok(all)
    })?;
    store.save_tombstones()?;
    store.update_index()?;
    Ok(moved)
}

/// For a removed work tree. It is no merge: another computer may have another repository at that
/// path, and each merged key costs every hook a query.
pub fn move_own(store: &Store, from: &ProjectKey, into: &ProjectKey) -> Result<()> {
    move_rows(store, from, into, Whose::ThisComputers).map(drop)
}

fn keys_to_merge(
    known: &[KnownProject],
    from: &ProjectKey,
    into: &ProjectKey,
) -> Result<Vec<ProjectKey>> {
    if from == into {
        return Ok(Vec::new());
    }
    let mut keys = vec![from.clone()];
    // The transcripts of a repository that is gone name only its folder.
    let folder = ProjectKey::of_dir(from.label());
    if from.is_folder() && folder != *from && folder != *into {
        keys.push(folder);
    }
    let is_known = |key: &ProjectKey| known.iter().any(|project| project.key == *key);
    for (key, exists) in [
        (from, keys.iter().any(is_known)),
        (into, is_known(into) || !into.is_folder() || Path::new(into.label()).is_dir()),
    ] {
        ensure!(
            exists,
            "nothing is stored for {}; `orion-hook projects` lists the projects",
            key.label()
        );
    }
    Ok(keys)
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
pub fn as_remote(config: &Config, name: &str) -> Option<ProjectKey> {
    if is_windows_path(name) {
        return None;
    }
    let (first, _) = name.split_once('/')?;
    if first.contains('.') && !first.starts_with('.') && !first.contains(':') {
        return remote::key_of_url(config, &format!("https://{name}"));
    }
    remote::key_of_url(config, name)
}

enum Whose {
    Everyones,
    ThisComputers,
}

fn move_rows(store: &Store, from: &ProjectKey, into: &ProjectKey, whose: Whose) -> Result<Moved> {
    let takes = |is_remote: bool| !is_remote || matches!(whose, Whose::Everyones);
    store.write(|store| {
        let mut moved = Moved::default();
        store.copy_databases(from, into, "")?;
        for session in store.sessions_under(from)?.into_iter().filter(|it| takes(it.remote)) {
            moved.sessions += 1;
            move_session(store, session, into)?;
        }
        for learning in store.learnings_under(from)?.into_iter().filter(|it| takes(it.remote)) {
            moved.learnings += usize::from(learning.is_active());
            move_learning(store, learning, into)?;
        }
        store.move_bookkeeping(from, into)?;
        store.note_former_key(from, into)?;
        store.move_aliases(from, into)?;
        Ok(moved)
    })
}

pub(super) fn move_session(store: &Store, session: Session, into: &ProjectKey) -> Result<()> {
    store.move_topic(&session.id, into)?;
    let session = Session { project_key: into.clone(), ..session };
    store.expire_reviews(&session)?;
    // A colleague's stays where it is in the shared database.
    if session.remote { store.put_session(&session) } else { sessions::write(store, &session) }
}

/// It keeps its id, unless the other project has the same lesson: then the two become one.
pub(super) fn move_learning(store: &Store, learning: Learning, into: &ProjectKey) -> Result<()> {
    let learning = Learning { project_key: into.clone(), ..learning };
    let id = learning.id.clone();
    if learning.remote || !store.is_user(&learning.person) {
        learnings::put(store, &learning)?;
        // One that was said here too goes to the other project's database.
        if !learning.remote {
            learnings::queue(store, &learning)?;
        }
        return rivals::meet(store, &id);
    }
    let Some(mut twin) = twin_of(store, &learning)? else {
        learnings::write(store, &Learning { updated_at: Timestamp::now(), ..learning })?;
        return rivals::meet(store, &id);
    };
    twin.pinned |= learning.pinned;
    for guard in &learning.guards.list {
        twin.guards.add(guard.clone(), Timestamp::now());
    }
    twin.curated |= learning.curated;
    twin.times_seen += learning.times_seen;
    twin.seen_at = twin.seen_at.max(learning.seen_at);
    twin.updated_at = Timestamp::now();
    learnings::write(store, &twin)?;
    store.move_seen_in(&learning.id, &twin.id)?;
    forget::item(store, &forget::tombstone(store, Item::Learning, id.as_str(), into, Why::Along))
}

/// Another learning of its person, in use in its project, that says the same.
fn twin_of(store: &Store, learning: &Learning) -> Result<Option<Learning>> {
    if !learning.is_active() {
        return Ok(None);
    }
    let scope = Scope::of(vec![learning.project_key.clone()]);
    let mut shared_terms = BTreeMap::new();
    let terms = learning.index_terms();
    for term in &terms {
        for number in store.learnings_with(TermIndex::InUse, &scope, term, ROWS_A_TERM)? {
            *shared_terms.entry(number).or_insert(0) += 1;
        }
    }
    shared_terms.retain(|_, shared| 2 * *shared >= terms.len());
    let stance = Stance::of(&learning.content);
    for number in shared_terms.into_keys() {
        if let Some(other) = store.learning_by_number(number)?
            && other.id != learning.id
            && other.is_by(learning.person.as_deref())
            && other.prerequisites == learning.prerequisites
            && other.is_for_team() == learning.is_for_team()
            && matches!(stance.compare(&Stance::of(&other.content)), Likeness::Same)
        {
            return Ok(Some(other));
        }
    }
    Ok(None)
}
