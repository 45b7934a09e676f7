//! The key under which each checkout stores rows, and what it takes along when that key changes.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::{Item, Scope, Store};
use crate::config::Config;
use crate::git;
use crate::model::learning::{Learning, LearningId};
use crate::model::project::{CheckoutId, Project, ProjectKey};
use crate::model::session::Session;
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

impl Store {
    /// Notes that the repository's checkout stores rows under its present key.
    pub fn remember_key(&self, project: &Project) -> Result<()> {
        if let (Some(checkout), Some(_)) = (&project.checkout, &project.git_dir) {
            self.execute("INSERT OR IGNORE INTO aliases VALUES (?, ?)", (checkout, &project.key))?;
        }
        Ok(())
    }

    /// The keys under which the checkout has stored rows that are still there.
    pub(super) fn keys_in_use(&self, project: &Project) -> Result<Vec<ProjectKey>> {
        if project.git_dir.is_none() {
            return Ok(Vec::new());
        }
        let sql = "SELECT project_key FROM aliases WHERE checkout = ?";
        self.rows(sql, [&project.checkout], |row| row.get("project_key"))
    }

    pub fn note_seen_in(&self, learning: &LearningId, project: &Project) -> Result<()> {
        if let Some(checkout) = &project.checkout {
            let sql = "INSERT OR IGNORE INTO learning_checkouts VALUES (?, ?)";
            self.execute(sql, (learning, checkout))?;
        }
        Ok(())
    }

    /// Moves the checkout's own rows to its present key, if that is new. `project` must have been
    /// read from the disk just now.
    pub fn follow_checkout(&self, project: &Project) -> Result<()> {
        let (Some(checkout), Some(git_dir)) = (&project.checkout, &project.git_dir) else {
            return Ok(());
        };
        if self.keys_in_use(project)? == [project.key.clone()] {
            return Ok(());
        }
        self.write(|store| {
            let keys = store.keys_in_use(project)?;
            if keys.is_empty() {
                store.adopt_folder(project, git_dir, checkout)?;
            }
            for from in &keys {
                let sql = "SELECT 1 FROM aliases WHERE project_key = ?1 AND checkout != ?2 \
                           UNION ALL SELECT 1 FROM former_keys WHERE former = ?1";
                let was_alone = !store.exists(sql, (from, checkout))?;
                let mut since = Timestamp(i64::MIN);
                if !was_alone && *from == ProjectKey::of_git_dir(git_dir) {
                    since = git::created_at(git_dir).unwrap_or(since);
                }
                store.take_along(&Departure { project, from, checkout, was_alone, since })?;
            }
            store.execute("DELETE FROM aliases WHERE checkout = ?", [checkout])?;
            store.remember_key(project)
        })
    }

    /// For a hook. A long history is left to the drainer, and is found under its old key meanwhile.
    pub fn follow_checkout_if_quick(&self, project: &Project) -> Result<()> {
        let mut keys = self.keys_in_use(project)?;
        if keys == [project.key.clone()] {
            return Ok(());
        }
        keys.retain(|key| *key != project.key);
        let sessions = self.count_sessions(&Scope::of(keys), MAX_SESSIONS_IN_HOOK)? as usize;
        if sessions < MAX_SESSIONS_IN_HOOK { self.follow_checkout(project) } else { Ok(()) }
    }

    /// Follows each checkout in which something was recorded.
    pub fn follow_checkouts(&self, config: &Config) -> Result<()> {
        let sql = "SELECT project FROM sessions WHERE NOT remote \
                   UNION SELECT project FROM learnings WHERE session_id ISNULL";
        for folder in self.rows(sql, [], |row| row.get::<_, String>("project"))? {
            self.follow_checkout(&git::project_named(config, &folder, None))?;
        }
        Ok(())
    }

    /// A repository that is new to us may have had rows as a plain folder, or in an export.
    fn adopt_folder(&self, project: &Project, git_dir: &Path, checkout: &CheckoutId) -> Result<()> {
        let Some(folder) = git::checkout_id(&project.root) else { return Ok(()) };
        for (from, checkout, place) in [
            (&ProjectKey::of_dir(&project.root), &folder, project.root.as_path()),
            (&ProjectKey::of_git_dir(git_dir), checkout, git_dir),
        ] {
            let since = git::created_at(place).unwrap_or(Timestamp(i64::MAX));
            self.take_along(&Departure { project, from, checkout, was_alone: false, since })?;
        }
        Ok(())
    }

    fn take_along(&self, departure: &Departure) -> Result<()> {
        let Departure { project, from, .. } = *departure;
        if *from == project.key {
            return Ok(());
        }
        let mut moved = BTreeSet::new();
        for mut session in self.select_sessions("project_key = ? AND NOT remote", -1, [from])? {
            if departure.ran(&session) {
                session.local.checkout = project.checkout.clone();
                moved.insert(session.id.clone());
                self.move_session(session, &project.key)?;
            }
        }
        let mut took_any = !moved.is_empty();
        for learning in self.select_learnings("project_key = ?", -1, [from])? {
            let mut began_here = None;
            if let Some(id) = &learning.session
                && let Some(session) = self.session(id)?
            {
                began_here = Some(moved.contains(id) || session.local.checkout == project.checkout);
            }
            took_any |= self.take_learning_along(departure, learning, began_here)?;
        }
        if (departure.was_alone || took_any) && !self.has_own_sessions(from)? {
            self.move_bookkeeping(from, &project.key)?;
        }
        let has_tombstones = "SELECT 1 FROM forgotten WHERE project_key = ?";
        if departure.was_alone || took_any || self.exists(has_tombstones, [from])? {
            self.note_former_key(from, &project.key)?;
            self.copy_databases(from, &project.key, &project.root.to_string_lossy())?;
        }
        Ok(())
    }

    /// One that was also seen elsewhere is copied. `began_here` is what its session says, if that is
    /// stored. Returns whether it was the checkout's at all.
    fn take_learning_along(
        &self,
        departure: &Departure,
        learning: Learning,
        began_here: Option<bool>,
    ) -> Result<bool> {
        let sql = "SELECT checkout FROM learning_checkouts WHERE learning_id = ?";
        let seen_in: Vec<CheckoutId> = self.rows(sql, [&learning.id], |row| row.get("checkout"))?;
        let was_seen_here = seen_in.contains(departure.checkout);
        let was_seen_elsewhere = seen_in.len() > usize::from(was_seen_here);
        let began_here = match began_here {
            Some(began_here) => began_here,
            None if !self.is_own(Item::Learning, learning.id.as_str())? => false,
            None if seen_in.is_empty() => departure.holds(&learning.project, learning.seen_at),
            None => was_seen_here && !was_seen_elsewhere,
        };
        if !began_here && !was_seen_here {
            return Ok(false);
        }
        let sql = "DELETE FROM learning_checkouts WHERE learning_id = ? AND checkout = ?";
        self.execute(sql, (&learning.id, departure.checkout))?;
        if began_here && !was_seen_elsewhere {
            self.note_seen_in(&learning.id, departure.project)?;
            self.move_learning(learning, &departure.project.key)?;
        } else {
            self.split_learning(departure.project, learning, began_here)?;
        }
        Ok(true)
    }

    /// Leaves the learning to the others, and gives the project a copy. Only the side where it
    /// began keeps what tells of that session.
    fn split_learning(
        &self,
        project: &Project,
        learning: Learning,
        began_here: bool,
    ) -> Result<()> {
        let bare = Learning { session: None, line: None, context: None, ..learning.clone() };
        let copy = if began_here {
            self.save_learning(&bare)?;
            learning
        } else {
            bare
        };
        let id = LearningId::of(&project.key, &copy.content);
        if self.learning(&id)?.is_some() || self.is_forgotten(Item::Learning, id.as_str())? {
            return Ok(());
        }
        self.note_seen_in(&id, project)?;
        self.move_learning(Learning { id, project: project.dir.clone(), ..copy }, &project.key)
    }
}

impl Departure<'_> {
    fn ran(&self, session: &Session) -> bool {
        match &session.local.checkout {
            Some(checkout) => checkout == self.checkout,
            None => self.holds(&session.project, session.last_heartbeat),
        }
    }

    /// For a row that names no checkout, as none of release 0.1.0 does.
    fn holds(&self, folder: &str, at: Timestamp) -> bool {
        let folder = Path::new(folder);
        if at < self.since || !folder.is_absolute() {
            return false;
        }
        git::repository_at(folder) == self.project.checkout || (self.was_alone && !folder.exists())
    }
}
