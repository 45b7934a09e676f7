//! Counting suggestions.

use anyhow::Result;

use super::scope::IN_SCOPE;
use super::{Scope, Store};
use crate::model::learning::{LearningId, RETIRED_AT};
use crate::time::Timestamp;

/// A hook reads a bounded number of rows.
const MAX_COUNTED: usize = 1000;

impl Store {
    pub fn count_suggestions(&self, scope: &Scope) -> Result<usize> {
        let waits = format!(
            "{IN_SCOPE} AND rating > {RETIRED_AT} AND replaced_by ISNULL AND NOT retired_here \
             AND NOT (origin = 'rule' AND kind = 'error_fix' AND rating = 0 AND NOT curated)"
        );
        let sql = format!(
            "SELECT count(*) AS waiting FROM (
               SELECT 1 FROM learnings WHERE suggested AND {waits}
               UNION ALL SELECT 1 FROM learnings WHERE disputed_by NOTNULL AND {waits}
               LIMIT {MAX_COUNTED})"
        );
        Ok(self.row(&sql, [scope.parameter()], |row| row.get("waiting"))?.unwrap_or(0_u32) as usize)
    }

    /// Whether there is any suggestion, and no notice of them since then. Most starts ask no more.
    pub fn may_notify_of_suggestions(&self, since: Timestamp) -> Result<bool> {
        let sql = "SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM notices WHERE name = 'suggestions' AND at > ?)
                   AND (EXISTS (SELECT 1 FROM learnings WHERE suggested)
                     OR EXISTS (SELECT 1 FROM learnings WHERE disputed_by NOTNULL))";
        self.exists(sql, [since])
    }

    /// Notes that the notice is given now. False if another hook has given it since then.
    pub fn claim_suggestions_notice(&self, now: Timestamp, since: Timestamp) -> Result<bool> {
        let sql = "INSERT INTO notices VALUES ('suggestions', ?1) \
                   ON CONFLICT DO UPDATE SET at = ?1 WHERE at <= ?2";
        Ok(self.execute(sql, (now, since))? == 1)
    }

    /// Notes that the person is to be told of a learning that has come into use.
    pub fn owe_announcement(&self, id: &LearningId, at: Timestamp) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO notices VALUES ('rule:' || ?, ?)", (id, at)).map(drop)
    }

    pub fn unannounced_learnings(&self) -> Result<Vec<LearningId>> {
        let sql = "SELECT substr(name, 6) AS id FROM notices WHERE name GLOB 'rule:*'";
        self.rows(sql, [], |row| row.get("id"))
    }

    /// False if another hook has announced it.
    pub fn claim_announcement(&self, id: &LearningId) -> Result<bool> {
        Ok(self.execute("DELETE FROM notices WHERE name = 'rule:' || ?", [id])? == 1)
    }
}
