//! The projects that the store knows, and moving rows from one to another.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Item, Scope, Store, TermIndex};
use crate::model::learning::likeness::{Likeness, Stance};
use crate::model::learning::{Learning, LearningId};
use crate::model::project::ProjectKey;
use crate::model::session::Session;
use crate::time::Timestamp;

/// The store version from which all spellings of a remote have one key.
pub(super) const RESPELLED_SINCE: usize = 16;

/// How many learnings of a project are compared with one that arrives, for each of its terms.
const ROWS_A_TERM: usize = 50;

/// What is stored of one project from one folder.
pub struct KnownFolder {
    pub key: ProjectKey,
    pub folder: String,
    pub sessions: u32,
    /// Those in use.
    pub learnings: u32,
}

#[derive(Default)]
pub struct Moved {
    pub sessions: usize,
    /// Those in use.
    pub learnings: usize,
}

impl Store {
    pub fn known_folders(&self) -> Result<Vec<KnownFolder>> {
        let sql = "SELECT project_key, project, sum(session) AS sessions, sum(learning) AS learnings \
                   FROM (SELECT project_key, project, 1 AS session, 0 AS learning FROM sessions \
                   UNION ALL SELECT project_key, project, 0, active FROM learnings) \
                   GROUP BY project_key, project";
        self.rows(sql, [], |row| {
            Ok(KnownFolder {
                key: row.get("project_key")?,
                folder: row.get("project")?,
                sessions: row.get("sessions")?,
                learnings: row.get("learnings")?,
            })
        })
    }

    pub fn merge_projects(&self, from: &ProjectKey, into: &ProjectKey) -> Result<Moved> {
        self.write(|store| {
            let mut moved = Moved::default();
            store.copy_databases(from, into, "")?;
            for session in store.select_sessions("project_key = ?", -1, [from])? {
                moved.sessions += 1;
                store.move_session(session, into)?;
            }
            for learning in store.select_learnings("project_key = ?", -1, [from])? {
                moved.learnings += usize::from(learning.is_active());
                store.move_learning(learning, into)?;
            }
            store.move_bookkeeping(from, into)?;
            store.note_former_key(from, into)?;
            store.move_aliases(from, into)?;
            Ok(moved)
        })
    }

    /// Gives the rows of an earlier release the one key that all spellings of their remote have.
    /// The databases are owed nothing, since pulled keys are read in the same way.
    pub(super) fn respell_keys(&self) -> Result<()> {
        let sql = "SELECT project_key FROM sessions UNION SELECT project_key FROM learnings \
                   UNION SELECT project_key FROM forgotten";
        for from in self.rows(sql, [], |row| row.get::<_, ProjectKey>("project_key"))? {
            let into = from.canonical();
            if into == from {
                continue;
            }
            for session in self.select_sessions("project_key = ?", -1, [&from])? {
                self.move_topic(&session.id, &into)?;
                self.put_session(&Session { project_key: into.clone(), ..session })?;
            }
            for learning in self.select_learnings("project_key = ?", -1, [&from])? {
                self.put_learning(&Learning { project_key: into.clone(), ..learning })?;
            }
            let sql =
                "UPDATE OR IGNORE database_projects SET project_key = ?2 WHERE project_key = ?1";
            self.execute(sql, (&from, &into))?;
            self.move_bookkeeping(&from, &into)?;
            self.note_former_key(&from, &into)?;
            self.move_aliases(&from, &into)?;
        }
        Ok(())
    }

    /// The id that a text has in a project. A learning keeps its id when it moves, so that may be
    /// the id of a former key, and the id of the present key may have left with another checkout.
    pub fn learning_id_in(&self, project: &ProjectKey, content: &str) -> Result<LearningId> {
        let mut own = LearningId::of(project, content);
        while self.learning(&own)?.is_some_and(|known| known.project_key != *project) {
            own = LearningId::of(project, own.as_str());
        }
        let mut ids = vec![own.clone()];
        for former in self.former_keys(project)? {
            ids.push(LearningId::of(&former, content));
        }
        let mut forgotten = None;
        for id in ids {
            if self.learning(&id)?.is_some_and(|known| known.project_key == *project) {
                return Ok(id);
            }
            if forgotten.is_none() && self.is_forgotten(Item::Learning, id.as_str())? {
                forgotten = Some(id);
            }
        }
        Ok(forgotten.unwrap_or(own))
    }

    /// The keys from which the project's rows came.
    pub fn former_keys(&self, project: &ProjectKey) -> Result<Vec<ProjectKey>> {
        let sql = "SELECT former FROM former_keys WHERE project_key = ?";
        self.rows(sql, [project], |row| row.get("former"))
    }

    pub(super) fn note_former_key(&self, from: &ProjectKey, into: &ProjectKey) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO former_keys (project_key, former) SELECT ?2, ?1 \
                   UNION SELECT ?2, former FROM former_keys WHERE project_key = ?1";
        self.execute(sql, (from, into)).map(drop)
    }

    pub(super) fn has_own_sessions(&self, key: &ProjectKey) -> Result<bool> {
        self.exists("SELECT 1 FROM sessions WHERE project_key = ? AND NOT remote", [key])
    }

    pub(super) fn move_session(&self, session: Session, into: &ProjectKey) -> Result<()> {
        self.move_topic(&session.id, into)?;
        let session = Session { project_key: into.clone(), ..session };
        self.expire_reviews(&session)?;
        // A colleague's stays where it is in the shared database.
        if session.remote { self.put_session(&session) } else { self.save_session(&session) }
    }

    /// It keeps its id, unless the other project has the same lesson: then the two become one.
    pub(super) fn move_learning(&self, learning: Learning, into: &ProjectKey) -> Result<()> {
        let is_pulled = self.learning(&learning.id)?.is_some()
            && !self.is_own(Item::Learning, learning.id.as_str())?;
        let learning = Learning { project_key: into.clone(), ..learning };
        if is_pulled {
            return self.put_learning(&learning);
        }
        let Some(mut twin) = self.twin_of(&learning)? else {
            return self.save_learning(&Learning { updated_at: Timestamp::now(), ..learning });
        };
        twin.pinned |= learning.pinned;
        twin.times_seen += learning.times_seen;
        twin.seen_at = twin.seen_at.max(learning.seen_at);
        twin.updated_at = Timestamp::now();
        self.save_learning(&twin)?;
        let sql = "UPDATE OR REPLACE learning_checkouts SET learning_id = ? WHERE learning_id = ?";
        self.execute(sql, (&twin.id, &learning.id))?;
        self.forget(Item::Learning, learning.id.as_str(), into, Timestamp::now())
    }

    /// Another learning in use in its project that says the same.
    fn twin_of(&self, learning: &Learning) -> Result<Option<Learning>> {
        if !learning.is_active() {
            return Ok(None);
        }
        let scope = Scope::of(vec![learning.project_key.clone()]);
        let mut shared_terms = BTreeMap::new();
        let terms = learning.index_terms();
        for term in &terms {
            for number in self.learnings_with(TermIndex::InUse, &scope, term, ROWS_A_TERM)? {
                *shared_terms.entry(number).or_insert(0) += 1;
            }
        }
        shared_terms.retain(|_, shared| 2 * *shared >= terms.len());
        let stance = Stance::of(&learning.content);
        for number in shared_terms.into_keys() {
            if let Some(other) = self.learning_by_number(number)?
                && other.id != learning.id
                && other.prerequisites == learning.prerequisites
                && other.is_for_team() == learning.is_for_team()
                && matches!(stance.compare(&Stance::of(&other.content)), Likeness::Same)
            {
                return Ok(Some(other));
            }
        }
        Ok(None)
    }

    /// Moves the rows that belong to a project as a whole.
    pub(super) fn move_bookkeeping(&self, from: &ProjectKey, into: &ProjectKey) -> Result<()> {
        let sql = "INSERT INTO counters SELECT name, day, ?2, total FROM counters \
                   WHERE project_key = ?1 ON CONFLICT DO UPDATE SET total = total + excluded.total";
        self.execute(sql, (from, into))?;
        self.execute("DELETE FROM counters WHERE project_key = ?", [from])?;
        self.execute("DELETE FROM reviews WHERE project_key IN (?, ?)", (from, into))?;
        self.execute("UPDATE forgotten SET project_key = ?2 WHERE project_key = ?1", (from, into))?;
        Ok(())
    }

    fn move_aliases(&self, from: &ProjectKey, into: &ProjectKey) -> Result<()> {
        let sql = "UPDATE OR REPLACE aliases SET project_key = ?2 WHERE project_key = ?1";
        self.execute(sql, (from, into)).map(drop)
    }

    /// The folders at or below `top` keep their `DATABASE_URL` under the new key, so that the move
    /// reaches that database. No other folder of the new project gains it.
    pub(super) fn copy_databases(
        &self,
        from: &ProjectKey,
        into: &ProjectKey,
        top: &str,
    ) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO database_projects (database, project_key, folder, counts) \
                   SELECT database, ?2, folder, counts FROM database_projects \
                   WHERE project_key = ?1 AND folder != '' \
                   AND (?3 = '' OR instr(replace(folder, '\\', '/') || '/', replace(?3, '\\', '/') || '/') = 1)";
        self.execute(sql, (from, into, top)).map(drop)
    }
}
