//! What is remembered of each PostgreSQL database: its address, cursor and last failure.

use anyhow::{Context, Result};
use rusqlite::Row;
use serde::{Deserialize, Serialize};

use super::Store;
use super::columns::Json;
use crate::config::{Address, Database, DatabaseKind};
use crate::named::named;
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
    pub pending: Option<PendingSync>,
    /// How far it has been pulled, in a form that only `sync` reads.
    pub cursor: Option<String>,
    /// Our newest transaction in the database's table of marks; 0 if we have pushed since.
    pub mark: Option<i64>,
    pub synced_at: Option<Timestamp>,
    pub failure: Option<SyncFailure>,
}

/// A sync that a hook has left to the drainer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum PendingSync {
    Due,
    // The hook ran out of time, so the drainer tries although hooks now back off.
    Overdue,
    Failed,
}

named!(PendingSync, "errand");

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    Outage,
    EmptyDatabase,
    OtherApplication,
}

named!(FailureKind, "obstacle");

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SyncFailure {
    #[serde(rename = "obstacle")]
    pub kind: FailureKind,
    pub cause: Redacted,
    pub at: Timestamp,
}

impl SyncFailure {
    /// Whether hooks still leave the database alone. A clock that was set back ends that.
    pub fn holds_at(&self, now: Timestamp) -> bool {
        let span = if self.kind == FailureKind::Outage { MINUTE } else { HOUR };
        now - span < self.at && self.at <= now
    }
}

impl Store {
    pub fn known_remote(&self, address: &Address) -> Result<Option<Remote>> {
        self.row(
            "SELECT * FROM databases WHERE fingerprint = ?",
            [address.fingerprint()],
            read_remote,
        )
    }

    pub fn remotes(&self) -> Result<Vec<Remote>> {
        self.rows("SELECT * FROM databases", [], read_remote)
    }

    /// The entry of a configured database. A new one gets all that was stored before it.
    pub fn remote(&self, database: &Database) -> Result<Remote> {
        let needs_password = database.password.is_some();
        if let Some(remote) = self.known_remote(&database.address)?
            && remote.kind == database.kind
            && remote.address == database.address
            && remote.needs_password == needs_password
        {
            return Ok(remote);
        }
        self.write(|store| {
            let row = (
                &database.address.fingerprint(),
                database.kind,
                &Json(&database.address),
                needs_password,
            );
            let update = "UPDATE databases SET kind = ?2, address = ?3, needs_password = ?4 \
                WHERE fingerprint = ?1";
            if store.execute(update, row)? == 0 {
                store.execute(
                    "INSERT INTO databases
                        (fingerprint, kind, address, needs_password, revision, writer)
                     VALUES (?, ?, ?, ?, 0,
                        coalesce((SELECT writer FROM databases), lower(hex(randomblob(16)))))",
                    row,
                )?;
            }
            let remote = store
                .known_remote(&database.address)?
                .context("the database's entry has vanished")?;
            if remote.kind == DatabaseKind::Dedicated {
                store.catch_up_with_projects(&remote)?;
            }
            Ok(remote)
        })
    }

    /// False, and no change, if another process has moved the cursor since `remote` was read.
    pub fn move_cursor(&self, remote: &Remote, to: Option<&str>) -> Result<bool> {
        let sql = "UPDATE databases SET cursor = ? WHERE number = ? AND cursor IS ?";
        Ok(self.execute(sql, (to, remote.number, &remote.cursor))? == 1)
    }

    pub fn set_mark(&self, remote: &Remote, mark: Option<i64>) -> Result<()> {
        let sql = "UPDATE databases SET mark = ?1 WHERE number = ?2 AND mark IS NOT ?1";
        self.execute(sql, (mark, remote.number)).map(drop)
    }

    pub fn set_pending(&self, remote: &Remote, pending: Option<PendingSync>) -> Result<()> {
        self.execute("UPDATE databases SET errand = ? WHERE number = ?", (pending, remote.number))
            .map(drop)
    }

    pub fn set_failure(&self, remote: &Remote, failure: Option<&SyncFailure>) -> Result<()> {
        self.execute(
            "UPDATE databases SET failure = ? WHERE number = ?",
            (failure.map(Json), remote.number),
        )
        .map(drop)
    }

    pub fn set_synced(&self, remote: &Remote, at: Timestamp) -> Result<()> {
        let sql = "UPDATE databases SET synced_at = ?, failure = NULL, errand = nullif(errand, ?) \
            WHERE number = ?";
        self.execute(sql, (at, PendingSync::Failed, remote.number)).map(drop)
    }
}

fn read_remote(row: &Row) -> rusqlite::Result<Remote> {
    Ok(Remote {
        number: row.get("number")?,
        writer: row.get("writer")?,
        kind: row.get("kind")?,
        address: row.get::<_, Json<_>>("address")?.0,
        needs_password: row.get("needs_password")?,
        pending: row.get("errand")?,
        cursor: row.get("cursor")?,
        mark: row.get("mark")?,
        synced_at: row.get("synced_at")?,
        failure: row.get::<_, Option<Json<_>>>("failure")?.map(|failure| failure.0),
    })
}
