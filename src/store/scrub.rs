//! Takes deleted text out of the store's file, its search index and its log, while hooks go on.
//!
//! SQLite leaves copies of a row in free pages, and in the gaps of pages that are in use. `VACUUM`
//! removes them, but it keeps every writer out and puts the whole store in the log. So a large
//! store is rewritten in short steps instead, with `secure_delete` zeroing each page that it leaves.

use std::fmt;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rusqlite::config::DbConfig;
use rusqlite::params_from_iter;
use rusqlite::types::Value;

use super::index::PAUSE_BETWEEN_BATCHES;
use super::{Store, busy_timeout};

const MAX_VACUUM_BYTES: i64 = 32 << 20;

// These bound how long one step keeps hooks waiting, and how long the log grows.
const MAX_STEP_BYTES: usize = 2 << 20;
const MAX_STEP_ROWS: usize = 10_000;
const MAX_STEP_PAGES: i64 = 500;

/// A checkpoint keeps writers out while it waits for readers, so it tries often and briefly.
const CHECKPOINT_TRY: Duration = Duration::from_millis(50);
const CHECKPOINT_TIMEOUT: Duration = Duration::from_secs(5);

/// Another process holds on to an older state of the store, so the log cannot be emptied.
#[derive(Debug)]
pub struct StillRead;

impl fmt::Display for StillRead {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(
            "another program is reading the store, so its files still hold the erased text; \
             close that program, and run `orion-hook process-turn`",
        )
    }
}

/// A table, and the columns by which its rows lie in order.
struct Table {
    name: String,
    key: Vec<String>,
    /// The key's columns come first.
    columns: Vec<String>,
}

impl Store {
    pub(super) fn rewrite_file(&self) -> Result<()> {
        self.wait_for_empty_wal()?;
        self.conn.pragma_update(None, "secure_delete", true)?;
        self.merge_index()?;
        let used_pages = self.pragma("page_count")? - self.pragma("freelist_count")?;
        if used_pages * self.pragma("page_size")? <= MAX_VACUUM_BYTES {
            self.conn.execute_batch("VACUUM")?;
        } else {
            // No row really goes, so nothing may react to its going.
            self.set_reactions(false)?;
            let rewritten = self.tables()?.iter().try_for_each(|table| self.rewrite_table(table));
            self.set_reactions(true)?;
            rewritten?;
            self.zero_free_pages()?;
        }
        self.wait_for_empty_wal()
    }

    fn set_reactions(&self, on: bool) -> Result<()> {
        self.conn.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, on)?;
        self.conn.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_FKEY, on)?;
        Ok(())
    }

    /// Repeats a step, each time in a transaction of its own and with an empty log.
    fn in_steps(&self, mut step: impl FnMut() -> Result<ControlFlow<()>>) -> Result<()> {
        while self.write(|_| step())?.is_continue() {
            self.wait_for_empty_wal()?;
            std::thread::sleep(PAUSE_BETWEEN_BATCHES);
        }
        Ok(())
    }

    /// FTS5 drops deleted terms only when it merges the segments that hold them.
    fn merge_index(&self) -> Result<()> {
        let mut pages = MAX_STEP_PAGES;
        self.in_steps(|| {
            self.merge_segments(pages)?;
            // A new segment makes the merge start over, so only growing steps are sure to end.
            pages += pages / 4;
            Ok(until(!self.merge_segments(1)?))
        })
    }

    /// Writes about this many pages towards one segment. False if there was nothing to do.
    fn merge_segments(&self, pages: i64) -> Result<bool> {
        let before = self.conn.total_changes();
        self.execute("INSERT INTO words (words, rank) VALUES ('merge', ?)", [-pages])?;
        Ok(self.conn.total_changes() - before >= 2)
    }

    fn tables(&self) -> Result<Vec<Table>> {
        let sql = "SELECT name, wr FROM pragma_table_list \
                   WHERE schema = 'main' AND type IN ('table', 'shadow') \
                   AND name NOT LIKE 'sqlite%'";
        let mut tables = Vec::new();
        let found: Vec<(String, bool)> =
            self.rows(sql, [], |row| Ok((row.get("name")?, row.get("wr")?)))?;
        for (name, without_rowid) in found {
            let sql = "SELECT format('\"%w\"', name) AS name FROM pragma_table_info(?1) \
                       WHERE (pk > 0 AND ?2) = ?3 ORDER BY pk, cid";
            let mut key: Vec<String> =
                self.rows(sql, (&name, without_rowid, true), |row| row.get("name"))?;
            let rest: Vec<String> =
                self.rows(sql, (&name, without_rowid, false), |row| row.get("name"))?;
            if !without_rowid {
                key.push("rowid".to_owned());
            }
            tables.push(Table { name, columns: [key.clone(), rest].concat(), key });
        }
        Ok(tables)
    }

    /// Deletes its rows and inserts them again, one range after the other.
    fn rewrite_table(&self, table: &Table) -> Result<()> {
        let Table { name, key, columns } = table;
        let (key_slots, key_names) = (slots(key.len()), key.join(", "));
        let delete_range = format!(
            "DELETE FROM \"{name}\" \
             WHERE ({key_names}) >= ({key_slots}) AND ({key_names}) <= ({key_slots})"
        );
        let insert = format!(
            "INSERT INTO \"{name}\" ({}) VALUES ({})",
            columns.join(", "),
            slots(columns.len())
        );
        let mut after = Vec::new();
        self.in_steps(|| {
            let (rows, is_last) = self.next_rows(table, &after)?;
            if after.is_empty() && is_last {
                // Only this form also zeroes the table's first page.
                self.execute(&format!("DELETE FROM \"{name}\""), [])?;
            } else if let (Some(first), Some(last)) = (rows.first(), rows.last()) {
                after = last[..key.len()].to_vec();
                let bounds = first[..key.len()].iter().chain(&after);
                self.execute(&delete_range, params_from_iter(bounds))?;
            }
            for row in &rows {
                self.execute(&insert, params_from_iter(row))?;
            }
            Ok(until(is_last))
        })
    }

    /// One step's rows after a key, or from the top, and whether they are the table's last.
    fn next_rows(&self, table: &Table, after: &[Value]) -> Result<(Vec<Vec<Value>>, bool)> {
        let key = table.key.join(", ");
        let mut sql = format!("SELECT {} FROM \"{}\"", table.columns.join(", "), table.name);
        if !after.is_empty() {
            sql.push_str(&format!(" WHERE ({key}) > ({})", slots(after.len())));
        }
        self.with_statement(&format!("{sql} ORDER BY {key}"), |statement| {
            let mut found = statement.query(params_from_iter(after))?;
            let (mut rows, mut bytes) = (Vec::new(), 0);
            while let Some(row) = found.next()? {
                if bytes >= MAX_STEP_BYTES || rows.len() >= MAX_STEP_ROWS {
                    return Ok((rows, false));
                }
                let values = super::salvage::all_values(row)?;
                bytes += values.iter().map(size).sum::<usize>();
                rows.push(values);
            }
            Ok((rows, true))
        })
    }

    /// Fills the free pages with zeros, then frees them again.
    fn zero_free_pages(&self) -> Result<()> {
        self.conn.execute_batch("CREATE TABLE IF NOT EXISTS filler (zeros BLOB)")?;
        let page_size = self.pragma("page_size")?;
        self.in_steps(|| {
            let pages = self.pragma("freelist_count")?.min(MAX_STEP_PAGES);
            self.execute("INSERT INTO filler VALUES (zeroblob(?))", [pages * page_size])?;
            Ok(until(self.pragma("freelist_count")? == 0))
        })?;
        self.in_steps(|| {
            let sql = "DELETE FROM filler WHERE rowid = (SELECT max(rowid) FROM filler)";
            Ok(until(self.execute(sql, [])? == 0))
        })?;
        Ok(self.conn.execute_batch("DROP TABLE filler")?)
    }

    fn wait_for_empty_wal(&self) -> Result<()> {
        let started = Instant::now();
        loop {
            busy_timeout::set(CHECKPOINT_TRY);
            let is_empty = self.empty_wal();
            busy_timeout::set(self.lock_timeout);
            if is_empty? {
                return Ok(());
            }
            ensure!(started.elapsed() < CHECKPOINT_TIMEOUT, StillRead);
            std::thread::sleep(CHECKPOINT_TRY);
        }
    }

    fn pragma(&self, name: &str) -> Result<i64> {
        Ok(self.conn.pragma_query_value(None, name, |row| row.get(name))?)
    }
}

fn until(is_done: bool) -> ControlFlow<()> {
    if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

fn slots(count: usize) -> String {
    vec!["?"; count].join(", ")
}

fn size(value: &Value) -> usize {
    match value {
        Value::Text(text) => text.len(),
        Value::Blob(bytes) => bytes.len(),
        Value::Null | Value::Integer(_) | Value::Real(_) => size_of::<i64>(),
    }
}
