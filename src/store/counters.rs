//! Daily totals of what we cost, and of where we failed.

use anyhow::Result;
use rusqlite::named_params;

use super::Store;
use super::named_row::by_name;
use super::scope::{IN_SCOPE, Scope};
use crate::model::project::ProjectKey;
use crate::named::named;
use crate::time::{DAY, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(strum::Display, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Counter {
    TokensInjected,
    ModelCalls,
    /// The person had to say a rule again that was in use.
    RulesRepeated,
}

named!(Counter, "counter");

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
            "SELECT name, project_key, (day + 1) * ?2 - 1 AS until, total \
             FROM counters WHERE {IN_SCOPE}"
        );
        self.rows(
            &sql,
            (scope.parameter(), DAY.as_millis() as i64),
            by_name(|row| {
                Ok(DailyTotal {
                    counter: row.get("name")?,
                    project: row.get("project_key")?,
                    until: row.get("until")?,
                    amount: row.get("total")?,
                })
            }),
        )
    }

    pub fn count(
        &self,
        counter: Counter,
        project: &ProjectKey,
        amount: u32,
        at: Timestamp,
    ) -> Result<()> {
        let sql = "INSERT INTO counters VALUES (:name, :day, :project_key, :amount) \
                   ON CONFLICT DO UPDATE SET total = total + :amount";
        let values = named_params! {
            ":name": counter,
            ":day": day(at),
            ":project_key": project,
            ":amount": amount,
        };
        self.execute(sql, values)?;
        Ok(())
    }

    /// Takes back one that was counted `at` that time.
    pub fn uncount(&self, counter: Counter, project: &ProjectKey, at: Timestamp) -> Result<()> {
        let sql = "UPDATE counters SET total = total - 1 \
                   WHERE name = ? AND day = ? AND project_key = ? AND total > 0";
        self.execute(sql, (counter, day(at), project)).map(drop)
    }

    /// The total from the start of the UTC day that `since` falls on.
    pub fn total(&self, counter: Counter, scope: &Scope, since: Timestamp) -> Result<i64> {
        let sql = format!(
            "SELECT coalesce(sum(total), 0) AS total FROM counters \
             WHERE {IN_SCOPE} AND name = ?2 AND day >= ?3"
        );
        let total =
            self.row(&sql, (scope.parameter(), counter, day(since)), |row| row.get("total"))?;
        Ok(total.unwrap_or(0))
    }
}

fn day(at: Timestamp) -> i64 {
    at.0 / DAY.as_millis() as i64
}
