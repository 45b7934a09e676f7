//! Counting suggestions, and making them out of the guesses that an earlier release stored.

use anyhow::Result;

use super::learnings::LearningNumber;
use super::{Scope, Store};
use crate::model::learning::RETIRED_AT;
use crate::time::Timestamp;

/// A hook reads a bounded number of rows.
const MAX_COUNTED: usize = 1000;

impl Store {
    pub fn count_suggestions(&self, scope: &Scope) -> Result<usize> {
        let sql = format!(
            "SELECT count(*) AS waiting FROM (
                SELECT 1 FROM learnings
                WHERE suggested AND project_key = ? AND rating > {RETIRED_AT}
                    AND replaced_by ISNULL
                LIMIT {MAX_COUNTED})"
        );
        let counts: Vec<u32> =
            scope.gather(|key| self.rows(&sql, [key], |row| row.get("waiting")))?;
        Ok(counts.into_iter().sum::<u32>() as usize)
    }

    /// Whether there is any suggestion, and no notice of them since then. Most starts ask no more.
    pub fn may_notify_of_suggestions(&self, since: Timestamp) -> Result<bool> {
        let sql = "SELECT 1 FROM learnings WHERE suggested
                   AND NOT EXISTS (SELECT 1 FROM notices WHERE name = 'suggestions' AND at > ?)
                   LIMIT 1";
        self.exists(sql, [since])
    }

    /// Notes that the notice is given now. False if another hook has given it since then.
    pub fn claim_suggestions_notice(&self, now: Timestamp, since: Timestamp) -> Result<bool> {
        let sql = "INSERT INTO notices VALUES ('suggestions', ?1) \
                   ON CONFLICT DO UPDATE SET at = ?1 WHERE at <= ?2";
        Ok(self.execute(sql, (now, since))? == 1)
    }

    /// Runs once, in the upgrade from a release that put every guess in use. That may be within a
    /// hook, so the terms are moved all at once.
    pub(super) fn judge_learnings_again(&self) -> Result<()> {
        let unrated = "origin = 'rule' AND id NOT IN (SELECT id FROM shown WHERE rating NOTNULL)";
        for mut learning in self.select_learnings(unrated, -1, [])? {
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
            SELECT id FROM learnings WHERE suggested UNION ALL SELECT id FROM forgotten)";
        for learning in self.select_learnings(replaced_by_nothing_in_use, -1, [])? {
            self.write_learning(&self.without_void_rival(learning)?)?;
        }
        Ok(())
    }
}
