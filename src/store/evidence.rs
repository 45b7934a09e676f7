//! What sessions ran, read and wrote.

use anyhow::Result;
use rusqlite::named_params;

use super::Store;
use super::named_row::{NamedRow, by_name};
use crate::model::session::SessionId;
use crate::model::session::evidence::Evidence;

const OF_SESSION: &str = "session = (SELECT number FROM sessions WHERE id = ?1)";

impl Store {
    pub fn add_evidence(&self, id: &SessionId, evidence: &[Evidence]) -> Result<()> {
        let Some(first_line) = evidence.iter().map(|item| item.line).min() else { return Ok(()) };
        let session: Option<i64> =
            self.row("SELECT number FROM sessions WHERE id = ?", [id], |row| row.get("number"))?;
        for item in evidence {
            let sql = "INSERT INTO evidence (session, line, at, kind, text, result, errors, added) \
                       VALUES (:session, :line, :at, :kind, :text, :result, :errors, :added)";
            let values = named_params! {
                ":session": session,
                ":line": item.line,
                ":at": item.at,
                ":kind": item.kind,
                ":text": item.text,
                ":result": item.result,
                ":errors": item.errors,
                ":added": item.added,
            };
            self.execute(sql, values)?;
        }
        self.index_runs(id, evidence)?;
        self.mark_unindexed(id, first_line)
    }

    /// That on the lines after `after`, up to and with `until`.
    pub fn evidence(&self, id: &SessionId, after: u32, until: u32) -> Result<Vec<Evidence>> {
        let sql = format!(
            "SELECT line, at, kind, text, result, errors, added FROM evidence \
             WHERE {OF_SESSION} AND line > ?2 AND line <= ?3 ORDER BY line, number"
        );
        self.rows(&sql, (id, after, until), by_name(evidence))
    }

    pub fn count_evidence(&self, id: &SessionId) -> Result<usize> {
        let sql = format!("SELECT count(*) AS count FROM evidence WHERE {OF_SESSION}");
        let count: Option<u32> = self.row(&sql, [id], |row| row.get("count"))?;
        Ok(count.unwrap_or(0) as usize)
    }

    /// The first rows on and after a line.
    pub fn evidence_from(&self, id: &SessionId, line: u32, limit: usize) -> Result<Vec<Evidence>> {
        let sql = format!(
            "SELECT line, at, kind, text, result, errors, added FROM evidence \
             WHERE {OF_SESSION} AND line >= ?2 ORDER BY line, number LIMIT {limit}"
        );
        self.rows(&sql, (id, line), by_name(evidence))
    }

    pub fn last_evidence(&self, id: &SessionId) -> Result<Option<Evidence>> {
        let sql = format!(
            "SELECT line, at, kind, text, result, errors, added FROM evidence \
             WHERE {OF_SESSION} ORDER BY line DESC, number DESC LIMIT 1"
        );
        self.row(&sql, [id], by_name(evidence))
    }

    /// That on the lines after `after`, up to and with `until`.
    pub fn delete_evidence_between(&self, id: &SessionId, after: u32, until: u32) -> Result<()> {
        let sql = format!("DELETE FROM evidence WHERE {OF_SESSION} AND line > ?2 AND line <= ?3");
        self.execute(&sql, (id, after, until))?;
        self.unindex_runs(id, after, until)?;
        self.mark_unindexed(id, after)
    }
}

pub(super) fn evidence(row: &NamedRow) -> rusqlite::Result<Evidence> {
    Ok(Evidence {
        line: row.get("line")?,
        at: row.get("at")?,
        kind: row.get("kind")?,
        text: row.get("text")?,
        result: row.get("result")?,
        errors: row.get("errors")?,
        added: row.get("added")?,
    })
}
