//! How far each transcript has been read.

use anyhow::Result;
use rusqlite::named_params;

use super::Store;
use super::columns::Json;
use super::named_row::{NamedRow, by_name};
use crate::host::transcript::DecoderState;
use crate::model::learning::scanner::LessonScanner;
use crate::model::session::SessionId;
use crate::model::session::transcript_state::TranscriptState;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TranscriptCursor {
    pub bytes: u64,
    pub lines: u32,
    /// A hash of the file's first bytes and of those before the cursor, to notice a replaced file.
    pub mark: String,
}

/// A cursor, with the state of the decoder and of both folds at that point.
#[derive(Debug, Default)]
pub struct Checkpoint {
    pub cursor: TranscriptCursor,
    pub decoder: DecoderState,
    pub digest: TranscriptState,
    pub watch: LessonScanner,
}

impl Store {
    pub fn cursor(&self, id: &SessionId) -> Result<TranscriptCursor> {
        let sql = "SELECT bytes, lines, mark FROM readings WHERE session_id = ?";
        Ok(self.row(sql, [id], by_name(cursor))?.unwrap_or_default())
    }

    pub fn transcript_state(&self, id: &SessionId) -> Result<Option<TranscriptState>> {
        let sql = "SELECT digest FROM readings WHERE session_id = ?";
        self.row(sql, [id], by_name(|row| row.json("digest")))
    }

    pub fn checkpoint(&self, id: &SessionId) -> Result<Checkpoint> {
        let sql = "SELECT * FROM readings WHERE session_id = ?";
        Ok(self.row(sql, [id], by_name(checkpoint))?.unwrap_or_default())
    }

    pub fn save_checkpoint(&self, id: &SessionId, checkpoint: &Checkpoint) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO readings \
                   VALUES (:session_id, :bytes, :lines, :mark, :digest, :watch, :decoder)";
        let values = named_params! {
            ":session_id": id,
            ":bytes": checkpoint.cursor.bytes as i64,
            ":lines": checkpoint.cursor.lines,
            ":mark": checkpoint.cursor.mark,
            ":digest": Json(&checkpoint.digest),
            ":watch": Json(&checkpoint.watch),
            ":decoder": Json(&checkpoint.decoder),
        };
        self.execute(sql, values)?;
        Ok(())
    }
}

fn cursor(row: &NamedRow) -> rusqlite::Result<TranscriptCursor> {
    let bytes: i64 = row.get("bytes")?;
    Ok(TranscriptCursor { bytes: bytes as u64, lines: row.get("lines")?, mark: row.get("mark")? })
}

fn checkpoint(row: &NamedRow) -> rusqlite::Result<Checkpoint> {
    Ok(Checkpoint {
        cursor: cursor(row)?,
        digest: row.json("digest")?,
        watch: row.json("watch")?,
        decoder: row.json("decoder")?,
    })
}
