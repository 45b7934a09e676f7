//! The audit of what each session was shown.

use anyhow::Result;
use rusqlite::named_params;
use serde::Serialize;

use super::{Item, Store};
use crate::model::learning::{Learning, LearningId};
use crate::model::session::SessionId;
use crate::text;
use crate::time::Timestamp;

#[derive(Debug, Serialize)]
pub struct ShownItem {
    pub kind: Item,
    pub id: String,
    pub hook: String,
    #[serde(serialize_with = "crate::time::as_rfc3339")]
    pub at: Timestamp,
    pub rating: Option<i32>,
}

impl Store {
    pub fn mark_shown(
        &self,
        to: &SessionId,
        kind: Item,
        id: &str,
        hook: &str,
        at: Timestamp,
    ) -> Result<()> {
        let sql = "INSERT INTO shown VALUES (:session_id, :id, :kind, :hook, :at, 1, NULL, 0, NULL) \
                   ON CONFLICT DO UPDATE SET in_context = 1";
        let values = named_params! {
            ":session_id": to,
            ":id": id,
            ":kind": kind,
            ":hook": hook,
            ":at": at,
        };
        self.execute(sql, values)?;
        Ok(())
    }

    /// Keeps a hash of the words in which a learning was shown.
    pub fn mark_words(&self, to: &SessionId, id: &LearningId, words: &str) -> Result<()> {
        let sql = "UPDATE shown SET words = ? WHERE session_id = ? AND id = ?";
        self.execute(sql, (text::fingerprint(words), to, id))?;
        Ok(())
    }

    /// Where the words were not kept, any change counts.
    pub fn was_told_other_words(&self, to: &SessionId, learning: &Learning) -> Result<bool> {
        self.exists(
            "SELECT 1 FROM shown WHERE session_id = ? AND id = ? AND coalesce(words != ?, at < ?)",
            (to, &learning.id, text::fingerprint(&*learning.content), learning.updated_at),
        )
    }

    /// Notes that a thread which was shown was offered as work to take up.
    pub fn mark_offered(&self, to: &SessionId, thread: &SessionId) -> Result<()> {
        self.execute("UPDATE shown SET offered = 1 WHERE session_id = ? AND id = ?", (to, thread))?;
        Ok(())
    }

    pub fn offered_threads(&self, to: &SessionId) -> Result<Vec<SessionId>> {
        let sql = "SELECT id FROM shown WHERE session_id = ? AND kind = ? AND offered";
        self.rows(sql, (to, Item::Session), |row| row.get("id"))
    }

    /// The ids of what the session was shown since its last compaction.
    pub fn in_context(&self, session: &SessionId) -> Result<Vec<String>> {
        self.rows("SELECT id FROM shown WHERE session_id = ? AND in_context", [session], |row| {
            row.get("id")
        })
    }

    pub fn take_from_context(&self, session: &SessionId, id: &str) -> Result<()> {
        self.execute(
            "UPDATE shown SET in_context = 0 WHERE session_id = ? AND id = ?",
            (session, id),
        )?;
        Ok(())
    }

    pub fn clear_context(&self, session: &SessionId) -> Result<()> {
        self.execute(
            "DELETE FROM scratch WHERE session_id = ? \
             AND (note LIKE 'told:%' OR note LIKE 'fix:%' OR note LIKE 'warned:%')",
            [session],
        )?;
        self.execute("UPDATE shown SET in_context = 0 WHERE session_id = ?", [session])?;
        Ok(())
    }

    pub fn shown(&self, session: &SessionId) -> Result<Vec<ShownItem>> {
        self.rows(
            "SELECT kind, id, hook, at, rating FROM shown WHERE session_id = ? ORDER BY at",
            [session],
            |row| {
                Ok(ShownItem {
                    kind: row.get("kind")?,
                    id: row.get("id")?,
                    hook: row.get("hook")?,
                    at: row.get("at")?,
                    rating: row.get("rating")?,
                })
            },
        )
    }

    pub fn mark_rated(&self, session: &SessionId, id: &str, rating: i32) -> Result<()> {
        self.execute(
            "UPDATE shown SET rating = ? WHERE session_id = ? AND id = ?",
            (rating, session, id),
        )?;
        Ok(())
    }
}
