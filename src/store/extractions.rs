//! The turns that wait for the model extractor.

use anyhow::Result;
use rusqlite::named_params;

use super::Store;
use super::columns::Json;
use super::named_row::{NamedRow, by_name};
use crate::config::ModelExtractor;
use crate::model::session::SessionId;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

#[derive(Clone, Debug)]
pub struct Extraction {
    pub session: SessionId,
    /// The turns after `read_line`, up to and with `due_line`, are still to be read.
    pub read_line: u32,
    pub due_line: u32,
    pub settings: ModelExtractor,
    pub attempts: u32,
    /// With no `attempts`, it is why the model was unavailable.
    pub error: Option<Redacted>,
}

impl Store {
    /// Adds the lines after `after`, up to and with `until`, to those that wait.
    pub fn queue_extraction(
        &self,
        id: &SessionId,
        after: u32,
        until: u32,
        settings: &ModelExtractor,
    ) -> Result<()> {
        let sql = "INSERT INTO extractions \
                   VALUES (:session_id, :after, :until, :settings, 0, NULL) \
                   ON CONFLICT DO UPDATE \
                   SET read_line = min(read_line, :after), due_line = :until, settings = :settings";
        let values = named_params! {
            ":session_id": id,
            ":after": after,
            ":until": until,
            ":settings": Json(settings),
        };
        self.execute(sql, values)?;
        Ok(())
    }

    pub fn extractions(&self) -> Result<Vec<Extraction>> {
        self.rows("SELECT * FROM extractions ORDER BY attempts", [], by_name(extraction))
    }

    pub fn advance_extraction(&self, id: &SessionId, line: u32) -> Result<()> {
        self.write(|store| {
            store.execute(
                "UPDATE extractions SET read_line = ?, attempts = 0, error = NULL \
                 WHERE session_id = ?",
                (line, id),
            )?;
            let sql = "DELETE FROM extractions WHERE session_id = ? AND read_line >= due_line";
            store.execute(sql, [id])?;
            Ok(())
        })
    }

    /// The model was unavailable, which is no fault of these turns.
    pub fn postpone_extraction(
        &self,
        id: &SessionId,
        error: &Redacted,
        at: Timestamp,
    ) -> Result<()> {
        self.write(|store| {
            let sql = "UPDATE extractions SET attempts = 0, error = ? WHERE session_id = ?";
            store.execute(sql, (error, id))?;
            store
                .execute("INSERT OR REPLACE INTO notices VALUES ('model unavailable', ?)", [at])?;
            Ok(())
        })
    }

    pub fn was_model_unavailable(&self, since: Timestamp, until: Timestamp) -> Result<bool> {
        let sql = "SELECT 1 FROM notices WHERE name = 'model unavailable' AND at BETWEEN ? AND ?";
        self.exists(sql, (since, until))
    }

    pub fn fail_extraction(&self, id: &SessionId, error: &Redacted) -> Result<()> {
        self.execute(
            "UPDATE extractions SET attempts = attempts + 1, error = ? WHERE session_id = ?",
            (error, id),
        )?;
        Ok(())
    }
}

fn extraction(row: &NamedRow) -> rusqlite::Result<Extraction> {
    Ok(Extraction {
        session: row.get("session_id")?,
        read_line: row.get("read_line")?,
        due_line: row.get("due_line")?,
        settings: row.json("settings")?,
        attempts: row.get("attempts")?,
        error: row.get("error")?,
    })
}
