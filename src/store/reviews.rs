//! What each repository looked like when its threads were last compared with git.

use anyhow::Result;
use rusqlite::named_params;
use serde::{Deserialize, Serialize};

use super::Store;
use super::columns::Json;
use super::named_row::{NamedRow, by_name};
use crate::model::project::ProjectKey;
use crate::model::session::Session;
use crate::time::Timestamp;

pub struct Review {
    /// Where the default branch stood.
    pub tips: Vec<String>,
    pub watched: Vec<WatchedTree>,
    /// The folder in which the drainer is to finish it.
    pub unfinished_in: Option<String>,
}

/// The files of one work tree whose uncommitted changes decide whether a thread is offered.
#[derive(Serialize, Deserialize)]
pub struct WatchedTree {
    pub root: String,
    pub index_version: u64,
    pub files: Vec<WatchedFile>,
}

#[derive(Serialize, Deserialize)]
pub struct WatchedFile {
    pub path: String,
    pub version: u64,
    pub uncommitted: bool,
}

impl Store {
    pub fn review(&self, repository: &str) -> Result<Option<Review>> {
        let sql = "SELECT tips, watched, unfinished_in FROM reviews WHERE repository = ?";
        self.row(sql, [repository], by_name(review))
    }

    /// `moved_at` is when the default branch last moved.
    pub fn save_review(
        &self,
        repository: &str,
        project: &ProjectKey,
        moved_at: Timestamp,
        review: &Review,
    ) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO reviews VALUES \
                   (:repository, :project_key, :moved_at, :tips, :watched, :unfinished_in)";
        let values = named_params! {
            ":repository": repository,
            ":project_key": project,
            ":moved_at": moved_at,
            ":tips": Json(&review.tips),
            ":watched": Json(&review.watched),
            ":unfinished_in": review.unfinished_in,
        };
        self.execute(sql, values)?;
        Ok(())
    }

    /// Each repository, with the folder in which its review was begun.
    pub fn unfinished_reviews(&self) -> Result<Vec<(String, String)>> {
        let sql = "SELECT repository, unfinished_in FROM reviews WHERE unfinished_in NOTNULL";
        self.rows(sql, [], |row| Ok((row.get("repository")?, row.get("unfinished_in")?)))
    }

    pub fn delete_review(&self, repository: &str) -> Result<()> {
        self.execute("DELETE FROM reviews WHERE repository = ?", [repository])?;
        Ok(())
    }

    /// Has the next start look at a thread that arrived after the default branch had moved.
    pub fn expire_reviews(&self, thread: &Session) -> Result<()> {
        let sql = "DELETE FROM reviews WHERE project_key = ? AND moved_at > ?";
        self.execute(sql, (&thread.project_key, thread.last_heartbeat))?;
        Ok(())
    }

    /// A review names the files that the project's threads edited.
    pub fn forget_reviews(&self, project: &ProjectKey) -> Result<()> {
        self.execute("DELETE FROM reviews WHERE project_key = ? AND watched != '[]'", [project])?;
        Ok(())
    }
}

fn review(row: &NamedRow) -> rusqlite::Result<Review> {
    let (Json(tips), Json(watched)) = (row.get("tips")?, row.get("watched")?);
    Ok(Review { tips, watched, unfinished_in: row.get("unfinished_in")? })
}
