//! Which files of the hosts' own memory were taken in as learnings.

use anyhow::Result;
use rusqlite::{Row, named_params};

use super::Store;
use super::scope::{IN_SCOPE, Scope};
use crate::model::learning::LearningId;
use crate::model::project::ProjectKey;
use crate::model::session::HostName;

pub struct MemoryFile {
    pub learning: LearningId,
    pub host: HostName,
    pub folder: String,
    /// Of the lesson that it held when it was last read.
    pub fingerprint: String,
}

impl Store {
    pub fn memory_files(&self, folder: &str) -> Result<Vec<MemoryFile>> {
        self.rows("SELECT * FROM memory_files WHERE folder = ?", [folder], memory_file)
    }

    /// The folders from which a host's memory has reached these projects.
    pub fn memory_folders(&self, host: HostName, scope: &Scope) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT DISTINCT folder FROM memory_files CROSS JOIN learnings ON id = learning_id
             WHERE host = ?2 AND {IN_SCOPE}"
        );
        self.rows(&sql, (scope.parameter(), host), |row| row.get("folder"))
    }

    /// Whether that host has the learning in its own memory on this computer.
    pub fn is_in_memory_of(&self, host: HostName, id: &LearningId) -> Result<bool> {
        self.exists("SELECT 1 FROM memory_files WHERE learning_id = ? AND host = ?", (id, host))
    }

    /// Whether another file gave the project the same lesson, or gave it and it was forgotten.
    pub fn has_copy_of(&self, file: &MemoryFile, project: &ProjectKey) -> Result<bool> {
        let sql = "SELECT 1 FROM memory_files LEFT JOIN learnings ON id = learning_id
                   WHERE fingerprint = ?1 AND learning_id != ?2
                       AND (project_key = ?3 OR (id ISNULL AND folder = ?4))";
        self.exists(sql, (&file.fingerprint, &file.learning, project, &file.folder))
    }

    pub fn save_memory_file(&self, file: &MemoryFile) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO memory_files \
                   VALUES (:learning_id, :host, :folder, :fingerprint)";
        let values = named_params! {
            ":learning_id": file.learning,
            ":host": file.host,
            ":folder": file.folder,
            ":fingerprint": file.fingerprint,
        };
        self.execute(sql, values).map(drop)
    }

    pub fn delete_memory_file(&self, id: &LearningId) -> Result<()> {
        self.execute("DELETE FROM memory_files WHERE learning_id = ?", [id]).map(drop)
    }
}

fn memory_file(row: &Row) -> rusqlite::Result<MemoryFile> {
    Ok(MemoryFile {
        learning: row.get("learning_id")?,
        host: row.get("host")?,
        folder: row.get("folder")?,
        fingerprint: row.get("fingerprint")?,
    })
}
