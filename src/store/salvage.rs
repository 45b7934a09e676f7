//! Reads what still reads in a damaged store.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File, OpenOptions};
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use rusqlite::types::Value;
use rusqlite::{Connection, Row, params_from_iter};
use tempfile::TempDir;

use super::named_row::by_name;
use super::{Store, StoredTurn, Tombstone, evidence, learnings, sessions, tombstones, turns};
use crate::model::learning::Learning;
use crate::model::session::brief::Brief;
use crate::model::session::evidence::Evidence;
use crate::model::session::{Session, SessionId};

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
    "secrets",
];

/// A scratch copy of a damaged store. Whatever cannot be read from it is simply not there.
pub struct DamagedStore<'a> {
    conn: Connection,
    sound: &'a Store,
    /// The tables in which a query has met damage.
    unreadable: RefCell<BTreeSet<&'static str>>,
    _scratch: TempDir,
}

impl<'a> DamagedStore<'a> {
    /// Works on a copy of the damaged file.
    pub fn open(path: &Path, sound: &'a Store) -> Result<Self> {
        let scratch = tempfile::tempdir_in(path.parent().unwrap_or(path))?;
        let conn = copy(path, &scratch.path().join("store.db"))
            .with_context(|| format!("cannot copy {} to read it", path.display()))?;
        Ok(Self { conn, sound, unreadable: RefCell::default(), _scratch: scratch })
    }

    /// The tables of which some rows, or all, could not be read.
    pub fn unreadable(&self) -> BTreeSet<&'static str> {
        self.unreadable.borrow().clone()
    }

    pub fn tombstones(&self) -> Result<Vec<Tombstone>> {
        Ok(self.all(&self.query_for("forgotten")?, tombstones::tombstone))
    }

    /// Adds to the sound store the rows of bookkeeping that it lacks.
    pub fn copy_plain_tables(&self) -> Result<()> {
        for table in PLAIN_TABLES {
            for row in self.all(&self.query_for(table)?, all_values) {
                let slots = vec!["?"; row.len()].join(", ");
                let sql = format!("INSERT OR IGNORE INTO {table} VALUES ({slots})");
                self.sound.execute(&sql, params_from_iter(row))?;
            }
        }
        Ok(())
    }

    pub fn briefs(&self) -> Result<HashMap<SessionId, Brief>> {
        let read = by_name(|row| Ok((row.get("session_id")?, row.json("brief")?)));
        Ok(self.all(&self.query_for("briefs")?, read).into_iter().collect())
    }

    /// Each with the number by which its turns and evidence name it.
    pub fn each_session(&self, take: impl FnMut((i64, Session)) -> Result<()>) -> Result<()> {
        let read = by_name(|row| Ok((row.get("number")?, sessions::session(row)?)));
        self.each(&self.query_for("sessions")?, read, take)
    }

    pub fn each_turn(&self, take: impl FnMut((i64, StoredTurn)) -> Result<()>) -> Result<()> {
        let read = by_name(|row| Ok((row.get("session")?, turns::turn(row)?)));
        self.each(&self.query_for("turns")?, read, take)
    }

    pub fn each_evidence(&self, take: impl FnMut((i64, Evidence)) -> Result<()>) -> Result<()> {
        let read = by_name(|row| Ok((row.get("session")?, evidence::evidence(row)?)));
        self.each(&self.query_for("evidence")?, read, take)
    }

    pub fn each_learning(&self, take: impl FnMut(Learning) -> Result<()>) -> Result<()> {
        self.each(&self.query_for("learnings")?, by_name(learnings::learning), take)
    }

    /// A query for a damaged table under the sound store's column names, as its own may be damaged too.
    /// One that could not be migrated lacks the newest columns, which get their defaults.
    fn query_for(&self, table: &'static str) -> Result<TableQuery> {
        let sql = "SELECT name, coalesce(dflt_value, 'NULL') AS value FROM pragma_table_info(?)";
        let columns: Vec<(String, String)> =
            self.sound.rows(sql, [table], |row| Ok((row.get("name")?, row.get("value")?)))?;
        let (names, defaults): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let present = self
            .conn
            .prepare(&format!("SELECT * FROM {table}"))
            .map_or(0, |all| all.column_count());
        let missing: String =
            defaults.iter().skip(present).flat_map(|value| [", ", value]).collect();
        let sql = format!(
            "WITH t({}) AS (SELECT *{missing} FROM {table}) SELECT * FROM t",
            names.join(", ")
        );
        Ok(TableQuery { table, sql })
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

impl DamagedStore<'_> {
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

fn copy(damaged: &Path, to: &Path) -> Result<Connection> {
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
    Ok(conn)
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
