//! What is remembered of each PostgreSQL database: its cursor, its last failure and its projects.

use anyhow::{Context, Result};
use rusqlite::Row;
use serde::{Deserialize, Serialize};

use super::Store;
use super::columns::Json;
use crate::config::{Address, Database, DatabaseKind};
use crate::model::project::Project;
use crate::named::named_enum;
use crate::text::redact::Redacted;
use crate::time::{HOUR, MINUTE, Timestamp};

/// This store's side of one database.
#[derive(Clone, Debug)]
pub struct Remote {
    pub number: i64,
    /// Names this store, which a computer's name cannot: names change and coincide.
    pub writer: String,
    pub kind: DatabaseKind,
    pub address: Address,
    pub needs_password: bool,
    pub errand: Option<PendingSync>,
    /// How far it has been pulled, in a form that only `sync` reads.
    pub cursor: Option<String>,
    pub synced_at: Option<Timestamp>,
    pub failure: Option<Failure>,
    /// A pull erased something whose bytes are still in the file.
    pub needs_scrub: bool,
}

named_enum! {
    /// A sync that a hook has left to the worker.
    pub enum PendingSync as "errand" {
        Due = "due",
        // The hook ran out of time, so the worker tries although hooks now back off.
        Overdue = "overdue",
        Failed = "failed",
    }
}

named_enum! {
    pub enum FailureKind as "obstacle" {
        Outage = "outage",
        EmptyDatabase = "empty_database",
        OtherApplication = "other_application",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub obstacle: FailureKind,
    pub cause: Redacted,
    pub at: Timestamp,
}

impl Failure {
    /// Whether hooks still leave the database alone. A clock that was set back ends that.
    pub fn holds_at(&self, now: Timestamp) -> bool {
        let span = if self.obstacle == FailureKind::Outage { MINUTE } else { HOUR };
        now - span < self.at && self.at <= now
    }
}

impl Store {
    pub fn known_link(&self, address: &Address) -> Result<Option<Remote>> {
        self.row("SELECT * FROM databases WHERE fingerprint = ?", [address.fingerprint()], link)
    }

    pub fn links(&self) -> Result<Vec<Remote>> {
        self.rows("SELECT * FROM databases", [], link)
    }

    /// The link to a configured database. A new one is owed what was stored before it.
    pub fn link(&self, database: &Database) -> Result<Remote> {
        let settings = (database.kind, &database.address, database.password.is_some());
        let is_current =
            |link: &Remote| (link.kind, &link.address, link.needs_password) == settings;
        if let Some(link) = self.known_link(&database.address)?.filter(is_current) {
            return Ok(link);
        }
        self.write(|store| {
            let row = (&database.address.fingerprint(), settings.0, &Json(settings.1), settings.2);
            let update = "UPDATE databases SET kind = ?2, address = ?3, needs_password = ?4 WHERE fingerprint = ?1";
            if store.execute(update, row)? == 0 {
                store.execute(
                    "INSERT INTO databases (fingerprint, kind, address, needs_password, revision, writer) VALUES \
                     (?, ?, ?, ?, 0, coalesce((SELECT writer FROM databases), lower(hex(randomblob(16)))))",
                    row,
                )?;
            }
            let link = store.known_link(&database.address)?.context("the database's entry has vanished")?;
            store.owe_history(&link)?;
            Ok(link)
        })
    }

    /// Lets a database from `DATABASE_URL` have this project's rows.
    pub fn share_project(&self, link: &Remote, project: &Project) -> Result<()> {
        let shared = "SELECT 1 FROM database_projects WHERE database = ? AND project_key = ?";
        if link.kind == DatabaseKind::Dedicated
            || self.exists(shared, (link.number, &project.key))?
        {
            return Ok(());
        }
        self.write(|store| {
            for key in store.scope(project)?.keys() {
                store.execute(
                    "INSERT OR IGNORE INTO database_projects VALUES (?, ?)",
                    (link.number, key),
                )?;
            }
            store.owe_history(link)
        })
    }

    /// False, and no change, if another process has moved the cursor since `link` was read.
    pub fn move_cursor(&self, link: &Remote, to: Option<&str>) -> Result<bool> {
        let sql = "UPDATE databases SET cursor = ? WHERE number = ? AND cursor IS ?";
        Ok(self.execute(sql, (to, link.number, &link.cursor))? == 1)
    }

    pub fn set_errand(&self, link: &Remote, errand: Option<PendingSync>) -> Result<()> {
        self.execute("UPDATE databases SET errand = ? WHERE number = ?", (errand, link.number))
            .map(drop)
    }

    pub fn set_failure(&self, link: &Remote, failure: Option<&Failure>) -> Result<()> {
        self.execute(
            "UPDATE databases SET failure = ? WHERE number = ?",
            (failure.map(Json), link.number),
        )
        .map(drop)
    }

    pub fn set_synced(&self, link: &Remote, at: Timestamp) -> Result<()> {
        let sql = "UPDATE databases SET synced_at = ?, failure = NULL, errand = nullif(errand, ?) WHERE number = ?";
        self.execute(sql, (at, PendingSync::Failed, link.number)).map(drop)
    }

    pub fn set_needs_scrub(&self, link: &Remote, needs_scrub: bool) -> Result<()> {
        self.execute(
            "UPDATE databases SET needs_scrub = ? WHERE number = ?",
            (needs_scrub, link.number),
        )
        .map(drop)
    }
}

fn link(row: &Row) -> rusqlite::Result<Remote> {
    Ok(Remote {
        number: row.get(0)?,
        writer: row.get(2)?,
        kind: row.get(4)?,
        address: row.get::<_, Json<_>>(5)?.0,
        needs_password: row.get(6)?,
        errand: row.get(7)?,
        cursor: row.get(8)?,
        synced_at: row.get(9)?,
        failure: row.get::<_, Option<Json<_>>>(10)?.map(|failure| failure.0),
        needs_scrub: row.get(11)?,
    })
}
