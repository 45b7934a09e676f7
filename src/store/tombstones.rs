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
use crate::named::named;
use crate::platform::files;
use crate::time::Rfc3339;

/// In rising order: an item that is forgotten twice keeps the stronger reason.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[derive(strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Why {
    /// A colleague took it out of what is shared. What its person never shared stays.
    Withdrawn,
    /// It went with a session, a rewind, a project or a period. Nobody has objected to its words.
    Along,
    #[default]
    #[serde(other)]
    Named,
}

named!(Why, "reason");

/// It has this form in an export, in a shared database and in the copy.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tombstone {
    pub kind: Item,
    pub id: String,
    pub project_key: ProjectKey,
    pub at: Rfc3339,
    #[serde(default)]
    pub why: Why,
    /// Who forgot it. The oldest tombstones say neither that nor why.
    pub person: Option<String>,
}

impl Store {
    pub fn tombstones(&self, scope: &Scope) -> Result<Vec<Tombstone>> {
        self.rows(
            &format!("SELECT * FROM forgotten WHERE {IN_SCOPE}"),
            [scope.parameter()],
            tombstone,
        )
    }

    /// What was only withdrawn is not: its person may still record it.
    pub fn is_forgotten(&self, kind: Item, id: &str) -> Result<bool> {
        self.exists(
            "SELECT 1 FROM forgotten WHERE id = ? AND kind = ? AND why != ?",
            (id, kind, Why::Withdrawn),
        )
    }

    pub fn tombstone(&self, kind: Item, id: &str) -> Result<Option<Tombstone>> {
        self.row("SELECT * FROM forgotten WHERE id = ? AND kind = ?", (id, kind), tombstone)
    }

    pub fn has_tombstones(&self, key: &ProjectKey) -> Result<bool> {
        self.exists("SELECT 1 FROM forgotten WHERE project_key = ?", [key])
    }

    pub fn put_tombstone(&self, tombstone: &Tombstone) -> Result<()> {
        let Tombstone { kind, id, project_key, at, why, person } = tombstone;
        let sql = "INSERT INTO forgotten VALUES (?1, ?2, ?3, ?4, ?5, ?6) \
                   ON CONFLICT DO UPDATE SET at = ?4, why = ?5, person = ?6";
        self.execute(sql, (id, kind, project_key, at.0, why, person)).map(drop)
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
        why: row.get("why")?,
        person: row.get("person")?,
    })
}
