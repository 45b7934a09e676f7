//! The list of what was forgotten. Nothing could rebuild it, so a copy lies beside the store.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result};
use rusqlite::Row;
use serde::{Deserialize, Serialize};

use super::scope::IN_SCOPE;
use super::{Item, Scope, Store};
use crate::log;
use crate::model::project::ProjectKey;
use crate::platform::files;
use crate::time::{Rfc3339, Timestamp};

/// Also a line of an export.
#[derive(Serialize, Deserialize)]
pub struct Tombstone {
    pub kind: Item,
    pub id: String,
    pub project_key: ProjectKey,
    pub at: Rfc3339,
}

impl Store {
    pub fn tombstones(&self, scope: &Scope) -> Result<Vec<Tombstone>> {
        self.rows(
            &format!("SELECT * FROM forgotten WHERE {IN_SCOPE}"),
            [scope.parameter()],
            tombstone,
        )
    }

    pub fn is_forgotten(&self, kind: Item, id: &str) -> Result<bool> {
        self.exists("SELECT 1 FROM forgotten WHERE id = ? AND kind = ?", (id, kind))
    }

    /// When it was forgotten, if it was.
    pub fn forgotten_at(&self, kind: Item, id: &str) -> Result<Option<Timestamp>> {
        let sql = "SELECT at FROM forgotten WHERE id = ? AND kind = ?";
        self.row(sql, (id, kind), |row| row.get("at"))
    }

    pub fn has_tombstones(&self, key: &ProjectKey) -> Result<bool> {
        self.exists("SELECT 1 FROM forgotten WHERE project_key = ?", [key])
    }

    pub fn put_tombstone(&self, tombstone: &Tombstone) -> Result<()> {
        let Tombstone { kind, id, project_key, at } = tombstone;
        let sql = "INSERT OR IGNORE INTO forgotten VALUES (?, ?, ?, ?)";
        self.execute(sql, (id, kind, project_key, at.0)).map(drop)
    }

    /// Brings the copy up to date.
    pub fn save_tombstones(&self) -> Result<()> {
        // The write lock keeps an older list from replacing a newer one.
        self.write(|store| match store.tombstones(&Scope::ALL)? {
            none if none.is_empty() => Ok(()),
            all => files::replace(&store.tombstones_file(), &serde_json::to_vec(&all)?),
        })
    }

    /// A new store takes over the copy that a lost or damaged one left.
    pub(super) fn adopt_tombstones(&self) -> Result<()> {
        let saved = self.saved_tombstones().map_err(log::warn).unwrap_or_default();
        saved.iter().try_for_each(|tombstone| self.put_tombstone(tombstone))
    }

    fn saved_tombstones(&self) -> Result<Vec<Tombstone>> {
        let path = self.tombstones_file();
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            bytes => bytes
                .map_err(anyhow::Error::from)
                .and_then(|bytes| Ok(serde_json::from_slice(&bytes)?))
                .with_context(|| format!("cannot read {}", path.display())),
        }
    }

    fn tombstones_file(&self) -> PathBuf {
        self.path.with_file_name("forgotten.json")
    }
}

pub(super) fn tombstone(row: &Row) -> rusqlite::Result<Tombstone> {
    Ok(Tombstone {
        id: row.get("id")?,
        kind: row.get("kind")?,
        project_key: row.get("project_key")?,
        at: Rfc3339(row.get("at")?),
    })
}
