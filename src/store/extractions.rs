//! The turns that wait for the model extractor.

use anyhow::Result;

use super::Store;
use super::columns::Json;
use crate::config::ModelExtractor;
use crate::model::session::SessionId;
use crate::text::redact::Redacted;

#[derive(Clone, Debug)]
pub struct Extraction {
    pub session: SessionId,
    /// The turns after `read_line`, up to and with `due_line`, are still to be read.
    pub read_line: u32,
    pub due_line: u32,
    pub settings: ModelExtractor,
    pub attempts: u32,
    pub error: Option<Redacted>,
}

impl Store {
    /// Adds lines to those that wait.
    pub fn queue_extraction(
        &self,
        id: &SessionId,
        (after, until): (u32, u32),
        settings: &ModelExtractor,
    ) -> Result<()> {
        let sql = "INSERT INTO extractions VALUES (?1, ?2, ?3, ?4, 0, NULL) \
                   ON CONFLICT DO UPDATE SET read_line = min(read_line, ?2), due_line = ?3, settings = ?4";
        self.execute(sql, (id, after, until, Json(settings))).map(drop)
    }

    pub fn extractions(&self) -> Result<Vec<Extraction>> {
        self.rows("SELECT * FROM extractions ORDER BY attempts", [], |row| {
            Ok(Extraction {
                session: row.get(0)?,
                read_line: row.get(1)?,
                due_line: row.get(2)?,
                settings: row.get::<_, Json<_>>(3)?.0,
                attempts: row.get(4)?,
                error: row.get(5)?,
            })
        })
    }

    pub fn advance_extraction(&self, id: &SessionId, line: u32) -> Result<()> {
        self.write(|store| {
            store.execute(
                "UPDATE extractions SET read_line = ?, attempts = 0, error = NULL WHERE session_id = ?",
                (line, id),
            )?;
            store
                .execute("DELETE FROM extractions WHERE session_id = ? AND read_line >= due_line", [id])
                .map(drop)
        })
    }

    pub fn fail_extraction(&self, id: &SessionId, error: &Redacted) -> Result<()> {
        self.execute(
            "UPDATE extractions SET attempts = attempts + 1, error = ? WHERE session_id = ?",
            (error, id),
        )
        .map(drop)
    }
}
