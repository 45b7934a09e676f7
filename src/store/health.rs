//! Checks that the store is sound.

use anyhow::Result;
use rusqlite::ffi;

use super::{Scope, Store};
use crate::time::Timestamp;

impl Store {
    /// Reads every page and takes the write lock. Returns the number of sessions and of learnings.
    pub fn examine(&self) -> Result<(usize, usize)> {
        let check = || -> Result<()> {
            let verdict: String =
                self.conn.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
            let flaw = match verdict.as_str() {
                "ok" => self.altered_object()?.map(|name| format!("{name} is missing or altered")),
                _ => Some(verdict),
            };
            let damage = |flaw| {
                rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_CORRUPT), Some(flaw))
            };
            flaw.map_or(Ok(()), |flaw| Err(damage(flaw).into()))
        };
        check().map_err(|error| super::explained(error, &self.path))?;
        // A sound page may still hold a value that is no longer one of ours.
        let sessions = self.sessions(&Scope::ALL, Timestamp(i64::MIN))?;
        for session in &sessions {
            self.reading(&session.id)?;
            self.turns(&session.id, 0, u32::MAX)?;
        }
        let learnings = self.learnings(&Scope::ALL)?;
        self.write(|_| Ok((sessions.len(), learnings.len())))
    }
}
