//! The folders in which hooks ran with a `DATABASE_URL`. `sync::project_url` keeps the list.

use anyhow::Result;

use super::scope::IN_SCOPE;
use super::sync_withheld::PROJECT_OF_ENTRY;
use super::{Remote, Scope, Store};
use crate::model::project::ProjectKey;

/// The number of the database that our own `item` is for, going by its `project` and `project_key`.
/// It is 0 in a folder that has none, and null where no folder is listed.
const DATABASE_OF_ITEM: &str = r"(
    SELECT iif(counts, database, 0) FROM database_projects p
    WHERE p.project_key = item.project_key AND (folder = ''
        OR instr(replace(item.project, '\', '/') || '/', replace(folder, '\', '/') || '/') = 1)
    ORDER BY length(folder) DESC LIMIT 1)";

/// Whether our own `item` is queued for the row of `databases`.
pub(super) fn takes_item() -> String {
    format!("(databases.kind = 'dedicated' OR databases.number = {DATABASE_OF_ITEM})")
}

/// Whether a row of `shared` may still go to the `DATABASE_URL` with the number `?1`: since it was
/// queued, its folder or its project may have got another database, or lost this one.
pub(super) fn is_still_for_database() -> String {
    format!(
        "NOT EXISTS (
            SELECT 1 FROM sessions item WHERE shared.kind = 'session' AND item.id = shared.id
                AND NOT remote AND {DATABASE_OF_ITEM} != ?1)
         AND NOT EXISTS (
            SELECT 1 FROM learnings item WHERE shared.kind = 'learning' AND item.id = shared.id
                AND NOT remote AND {DATABASE_OF_ITEM} != ?1)
         AND (SELECT coalesce(max(counts AND database IS ?1), 1) FROM database_projects
            WHERE project_key = {PROJECT_OF_ENTRY})"
    )
}

impl Store {
    /// Whether any project has ever had a `DATABASE_URL`.
    pub fn has_project_databases(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM database_projects", [])
    }

    /// Whether it is still some project's `DATABASE_URL`.
    pub fn counts_for_a_project(&self, remote: &Remote) -> Result<bool> {
        let sql = "SELECT 1 FROM database_projects WHERE database = ? AND counts";
        self.exists(sql, [remote.number])
    }

    pub fn counts_for(&self, remote: &Remote, key: &ProjectKey) -> Result<bool> {
        let sql =
            "SELECT 1 FROM database_projects WHERE project_key = ? AND database = ? AND counts";
        self.exists(sql, (key, remote.number))
    }

    pub fn note_passed_over(&self, remote: &Remote) -> Result<()> {
        let sql = "UPDATE databases SET passed_over = 1 WHERE number = ? AND NOT passed_over";
        self.execute(sql, [remote.number]).map(drop)
    }

    /// The keys under which the database counts in that folder.
    pub fn keys_listed_in(&self, remote: &Remote, folder: &str) -> Result<Vec<ProjectKey>> {
        let sql = "SELECT project_key FROM database_projects \
                   WHERE folder = ? AND database = ? AND counts";
        self.rows(sql, (folder, remote.number), |row| row.get("project_key"))
    }

    pub fn list_folder(&self, remote: &Remote, key: &ProjectKey, folder: &str) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO database_projects VALUES (?, ?, ?, 1)";
        self.execute(sql, (remote.number, key, folder)).map(drop)
    }

    pub fn unlist_for_others(&self, remote: &Remote, key: &ProjectKey, folder: &str) -> Result<()> {
        let sql =
            "DELETE FROM database_projects WHERE database != ? AND project_key = ? AND folder = ?";
        self.execute(sql, (remote.number, key, folder)).map(drop)
    }

    pub fn is_listed_for_others(&self, remote: &Remote, key: &ProjectKey) -> Result<bool> {
        let sql = "SELECT 1 FROM database_projects WHERE database != ? AND project_key = ?";
        self.exists(sql, (remote.number, key))
    }

    /// Whether one of the listed keys has a database that counts, or no entry for the folder.
    pub fn counts_or_lacks_folder(&self, scope: &Scope, folder: &str) -> Result<bool> {
        let sql = format!(
            "SELECT 1 FROM database_projects WHERE {IN_SCOPE} \
             GROUP BY project_key HAVING max(counts) OR NOT max(folder = ?2)"
        );
        self.exists(&sql, (scope.parameter(), folder))
    }

    pub fn stop_counting(&self, scope: &Scope) -> Result<()> {
        let sql = format!("UPDATE database_projects SET counts = 0 WHERE {IN_SCOPE}");
        self.execute(&sql, [scope.parameter()]).map(drop)
    }

    pub fn list_without_database(&self, scope: &Scope, folder: &str) -> Result<()> {
        let sql = format!(
            "INSERT OR IGNORE INTO database_projects \
             SELECT NULL, project_key, ?2, 0 FROM database_projects WHERE {IN_SCOPE}"
        );
        self.execute(&sql, (scope.parameter(), folder)).map(drop)
    }

    pub fn is_database_or_folder_listed(
        &self,
        remote: &Remote,
        scope: &Scope,
        folder: &str,
    ) -> Result<bool> {
        let sql = format!(
            "SELECT 1 FROM database_projects \
             WHERE database = ?2 OR ({IN_SCOPE} AND folder = ?3 AND database NOTNULL)"
        );
        self.exists(&sql, (scope.parameter(), remote.number, folder))
    }

    /// Returns whether any entry had stopped counting.
    pub fn count_again(&self, remote: &Remote, scope: &Scope) -> Result<bool> {
        let sql = format!(
            "UPDATE database_projects SET counts = 1 \
             WHERE {IN_SCOPE} AND database = ?2 AND NOT counts"
        );
        Ok(self.execute(&sql, (scope.parameter(), remote.number))? > 0)
    }

    /// For a database that has gained a project: sends its history, and reads again what earlier
    /// pulls passed over.
    pub fn catch_up_with_projects(&self, remote: &Remote) -> Result<()> {
        let sql = "UPDATE databases SET cursor = NULL, passed_over = 0 \
                   WHERE number = ? AND passed_over";
        if self.execute(sql, [remote.number])? > 0 {
            // Without its cursor, a restore of the database would go unnoticed.
            self.queue_again(remote)?;
        }
        self.queue_history(remote)
    }
}
