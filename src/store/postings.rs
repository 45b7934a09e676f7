//! Reads the full-text index term by term, so that ranking can weigh turns and sessions together.

use anyhow::Result;

use super::Store;
use super::columns::Json;
use super::learnings::LearningNumber;
use super::named_row::{NamedRow, by_name};
use super::scope::{IN_SCOPE, Scope};
use crate::model::session::SessionId;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum SearchDocument {
    Turn(i64),
    Learning(LearningNumber),
}

/// What search needs of a session's row.
pub struct Heading {
    pub number: i64,
    pub id: SessionId,
    pub title: Option<Redacted>,
    pub summary: Option<Redacted>,
    pub started_at: Timestamp,
    pub last_heartbeat: Timestamp,
}

/// One place where a term occurs.
pub struct Posting {
    pub document: SearchDocument,
    /// Counted in terms.
    pub position: u32,
}

pub struct TurnLength {
    /// The [`Heading::number`] of its session.
    pub session: i64,
    pub number: i64,
    pub terms: u32,
}

impl Store {
    pub fn postings(&self, term: &str) -> Result<Vec<Posting>> {
        self.conn.execute_batch(
            "CREATE VIRTUAL TABLE IF NOT EXISTS temp.postings \
             USING fts5vocab(main, words, instance)",
        )?;
        self.rows("SELECT doc, offset FROM temp.postings WHERE term = ?", [term], by_name(posting))
    }

    /// Indexed terms that start with `prefix`.
    pub fn completions(&self, prefix: &str, limit: usize) -> Result<Vec<String>> {
        self.conn.execute_batch(
            "CREATE VIRTUAL TABLE IF NOT EXISTS temp.vocabulary \
             USING fts5vocab(main, words, row)",
        )?;
        let sql = format!(
            "SELECT term FROM temp.vocabulary \
             WHERE term > ?1 AND term < ?1 || char(1114111) LIMIT {limit}"
        );
        self.rows(&sql, [prefix], |row| row.get("term"))
    }

    pub fn headings(&self, scope: &Scope) -> Result<Vec<Heading>> {
        let sql = format!(
            "SELECT number, id, working_on, summary, started_at, last_heartbeat \
             FROM sessions WHERE {IN_SCOPE}"
        );
        self.rows(&sql, [scope.parameter()], by_name(heading))
    }

    /// Each turn of these sessions, in order.
    pub fn turn_lengths(&self, sessions: &[i64]) -> Result<Vec<TurnLength>> {
        let sql = "SELECT session, number, terms FROM turns \
                   WHERE session IN (SELECT value FROM json_each(?)) ORDER BY session, line";
        self.rows(sql, [Json(sessions)], by_name(turn_length))
    }

    pub fn turn_text(&self, number: i64) -> Result<Option<Redacted>> {
        self.row("SELECT text FROM turns WHERE number = ?", [number], |row| row.get("text"))
    }
}

fn posting(row: &NamedRow) -> rusqlite::Result<Posting> {
    let number: i64 = row.get("doc")?;
    let document = if number < 0 {
        SearchDocument::Learning(LearningNumber(-number))
    } else {
        SearchDocument::Turn(number)
    };
    Ok(Posting { document, position: row.get("offset")? })
}

fn heading(row: &NamedRow) -> rusqlite::Result<Heading> {
    Ok(Heading {
        number: row.get("number")?,
        id: row.get("id")?,
        title: row.get("working_on")?,
        summary: row.get("summary")?,
        started_at: row.get("started_at")?,
        last_heartbeat: row.get("last_heartbeat")?,
    })
}

fn turn_length(row: &NamedRow) -> rusqlite::Result<TurnLength> {
    Ok(TurnLength {
        session: row.get("session")?,
        number: row.get("number")?,
        terms: row.get("terms")?,
    })
}
