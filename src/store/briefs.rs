//! Sessions' briefs.

use anyhow::Result;
use rusqlite::named_params;

use super::columns::Json;
use super::named_row::by_name;
use super::{Remote, Store};
use crate::model::session::SessionId;
use crate::model::session::brief::Brief;

/// Puts sessions that a database has back in its outbox. A brief travels in its session's row.
const OWE: &str = "UPDATE shared SET refusal = NULL, \
                   revision = (SELECT revision FROM databases WHERE number = database) \
                   WHERE kind = 'session'";

impl Store {
    pub fn brief(&self, id: &SessionId) -> Result<Option<Brief>> {
        let sql = "SELECT brief FROM briefs WHERE session_id = ?";
        self.row(sql, [id], by_name(|row| row.json("brief")))
    }

    pub fn save_brief(&self, id: &SessionId, brief: &Brief) -> Result<()> {
        let sql = "INSERT INTO briefs VALUES (?1, 0, ?2) \
                   ON CONFLICT DO UPDATE SET pulled = 0, brief = ?2 WHERE brief != ?2";
        if self.execute(sql, (id, Json(brief)))? > 0 {
            self.owe_brief(id)?;
        }
        Ok(())
    }

    /// Keeps the brief in another computer's row. One that was pulled goes when the row has none.
    pub fn keep_pulled_brief(&self, id: &SessionId, brief: Option<&Brief>) -> Result<()> {
        if let Some(brief) = brief {
            self.execute("INSERT OR REPLACE INTO briefs VALUES (?, 1, ?)", (id, Json(brief)))?;
        } else {
            self.execute("DELETE FROM briefs WHERE session_id = ? AND pulled", [id])?;
        }
        Ok(())
    }

    /// When the setting has changed, the rows that are to gain or lose a brief are sent again.
    pub fn set_shares_briefs(&self, remote: &Remote, shares: bool) -> Result<()> {
        let values = named_params! { ":database": remote.number, ":shares": shares };
        let sql = "SELECT 1 FROM databases WHERE number = :database AND shares_briefs = :shares";
        if self.exists(sql, values)? {
            return Ok(());
        }
        self.write(|store| {
            let sql = "UPDATE databases SET shares_briefs = :shares WHERE number = :database";
            store.execute(sql, values)?;
            store.next_revision()?;
            let sql = format!(
                "{OWE} AND database = :database AND id IN (SELECT id FROM sessions \
                 WHERE NOT remote AND (open OR (closed_at NOTNULL AND NOT :shares)))"
            );
            store.execute(&sql, values)?;
            Ok(())
        })
    }

    /// Owes an unfinished session of ours to the databases that get briefs.
    pub fn owe_brief(&self, id: &SessionId) -> Result<()> {
        if !self.exists("SELECT 1 FROM databases WHERE shares_briefs", [])? {
            return Ok(());
        }
        self.next_revision()?;
        let sql = format!(
            "{OWE} AND database IN (SELECT number FROM databases WHERE shares_briefs) \
             AND id = (SELECT id FROM sessions WHERE id = ? AND open AND NOT remote)"
        );
        self.execute(&sql, [id])?;
        Ok(())
    }
}
