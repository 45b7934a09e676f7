//! A session's text in parts of bounded size. Search indexes and ranks a part at a time, so neither
//! costs more for a very long session. Most sessions have one part.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::Rows;

use super::Store;
use super::named_row::{NamedRow, by_name};
use crate::model::project::ProjectKey;
use crate::model::session::SessionId;
use crate::model::session::passage::{Passage, Source};
use crate::text::{self, redact::Redacted};
use crate::time::Timestamp;

/// A part ends with the line on which it reaches this size.
const PART_BYTES: usize = 128 << 10;

/// A session's row number, for use within one transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SessionNumber(pub(super) i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PartId {
    pub session: SessionNumber,
    /// 0 for a session's first part.
    pub first_line: u32,
}

impl PartId {
    /// Its number in the full-text index.
    pub(super) fn rowid(self) -> i64 {
        (self.session.0 << 32) + i64::from(self.first_line)
    }

    pub(super) fn from_rowid(rowid: i64) -> Self {
        Self { session: SessionNumber(rowid >> 32), first_line: rowid as u32 }
    }
}

/// What search needs of a session's row.
pub struct Heading {
    pub id: SessionId,
    pub project_key: ProjectKey,
    pub title: Option<Redacted>,
    pub summary: Option<Redacted>,
    pub started_at: Timestamp,
    pub last_heartbeat: Timestamp,
    /// No person typed any of its prompts.
    pub unattended: bool,
}

impl Heading {
    pub fn text(&self) -> String {
        let parts = [&self.title, &self.summary].into_iter().flatten();
        text::join_sentences(&parts.map(ToString::to_string).collect::<Vec<_>>())
    }
}

#[derive(Default)]
pub struct Part {
    /// In order. Of evidence that repeats itself, only the first.
    pub passages: Vec<Passage>,
    pub bytes: usize,
    /// Where the next part starts. The last part has none, and the heading counts as its text.
    pub next_line: Option<u32>,
}

struct PassageRow {
    passage: Passage,
    errors: Option<Redacted>,
}

impl Store {
    pub fn session_number(&self, id: &SessionId) -> Result<Option<SessionNumber>> {
        let sql = "SELECT number FROM sessions WHERE id = ?";
        self.row(sql, [id], |row| row.get("number").map(SessionNumber))
    }

    pub fn heading(&self, session: SessionNumber) -> Result<Option<Heading>> {
        let sql = "SELECT id, project_key, working_on, summary, started_at, last_heartbeat, \
                   local->>'unattended' IS 1 AS unattended FROM sessions WHERE number = ?";
        self.row(sql, [session.0], by_name(heading))
    }

    pub fn part(&self, id: PartId) -> Result<Part> {
        let sql = "SELECT line, speaker, NULL AS kind, text, NULL AS errors FROM turns \
                   WHERE session = ?1 AND line >= ?2 \
                   UNION ALL SELECT line, NULL, kind, text, errors FROM evidence \
                   WHERE session = ?1 AND line >= ?2 ORDER BY line";
        self.with_statement(sql, |statement| {
            read_part(statement.query((id.session.0, id.first_line))?)
        })
    }
}

fn read_part(rows: Rows) -> rusqlite::Result<Part> {
    let mut part = Part::default();
    let mut seen = HashSet::new();
    let mut last_line = 0;
    for row in rows.mapped(by_name(passage_row)) {
        let PassageRow { passage, errors } = row?;
        let line = passage.line;
        if part.bytes >= PART_BYTES && line > last_line {
            part.next_line = Some(line);
            break;
        }
        last_line = line;
        let errors = errors.map(|text| Passage { line, source: Source::Errors, text });
        for passage in [Some(passage), errors].into_iter().flatten() {
            part.bytes += passage.text.len();
            let is_said = matches!(passage.source, Source::Said(_));
            if is_said || seen.insert((passage.source, passage.text.to_string())) {
                part.passages.push(passage);
            }
        }
    }
    Ok(part)
}

fn passage_row(row: &NamedRow) -> rusqlite::Result<PassageRow> {
    let source = match row.get("speaker")? {
        Some(speaker) => Source::Said(speaker),
        None => Source::Evidence(row.get("kind")?),
    };
    Ok(PassageRow {
        passage: Passage { line: row.get("line")?, source, text: row.get("text")? },
        errors: row.get("errors")?,
    })
}

fn heading(row: &NamedRow) -> rusqlite::Result<Heading> {
    Ok(Heading {
        id: row.get("id")?,
        project_key: row.get("project_key")?,
        title: row.get("working_on")?,
        summary: row.get("summary")?,
        started_at: row.get("started_at")?,
        last_heartbeat: row.get("last_heartbeat")?,
        unattended: row.get("unattended")?,
    })
}
