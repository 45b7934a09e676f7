//! What was asked and answered, and its full-text index.

use anyhow::Result;

use super::Store;
use crate::model::session::SessionId;
use crate::model::session::entry::Speaker;
use crate::text::redact::Redacted;
use crate::text::terms::Terms;
use crate::time::Timestamp;

#[derive(Clone, Debug)]
pub struct Turn {
    pub line: u32,
    pub speaker: Speaker,
    /// The host's id for the line.
    pub uid: Option<String>,
    pub at: Option<Timestamp>,
    pub text: Redacted,
}

const OF_SESSION: &str = "session = (SELECT number FROM sessions WHERE id = ?1)";

impl Store {
    pub fn add_turns(&self, id: &SessionId, turns: &[(Turn, Terms)]) -> Result<()> {
        if turns.is_empty() {
            return Ok(());
        }
        let session: Option<i64> =
            self.row("SELECT number FROM sessions WHERE id = ?", [id], |row| row.get(0))?;
        let mut numbers = Vec::with_capacity(turns.len());
        for (turn, terms) in turns {
            let row =
                (session, terms.count(), turn.line, turn.speaker, &turn.uid, turn.at, &turn.text);
            self.execute("INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row)?;
            numbers.push(self.conn.last_insert_rowid());
        }
        // In a run of their own, since any other statement may make FTS5 write out what it holds.
        numbers
            .into_iter()
            .zip(turns)
            .try_for_each(|(number, (_, terms))| self.index_words(number, terms))
    }

    /// Those on the lines after `after`, up to and with `until`.
    pub fn turns(&self, id: &SessionId, after: u32, until: u32) -> Result<Vec<Turn>> {
        let sql = format!(
            "SELECT line, speaker, uid, at, text FROM turns WHERE {OF_SESSION} AND line > ?2 AND line <= ?3 ORDER BY line, number"
        );
        self.rows(&sql, (id, after, until), turn)
    }

    pub fn count_turns(&self, id: &SessionId) -> Result<usize> {
        let count =
            self.row(&format!("SELECT count(*) FROM turns WHERE {OF_SESSION}"), [id], |row| {
                row.get(0)
            })?;
        Ok(count.unwrap_or(0_u32) as usize)
    }

    pub fn first_turns(
        &self,
        id: &SessionId,
        speaker: Speaker,
        limit: usize,
    ) -> Result<Vec<Redacted>> {
        let sql = format!(
            "SELECT text FROM turns WHERE {OF_SESSION} AND speaker = ?2 ORDER BY line LIMIT {limit}"
        );
        self.rows(&sql, (id, speaker), |row| row.get(0))
    }

    /// Whether a session holds another's last turn, as a fork does, and has gone on from there.
    pub fn goes_beyond(&self, id: &SessionId, other: &SessionId) -> Result<bool> {
        let uids = |id| {
            self.rows(
                &format!("SELECT uid FROM turns WHERE {OF_SESSION} ORDER BY line"),
                [id],
                |row| row.get(0),
            )
        };
        let (own, theirs): (Vec<Option<String>>, Vec<Option<String>>) = (uids(id)?, uids(other)?);
        Ok(theirs
            .last()
            .is_some_and(|last| last.is_some() && own.contains(last) && own.last() != Some(last)))
    }

    pub fn delete_turns(&self, id: &SessionId) -> Result<()> {
        let numbers = self.rows(
            &format!("DELETE FROM turns WHERE {OF_SESSION} RETURNING number"),
            [id],
            |row| row.get(0),
        )?;
        numbers.into_iter().try_for_each(|number| self.unindex_words(number))
    }

    pub(super) fn index_words(&self, number: i64, terms: &Terms) -> Result<()> {
        self.execute("INSERT INTO words (rowid, terms) VALUES (?, ?)", (number, terms.as_str()))
            .map(drop)
    }

    pub(super) fn unindex_words(&self, number: i64) -> Result<()> {
        self.execute("DELETE FROM words WHERE rowid = ?", [number]).map(drop)
    }
}

pub(super) fn turn(row: &rusqlite::Row) -> rusqlite::Result<Turn> {
    Ok(Turn {
        line: row.get(0)?,
        speaker: row.get(1)?,
        uid: row.get(2)?,
        at: row.get(3)?,
        text: row.get(4)?,
    })
}
