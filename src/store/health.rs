//! Checks that the store is sound.

use anyhow::Result;
use rusqlite::ffi;

use super::{Scope, Store};
use crate::time::Timestamp;

pub struct ItemCounts {
    pub sessions: usize,
    pub learnings: usize,
}

impl Store {
    /// Reads every page and takes the write lock.
    pub fn examine(&self) -> Result<ItemCounts> {
        self.check_integrity().map_err(|error| super::explained(error, &self.path))?;
        // A sound page may still hold a value that is no longer one of ours.
        let sessions = self.sessions(&Scope::ALL, Timestamp(i64::MIN))?;
        for session in &sessions {
            self.checkpoint(&session.id)?;
            self.turns(&session.id, 0, u32::MAX)?;
        }
        let learnings = self.learnings(&Scope::ALL)?;
        self.write(|_| Ok(ItemCounts { sessions: sessions.len(), learnings: learnings.len() }))
    }

    fn check_integrity(&self) -> Result<()> {
        let verdict: String = self
            .conn
            .query_row("PRAGMA integrity_check(1)", [], |row| row.get("integrity_check"))?;
        if verdict != "ok" {
            return Err(damage(verdict));
        }
        if let Some(name) = self.altered_object()? {
            return Err(damage(format!("{name} is missing or altered")));
        }
        Ok(())
    }
}

fn damage(flaw: String) -> anyhow::Error {
    rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_CORRUPT), Some(flaw)).into()
}
