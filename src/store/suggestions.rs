//! Counting suggestions.

use anyhow::Result;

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
}
