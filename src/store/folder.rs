//! What the sync folder is owed, and what is known of it. Nothing is noted until one is first used.

use anyhow::Result;
use rusqlite::Row;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::columns::Json;
use super::{Item, Store};
use crate::model::session::SessionId;

/// It names the item without copying it.
pub struct OwedItem {
    pub kind: Item,
    pub id: String,
    revision: i64,
    /// It has changed here, and is not only to be written again.
    pub is_changed: bool,
    /// All of a session's lines are owed.
    pub is_whole: bool,
    /// A session's lines after this one have changed here.
    pub changed_after: Option<u32>,
}

const IF_OWED_ALREADY: &str = "ON CONFLICT DO UPDATE SET revision = revision + 1, \
    is_changed = is_changed OR excluded.is_changed, is_whole = is_whole OR excluded.is_whole, \
    changed_after = coalesce(min(changed_after, excluded.changed_after), changed_after, \
    excluded.changed_after)";

impl Store {
    pub fn owe_folder(&self, kind: Item, id: &str) -> Result<()> {
        self.note_owed(kind, id, false, None)
    }

    pub fn owe_folder_lines(&self, id: &SessionId, after: u32) -> Result<()> {
        self.note_owed(Item::Session, id.as_str(), false, Some(after))
    }

    /// For an item that is to be written again as it is.
    pub fn owe_folder_whole(&self, kind: Item, id: &str) -> Result<()> {
        self.note_owed(kind, id, true, None)
    }

    fn note_owed(&self, kind: Item, id: &str, is_whole: bool, after: Option<u32>) -> Result<()> {
        // Hooks without a folder are spared compiling the long statement.
        if !self.exists("SELECT 1 FROM folder", [])? {
            return Ok(());
        }
        let sql = format!(
            "INSERT INTO folder_outbox VALUES (?1, ?2, 0, NOT ?3, ?3, ?4) {IF_OWED_ALREADY}"
        );
        self.execute(&sql, (kind, id, is_whole, after)).map(drop)
    }

    pub fn owe_folder_everything(&self) -> Result<()> {
        let sql = format!(
            "INSERT INTO folder_outbox SELECT kind, id, 0, 0, 1, NULL FROM ( \
                SELECT ?1 AS kind, id FROM sessions UNION ALL SELECT ?2, id FROM learnings \
                UNION ALL SELECT kind, id FROM forgotten) WHERE true {IF_OWED_ALREADY}"
        );
        self.execute(&sql, (Item::Session, Item::Learning)).map(drop)
    }

    pub fn is_folder_owed(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM folder_outbox", [])
    }

    /// The sessions that were active last come last, and so lie in the files that others read first.
    pub fn folder_outbox(&self) -> Result<Vec<OwedItem>> {
        let sql = "SELECT * FROM folder_outbox owed \
                   ORDER BY (SELECT last_heartbeat FROM sessions WHERE id = owed.id) NULLS LAST";
        self.rows(sql, [], owed_item)
    }

    /// An item that has changed again meanwhile stays owed.
    pub fn settle_with_folder(&self, item: &OwedItem) -> Result<()> {
        let sql = "DELETE FROM folder_outbox WHERE kind = ? AND id = ? AND revision = ?";
        self.execute(sql, (item.kind, &item.id, item.revision)).map(drop)
    }

    /// One that is damaged counts as missing.
    pub fn folder_state<S: DeserializeOwned>(&self) -> Result<Option<S>> {
        let text: Option<String> =
            self.row("SELECT state FROM folder", [], |row| row.get("state"))?;
        Ok(text.and_then(|text| serde_json::from_str(&text).ok()))
    }

    pub fn save_folder_state(&self, state: &impl Serialize) -> Result<()> {
        if self.execute("UPDATE folder SET state = ?", [Json(state)])? == 0 {
            self.execute("INSERT INTO folder VALUES (?, 0)", [Json(state)])?;
        }
        Ok(())
    }

    /// Our files in the folder may hold text that the store no longer has.
    pub fn owe_folder_scrub(&self) -> Result<()> {
        self.execute("UPDATE folder SET scrubs = scrubs + 1", []).map(drop)
    }

    /// How often that was so.
    pub fn folder_scrubs(&self) -> Result<i64> {
        Ok(self.row("SELECT scrubs FROM folder", [], |row| row.get("scrubs"))?.unwrap_or(0))
    }
}

fn owed_item(row: &Row) -> rusqlite::Result<OwedItem> {
    Ok(OwedItem {
        kind: row.get("kind")?,
        id: row.get("id")?,
        revision: row.get("revision")?,
        is_changed: row.get("is_changed")?,
        is_whole: row.get("is_whole")?,
        changed_after: row.get("changed_after")?,
    })
}
