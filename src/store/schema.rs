//! Brings a store's schema up to this release's.

use std::fmt;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rusqlite::Connection;

use super::{Store, is_locked};

/// Only ever added to. A store's `user_version` counts those that it has had.
const MIGRATIONS: &[&str] = &[
    include_str!("../../migrations/sqlite/0001_sessions.sql"),
    include_str!("../../migrations/sqlite/0002_learnings.sql"),
    include_str!("../../migrations/sqlite/0003_workers.sql"),
    include_str!("../../migrations/sqlite/0004_sync.sql"),
    include_str!("../../migrations/sqlite/0005_decoders.sql"),
    include_str!("../../migrations/sqlite/0006_closed_because.sql"),
    include_str!("../../migrations/sqlite/0007_briefs.sql"),
    include_str!("../../migrations/sqlite/0008_person.sql"),
    include_str!("../../migrations/sqlite/0009_reviews.sql"),
    include_str!("../../migrations/sqlite/0010_evidence.sql"),
    include_str!("../../migrations/sqlite/0011_search.sql"),
    include_str!("../../migrations/sqlite/0012_runs.sql"),
    include_str!("../../migrations/sqlite/0013_suggestions.sql"),
    include_str!("../../migrations/sqlite/0014_destinations.sql"),
    include_str!("../../migrations/sqlite/0015_erasures.sql"),
    include_str!("../../migrations/sqlite/0016_projects.sql"),
    include_str!("../../migrations/sqlite/0017_versions.sql"),
    include_str!("../../migrations/sqlite/0018_shared_projects.sql"),
    include_str!("../../migrations/sqlite/0019_secrets.sql"),
    include_str!("../../migrations/sqlite/0020_owners.sql"),
    include_str!("../../migrations/sqlite/0021_branch_story.sql"),
    include_str!("../../migrations/sqlite/0022_added_lines.sql"),
    include_str!("../../migrations/sqlite/0023_one_error_engine.sql"),
    include_str!("../../migrations/sqlite/0024_guards.sql"),
    include_str!("../../migrations/sqlite/0025_learnings_in_order.sql"),
    include_str!("../../migrations/sqlite/0026_plain_rules.sql"),
    include_str!("../../migrations/sqlite/0027_folder.sql"),
    include_str!("../../migrations/sqlite/0028_told_words.sql"),
];

#[derive(Debug)]
pub struct TooNew {
    path: String,
    version: usize,
}

impl fmt::Display for TooNew {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { path, version } = self;
        let known = MIGRATIONS.len();
        write!(
            f,
            "the store {path} is from a newer version \
             (format {version}; this one reads {known}); upgrade orion-hook"
        )
    }
}

impl Store {
    pub(super) fn migrate(&self) -> Result<()> {
        if self.version()? == MIGRATIONS.len() {
            return Ok(());
        }
        self.use_wal()?;
        self.write(|store| {
            let version = store.version()?;
            for (done, migration) in MIGRATIONS.iter().enumerate().skip(version) {
                store.conn.execute_batch(migration)?;
                store.conn.pragma_update(None, "user_version", done as u32 + 1)?;
            }
            store.upgrade_from(version)
        })
    }

    /// The name of a table or index that is missing, or not as the migrations made it.
    pub(super) fn altered_object(&self) -> Result<Option<String>> {
        let model = Connection::open_in_memory()?;
        for migration in MIGRATIONS {
            model.execute_batch(migration)?;
        }
        let present = schema_parts(&self.conn)?;
        for part in schema_parts(&model)? {
            if !present.contains(&part) {
                return Ok(Some(part.object));
            }
        }
        Ok(None)
    }

    /// The smallest write there is.
    pub(super) fn rewrite_version(&self) -> Result<()> {
        Ok(self.conn.pragma_update(None, "user_version", self.version()? as u32)?)
    }

    fn version(&self) -> Result<usize> {
        let version = self
            .conn
            .query_row("PRAGMA user_version", [], |row| row.get::<_, u32>("user_version"))?
            as usize;
        ensure!(
            version <= MIGRATIONS.len(),
            TooNew { path: self.path.display().to_string(), version }
        );
        Ok(version)
    }

    /// SQLite does not wait for a lock here by itself, and a host starts several hooks at once.
    fn use_wal(&self) -> Result<()> {
        let started = Instant::now();
        loop {
            match self.conn.pragma_update(None, "journal_mode", "WAL").map_err(anyhow::Error::from)
            {
                Err(error) if is_locked(&error) && started.elapsed() < self.lock_timeout => {
                    std::thread::sleep(Duration::from_millis(2));
                }
                result => return result,
            }
        }
    }
}

#[derive(PartialEq)]
struct SchemaPart {
    /// The name of a table or index.
    object: String,
    /// Its type, or the name of one of its columns.
    detail: String,
}

fn schema_parts(conn: &Connection) -> rusqlite::Result<Vec<SchemaPart>> {
    let sql = "SELECT s.name AS object, c.name AS detail \
               FROM sqlite_schema s, pragma_table_info(s.name) c \
               UNION SELECT name, type FROM sqlite_schema";
    conn.prepare(sql)?
        .query_map([], |row| {
            Ok(SchemaPart { object: row.get("object")?, detail: row.get("detail")? })
        })?
        .collect()
}
