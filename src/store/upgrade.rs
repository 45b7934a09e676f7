//! What old data needs beyond the SQL of its migrations. Each step runs once, in their transaction.

use std::path::Path;

use anyhow::Result;

use super::learnings::LearningNumber;
use super::{Item, Scope, Store, Tombstone, Why};
use crate::git;
use crate::model::learning::Learning;
use crate::model::project::ProjectKey;
use crate::model::session::Session;
use crate::text;

// The store versions that brought each change.
const PULLED_LEARNINGS: usize = 14;
const ONE_KEY_A_REMOTE: usize = 16;
const OWNERS: usize = 20;
const ONE_ERROR_ENGINE: usize = 23;
const PLAIN_RULES: usize = 26;

impl Store {
    pub(super) fn upgrade_from(&self, version: usize) -> Result<()> {
        if version == 0 {
            return self.adopt_tombstones();
        }
        if version < PULLED_LEARNINGS {
            self.sort_out_unmarked_learnings()?;
        }
        if version < ONE_KEY_A_REMOTE {
            self.respell_keys()?;
        }
        if version < OWNERS {
            self.move_marks_to_rows()?;
        }
        if version < ONE_ERROR_ENGINE {
            self.index_all_failures()?;
            self.retire_guessed_fixes()?;
        }
        if version < PLAIN_RULES {
            self.judge_learnings_again()?;
        }
        Ok(())
    }

    /// Their status follows from their rows, but the indexes still have them as in use.
    fn retire_guessed_fixes(&self) -> Result<()> {
        let by_rule = "origin = 'rule' AND kind = 'error_fix'";
        let numbers = format!("SELECT number FROM learnings WHERE {by_rule}");
        self.execute(&format!("DELETE FROM learning_terms WHERE learning IN ({numbers})"), [])?;
        for number in self.rows(&numbers, [], |row| row.get("number"))? {
            self.unindex_learning_text(LearningNumber(number))?;
        }
        for learning in self.select_learnings(by_rule, -1, [])? {
            self.put_learning(&learning)?;
        }
        Ok(())
    }

    /// Completes the migration that marks pulled learnings. One that was added by hand has no
    /// session to go by, so its folder decides.
    fn sort_out_unmarked_learnings(&self) -> Result<()> {
        let by_hand = "remote AND origin = 'manual' \
                       AND NOT EXISTS (SELECT 1 FROM sessions WHERE sessions.id = session_id)";
        for learning in self.select_learnings(by_hand, -1, [])? {
            if self.is_own_folder(&learning.project, &learning.project_key)? {
                self.execute("UPDATE learnings SET remote = 0 WHERE id = ?", [&learning.id])?;
            }
        }
        // A pulled one that still waits, unchanged, to be copied to a second database.
        let sql = "DELETE FROM shared WHERE kind = 'learning' AND revision NOTNULL AND edits = 0 \
                   AND id IN (SELECT id FROM learnings WHERE remote) \
                   AND id IN (SELECT id FROM shared WHERE kind = 'learning' AND revision ISNULL)";
        self.execute(sql, []).map(drop)
    }

    fn is_own_folder(&self, folder: &str, key: &ProjectKey) -> Result<bool> {
        let ran_there =
            "SELECT 1 FROM sessions WHERE project_key = ? AND project = ? AND remote = ?";
        if self.exists(ran_there, (key, folder, false))? {
            return Ok(true);
        }
        match git::repository_at(Path::new(folder)) {
            Some(checkout) => self.exists("SELECT 1 FROM aliases WHERE checkout = ?", [checkout]),
            None => Ok(Path::new(folder).is_dir() && !self.exists(ran_there, (key, folder, true))?),
        }
    }

    /// Runs once, in the upgrade from a release whose rules put more to use. That may be within a
    /// hook, so the terms are moved all at once.
    fn judge_learnings_again(&self) -> Result<()> {
        for mut learning in self.select_learnings("origin = 'rule' AND NOT suggested", -1, [])? {
            learning.judge_again();
            if learning.suggested {
                let sql = "UPDATE learnings SET suggested = 1, active = 0 WHERE id = ? \
                           RETURNING number";
                for number in self.rows(sql, [&learning.id], |row| row.get("number"))? {
                    self.unindex_learning_text(LearningNumber(number))?;
                }
            }
        }
        self.conn.execute_batch(
            "INSERT OR IGNORE INTO suggestion_terms SELECT * FROM learning_terms
             WHERE learning IN (SELECT number FROM learnings WHERE suggested);
             DELETE FROM learning_terms
             WHERE learning IN (SELECT number FROM learnings WHERE suggested)",
        )?;
        let replaced_by_nothing_in_use = "replaced_by IN (
            SELECT id FROM learnings WHERE suggested AND replaced_by ISNULL
            UNION ALL SELECT id FROM forgotten)";
        for learning in self.select_learnings(replaced_by_nothing_in_use, -1, [])? {
            self.put_learning(&Learning { replaced_by: None, ..learning })?;
        }
        let disputed = "disputed_by IN (SELECT id FROM learnings WHERE suggested)";
        for learning in self.select_learnings(disputed, -1, [])? {
            self.put_learning(&Learning { disputed_by: None, ..learning })?;
        }
        Ok(())
    }

    /// Gives the rows of an earlier release the one key that all spellings of their remote have.
    /// The databases are owed nothing, since pulled keys are read in the same way.
    fn respell_keys(&self) -> Result<()> {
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

    /// That a learning was accepted, or erased without being named, was kept as a hash. Our
    /// databases are then owed that, and whose each learning is.
    fn move_marks_to_rows(&self) -> Result<()> {
        let is_marked =
            |mark: &str, id: &str| self.was_sighted(&text::fingerprint(format!("{mark}\n{id}")));
        for id in self.ids_of(Item::Learning)? {
            if is_marked("accepted", &id)? {
                self.execute("UPDATE learnings SET curated = 1 WHERE id = ?", [&id])?;
            }
        }
        for tombstone in self.tombstones(&Scope::ALL)? {
            if is_marked("unnamed", &tombstone.id)? {
                let person = self.person_of(&None, false);
                self.put_tombstone(&Tombstone { why: Why::Along, person, ..tombstone })?;
            }
        }
        // An erasure that still waits is this person's, and must not pass for the row's owner's.
        let sql = "UPDATE forgotten SET person = ? \
                   WHERE (kind, id) IN (SELECT kind, id FROM shared WHERE revision NOTNULL)";
        self.execute(sql, [self.person_of(&None, false)])?;
        let sql = "UPDATE shared SET revision = (SELECT revision FROM databases WHERE number = database) \
                   WHERE kind = 'learning' AND revision ISNULL AND id IN ( \
                     SELECT id FROM learnings WHERE NOT remote UNION SELECT id FROM forgotten WHERE why = 'along')";
        self.execute(sql, []).map(drop)
    }
}
