//! How far a database has been pulled, in terms of its transactions and of no clock.
//!
//! Each row carries the id of the transaction that last wrote it. Ids are handed out at a
//! transaction's first write but show at its commit, so a cursor also lists the transactions
//! behind it that had not ended yet.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::schema::LearningKey;

/// The last row pulled from one table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub change: i64,
    pub id: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PullCursor {
    pub learning_key: LearningKey,
    /// Changes when the database is made anew or restored from a dump.
    pub instance: Option<String>,
    pub sessions: Position,
    pub learnings: Position,
    pub forgotten: Position,
    pub unfinished: Vec<i64>,
    #[serde(default)]
    pub files: Option<String>,
    #[serde(default)]
    pub server_started: Option<String>,
    /// The team's tables have had a row. Forgetting leaves a tombstone, so they never empty again.
    #[serde(default)]
    pub has_had_rows: bool,
    /// Whether `sessions` has Continuous Claude's column `memory_extracted_at`.
    #[serde(default)]
    pub has_extraction_time: bool,
    /// How many migrations the release that last surveyed the database knew.
    #[serde(default)]
    pub surveyed_for: usize,
    /// Set while personal learnings are shared.
    #[serde(default)]
    pub personal: Option<PersonalPosition>,
    /// A hash of the `exclude` setting, if rows were passed over for it.
    #[serde(default)]
    pub excluded_by: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PersonalPosition {
    pub person: String,
    pub position: Position,
}

impl Position {
    pub fn start() -> Self {
        Self { change: -1, id: Uuid::nil().to_string() }
    }
}

impl PullCursor {
    pub fn start(learning_key: LearningKey) -> Self {
        Self {
            learning_key,
            instance: None,
            sessions: Position::start(),
            learnings: Position::start(),
            forgotten: Position::start(),
            unfinished: Vec::new(),
            files: None,
            server_started: None,
            has_had_rows: false,
            has_extraction_time: false,
            surveyed_for: 0,
            personal: None,
            excluded_by: None,
        }
    }

    /// Follows the personal learnings of this person from now on, or nobody's.
    pub fn follow(&mut self, person: Option<&str>) {
        if self.person() != person {
            self.personal = person.map(|person| PersonalPosition {
                person: person.into(),
                position: Position::start(),
            });
        }
    }

    /// Goes back for the rows that were passed over, if `exclude` has changed since.
    pub fn mind(&mut self, exclude: &str) {
        if self.excluded_by.take_if(|hash| hash != exclude).is_some() {
            (self.sessions, self.learnings, self.personal) =
                (Position::start(), Position::start(), None);
        }
    }

    pub fn person(&self) -> Option<&str> {
        Some(&self.personal.as_ref()?.person)
    }

    pub fn newest_change(&self) -> i64 {
        let of_team = self.sessions.change.max(self.learnings.change).max(self.forgotten.change);
        match &self.personal {
            Some(personal) => of_team.max(personal.position.change),
            None => of_team,
        }
    }

    /// The transactions behind the cursor that have ended since it passed them.
    pub fn late_commits(&self, snapshot: &TransactionSnapshot) -> Vec<i64> {
        self.unfinished
            .iter()
            .copied()
            .filter(|change| !snapshot.running.contains(change))
            .collect()
    }

    pub fn note_unfinished(&mut self, snapshot: &TransactionSnapshot) {
        let newest = self.newest_change();
        self.unfinished =
            snapshot.running.iter().copied().filter(|change| *change < newest).collect();
    }
}

/// Which transactions a query could see.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct TransactionSnapshot {
    /// No transaction from this one on had ended.
    pub horizon: i64,
    running: Vec<i64>,
}

impl TryFrom<String> for TransactionSnapshot {
    type Error = anyhow::Error;

    /// Reads `xmin:xmax:running,running`.
    fn try_from(text: String) -> Result<Self> {
        let mut numbers =
            text.split([':', ',']).filter(|part| !part.is_empty()).skip(1).map(str::parse);
        Ok(Self {
            horizon: numbers.next().context("not a snapshot")??,
            running: numbers.collect::<Result<_, _>>()?,
        })
    }
}
