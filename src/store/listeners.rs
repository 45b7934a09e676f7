//! Who listens to which session, and what they have yet to hear.

use anyhow::Result;
use rusqlite::{Row, named_params};
use serde::{Deserialize, Serialize};

use super::Store;
use crate::model::session::SessionId;
use crate::named::named;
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

/// A listener of one session.
pub struct Subscription {
    pub listener: Listener,
    /// Whether it has been notified of the session's end.
    pub told_end: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum NotificationKind {
    TurnEnded,
    NeedsInput,
    Ended,
    Died,
}

named!(NotificationKind, "event");

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notification {
    pub id: String,
    /// Where the session runs.
    pub computer: String,
    pub session: SessionId,
    pub event: NotificationKind,
    pub text: Redacted,
    pub at: Timestamp,
    /// How many notifications in a row led to this one, itself included.
    pub hops: u32,
}

impl Store {
    /// A muted listener stays muted.
    pub fn add_listener(&self, target: &SessionId, listener: &Listener) -> Result<()> {
        let sql = "
            INSERT OR IGNORE INTO listeners (target, computer, listener, muted, told_end)
            VALUES (:target, :computer, :listener, 0, 0)";
        let params = named_params! {
            ":target": target,
            ":computer": listener.computer_column(),
            ":listener": listener.id,
        };
        self.execute(sql, params).map(drop)
    }

    pub fn set_muted(&self, target: &SessionId, listener: &Listener, muted: bool) -> Result<()> {
        let sql = "
            INSERT OR REPLACE INTO listeners (target, computer, listener, muted, told_end)
            VALUES (:target, :computer, :listener, :muted, 0)";
        let params = named_params! {
            ":target": target,
            ":computer": listener.computer_column(),
            ":listener": listener.id,
            ":muted": muted,
        };
        self.execute(sql, params).map(drop)
    }

    /// Those who are not muted.
    pub fn listeners(&self, target: &SessionId) -> Result<Vec<Subscription>> {
        let sql =
            "SELECT computer, listener, told_end FROM listeners WHERE target = ? AND NOT muted";
        self.rows(sql, [target], |row| {
            Ok(Subscription { listener: listener(row)?, told_end: row.get("told_end")? })
        })
    }

    pub fn set_told_end(&self, target: &SessionId, told: bool) -> Result<()> {
        let sql = "UPDATE listeners SET told_end = :told WHERE target = :target";
        self.execute(sql, named_params! { ":told": told, ":target": target }).map(drop)
    }

    /// Whether anyone listens, or has something to hear.
    pub fn has_listeners(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM listeners UNION ALL SELECT 1 FROM notifications", [])
    }

    /// Every session that has a listener, muted or not.
    pub fn listened_sessions(&self) -> Result<Vec<SessionId>> {
        self.rows("SELECT DISTINCT target FROM listeners", [], |row| row.get("target"))
    }

    pub fn remove_listeners_of(&self, target: &SessionId) -> Result<()> {
        self.execute("DELETE FROM listeners WHERE target = ?", [target]).map(drop)
    }

    /// Ends all that it listens to, and drops what it has not heard.
    pub fn remove_listener(&self, listener: &Listener) -> Result<()> {
        let params = named_params! {
            ":computer": listener.computer_column(),
            ":listener": listener.id,
        };
        for table in ["listeners", "notifications"] {
            let sql =
                format!("DELETE FROM {table} WHERE computer = :computer AND listener = :listener");
            self.execute(&sql, params)?;
        }
        Ok(())
    }

    pub fn add_notification(&self, listener: &Listener, notification: &Notification) -> Result<()> {
        let sql = "
            INSERT INTO notifications
                (computer, listener, id, source, session_id, event, text, at, hops)
            VALUES (:computer, :listener, :id, :source, :session_id, :event, :text, :at, :hops)";
        let params = named_params! {
            ":computer": listener.computer_column(),
            ":listener": listener.id,
            ":id": notification.id,
            ":source": notification.computer,
            ":session_id": notification.session,
            ":event": notification.event,
            ":text": notification.text,
            ":at": notification.at,
            ":hops": notification.hops,
        };
        self.execute(sql, params).map(drop)
    }

    /// Oldest first.
    pub fn notifications(&self, listener: &Listener) -> Result<Vec<Notification>> {
        let sql = "
            SELECT * FROM notifications
            WHERE computer = :computer AND listener = :listener ORDER BY rowid";
        let params = named_params! {
            ":computer": listener.computer_column(),
            ":listener": listener.id,
        };
        self.rows(sql, params, notification)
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
        let sql = "
            DELETE FROM notifications
            WHERE computer = :computer AND listener = :listener
                AND source = :source AND session_id = :session";
        let params = named_params! {
            ":computer": listener.computer_column(),
            ":listener": listener.id,
            ":source": source,
            ":session": session,
        };
        self.execute(sql, params).map(drop)
    }

    pub fn prune_notifications(&self, before: Timestamp) -> Result<()> {
        self.execute("DELETE FROM notifications WHERE at < ?", [before]).map(drop)
    }
}

fn listener(row: &Row) -> rusqlite::Result<Listener> {
    let computer: String = row.get("computer")?;
    Ok(Listener {
        computer: if computer.is_empty() { None } else { Some(computer) },
        id: row.get("listener")?,
    })
}

fn notification(row: &Row) -> rusqlite::Result<Notification> {
    Ok(Notification {
        id: row.get("id")?,
        computer: row.get("source")?,
        session: row.get("session_id")?,
        event: row.get("event")?,
        text: row.get("text")?,
        at: row.get("at")?,
        hops: row.get("hops")?,
    })
}
