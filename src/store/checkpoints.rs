//! How far each transcript has been read.

use anyhow::Result;

use super::Store;
use super::columns::Json;
use crate::host::transcript::Decoder;
use crate::model::learning::scanner::LessonScanner;
use crate::model::session::SessionId;
use crate::model::session::transcript_state::TranscriptState;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cursor {
    pub bytes: u64,
    pub lines: u32,
    /// A hash of the file's first bytes and of those before the cursor, to notice a replaced file.
    pub mark: String,
}

/// A cursor, with the state of the decoder and of both folds at that point.
#[derive(Debug, Default)]
pub struct Checkpoint {
    pub cursor: Cursor,
    pub decoder: Decoder,
    pub digest: TranscriptState,
    pub watch: LessonScanner,
}

impl Store {
    pub fn cursor(&self, id: &SessionId) -> Result<Cursor> {
        let cursor =
            self.row("SELECT bytes, lines, mark FROM readings WHERE session_id = ?", [id], cursor)?;
        Ok(cursor.unwrap_or_default())
    }

    pub fn digest(&self, id: &SessionId) -> Result<Option<TranscriptState>> {
        self.row("SELECT digest FROM readings WHERE session_id = ?", [id], |row| {
            Ok(row.get::<_, Json<_>>(0)?.0)
        })
    }

    pub fn reading(&self, id: &SessionId) -> Result<Checkpoint> {
        let reading = self.row(
            "SELECT bytes, lines, mark, digest, watch, decoder FROM readings WHERE session_id = ?",
            [id],
            |row| {
                Ok(Checkpoint {
                    cursor: cursor(row)?,
                    digest: row.get::<_, Json<_>>(3)?.0,
                    watch: row.get::<_, Json<_>>(4)?.0,
                    decoder: row.get::<_, Json<_>>(5)?.0,
                })
            },
        )?;
        Ok(reading.unwrap_or_default())
    }

    pub fn save_reading(
        &self,
        id: &SessionId,
        Checkpoint { cursor, decoder, digest, watch }: &Checkpoint,
    ) -> Result<()> {
        let row = (
            id,
            cursor.bytes as i64,
            cursor.lines,
            &cursor.mark,
            Json(digest),
            Json(watch),
            Json(decoder),
        );
        self.execute("INSERT OR REPLACE INTO readings VALUES (?, ?, ?, ?, ?, ?, ?)", row).map(drop)
    }
}

fn cursor(row: &rusqlite::Row) -> rusqlite::Result<Cursor> {
    Ok(Cursor { bytes: row.get::<_, i64>(0)? as u64, lines: row.get(1)?, mark: row.get(2)? })
}
