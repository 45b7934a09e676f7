//! What tells who wrote a line: sessions' edits, and their commits.

use anyhow::Result;

use super::Store;
use super::columns::Json;
use super::named_row::{NamedRow, by_name};
use super::scope::{IN_SCOPE, Scope};
use crate::model::project::ProjectKey;
use crate::model::session::SessionId;
use crate::model::session::added_lines::AddedLines;
use crate::model::session::commit::SessionCommit;
use crate::model::session::entry::Speaker;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

const EDIT: &str = "s.id, s.project, project_key, s.last_heartbeat, line, text, added, \
                    coalesce(at, s.started_at) AS at";

pub struct StoredEdit {
    pub session: SessionId,
    pub project_dir: String,
    pub project_key: ProjectKey,
    pub last_heartbeat: Timestamp,
    pub line: u32,
    /// The session's start, if the transcript has no times.
    pub at: Timestamp,
    /// Absolute, or from the root of the session's project.
    pub path: String,
    pub added: AddedLines,
}

/// A session that made commits.
pub struct Committer {
    pub session: SessionId,
    pub started_at: Timestamp,
    pub last_heartbeat: Timestamp,
    pub hashes: Vec<String>,
    pub subjects: Vec<String>,
}

impl Store {
    pub fn edits_of_paths_ending(&self, scope: &Scope, end: &str) -> Result<Vec<StoredEdit>> {
        let sql = format!(
            "SELECT {EDIT} FROM evidence INDEXED BY evidence_edits \
             CROSS JOIN sessions s ON s.number = session \
             WHERE added NOTNULL AND substr(text, -length(?2)) = ?2 AND {IN_SCOPE}"
        );
        self.rows(&sql, (scope.parameter(), end), by_name(edit))
    }

    /// Those of the sessions that were active between two times.
    pub fn whole_file_writes(
        &self,
        scope: &Scope,
        since: Timestamp,
        until: Timestamp,
    ) -> Result<Vec<StoredEdit>> {
        let sql = format!(
            "SELECT {EDIT} FROM sessions s CROSS JOIN evidence ON session = s.number \
             WHERE project_key = ? AND last_heartbeat >= ? AND started_at <= ? \
             AND substr(added, 1, 1) = x'01'"
        );
        scope.gather(|key| self.rows(&sql, (key, since, until), by_name(edit)))
    }

    /// Those that were active between two times. A session from elsewhere has only its brief.
    pub fn committers(
        &self,
        scope: &Scope,
        since: Timestamp,
        until: Timestamp,
    ) -> Result<Vec<Committer>> {
        let sql = "SELECT id, started_at, last_heartbeat, local->'commits' AS seen, \
                   digest->'commit_hashes' AS printed, coalesce(digest->'commits', \
                   (SELECT brief->'commits' FROM briefs WHERE session_id = id)) AS subjects \
                   FROM sessions LEFT JOIN readings r ON r.session_id = id AND bytes > 0 \
                   WHERE project_key = ? AND last_heartbeat >= ? AND started_at <= ?";
        scope.gather(|key| self.rows(sql, (key, since, until), by_name(committer)))
    }

    /// The line of a session's last write of a file by that time, else of the last that it did or
    /// said by then. The first value says which.
    pub fn last_line_by(
        &self,
        id: &SessionId,
        file_name: &str,
        until: Timestamp,
    ) -> Result<Option<(bool, u32)>> {
        let sql = "WITH s AS (SELECT number FROM sessions WHERE id = ?1) \
                   SELECT kind = 'write' AND result IS 'passed' AND substr(text, -length(?2)) = ?2 \
                   AS wrote, line FROM evidence WHERE session IN s AND coalesce(at, 0) <= ?3 \
                   UNION ALL SELECT 0, line FROM turns WHERE session IN s AND coalesce(at, 0) <= ?3 \
                   ORDER BY wrote DESC, line DESC LIMIT 1";
        self.row(sql, (id, file_name, until), |row| Ok((row.get("wrote")?, row.get("line")?)))
    }

    /// The last that was asked on or before a line.
    pub fn prompt_before(&self, id: &SessionId, line: u32) -> Result<Option<Redacted>> {
        let sql = "SELECT text FROM turns WHERE session = (SELECT number FROM sessions WHERE id = ?) \
                   AND line <= ? AND speaker IN (?, ?) ORDER BY line DESC, number DESC LIMIT 1";
        self.row(sql, (id, line, Speaker::Person, Speaker::Script), |row| row.get("text"))
    }
}

fn edit(row: &NamedRow) -> rusqlite::Result<StoredEdit> {
    Ok(StoredEdit {
        session: row.get("id")?,
        project_dir: row.get("project")?,
        project_key: row.get("project_key")?,
        last_heartbeat: row.get("last_heartbeat")?,
        line: row.get("line")?,
        at: row.get("at")?,
        path: row.get("text")?,
        added: row.get("added")?,
    })
}

fn committer(row: &NamedRow) -> rusqlite::Result<Committer> {
    let mut hashes = Vec::new();
    for column in ["seen", "printed"] {
        let commits: Option<Json<Vec<SessionCommit>>> = row.get(column)?;
        hashes.extend(commits.into_iter().flat_map(|list| list.0).map(|commit| commit.hash));
    }
    let subjects: Option<Json<Vec<String>>> = row.get("subjects")?;
    Ok(Committer {
        session: row.get("id")?,
        started_at: row.get("started_at")?,
        last_heartbeat: row.get("last_heartbeat")?,
        hashes,
        subjects: subjects.map(|list| list.0).unwrap_or_default(),
    })
}
