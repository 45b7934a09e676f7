//! The embedded database, which is always the working copy, and all of its SQL.

mod authors;
mod briefs;
mod busy_timeout;
mod checkouts;
mod checkpoints;
mod columns;
mod copies;
mod counters;
mod erasures;
mod evidence;
mod extractions;
mod folder;
mod health;
mod index;
mod items;
mod jobs;
mod learnings;
mod listeners;
mod memory_files;
mod named_row;
mod offers;

mod parts;
mod postings;
mod projects;
mod reviews;
mod runs;
mod salvage;
mod schema;
mod scope;
mod scratch;
mod scrub;
mod secrets;
mod sessions;
mod shown;
mod texts;
mod upgrade;

mod suggestions;
mod sync_outbox;
mod sync_projects;
mod sync_remotes;
mod sync_withheld;
mod tombstones;
mod topics;
mod touched;
mod turns;
mod versions;
mod workers;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use rusqlite::config::DbConfig;
use rusqlite::{
    Connection, ErrorCode, OpenFlags, OptionalExtension, Params, Row, Statement, Transaction,
    TransactionBehavior,
};

use crate::config::{Config, Names};
use crate::log;
use crate::platform::files;
pub use authors::{Committer, StoredEdit};
pub use checkpoints::{
    Checkpoint, Course, Exposure, Screening, Splice, TranscriptCursor, Whereabouts,
};
pub use copies::Kinship;
pub use counters::{Counter, DailyTotal};
pub use extractions::Extraction;
pub use folder::OwedItem;
pub use health::ItemCounts;
pub use index::PAUSE_BETWEEN_BATCHES;
pub use items::{Item, ItemId};
pub use jobs::Job;
pub use learnings::TermIndex;
pub use listeners::{Listener, Notification, NotificationKind, Subscription};
pub use memory_files::MemoryFile;
pub use offers::{OfferFilter, OnBranch};
pub use parts::{Heading, PartId, SessionNumber};
pub use postings::{Pattern, SearchDocument, SearchItem};

pub use reviews::{Review, WatchedFile, WatchedTree};
pub use runs::{PassedCheck, PastFailure};
pub use salvage::DamagedStore;
pub use scope::Scope;
pub use scratch::Note;
pub use scrub::StillRead;
pub use shown::ShownItem;
pub use texts::{TEXT_COLUMNS, TextColumns};

pub use sync_outbox::OutboxEntry;
pub use sync_remotes::{FailureKind, PendingSync, Remote, SyncFailure};
pub use sync_withheld::QueuedItem;
pub use tombstones::{Tombstone, Why};
pub use touched::TouchedPath;
pub use turns::{MAX_RECALLED_MESSAGES, StoredTurn};
pub use workers::Worker;

/// How long a command waits for another process's write. Hooks wait for less.
const LOCK_TIMEOUT: Duration = Duration::from_secs(30);
/// Each process that opens the store alone reads the whole write-ahead log, so it is kept short.
/// It has room for a start and a first prompt, which no drainer follows.
const MAX_WAL_BYTES: u64 = 384 << 10;

pub struct Store {
    conn: Connection,
    path: PathBuf,
    lock_timeout: Duration,
    /// Whose this computer's rows are, where they name nobody.
    person: String,
    names: Names,
}

impl Store {
    pub fn open(config: &Config) -> Result<Self> {
        Self::open_within(config, LOCK_TIMEOUT)
    }

    /// `lock_timeout` bounds each wait for a lock.
    pub fn open_within(config: &Config, lock_timeout: Duration) -> Result<Self> {
        let path = config.store_file();
        let mut store = Self::connect(&path, lock_timeout, &config.person)
            .map_err(|error| explained(error, &path))?;
        store.names = config.names.clone();
        config.names.keep(&config.home).unwrap_or_else(log::warn);
        Ok(store)
    }

    fn connect(path: &Path, lock_timeout: Duration, person: &str) -> Result<Self> {
        // Closing any handle of a file drops the process's locks on it, so an existing one is
        // left alone.
        if !path.exists() {
            files::open_private(path)?;
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut conn = Connection::open_with_flags(path, flags)?;
        conn.set_prepared_statement_cache_capacity(64);
        busy_timeout::install(&mut conn, lock_timeout)?;
        conn.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        // Otherwise a query on a partial index is compiled again for each value bound to it.
        conn.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        let store = Self {
            conn,
            path: path.to_owned(),
            lock_timeout,
            person: person.to_owned(),
            names: Names::default(),
        };
        store.migrate()?;
        // FAST zeroes what is deleted from a page that is written anyway.
        store.conn.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = FAST")?;
        Ok(store)
    }

    pub fn person(&self) -> &str {
        &self.person
    }

    /// Whether a row names the store's user.
    pub fn is_user(&self, person: &Option<String>) -> bool {
        person.as_ref().is_some_and(|name| self.names.has(name))
    }

    /// A row of this computer that names nobody, as the oldest do, is its user's.
    pub fn person_of(&self, named: &Option<String>, remote: bool) -> Option<String> {
        named.clone().or_else(|| (!remote && !self.person.is_empty()).then(|| self.person.clone()))
    }

    /// Does all of `work` or none of it. A write within a write joins the outer one.
    pub fn write<T>(&self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        if !self.conn.is_autocommit() {
            return work(self);
        }
        match self.in_transaction(work) {
            Err(error) if error.is::<rusqlite::Error>() => Err(explained(error, &self.path)),
            result => result,
        }
    }

    fn in_transaction<T>(&self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let transaction = Transaction::new_unchecked(&self.conn, TransactionBehavior::Immediate)?;
        let value = work(self)?;
        transaction.commit()?;
        Ok(value)
    }

    /// Gives all of `work` one view of the store, and takes the read lock once.
    pub fn read<T>(&self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        if !self.conn.is_autocommit() {
            return work(self);
        }
        let _snapshot = self.conn.unchecked_transaction()?;
        work(self)
    }

    /// A number that changes whenever the store is written to, by this connection or another.
    pub fn revision(&self) -> Result<u64> {
        let others: Option<u32> = self.row("PRAGMA data_version", [], |row| row.get(0))?;
        Ok(u64::from(others.unwrap_or(0)) + self.conn.total_changes())
    }

    /// For work that is not worth a long wait for another writer.
    pub fn briefly<T>(&self, work: impl FnOnce(&Self) -> T) -> Result<T> {
        busy_timeout::set(self.lock_timeout.min(Duration::from_secs(1)));
        let value = work(self);
        busy_timeout::set(self.lock_timeout);
        Ok(value)
    }

    /// For work that is not worth any wait for another writer.
    pub fn impatiently<T>(&self, work: impl FnOnce(&Self) -> T) -> T {
        busy_timeout::set(Duration::from_millis(20));
        let value = work(self);
        busy_timeout::set(self.lock_timeout);
        value
    }

    /// For a write that is not worth any wait. None if another process is writing.
    pub fn unless_busy<T>(&self, work: impl FnOnce(&Self) -> Result<T>) -> Result<Option<T>> {
        match self.impatiently(|store| store.write(work)) {
            Err(error) if is_locked(&error) => Ok(None),
            result => result.map(Some),
        }
    }

    fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.with_statement(sql, |statement| statement.execute(params))
    }

    fn row<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        self.with_statement(sql, |statement| statement.query_row(params, read).optional())
    }

    fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.with_statement(sql, |statement| statement.query_map(params, read)?.collect())
    }

    fn exists(&self, sql: &str, params: impl Params) -> Result<bool> {
        self.with_statement(sql, |statement| statement.exists(params))
    }

    /// Any statement may be the first to meet a damaged page.
    fn with_statement<T>(
        &self,
        sql: &str,
        run: impl FnOnce(&mut Statement) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let result = self.conn.prepare_cached(sql).and_then(|mut statement| run(&mut statement));
        match result.map_err(anyhow::Error::from) {
            Err(error) if is_corrupt(&error) => Err(explained(error, &self.path)),
            result => result,
        }
    }

    /// Returns whether the log is now empty. A reader elsewhere can prevent that.
    fn empty_wal(&self) -> Result<bool> {
        // TRUNCATE keeps writers out, so the wait for the disk is done before it.
        self.conn.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()))?;
        let busy: bool =
            self.conn.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get("busy"))?;
        Ok(!busy)
    }
}

impl Store {
    /// For a process that is about to exit, which frees everything faster than SQLite would.
    /// A worker that follows will shorten the log, and so spare it the wait for the disk.
    pub fn leave_open(self, worker_follows: bool) {
        self.limit_wal(if worker_follows { 4 * MAX_WAL_BYTES } else { MAX_WAL_BYTES });
        std::mem::forget(self);
    }

    /// For a process that nobody waits on, so that hooks seldom have to.
    pub fn shorten_wal(&self) {
        self.limit_wal(MAX_WAL_BYTES / 8);
    }

    fn limit_wal(&self, max_bytes: u64) {
        if self.conn.total_changes() == 0 {
            return;
        }
        let Ok(wal) = fs::metadata(self.path.with_extension("db-wal")) else { return };
        if wal.len() <= max_bytes {
            return;
        }
        busy_timeout::set(Duration::ZERO);
        if let Err(error) = self.restart_wal() {
            tracing::debug!("the write-ahead log stays long for now: {error:#}");
        }
        busy_timeout::set(self.lock_timeout);
    }

    fn restart_wal(&self) -> Result<()> {
        if self.empty_wal()? {
            // The first write to an empty log syncs it to the disk. This spares the next hook that.
            self.write(Self::rewrite_version)?;
        }
        Ok(())
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.limit_wal(MAX_WAL_BYTES);
    }
}

fn code(error: &anyhow::Error) -> Option<ErrorCode> {
    use rusqlite::Error::{
        FromSqlConversionFailure, InvalidColumnName, InvalidColumnType, Utf8Error,
    };
    match error.downcast_ref()? {
        FromSqlConversionFailure(..)
        | InvalidColumnName(..)
        | InvalidColumnType(..)
        | Utf8Error(..) => Some(ErrorCode::DatabaseCorrupt),
        error => error.sqlite_error_code(),
    }
}

/// Whether the store only had another writer.
pub fn is_locked(error: &anyhow::Error) -> bool {
    matches!(code(error), Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked))
}

/// Whether the store itself is at fault, in a way that waiting does not mend.
pub fn is_failing(error: &anyhow::Error) -> bool {
    (error.is::<schema::TooNew>() || error.is::<Explanation>() || error.is::<rusqlite::Error>())
        && !is_locked(error)
}

pub fn is_corrupt(error: &anyhow::Error) -> bool {
    matches!(code(error), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

fn explained(error: anyhow::Error, path: &Path) -> anyhow::Error {
    if error.is::<schema::TooNew>() || error.is::<Explanation>() {
        return error;
    }
    let advice = match code(&error) {
        _ if is_locked(&error) => "is locked by another process",
        _ if is_corrupt(&error) => "is damaged (run `orion-hook doctor --repair`)",
        Some(ErrorCode::DiskFull) => "has no room (free some disk space)",
        _ => "cannot be used (check its permissions and the disk's free space, or set ORION_HOME)",
    };
    // The source of SQLite's error only says the same again.
    let cause = match error.downcast::<rusqlite::Error>() {
        Ok(sqlite_error) => anyhow::Error::msg(sqlite_error),
        Err(other) => other,
    };
    cause.context(Explanation(format!("the store {} {advice}", path.display())))
}

#[derive(Debug)]
struct Explanation(String);

impl std::fmt::Display for Explanation {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}
