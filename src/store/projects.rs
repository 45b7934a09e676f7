//! The projects that the store knows, and the rows that belong to a project as a whole.

use anyhow::Result;

use super::Store;
use super::scope::OUTSIDE_GIT;
use crate::model::project::ProjectKey;

/// What is stored of one project from one folder.
pub struct KnownFolder {
    pub key: ProjectKey,
    pub folder: String,
    pub sessions: u32,
    /// Those in use.
    pub learnings: u32,
}

impl Store {
    pub fn known_folders(&self) -> Result<Vec<KnownFolder>> {
        let sql = "SELECT project_key, project, sum(session) AS sessions, sum(learning) AS learnings \
                   FROM (SELECT project_key, project, 1 AS session, 0 AS learning FROM sessions \
                   UNION ALL SELECT project_key, project, 0, active FROM learnings) \
                   GROUP BY project_key, project";
        self.rows(sql, [], |row| {
            Ok(KnownFolder {
                key: row.get("project_key")?,
                folder: row.get("project")?,
                sessions: row.get("sessions")?,
                learnings: row.get("learnings")?,
            })
        })
    }

    /// The keys from which the project's rows came.
    pub fn former_keys(&self, project: &ProjectKey) -> Result<Vec<ProjectKey>> {
        let sql = "SELECT former FROM former_keys WHERE project_key = ?";
        self.rows(sql, [project], |row| row.get("former"))
    }

    pub fn note_former_key(&self, from: &ProjectKey, into: &ProjectKey) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO former_keys (project_key, former) SELECT ?2, ?1 \
                   UNION SELECT ?2, former FROM former_keys WHERE project_key = ?1";
        self.execute(sql, (from, into)).map(drop)
    }

    pub fn mark_renamed(&self, from: &ProjectKey, into: &ProjectKey) -> Result<()> {
        let sql = "UPDATE former_keys SET is_rename = 1 WHERE former = ? AND project_key = ?";
        self.execute(sql, (from, into)).map(drop)
    }

    /// The former keys that were this very project's, and not those of one that joined it.
    pub fn keys_renamed_to(&self, project: &ProjectKey) -> Result<Vec<ProjectKey>> {
        let sql = "SELECT former FROM former_keys WHERE project_key = ? AND is_rename";
        self.rows(sql, [project], |row| row.get("former"))
    }

    pub fn has_rows_under(&self, key: &ProjectKey) -> Result<bool> {
        let sql = "SELECT 1 FROM sessions WHERE project_key = ?1 \
                   UNION ALL SELECT 1 FROM learnings WHERE project_key = ?1";
        self.exists(sql, [key])
    }

    pub fn has_own_sessions(&self, key: &ProjectKey) -> Result<bool> {
        self.exists("SELECT 1 FROM sessions WHERE project_key = ? AND NOT remote", [key])
    }

    /// The projects to which sessions of a removed folder were moved.
    pub fn keys_placed_from(&self, folder: &str) -> Result<Vec<ProjectKey>> {
        let sql = "SELECT DISTINCT project_key FROM sessions \
                   WHERE project_key IN (SELECT project_key FROM former_keys WHERE former = ?2) \
                   AND project = ?1 AND local->>'work_tree' NOTNULL";
        self.rows(sql, (folder, ProjectKey::of_dir(folder)), |row| row.get("project_key"))
    }

    /// Moves the rows that belong to a project as a whole.
    pub fn move_bookkeeping(&self, from: &ProjectKey, into: &ProjectKey) -> Result<()> {
        let sql = "INSERT INTO counters SELECT name, day, ?2, total FROM counters \
                   WHERE project_key = ?1 ON CONFLICT DO UPDATE SET total = total + excluded.total";
        self.execute(sql, (from, into))?;
        self.execute("DELETE FROM counters WHERE project_key = ?", [from])?;
        let sql = format!(
            "UPDATE sessions SET local = json_set(local, '$.edits_in', ?2) \
             WHERE {OUTSIDE_GIT} AND local->>'edits_in' = ?1"
        );
        self.execute(&sql, (from, into))?;
        self.execute("DELETE FROM reviews WHERE project_key IN (?, ?)", (from, into))?;
        self.execute("UPDATE forgotten SET project_key = ?2 WHERE project_key = ?1", (from, into))?;
        Ok(())
    }

    /// The folders at or below `top` keep their `DATABASE_URL` under the new key, so that the move
    /// reaches that database. No other folder of the new project gains it.
    pub fn copy_databases(&self, from: &ProjectKey, into: &ProjectKey, top: &str) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO database_projects (database, project_key, folder, counts) \
                   SELECT database, ?2, folder, counts FROM database_projects \
                   WHERE project_key = ?1 AND folder != '' \
                   AND (?3 = '' OR instr(replace(folder, '\\', '/') || '/', replace(?3, '\\', '/') || '/') = 1)";
        self.execute(sql, (from, into, top)).map(drop)
    }
}
