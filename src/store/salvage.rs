//! Takes what still reads from a damaged store into a new one.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File, OpenOptions};
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use rusqlite::types::Value;
use rusqlite::{Connection, Row, params_from_iter};

use super::named_row::by_name;
use super::{Item, Store, evidence, learnings, sessions, tombstones, turns};
use crate::model::session::SessionId;

/// Tables that nothing is derived from. Cursors and sightings are left behind on purpose, so
/// that transcripts are read again and give back whatever was lost.
const PLAIN_TABLES: &[&str] = &[
    "aliases",
    "former_keys",
    "learning_checkouts",
    "versions",
    "counters",
    "shown",
    "workers",
    "listeners",
    "memory_files",
    "notices",
    "pulled_learnings",
];

#[derive(Default)]
pub struct Salvaged {
    pub sessions: usize,
    pub learnings: usize,
    pub tombstones: usize,
    /// The tables of which some rows, or all, could not be read.
    pub unreadable: BTreeSet<&'static str>,
}

impl Store {
    /// Reads a copy of the damaged file, and adds only what this store lacks. It is safe to repeat.
    pub fn salvage(&self, path: &Path) -> Result<Salvaged> {
        let scratch = tempfile::tempdir_in(path.parent().unwrap_or(path))?;
        let damaged = DamagedStore::copy(path, &scratch.path().join("store.db"))
            .with_context(|| format!("cannot copy {} to read it", path.display()))?;
        let mut forgotten = damaged.all(&self.query_for("forgotten")?, tombstones::tombstone);
        forgotten.retain(|tombstone| tombstone.id.parse::<SessionId>().is_ok());
        let salvaged = self.write(|store| {
            store.forget_all(&forgotten)?;
            for table in PLAIN_TABLES {
                store.salvage_table(&damaged, table)?;
            }
            Ok(Salvaged {
                sessions: store.salvage_sessions(&damaged)?,
                learnings: store.salvage_learnings(&damaged)?,
                tombstones: store.tombstones(&super::Scope::ALL)?.len(),
                unreadable: damaged.unreadable.take(),
            })
        })?;
        self.save_tombstones()?;
        self.update_index()?;
        Ok(salvaged)
    }

    /// A query for a damaged table under this store's column names, as its own may be damaged too.
    fn query_for(&self, table: &'static str) -> Result<TableQuery> {
        let names: Vec<String> =
            self.rows("SELECT name FROM pragma_table_info(?)", [table], |row| row.get("name"))?;
        let names = names.join(", ");
        let sql = format!("WITH t({names}) AS (SELECT * FROM {table}) SELECT * FROM t");
        Ok(TableQuery { table, sql })
    }

    fn salvage_table(&self, damaged: &DamagedStore, table: &'static str) -> Result<()> {
        for row in damaged.all(&self.query_for(table)?, all_values) {
            let slots = vec!["?"; row.len()].join(", ");
            self.execute(
                &format!("INSERT OR IGNORE INTO {table} VALUES ({slots})"),
                params_from_iter(row),
            )?;
        }
        Ok(())
    }

    fn salvage_sessions(&self, damaged: &DamagedStore) -> Result<usize> {
        let mut taken = HashMap::<i64, SessionId>::new();
        let select = self.query_for("sessions")?;
        let read = by_name(|row| Ok((row.get("number")?, sessions::session(row)?)));
        damaged.each(&select, read, |(number, session)| {
            if self.session(&session.id)?.is_none()
                && !self.is_forgotten(Item::Session, session.id.as_str())?
            {
                self.save_session(&session)?;
                taken.insert(number, session.id);
            }
            Ok(())
        })?;
        let select = self.query_for("turns")?;
        let read = by_name(|row| Ok((row.get::<i64>("session")?, turns::turn(row)?)));
        damaged.each(&select, read, |(session, turn)| {
            let Some(id) = taken.get(&session) else { return Ok(()) };
            self.add_turns(id, &[turn])
        })?;
        let select = self.query_for("evidence")?;
        let read = by_name(|row| Ok((row.get::<i64>("session")?, evidence::evidence(row)?)));
        damaged.each(&select, read, |(session, item)| match taken.get(&session) {
            Some(id) => self.add_evidence(id, &[item]),
            None => Ok(()),
        })?;
        let select = self.query_for("briefs")?;
        let read = by_name(|row| Ok((row.get::<SessionId>("session_id")?, row.json("brief")?)));
        for (id, brief) in damaged.all(&select, read) {
            if self.session(&id)?.is_some() && self.brief(&id)?.is_none() {
                self.save_brief(&id, &brief)?;
            }
        }
        Ok(taken.len())
    }

    fn salvage_learnings(&self, damaged: &DamagedStore) -> Result<usize> {
        let mut taken = 0;
        let select = self.query_for("learnings")?;
        damaged.each(&select, by_name(learnings::learning), |learning| {
            if self.learning(&learning.id)?.is_none() && !self.is_learning_forgotten(&learning)? {
                self.save_learning(&learning)?;
                taken += 1;
            }
            Ok(())
        })?;
        Ok(taken)
    }
}

pub(super) fn all_values(row: &Row) -> rusqlite::Result<Vec<Value>> {
    (0..row.as_ref().column_count()).map(|column| row.get(column)).collect()
}

/// Selects all of a table.
struct TableQuery {
    table: &'static str,
    sql: String,
}

/// The rows up to the first damaged page.
struct ReadableRows<T> {
    rows: Vec<T>,
    /// Whether the query ran to its end.
    is_whole: bool,
}

/// A scratch copy of a damaged store. Whatever cannot be read from it is simply not there.
struct DamagedStore {
    conn: Connection,
    /// The tables in which a query has met damage.
    unreadable: RefCell<BTreeSet<&'static str>>,
}

impl DamagedStore {
    fn copy(damaged: &Path, to: &Path) -> Result<Self> {
        for suffix in ["db", "db-wal"] {
            let file = damaged.with_extension(suffix);
            if file.exists() {
                fs::copy(file, to.with_extension(suffix))?;
            }
        }
        mend_header(&OpenOptions::new().create(true).truncate(false).write(true).open(to)?)?;
        // An older store gets this release's columns, if it is sound enough for that.
        drop(Store::connect(to, Duration::ZERO, ""));
        let conn = Connection::open(to)?;
        // With this, SQLite reads on in a file that is too short or has a partly broken schema.
        let _ = conn.execute_batch("PRAGMA writable_schema = ON");
        Ok(Self { conn, unreadable: RefCell::default() })
    }

    /// Every readable row up to the first damaged page.
    fn all<T>(
        &self,
        query: &TableQuery,
        mut read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Vec<T> {
        let found = self.scan(&query.sql, |row| Ok(read(row)));
        if !found.is_whole || found.rows.iter().any(Result::is_err) {
            self.unreadable.borrow_mut().insert(query.table);
        }
        found.rows.into_iter().flatten().collect()
    }

    fn scan<T>(&self, sql: &str, read: impl FnMut(&Row) -> rusqlite::Result<T>) -> ReadableRows<T> {
        let mut rows = Vec::new();
        let is_whole = self.scan_into(&mut rows, sql, read).is_ok();
        ReadableRows { rows, is_whole }
    }

    fn scan_into<T>(
        &self,
        found: &mut Vec<T>,
        sql: &str,
        mut read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<()> {
        let mut statement = self.conn.prepare(sql)?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            if let Ok(value) = read(row) {
                found.push(value);
            }
        }
        Ok(())
    }

    /// Every readable row of a query with a `number`, by which it steps over damaged pages.
    fn each<T>(
        &self,
        TableQuery { table, sql: select }: &TableQuery,
        mut read: impl FnMut(&Row) -> rusqlite::Result<T>,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        const BATCH: usize = 500;
        /// After this many numbers in a row have failed, the steps begin to double.
        const SINGLE_STEPS: u32 = 2000;
        let mut after = 0_i64;
        let mut failures = 0_u32;
        while failures < SINGLE_STEPS + 32 {
            let sql = format!("{select} WHERE number > {after} ORDER BY number LIMIT {BATCH}");
            let batch = self.scan(&sql, |row| Ok((row.get::<_, i64>("number")?, read(row))));
            if !batch.is_whole || batch.rows.iter().any(|(_, row)| row.is_err()) {
                self.unreadable.borrow_mut().insert(table);
            }
            let is_last = batch.is_whole && batch.rows.len() < BATCH;
            match batch.rows.iter().map(|(number, _)| *number).max() {
                Some(last) if last > after => {
                    after = last;
                    failures = 0;
                }
                _ => {
                    after = after.saturating_add(1 << failures.saturating_sub(SINGLE_STEPS));
                    failures += 1;
                }
            }
            for (_, row) in batch.rows {
                if let Ok(value) = row {
                    take(value)?;
                }
            }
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
