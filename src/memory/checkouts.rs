//! The key under which each checkout stores rows, and what it takes along when that key changes.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::learnings;
use super::projects::{move_learning, move_session};
use crate::config::Config;
use crate::git;
use crate::model::learning::{Learning, LearningId};
use crate::model::project::{CheckoutId, Project, ProjectKey};
use crate::model::session::Session;
use crate::store::{Item, Scope, Store};
use crate::time::Timestamp;

/// As many sessions as a hook has time to move.
const MAX_SESSIONS_IN_HOOK: usize = 100;

/// A checkout that leaves a key.
struct Departure<'a> {
    project: &'a Project,
    from: &'a ProjectKey,
    /// What its rows under that key name as their checkout.
    checkout: &'a CheckoutId,
    /// It is known to have had the key, and no other checkout here is.
    was_alone: bool,
    /// Rows from before this time are those of an earlier occupant of its folder.
    since: Timestamp,
}

/// Notes that the repository's checkout stores rows under its present key.
pub fn remember_key(store: &Store, project: &Project) -> Result<()> {
    if let (Some(checkout), Some(_)) = (&project.checkout, &project.git_dir) {
        store.add_alias(checkout, &project.key)?;
    }
    Ok(())
}

/// The keys under which the checkout has stored rows that are still there.
pub(super) fn keys_in_use(store: &Store, project: &Project) -> Result<Vec<ProjectKey>> {
    match (&project.checkout, &project.git_dir) {
        (Some(checkout), Some(_)) => store.aliases_of(checkout),
        _ => Ok(Vec::new()),
    }
}

/// Moves the checkout's own rows to its present key, if that is new. `project` must have been
/// read from the disk just now.
pub fn follow(store: &Store, project: &Project) -> Result<()> {
    let (Some(checkout), Some(git_dir)) = (&project.checkout, &project.git_dir) else {
        return Ok(());
    };
    if keys_in_use(store, project)? == [project.key.clone()] {
        return Ok(());
    }
    store.write(|store| {
        let keys = keys_in_use(store, project)?;
        if keys.is_empty() {
            adopt_folder(store, project, git_dir, checkout)?;
        }
        for from in &keys {
            let was_alone = !store.is_key_shared(from, checkout)?;
            let mut since = Timestamp(i64::MIN);
            if !was_alone && *from == ProjectKey::of_git_dir(git_dir) {
                since = git::created_at(git_dir).unwrap_or(since);
            }
            take_along(store, &Departure { project, from, checkout, was_alone, since })?;
        }
        store.delete_aliases(checkout)?;
        remember_key(store, project)
    })
}

/// For a hook. A long history is left to the drainer, and is found under its old key meanwhile.
pub fn follow_if_quick(store: &Store, project: &Project) -> Result<()> {
    let mut keys = keys_in_use(store, project)?;
    if keys == [project.key.clone()] {
        return Ok(());
    }
    keys.retain(|key| *key != project.key);
    let sessions = store.count_sessions(&Scope::of(keys), MAX_SESSIONS_IN_HOOK)? as usize;
    if sessions < MAX_SESSIONS_IN_HOOK { follow(store, project) } else { Ok(()) }
}

/// Follows each checkout in which something was recorded.
pub fn follow_all(store: &Store, config: &Config) -> Result<()> {
    for folder in store.own_folders()? {
        follow(store, &git::project_named(config, &folder, None))?;
    }
    Ok(())
}

/// A repository that is new to us may have had rows as a plain folder, or in an export.
fn adopt_folder(
    store: &Store,
    project: &Project,
    git_dir: &Path,
    checkout: &CheckoutId,
) -> Result<()> {
    let Some(folder) = git::checkout_id(&project.root) else { return Ok(()) };
    for (from, checkout, place) in [
        (&ProjectKey::of_dir(&project.root), &folder, project.root.as_path()),
        (&ProjectKey::of_git_dir(git_dir), checkout, git_dir),
    ] {
        let since = git::created_at(place).unwrap_or(Timestamp(i64::MAX));
        take_along(store, &Departure { project, from, checkout, was_alone: false, since })?;
    }
    Ok(())
}

fn take_along(store: &Store, departure: &Departure) -> Result<()> {
    let Departure { project, from, .. } = *departure;
    if *from == project.key {
        return Ok(());
    }
    let is_rename =
        (departure.was_alone || from.is_folder()) && !store.has_own_sessions(&project.key)?;
    let mut moved = BTreeSet::new();
    for mut session in store.sessions_under(from)? {
        if !session.remote && departure.ran(&session) {
            session.local.checkout = project.checkout.clone();
            moved.insert(session.id.clone());
            move_session(store, session, &project.key)?;
        }
    }
    let mut took_any = !moved.is_empty();
    for learning in store.learnings_under(from)? {
        let mut began_here = None;
        if let Some(id) = &learning.session
            && let Some(session) = store.session(id)?
        {
            began_here = Some(moved.contains(id) || session.local.checkout == project.checkout);
        }
        took_any |= take_learning_along(store, departure, learning, began_here)?;
    }
    if (departure.was_alone || took_any) && !store.has_own_sessions(from)? {
        store.move_bookkeeping(from, &project.key)?;
    }

    if departure.was_alone || took_any || store.has_tombstones(from)? {
        store.note_former_key(from, &project.key)?;
        if is_rename && (departure.was_alone || took_any) {
            store.mark_renamed(from, &project.key)?;
        }
        store.copy_databases(from, &project.key, &project.root.to_string_lossy())?;
    }
    Ok(())
}

/// One that was also seen elsewhere is copied. `began_here` is what its session says, if that is
/// stored. Returns whether it was the checkout's at all.
fn take_learning_along(
    store: &Store,
    departure: &Departure,
    learning: Learning,
    began_here: Option<bool>,
) -> Result<bool> {
    let seen_in = store.checkouts_of_learning(&learning.id)?;
    let was_seen_here = seen_in.contains(departure.checkout);
    let was_seen_elsewhere = seen_in.len() > usize::from(was_seen_here);
    let began_here = match began_here {
        Some(began_here) => began_here,
        None if learning.remote => false,
        None if seen_in.is_empty() => departure.holds(&learning.project, learning.seen_at),
        None => was_seen_here && !was_seen_elsewhere,
    };
    if !began_here && !was_seen_here {
        return Ok(false);
    }
    store.unnote_seen_in(&learning.id, departure.checkout)?;
    if began_here && !was_seen_elsewhere {
        store.note_seen_in(&learning.id, departure.project)?;
        move_learning(store, learning, &departure.project.key)?;
    } else {
        split_learning(store, departure.project, learning, began_here)?;
    }
    Ok(true)
}

/// Leaves the learning to the others, and gives the project a copy. Only the side where it
/// began keeps what tells of that session.
fn split_learning(
    store: &Store,
    project: &Project,
    learning: Learning,
    began_here: bool,
) -> Result<()> {
    let bare = Learning { session: None, line: None, context: None, ..learning.clone() };
    let copy = if began_here {
        learnings::write(store, &bare)?;
        learning
    } else {
        bare
    };
    let id = LearningId::of(&project.key, &copy.content);
    if store.learning(&id)?.is_some() || store.tombstone(Item::Learning, id.as_str())?.is_some() {
        return Ok(());
    }
    store.note_seen_in(&id, project)?;
    move_learning(
        store,
        Learning { id, project: project.dir.clone(), remote: false, ..copy },
        &project.key,
    )
}

impl Departure<'_> {
    fn ran(&self, session: &Session) -> bool {
        match &session.local.checkout {
            Some(checkout) => checkout == self.checkout,
            None => self.holds(&session.project, session.last_heartbeat),
        }
    }

    /// For a row that names no checkout, as the oldest do not.
    fn holds(&self, folder: &str, at: Timestamp) -> bool {
        let folder = Path::new(folder);
        if at < self.since || !folder.is_absolute() {
            return false;
        }
        git::repository_at(folder) == self.project.checkout || (self.was_alone && !folder.exists())
    }
}
