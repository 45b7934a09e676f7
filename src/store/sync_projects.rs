//! Which folders and projects a database from `DATABASE_URL` is for.
//!
//! Each folder in which a hook ran is listed with that hook's database, or with none. A row is for
//! the database of the nearest listed folder at or above its own.

use std::path::Path;

use anyhow::Result;
use rusqlite::named_params;

use super::ownership::OWN_LEARNING;
use super::scope::IN_SCOPE;
use super::{Remote, Scope, Store};
use crate::config::DatabaseKind;
use crate::model::project::{Project, ProjectKey, tidy};

/// As a folder, it stands for the project's other work trees and clones.
const ELSEWHERE: &str = "";

/// The number of the database that our own `item` is for, going by its `project` and `project_key`.
/// It is 0 in a folder that has none, and null where no folder is listed.
const DATABASE_OF_ITEM: &str = r"(
    SELECT iif(counts, database, 0) FROM database_projects p
    WHERE p.project_key = item.project_key AND (folder = ''
        OR instr(replace(item.project, '\', '/') || '/', replace(folder, '\', '/') || '/') = 1)
    ORDER BY length(folder) DESC LIMIT 1)";

/// Whether the row of `databases` gets our own `item`.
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
                AND {OWN_LEARNING} AND {DATABASE_OF_ITEM} != ?1)
         AND (SELECT coalesce(max(counts AND database IS ?1), 1) FROM database_projects
            WHERE project_key = coalesce(
                (SELECT project_key FROM sessions WHERE shared.kind = 'session' AND id = shared.id),
                (SELECT project_key FROM learnings WHERE shared.kind = 'learning' AND id = shared.id),
                (SELECT project_key FROM forgotten WHERE kind = shared.kind AND id = shared.id)))"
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

    /// Whether rows with this key may be taken from the database.
    pub fn is_for_project(&self, remote: &Remote, key: &ProjectKey) -> Result<bool> {
        if remote.kind == DatabaseKind::Dedicated {
            return Ok(true);
        }
        let sql =
            "SELECT 1 FROM database_projects WHERE project_key = ? AND database = ? AND counts";
        self.exists(sql, (key, remote.number))
    }

    pub fn note_passed_over(&self, remote: &Remote) -> Result<()> {
        let sql = "UPDATE databases SET passed_over = 1 WHERE number = ? AND NOT passed_over";
        self.execute(sql, [remote.number]).map(drop)
    }

    /// For a hook that runs with this database as its `DATABASE_URL`.
    pub fn share_project(&self, remote: &Remote, project: &Project, scope: &Scope) -> Result<()> {
        if remote.kind == DatabaseKind::Dedicated {
            return Ok(());
        }
        let folder = folder_of(project);

        let sql = "SELECT project_key FROM database_projects \
                   WHERE folder = ? AND database = ? AND counts";
        let listed: Vec<ProjectKey> =
            self.rows(sql, (&folder, remote.number), |row| row.get("project_key"))?;
        let missing: Vec<_> = scope.keys().iter().filter(|key| !listed.contains(key)).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let is_top = is_top_folder(project);
        self.write(|store| {
            for key in missing {
                store.list_folder(remote, key, &folder, is_top)?;
            }
            store.catch_up_with_projects(remote)
        })
    }

    /// For a hook that runs without a `DATABASE_URL`: none of the project's counts any longer.
    pub fn stop_sharing_project(&self, project: &Project, scope: &Scope) -> Result<()> {
        let folder = folder_of(project);

        let outdated = format!(
            "SELECT 1 FROM database_projects WHERE {IN_SCOPE} \
             GROUP BY project_key HAVING max(counts) OR NOT max(folder = ?2)"
        );
        if !self.exists(&outdated, (scope.parameter(), &folder))? {
            return Ok(());
        }
        self.write(|store| {
            let sql = format!("UPDATE database_projects SET counts = 0 WHERE {IN_SCOPE}");
            store.execute(&sql, [scope.parameter()])?;
            // This folder stays private when the URL comes back in another.
            let sql = format!(
                "INSERT OR IGNORE INTO database_projects \
                 SELECT NULL, project_key, ?2, 0 FROM database_projects WHERE {IN_SCOPE}"
            );
            store.execute(&sql, (scope.parameter(), &folder)).map(drop)
        })
    }

    /// For a command, which may be run anywhere. A database that no hook has had becomes this
    /// folder's; any other only counts again where it once did.
    pub fn resume_sharing_project(
        &self,
        remote: &Remote,
        project: &Project,
        scope: &Scope,
    ) -> Result<()> {
        let is_taken = format!(
            "SELECT 1 FROM database_projects \
             WHERE database = ?2 OR ({IN_SCOPE} AND folder = ?3 AND database NOTNULL)"
        );
        if !self.exists(&is_taken, (scope.parameter(), remote.number, folder_of(project)))? {
            return self.share_project(remote, project, scope);
        }
        self.write(|store| {
            if store.count_again(remote, scope)? {
                store.catch_up_with_projects(remote)?;
            }
            Ok(())
        })
    }

    fn count_again(&self, remote: &Remote, scope: &Scope) -> Result<bool> {
        let sql = format!(
            "UPDATE database_projects SET counts = 1 \
             WHERE {IN_SCOPE} AND database = ?2 AND NOT counts"
        );
        Ok(self.execute(&sql, (scope.parameter(), remote.number))? > 0)
    }

    /// The rest of the project follows its top folder, as long as it has only one database.
    fn list_folder(
        &self,
        remote: &Remote,
        key: &ProjectKey,
        folder: &str,
        is_top: bool,
    ) -> Result<()> {
        let list = "INSERT OR REPLACE INTO database_projects VALUES (?, ?, ?, 1)";
        self.execute(list, (remote.number, key, folder))?;
        let values = named_params! { ":key": key, ":database": remote.number };
        let of_others = "FROM database_projects WHERE project_key = :key AND database != :database";
        self.execute(&format!("DELETE {of_others} AND folder = ''"), values)?;
        if is_top && !self.exists(&format!("SELECT 1 {of_others}"), values)? {
            self.execute(list, (remote.number, key, ELSEWHERE))?;
        }
        Ok(())
    }

    /// For a database that has gained a project: sends its history, and reads again what earlier
    /// pulls passed over.
    pub(super) fn catch_up_with_projects(&self, remote: &Remote) -> Result<()> {
        let sql = "UPDATE databases SET cursor = NULL, passed_over = 0 \
                   WHERE number = ? AND passed_over";
        if self.execute(sql, [remote.number])? > 0 {
            // Without its cursor, a restore of the database would go unnoticed.
            self.queue_again(remote)?;
        }
        self.queue_history(remote)
    }
}

fn folder_of(project: &Project) -> String {
    tidy(Path::new(&project.dir)).to_string_lossy().into_owned()
}

/// The top of a work tree, or a folder outside git.
fn is_top_folder(project: &Project) -> bool {
    if project.git_dir.is_none() {
        return project.key == ProjectKey::of_dir(&project.root);
    }
    dunce::canonicalize(&project.dir).is_ok_and(|dir| dir == project.root)
}
