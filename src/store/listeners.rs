//! Who listens to which session, and what they have yet to hear.

use anyhow::Result;
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use super::Store;
use crate::model::session::SessionId;
use crate::named::named_enum;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

#[derive(Clone, Debug, PartialEq)]
pub struct Listener {
    /// None for this computer.
    pub computer: Option<String>,
    /// A session's or a worker's id, or a name for a caller that has neither.
    pub id: String,
}

impl Listener {
    pub fn local(id: impl ToString) -> Self {
        Self { computer: None, id: id.to_string() }
    }

    fn computer_column(&self) -> &str {
        self.computer.as_deref().unwrap_or_default()
    }
}

named_enum! {
    pub enum Event as "event" {
        TurnEnded = "turn_ended",
        NeedsInput = "needs_input",
        Ended = "ended",
        Died = "died",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notification {
    pub id: String,
    /// Where the session runs.
    pub computer: String,
    pub session: SessionId,
    pub event: Event,
    pub text: Redacted,
    pub at: Timestamp,
    /// How many notifications in a row led to this one, itself included.
    pub hops: u32,
}

impl Store {
    /// A muted listener stays muted.
    pub fn add_listener(&self, target: &SessionId, listener: &Listener) -> Result<()> {
        let row = (target, listener.computer_column(), &listener.id);
        self.execute("INSERT OR IGNORE INTO listeners VALUES (?, ?, ?, 0, 0)", row).map(drop)
    }

    pub fn set_muted(&self, target: &SessionId, listener: &Listener, muted: bool) -> Result<()> {
        let row = (target, listener.computer_column(), &listener.id, muted);
        self.execute("INSERT OR REPLACE INTO listeners VALUES (?, ?, ?, ?, 0)", row).map(drop)
    }

    /// Those who are not muted, each with whether it has heard of the session's end.
    pub fn listeners(&self, target: &SessionId) -> Result<Vec<(Listener, bool)>> {
        let sql =
            "SELECT computer, listener, told_end FROM listeners WHERE target = ? AND NOT muted";
        self.rows(sql, [target], |row| Ok((listener(row)?, row.get(2)?)))
    }

    pub fn set_told_end(&self, target: &SessionId, told: bool) -> Result<()> {
        self.execute("UPDATE listeners SET told_end = ? WHERE target = ?", (told, target)).map(drop)
    }

    /// Whether anyone listens, or has something to hear.
    pub fn has_listeners(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM listeners UNION ALL SELECT 1 FROM notifications", [])
    }

    /// Every session that has a listener, muted or not.
    pub fn listened_sessions(&self) -> Result<Vec<SessionId>> {
        self.rows("SELECT DISTINCT target FROM listeners", [], |row| row.get(0))
    }

    pub fn remove_listeners_of(&self, target: &SessionId) -> Result<()> {
        self.execute("DELETE FROM listeners WHERE target = ?", [target]).map(drop)
    }

    /// Ends all that it listens to, and drops what it has not heard.
    pub fn remove_listener(&self, listener: &Listener) -> Result<()> {
        ["listeners", "notifications"].iter().try_for_each(|table| {
            let sql = format!("DELETE FROM {table} WHERE computer = ? AND listener = ?");
            self.execute(&sql, (listener.computer_column(), &listener.id)).map(drop)
        })
    }

    pub fn add_notification(&self, listener: &Listener, notification: &Notification) -> Result<()> {
        let Notification { id, computer, session, event, text, at, hops } = notification;
        let row = params![
            listener.computer_column(),
            listener.id,
            id,
            computer,
            session,
            event,
            text,
            at,
            hops
        ];
        self.execute("INSERT INTO notifications VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row).map(drop)
    }

    /// Oldest first.
    pub fn notifications(&self, listener: &Listener) -> Result<Vec<Notification>> {
        let sql = "SELECT * FROM notifications WHERE computer = ? AND listener = ? ORDER BY rowid";
        self.rows(sql, (listener.computer_column(), &listener.id), notification)
    }

    /// Those for listeners on other computers, oldest first.
    pub fn outgoing_notifications(&self) -> Result<Vec<(Listener, Notification)>> {
        let sql = "SELECT * FROM notifications WHERE computer != '' ORDER BY rowid";
        self.rows(sql, [], |row| Ok((listener(row)?, notification(row)?)))
    }

    pub fn remove_notification(&self, id: &str) -> Result<()> {
        self.execute("DELETE FROM notifications WHERE id = ?", [id]).map(drop)
    }

    /// Drops what the listener has not heard from one session.
    pub fn drop_notifications(
        &self,
        listener: &Listener,
        source: &str,
        session: &SessionId,
    ) -> Result<()> {
        let sql = "DELETE FROM notifications WHERE computer = ? AND listener = ? AND source = ? AND session_id = ?";
        self.execute(sql, (listener.computer_column(), &listener.id, source, session)).map(drop)
    }

    pub fn prune_notifications(&self, before: Timestamp) -> Result<()> {
        self.execute("DELETE FROM notifications WHERE at < ?", [before]).map(drop)
    }
}

fn listener(row: &Row) -> rusqlite::Result<Listener> {
    Ok(Listener {
        computer: Some(row.get(0)?).filter(|name: &String| !name.is_empty()),
        id: row.get(1)?,
    })
}

fn notification(row: &Row) -> rusqlite::Result<Notification> {
    Ok(Notification {
        id: row.get(2)?,
        computer: row.get(3)?,
        session: row.get(4)?,
        event: row.get(5)?,
        text: row.get(6)?,
        at: row.get(7)?,
        hops: row.get(8)?,
    })
}
