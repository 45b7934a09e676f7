//! Which items each database has, and which wait in its outbox.
//!
//! An entry is written in the transaction that changes its item, and names the item without
//! copying it. It is settled only when the server has committed that very revision.

use anyhow::Result;
use rusqlite::Row;

use super::sync_projects::{is_still_for_database, takes_item};
use super::{Item, Remote, Store};
use crate::config::DatabaseKind;
use crate::model::learning::{Learning, LearningId};
use crate::model::project::ProjectKey;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

#[derive(Clone, Debug)]
pub struct OutboxEntry {
    pub kind: Item,
    pub id: String,
    pub revision: i64,
    /// It is for the table that only its own person reads.
    pub is_personal: bool,
    /// Why the server would not take it.
    pub refusal: Option<Redacted>,
}

const OUTBOX: &str = "SELECT kind, id, revision, personal, refusal FROM shared WHERE database = ?1 \
    AND revision NOTNULL";
pub(super) const THIS_REVISION: &str = "database = ?1 AND kind = ?2 AND id = ?3 AND revision = ?4";

/// The entries that may be sent now.
fn sendable(remote: &Remote) -> String {
    match remote.kind {
        DatabaseKind::Dedicated => format!("{OUTBOX} AND refusal ISNULL"),
        DatabaseKind::Ambient => {
            format!("{OUTBOX} AND refusal ISNULL AND {}", is_still_for_database())
        }
    }
}

impl Store {
    /// Queues a changed item for the databases that have it, and with `project` for those that get
    /// that project.
    pub fn note_change(&self, kind: Item, id: &str, project: Option<&ProjectKey>) -> Result<()> {
        if !self.next_revision()? {
            return Ok(());
        }
        let takes_item = takes_item();
        let sql = format!(
            "INSERT INTO shared (database, kind, id, revision, edits, never_sent)
             SELECT number, ?1, ?2, revision, 0, 1 FROM databases
             WHERE EXISTS (
                SELECT 1 FROM {kind}s item WHERE id = ?2 AND ?3 NOTNULL AND {takes_item}) OR EXISTS (
                SELECT 1 FROM shared s WHERE s.database = number AND s.kind = ?1 AND s.id = ?2)
             ON CONFLICT DO UPDATE SET revision = excluded.revision, refusal = NULL"
        );
        self.execute(&sql, (kind, id, project)).map(drop)
    }

    /// Queues a personal learning for the databases that get those, and for those that have it.
    pub fn note_personal_change(&self, id: &LearningId) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO shared (database, kind, id, edits, personal, never_sent)
                   SELECT number, ?, ?, 0, 1, 1 FROM databases WHERE shares_personal";
        self.execute(sql, (Item::Learning, id))?;
        self.note_change(Item::Learning, id.as_str(), None)
    }

    /// Turning it on queues the personal learnings that there are.
    pub fn set_shares_personal(&self, remote: &Remote, shares: bool) -> Result<()> {
        let sql = "SELECT 1 FROM databases WHERE number = ? AND shares_personal = ?";
        if self.exists(sql, (remote.number, shares))? {
            return Ok(());
        }
        self.write(|store| {
            let sql = "UPDATE databases SET shares_personal = ? WHERE number = ?";
            store.execute(sql, (shares, remote.number))?;
            let personal = "? AND NOT suggested AND (origin = 'host' OR project_key = 'global')";
            for learning in store.select_learnings(personal, -1, [shares])? {
                store.note_personal_change(&learning.id)?;
            }
            Ok(())
        })
    }

    /// False if there is no database. Following the clock keeps a restored store ahead of its
    /// former self.
    pub(super) fn next_revision(&self) -> Result<bool> {
        Ok(self.execute(
            "UPDATE databases SET revision = max(revision + 1, ? * 1000)",
            [Timestamp::now()],
        )? > 0)
    }

    /// Queues for a database those of its projects' items that it never had. Their revisions rise
    /// with their recency, so that a hook's own come before a long history.
    pub(super) fn queue_history(&self, remote: &Remote) -> Result<()> {
        self.next_revision()?;
        let takes_item = takes_item();
        let sql = format!(
            "INSERT OR IGNORE INTO shared (database, kind, id, revision, edits, never_sent)
             SELECT ?1, item.kind, id, revision + row_number() OVER (ORDER BY at), 0, 1
             FROM databases, (
                SELECT ?2 AS kind, id, project, project_key,
                    max(last_heartbeat, coalesce(local->>'reported_at', 0)) AS at
                FROM sessions WHERE NOT remote
                UNION ALL SELECT ?3, id, project, project_key, updated_at FROM learnings
                WHERE NOT suggested AND origin != 'host' AND project_key != 'global'
                    AND NOT remote) item
             WHERE databases.number = ?1 AND {takes_item}"
        );
        self.execute(&sql, (remote.number, Item::Session, Item::Learning))?;
        let newest = "SELECT coalesce(max(revision), 0) FROM shared WHERE database = ?1 \
            AND revision NOTNULL";
        let sql =
            format!("UPDATE databases SET revision = max(revision, ({newest})) WHERE number = ?1");
        self.execute(&sql, [remote.number]).map(drop)
    }

    /// For a database that may have lost what it had. What was queued already stays first in line.
    pub fn queue_again(&self, remote: &Remote) -> Result<()> {
        self.next_revision()?;
        let sql = "UPDATE shared SET refusal = NULL,
            revision = (SELECT revision FROM databases WHERE number = ?1) + (revision NOTNULL)
            WHERE database = ?1";
        self.execute(sql, [remote.number])?;
        self.next_revision().map(drop)
    }

    /// For a database whose row is behind ours, or that still has what was forgotten here.
    pub fn queue_for(&self, remote: &Remote, kind: Item, id: &str) -> Result<()> {
        self.note_held(remote, kind, id)?;
        self.next_revision()?;
        let sql = "UPDATE shared SET revision = (SELECT revision FROM databases WHERE number = ?1)
                   WHERE database = ?1 AND kind = ?2 AND id = ?3 AND revision ISNULL";
        self.execute(sql, (remote.number, kind, id)).map(drop)
    }

    /// Whether any database has had it.
    pub fn is_shared(&self, kind: Item, id: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM shared WHERE database IN (SELECT number FROM databases) \
                   AND kind = ? AND id = ? AND NOT never_sent";
        self.exists(sql, (kind, id))
    }

    /// Has a learning go to the databases that another one goes to.
    pub fn copy_destinations(&self, from: &LearningId, to: &LearningId) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO shared (database, kind, id, edits, personal, never_sent) \
                   SELECT database, kind, ?3, 0, personal, never_sent FROM shared \
                   WHERE database IN (SELECT number FROM databases) AND kind = ?1 AND id = ?2";
        self.execute(sql, (Item::Learning, from, to)).map(drop)
    }

    pub fn note_held(&self, remote: &Remote, kind: Item, id: &str) -> Result<()> {
        let sql = "INSERT INTO shared (database, kind, id, edits) VALUES (?, ?, ?, 0) \
                   ON CONFLICT DO UPDATE SET never_sent = 0 WHERE never_sent";
        self.execute(sql, (remote.number, kind, id)).map(drop)
    }

    pub fn note_held_as_personal(&self, remote: &Remote, id: &LearningId) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO shared (database, kind, id, edits, personal) \
                   VALUES (?, ?, ?, 0, 1)";
        self.execute(sql, (remote.number, Item::Learning, id)).map(drop)
    }

    /// Pulled learnings that had no project until their session arrived.
    pub fn learnings_to_rehome(&self, homeless: &ProjectKey) -> Result<Vec<Learning>> {
        self.select_learnings(
            "project_key = ? AND active AND session_id IN (SELECT id FROM sessions)",
            -1,
            [homeless],
        )
    }

    /// Also for a change that is withheld, which the database lacks all the same.
    pub fn outbox_entry(
        &self,
        remote: &Remote,
        kind: Item,
        id: &str,
    ) -> Result<Option<OutboxEntry>> {
        self.row(
            "SELECT kind, id, coalesce(revision, 0) AS revision, personal, refusal FROM shared \
             WHERE database = ? AND kind = ? AND id = ? AND (revision NOTNULL OR withheld)",
            (remote.number, kind, id),
            read_entry,
        )
    }

    /// The newest changes, so that a hook's own go before any backlog.
    pub fn outbox(&self, remote: &Remote, limit: usize) -> Result<Vec<OutboxEntry>> {
        self.rows(
            &format!("{} ORDER BY revision DESC LIMIT {limit}", sendable(remote)),
            [remote.number],
            read_entry,
        )
    }

    pub fn backlog(&self, remote: &Remote) -> Result<usize> {
        let count = self.row(
            &format!("SELECT count(*) AS waiting FROM ({})", sendable(remote)),
            [remote.number],
            |row| row.get("waiting"),
        )?;
        Ok(count.unwrap_or(0_u32) as usize)
    }

    /// How many forgotten items the database still has.
    pub fn unsent_erasures(&self, remote: &Remote) -> Result<usize> {
        let sql = "SELECT count(*) AS waiting FROM shared JOIN forgotten USING (kind, id) \
                   WHERE database = ? AND revision NOTNULL";
        let count = self.row(sql, [remote.number], |row| row.get("waiting"))?;
        Ok(count.unwrap_or(0_u32) as usize)
    }

    pub fn refused(&self, remote: &Remote) -> Result<Vec<OutboxEntry>> {
        self.rows(&format!("{OUTBOX} AND refusal NOTNULL"), [remote.number], read_entry)
    }

    /// An item that has changed again meanwhile stays in the outbox.
    pub fn settle(&self, remote: &Remote, entry: &OutboxEntry) -> Result<()> {
        let sql = "UPDATE shared SET never_sent = 0, withheld = 0, revision = nullif(revision, ?4), \
                   refusal = iif(revision = ?4, NULL, refusal) \
                   WHERE database = ?1 AND kind = ?2 AND id = ?3";
        self.execute(sql, (remote.number, entry.kind, &entry.id, entry.revision)).map(drop)
    }

    pub fn set_aside(
        &self,
        remote: &Remote,
        entry: &OutboxEntry,
        refusal: &Redacted,
    ) -> Result<()> {
        let sql = format!("UPDATE shared SET refusal = ?5 WHERE {THIS_REVISION}");
        self.execute(&sql, (remote.number, entry.kind, &entry.id, entry.revision, refusal))
            .map(drop)
    }

    pub fn retry_refused(&self, remote: &Remote) -> Result<()> {
        let sql = "UPDATE shared SET refusal = NULL WHERE database = ? AND revision NOTNULL \
            AND refusal NOTNULL";
        self.execute(sql, [remote.number]).map(drop)
    }
}

fn read_entry(row: &Row) -> rusqlite::Result<OutboxEntry> {
    Ok(OutboxEntry {
        kind: row.get("kind")?,
        id: row.get("id")?,
        revision: row.get("revision")?,
        is_personal: row.get("personal")?,
        refusal: row.get("refusal")?,
    })
}
