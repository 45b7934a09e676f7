//! Takes what still reads from a damaged store into a new one.

use std::collections::HashMap;
use std::fs::{self, File, OpenOptions};
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use rusqlite::types::Value;
use rusqlite::{Connection, Row, params_from_iter};

use super::{Item, Store, learnings, sessions, tombstones, turns};
use crate::model::session::SessionId;
use crate::text::terms::Terms;

/// Tables that nothing is derived from. Cursors and sightings are left behind on purpose, so
/// that transcripts are read again and give back whatever was lost.
const PLAIN_TABLES: &[&str] = &["aliases", "counters", "shown", "workers", "listeners"];

#[derive(Default)]
pub struct Salvaged {
    pub sessions: usize,
    pub learnings: usize,
    pub tombstones: usize,
}

impl Store {
    /// Reads a copy of the damaged file, and adds only what this store lacks, so it is safe to repeat.
    pub fn salvage(&self, damaged: &Path) -> Result<Salvaged> {
        let scratch = tempfile::tempdir_in(damaged.parent().unwrap_or(damaged))?;
        let wreck = DamagedStore::copy(damaged, &scratch.path().join("store.db"))
            .with_context(|| format!("cannot copy {} to read it", damaged.display()))?;
        let (mut forgotten, _) = wreck.scan("SELECT * FROM forgotten", tombstones::tombstone);
        forgotten.retain(|tombstone| tombstone.id.parse::<SessionId>().is_ok());
        let salvaged = self.write(|store| {
            store.forget_all(&forgotten)?;
            PLAIN_TABLES.iter().try_for_each(|table| store.salvage_table(&wreck, table))?;
            Ok(Salvaged {
                sessions: store.salvage_sessions(&wreck)?,
                learnings: store.salvage_learnings(&wreck)?,
                tombstones: store.tombstones(&super::Scope::ALL)?.len(),
            })
        })?;
        self.save_tombstones().map(|()| salvaged)
    }

    fn salvage_table(&self, wreck: &DamagedStore, table: &str) -> Result<()> {
        let values =
            |row: &Row| (0..row.as_ref().column_count()).map(|column| row.get(column)).collect();
        for row in wreck.scan::<Vec<Value>>(&format!("SELECT * FROM {table}"), values).0 {
            let slots = vec!["?"; row.len()].join(", ");
            self.execute(
                &format!("INSERT OR IGNORE INTO {table} VALUES ({slots})"),
                params_from_iter(row),
            )?;
        }
        Ok(())
    }

    fn salvage_sessions(&self, wreck: &DamagedStore) -> Result<usize> {
        let mut taken = HashMap::<i64, SessionId>::new();
        wreck.each(
            "sessions",
            "*",
            |row| Ok((row.get(0)?, sessions::session(row)?)),
            |(number, session)| {
                if self.session(&session.id)?.is_none()
                    && !self.is_forgotten(Item::Session, session.id.as_str())?
                {
                    self.save_session(&session)?;
                    taken.insert(number, session.id);
                }
                Ok(())
            },
        )?;
        let columns = "line, speaker, uid, at, text, session";
        wreck.each(
            "turns",
            columns,
            |row| Ok((row.get::<_, i64>(5)?, turns::turn(row)?)),
            |(session, turn)| {
                let terms = Terms::of(&turn.text);
                taken.get(&session).map_or(Ok(()), |id| self.add_turns(id, &[(turn, terms)]))
            },
        )?;
        Ok(taken.len())
    }

    fn salvage_learnings(&self, wreck: &DamagedStore) -> Result<usize> {
        let mut taken = 0;
        wreck.each("learnings", "*", learnings::learning, |learning| {
            if self.learning(&learning.id)?.is_none() && !self.is_learning_forgotten(&learning)? {
                self.save_learning(&learning)?;
                taken += 1;
            }
            Ok(())
        })?;
        Ok(taken)
    }
}

/// A scratch copy of a damaged store. Whatever cannot be read from it is simply not there.
struct DamagedStore(Connection);

impl DamagedStore {
    fn copy(damaged: &Path, to: &Path) -> Result<Self> {
        for suffix in
            ["db", "db-wal"].into_iter().filter(|suffix| damaged.with_extension(suffix).exists())
        {
            fs::copy(damaged.with_extension(suffix), to.with_extension(suffix))?;
        }
        mend_header(&OpenOptions::new().create(true).truncate(false).write(true).open(to)?)?;
        // An older store gets this release's columns, if it is sound enough for that.
        drop(Store::connect(to, Duration::ZERO));
        let conn = Connection::open(to)?;
        // With this, SQLite reads on in a file that is too short or has a partly broken schema.
        let _ = conn.execute_batch("PRAGMA writable_schema = ON");
        Ok(Self(conn))
    }

    /// The rows up to the first damaged page, and whether that was the end.
    fn scan<T>(
        &self,
        sql: &str,
        mut read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> (Vec<T>, bool) {
        let mut found = Vec::new();
        let mut scan = || -> rusqlite::Result<()> {
            let mut statement = self.0.prepare(sql)?;
            let mut rows = statement.query([])?;
            while let Some(row) = rows.next()? {
                found.extend(read(row));
            }
            Ok(())
        };
        let is_whole = scan().is_ok();
        (found, is_whole)
    }

    /// Every readable row of a table with a `number`, by which it feels its way past damaged pages.
    fn each<T>(
        &self,
        table: &str,
        columns: &str,
        read: impl Fn(&Row) -> rusqlite::Result<T>,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        const BATCH: usize = 500;
        /// After this many numbers in a row have failed, the steps begin to double.
        const SINGLE_STEPS: u32 = 2000;
        let (mut after, mut failures) = (0_i64, 0_u32);
        while failures < SINGLE_STEPS + 32 {
            let sql = format!(
                "SELECT {columns}, number FROM {table} WHERE number > {after} ORDER BY number LIMIT {BATCH}"
            );
            let numbered =
                |row: &Row| Ok((row.get::<_, i64>(row.as_ref().column_count() - 1)?, read(row)));
            let (rows, is_whole) = self.scan(&sql, numbered);
            let is_last = is_whole && rows.len() < BATCH;
            match rows.iter().map(|(number, _)| *number).max().filter(|last| *last > after) {
                Some(last) => (after, failures) = (last, 0),
                None => {
                    (after, failures) = (
                        after.saturating_add(1 << failures.saturating_sub(SINGLE_STEPS)),
                        failures + 1,
                    )
                }
            }
            rows.into_iter().flat_map(|(_, row)| row).try_for_each(&mut take)?;
            if is_last {
                break;
            }
        }
        Ok(())
    }
}

/// Rewrites the fields of SQLite's header that are the same in every store, and has it take the
/// number of pages from the file's size.
fn mend_header(mut file: &File) -> std::io::Result<()> {
    const FIELDS: [(u64, &[u8]); 4] = [
        (0, b"SQLite format 3\0\x10\x00\x02\x02\x00\x40\x20\x20"),
        (28, &[0; 4]),
        (44, &[0, 0, 0, 4]),
        (52, &[0, 0, 0, 0, 0, 0, 0, 1]),
    ];
    for (offset, bytes) in FIELDS {
        file.seek(SeekFrom::Start(offset))?;
        file.write_all(bytes)?;
    }
    Ok(())
}
