//! Erasures that are under way. Each is written down first, so that any process can finish it.

use anyhow::Result;

use super::forget::item_id;
use super::index::PAUSE_BETWEEN_BATCHES;
use super::{Item, ItemId, Store};
use crate::model::project::ProjectKey;
use crate::platform::files::Lock;
use crate::time::Timestamp;

/// Bounds how long one transaction keeps hooks waiting.
const MAX_BATCH_ITEMS: usize = 20;

impl Store {
    /// Writes down that the item is to be forgotten, after those that were ordered before it.
    pub fn order_erasure(&self, kind: Item, id: &str) -> Result<()> {
        self.execute("INSERT INTO erasures (kind, id) VALUES (?, ?)", (kind, id)).map(drop)
    }

    /// Forgets all that was ordered. Returns the number of the last erasure that now lacks only its
    /// scrub, or 0.
    pub fn forget_ordered(&self) -> Result<i64> {
        if !self.has_unfinished_erasure()? {
            return Ok(0);
        }
        let sql = format!(
            "SELECT number, kind, id FROM erasures WHERE id NOTNULL \
             ORDER BY number LIMIT {MAX_BATCH_ITEMS}"
        );
        loop {
            let last = self.write(|store| {
                let orders = store
                    .rows(&sql, [], |row| Ok((row.get::<_, i64>("number")?, item_id(row)?)))?;
                if orders.is_empty() {
                    let sql = "SELECT coalesce(max(number), 0) AS last FROM erasures";
                    return store.row(sql, [], |row| row.get("last"));
                }
                for (number, ItemId { kind, id }) in orders {
                    if let Some(project) = store.project_of_item(kind, &id)? {
                        store.forget(kind, &id, &project, Timestamp::now())?;
                    }
                    store.execute("UPDATE erasures SET id = NULL WHERE number = ?", [number])?;
                }
                Ok(None)
            })?;
            match last {
                Some(last) => return Ok(last),
                None => std::thread::sleep(PAUSE_BETWEEN_BATCHES),
            }
        }
    }

    /// None if it is not stored.
    pub fn project_of_item(&self, kind: Item, id: &str) -> Result<Option<ProjectKey>> {
        let sql = format!("SELECT project_key FROM {kind}s WHERE id = ?");
        self.row(&sql, [id], |row| row.get("project_key"))
    }

    /// Call it in the transaction that deletes text, so that a scrub follows whatever happens.
    pub(super) fn owe_scrub(&self) -> Result<()> {
        self.execute("INSERT INTO erasures DEFAULT VALUES", [])?;
        Ok(())
    }

    pub fn has_unfinished_erasure(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM erasures", [])
    }

    /// Leaves no deleted text in any of the store's files. If it fails, the drainer tries again.
    pub fn scrub(&self) -> Result<()> {
        self.write(Self::owe_scrub)?;
        self.finish_erasure(true)
    }

    /// Does what is owed, if anything. Unless `wait` is set, it leaves that to a process that is
    /// already doing so.
    pub fn finish_erasure(&self, wait: bool) -> Result<()> {
        if !self.has_unfinished_erasure()? {
            return Ok(());
        }
        let file = self.path.with_file_name("erasure.lock");
        let lock = if wait { Some(Lock::wait(&file)?) } else { Lock::try_take(&file)? };
        let Some(_lock) = lock else { return Ok(()) };
        while self.has_unfinished_erasure()? {
            let last = self.forget_ordered()?;
            self.save_tombstones()?;
            self.update_index()?;
            self.rewrite_file()?;
            self.execute("DELETE FROM erasures WHERE number <= ?", [last])?;
        }
        Ok(())
    }
}
