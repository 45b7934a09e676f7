//! What orders each item's edits against those of other computers.

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::columns::Json;
use super::{Item, Store};
use crate::model::learning::LearningId;
use crate::model::learning::version::LearningVersion;
use crate::model::session::SessionId;
use crate::model::version::SessionVersion;

impl Store {
    pub fn session_version(&self, id: &SessionId) -> Result<SessionVersion> {
        self.version_of(Item::Session, id.as_str())
    }

    pub fn learning_version(&self, id: &LearningId) -> Result<LearningVersion> {
        self.version_of(Item::Learning, id.as_str())
    }

    pub fn change_session_version<T>(
        &self,
        id: &SessionId,
        change: impl FnOnce(&mut SessionVersion) -> T,
    ) -> Result<T> {
        self.change_version(Item::Session, id.as_str(), change)
    }

    pub fn change_learning_version<T>(
        &self,
        id: &LearningId,
        change: impl FnOnce(&mut LearningVersion) -> T,
    ) -> Result<T> {
        self.change_version(Item::Learning, id.as_str(), change)
    }

    pub fn delete_version(&self, kind: Item, id: &str) -> Result<()> {
        self.execute("DELETE FROM versions WHERE kind = ? AND id = ?", (kind, id)).map(drop)
    }

    /// Has every session's lines count as never having been in a sync folder.
    pub fn delete_cuts(&self) -> Result<()> {
        let sql = "UPDATE versions SET version = json_remove(version, '$.cuts') \
                   WHERE kind = ? AND json_valid(version)";
        self.execute(sql, [Item::Session]).map(drop)
    }

    /// One that is damaged counts as missing: the database's copy then holds.
    fn version_of<V: DeserializeOwned + Default>(&self, kind: Item, id: &str) -> Result<V> {
        let sql = "SELECT version FROM versions WHERE kind = ? AND id = ?";
        let text: Option<String> = self.row(sql, (kind, id), |row| row.get("version"))?;
        Ok(text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default())
    }

    fn change_version<V, T>(
        &self,
        kind: Item,
        id: &str,
        change: impl FnOnce(&mut V) -> T,
    ) -> Result<T>
    where
        V: Clone + Default + PartialEq + Serialize + DeserializeOwned,
    {
        self.write(|store| {
            let old: V = store.version_of(kind, id)?;
            let mut new = old.clone();
            let result = change(&mut new);
            if new != old {
                let sql = "INSERT OR REPLACE INTO versions VALUES (?, ?, ?)";
                store.execute(sql, (kind, id, Json(&new)))?;
            }
            Ok(result)
        })
    }
}
