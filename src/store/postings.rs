//! Reads the full-text index term by term, so that ranking can weigh turns and whole sessions together.

use anyhow::Result;

use super::Store;
use super::columns::Json;
use super::learnings::LearningNumber;
use super::scope::{IN_SCOPE, Scope};
use crate::model::session::SessionId;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Document {
    Turn(i64),
    Learning(LearningNumber),
}

/// What search needs of a session's row.
pub struct Heading {
    pub number: i64,
    pub id: SessionId,
    pub title: Option<Redacted>,
    pub summary: Option<Redacted>,
    pub span: (Timestamp, Timestamp),
}

impl Store {
    /// Each place where the term occurs, as a document and a position in it.
    pub fn postings(&self, term: &str) -> Result<Vec<(Document, u32)>> {
        self.conn.execute_batch(
            "CREATE VIRTUAL TABLE IF NOT EXISTS temp.postings USING fts5vocab(main, words, instance)",
        )?;
        self.rows("SELECT doc, offset FROM temp.postings WHERE term = ?", [term], |row| {
            let number: i64 = row.get(0)?;
            Ok((
                if number < 0 {
                    Document::Learning(LearningNumber(-number))
                } else {
                    Document::Turn(number)
                },
                row.get(1)?,
            ))
        })
    }

    /// Indexed terms that start with `prefix`.
    pub fn completions(&self, prefix: &str, limit: usize) -> Result<Vec<String>> {
        self.conn.execute_batch(
            "CREATE VIRTUAL TABLE IF NOT EXISTS temp.vocabulary USING fts5vocab(main, words, row)",
        )?;
        let sql = format!(
            "SELECT term FROM temp.vocabulary WHERE term > ?1 AND term < ?1 || char(1114111) LIMIT {limit}"
        );
        self.rows(&sql, [prefix], |row| row.get(0))
    }

    pub fn headings(&self, scope: &Scope) -> Result<Vec<Heading>> {
        let sql = format!(
            "SELECT number, id, working_on, summary, started_at, last_heartbeat FROM sessions WHERE {IN_SCOPE}"
        );
        self.rows(&sql, [scope.parameter()], |row| {
            Ok(Heading {
                number: row.get(0)?,
                id: row.get(1)?,
                title: row.get(2)?,
                summary: row.get(3)?,
                span: (row.get(4)?, row.get(5)?),
            })
        })
    }

    /// Each turn of these sessions, in order: its session, its number and its length in terms.
    pub fn turn_lengths(&self, sessions: &[i64]) -> Result<Vec<(i64, i64, u32)>> {
        let sql = "SELECT session, number, terms FROM turns WHERE session IN (SELECT value FROM json_each(?)) ORDER BY session, line";
        self.rows(sql, [Json(sessions)], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))
    }

    pub fn turn_text(&self, number: i64) -> Result<Option<Redacted>> {
        self.row("SELECT text FROM turns WHERE number = ?", [number], |row| row.get(0))
    }
}
