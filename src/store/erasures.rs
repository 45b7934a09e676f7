//! Erasures that are under way. Each is written down first, so that any process can finish it.

use std::path::PathBuf;

use anyhow::Result;

use super::items::item_id;
use super::{Item, ItemId, Store, Why};

impl Store {
    /// Writes down that the item is to be forgotten, after those that were ordered before it.
    pub fn order_erasure(&self, kind: Item, id: &str, why: Why) -> Result<()> {
        self.execute("INSERT INTO erasures (kind, id, why) VALUES (?, ?, ?)", (kind, id, why))
            .map(drop)
    }

    /// Takes the oldest orders off the list. The scrub that each needs stays owed.
    pub fn take_erasure_orders(&self, limit: usize) -> Result<Vec<(ItemId, Why)>> {
        let oldest = format!("FROM erasures WHERE id NOTNULL ORDER BY number LIMIT {limit}");
        let orders = self
            .rows(&format!("SELECT * {oldest}"), [], |row| Ok((item_id(row)?, row.get("why")?)))?;
        let sql = format!("UPDATE erasures SET id = NULL WHERE number IN (SELECT number {oldest})");
        self.execute(&sql, [])?;
        Ok(orders)
    }

    /// Call it in the transaction that deletes text, so that a scrub follows whatever happens.
    pub fn owe_scrub(&self) -> Result<()> {
        self.execute("INSERT INTO erasures DEFAULT VALUES", [])?;
        self.owe_folder_scrub()
    }

    pub fn has_unfinished_erasure(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM erasures", [])
    }

    /// Its number, or 0.
    pub fn last_erasure(&self) -> Result<i64> {
        let sql = "SELECT coalesce(max(number), 0) AS last FROM erasures";
        Ok(self.row(sql, [], |row| row.get("last"))?.unwrap_or(0))
    }

    /// Takes the text of the erasures up to `last` out of all of the store's files.
    pub fn scrub_up_to(&self, last: i64) -> Result<()> {
        self.update_index()?;
        self.rewrite_file()?;
        self.execute("DELETE FROM erasures WHERE number <= ?", [last]).map(drop)
    }

    pub fn erasure_lock_file(&self) -> PathBuf {
        self.path.with_file_name("erasure.lock")
    }
}
