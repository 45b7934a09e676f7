//! The paths that sessions read and wrote.

use anyhow::Result;

use super::Store;
use super::named_row::{NamedRow, by_name};
use super::scope::{IN_SCOPE, Scope};
use crate::model::project::ProjectKey;
use crate::model::session::SessionId;

pub struct TouchedPath {
    pub session: SessionId,
    pub project_dir: String,
    pub project_key: ProjectKey,
    /// Absolute, or from the root of the session's project.
    pub path: String,
    pub wrote: bool,
}

impl Store {
    /// Those that hold `part`. A session without evidence still has its edited files in its
    /// transcript's state, or in its brief.
    pub fn touched_paths(&self, scope: &Scope, part: &str) -> Result<Vec<TouchedPath>> {
        let sql = format!(
            "WITH s AS (SELECT number, id, project, project_key FROM sessions WHERE {IN_SCOPE}) \
             SELECT DISTINCT s.id, project, project_key, text AS path, kind = 'write' AS wrote \
             FROM s CROSS JOIN evidence ON session = s.number \
             WHERE kind != 'command' AND result = 'passed' AND instr(text, ?2) \
             UNION ALL SELECT s.id, project, project_key, value, 1 \
             FROM s JOIN briefs ON session_id = s.id, json_each(brief, '$.files') \
             WHERE instr(brief, ?2) AND instr(value, ?2) \
             UNION ALL SELECT s.id, project, project_key, value, 1 \
             FROM s JOIN readings ON session_id = s.id, json_each(digest, '$.files') \
             WHERE instr(digest, ?2) AND instr(value, ?2)"
        );
        self.rows(&sql, (scope.parameter(), part), by_name(touched_path))
    }
}

fn touched_path(row: &NamedRow) -> rusqlite::Result<TouchedPath> {
    Ok(TouchedPath {
        session: row.get("id")?,
        project_dir: row.get("project")?,
        project_key: row.get("project_key")?,
        path: row.get("path")?,
        wrote: row.get("wrote")?,
    })
}
