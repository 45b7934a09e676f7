//! Daily totals of what we cost.

use anyhow::Result;

use super::Store;
use super::scope::{IN_SCOPE, Scope};
use crate::model::project::ProjectKey;
use crate::named::named_enum;
use crate::time::{DAY, Timestamp};

named_enum! {
    pub enum Counter as "counter" {
        TokensInjected = "tokens_injected",
        ModelCalls = "model_calls",
    }
}

pub struct DailyTotal {
    pub counter: Counter,
    pub project: ProjectKey,
    /// The day's last moment.
    pub until: Timestamp,
    pub amount: u32,
}

impl Store {
    pub fn daily_totals(&self, scope: &Scope) -> Result<Vec<DailyTotal>> {
        let sql = format!(
            "SELECT name, project_key, (day + 1) * ?2 - 1, total FROM counters WHERE {IN_SCOPE}"
        );
        self.rows(&sql, (scope.parameter(), DAY.as_millis() as i64), |row| {
            Ok(DailyTotal {
                counter: row.get(0)?,
                project: row.get(1)?,
                until: row.get(2)?,
                amount: row.get(3)?,
            })
        })
    }

    pub fn count(
        &self,
        counter: Counter,
        project: &ProjectKey,
        amount: u32,
        at: Timestamp,
    ) -> Result<()> {
        let sql = "INSERT INTO counters VALUES (?, ?, ?, ?4) ON CONFLICT DO UPDATE SET total = total + ?4";
        self.execute(sql, (counter, day(at), project, amount)).map(drop)
    }

    /// The total from the start of the UTC day that `since` falls on.
    pub fn total(&self, counter: Counter, scope: &Scope, since: Timestamp) -> Result<i64> {
        let sql = format!(
            "SELECT coalesce(sum(total), 0) FROM counters WHERE {IN_SCOPE} AND name = ?2 AND day >= ?3"
        );
        Ok(self.row(&sql, (scope.parameter(), counter, day(since)), |row| row.get(0))?.unwrap_or(0))
    }
}

fn day(at: Timestamp) -> i64 {
    at.0 / DAY.as_millis() as i64
}
