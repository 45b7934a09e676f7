//! The audit of what each session was shown.

use anyhow::Result;
use serde::Serialize;

use super::{Item, Store};
use crate::model::session::SessionId;
use crate::time::Timestamp;

#[derive(Debug, Serialize)]
pub struct Shown {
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
        (kind, id): (Item, &str),
        hook: &str,
        at: Timestamp,
    ) -> Result<()> {
        let sql = "INSERT INTO shown VALUES (?, ?, ?, ?, ?, 1, NULL) ON CONFLICT DO UPDATE SET in_context = 1";
        self.execute(sql, (to, id, kind, hook, at)).map(drop)
    }

    /// The ids of what the session was shown since its last compaction.
    pub fn in_context(&self, session: &SessionId) -> Result<Vec<String>> {
        self.rows("SELECT id FROM shown WHERE session_id = ? AND in_context", [session], |row| {
            row.get(0)
        })
    }

    pub fn clear_context(&self, session: &SessionId) -> Result<()> {
        self.execute(
            "DELETE FROM scratch WHERE session_id = ? AND note NOT LIKE 'edited:%'",
            [session],
        )?;
        self.execute("UPDATE shown SET in_context = 0 WHERE session_id = ?", [session]).map(drop)
    }

    pub fn shown(&self, session: &SessionId) -> Result<Vec<Shown>> {
        self.rows(
            "SELECT kind, id, hook, at, rating FROM shown WHERE session_id = ? ORDER BY at",
            [session],
            |row| {
                Ok(Shown {
                    kind: row.get(0)?,
                    id: row.get(1)?,
                    hook: row.get(2)?,
                    at: row.get(3)?,
                    rating: row.get(4)?,
                })
            },
        )
    }

    pub fn mark_rated(&self, session: &SessionId, id: &str, rating: i32) -> Result<()> {
        self.execute(
            "UPDATE shown SET rating = ? WHERE session_id = ? AND id = ?",
            (rating, session, id),
        )
        .map(drop)
    }
}
