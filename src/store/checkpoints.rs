//! How far each transcript has been read.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use rusqlite::named_params;
use serde::{Deserialize, Serialize};

use super::columns::Json;
use super::named_row::{NamedRow, by_name};
use super::{Item, Store};
use crate::host::transcript::DecoderState;
use crate::model::learning::scanner::LessonScanner;
use crate::model::session::SessionId;
use crate::model::session::brief::Brief;
use crate::model::session::rewind::Rewinds;
use crate::model::session::subagent::Subagents;
use crate::model::session::transcript_state::TranscriptState;
use crate::time::Timestamp;

/// Raise this when a release finds more in the same lines. Sessions that an older reader read are
/// then read again in the background.
const READER_VERSION: u32 = 3;

/// The version of the reader that began a checkpoint.
#[derive(Clone, Debug)]
pub struct ReaderVersion(u32);

impl Default for ReaderVersion {
    fn default() -> Self {
        Self(READER_VERSION)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TranscriptCursor {
    pub bytes: u64,
    /// The session's lines so far. They are the file's, unless it was spliced on.
    pub lines: u32,
    /// A hash of the file's first bytes and of those before the cursor, to notice a replaced file.
    pub mark: String,
}

/// Where a session stood when it went on in a file that lacks some of its stored turns.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Splice {
    pub last_line: u32,
    pub last_at: Option<Timestamp>,
    /// The turn before the cursor was not among the stored ones.
    pub in_new_turn: bool,
}

/// What decides whether a line of the transcript counts for the session.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Course {
    pub rewinds: Rewinds,
    pub whereabouts: Whereabouts,
    pub screening: Screening,
    #[serde(skip_serializing_if = "Subagents::is_empty")]
    pub subagents: Subagents,
    /// Hashes of the newest plans, tasks and reports. Hosts write each of them more than once.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kept_texts: Vec<String>,
}

/// How far a session has had to do with excluded projects.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Screening {
    /// The turn at the cursor, and the line on which it began.
    pub turn: Exposure,
    pub first_line: Option<u32>,
    /// Some turn has been withheld, in part or whole.
    pub has_withheld: bool,
}

/// What a turn has to do with excluded projects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Exposure {
    #[default]
    Clear,
    /// It touched one, and files outside them too.
    Mixed,
    Whole,
}

/// The folders in which a host's session has run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Whereabouts {
    pub first: Option<String>,
    pub latest: Option<String>,
    /// Whether the latest is in this session's project. None before the first turn.
    pub is_here: Option<bool>,
    /// An earlier release took the lines up to this one for the session's, and they stay so.
    pub settled_to: u32,
}

/// A cursor, with the state of the decoder and of the folds at that point.
#[derive(Clone, Debug, Default)]
pub struct Checkpoint {
    pub cursor: TranscriptCursor,
    pub decoder: DecoderState,
    pub state: TranscriptState,
    pub scanner: LessonScanner,
    pub brief: Brief,
    pub reader: ReaderVersion,
    pub splice: Option<Splice>,
    pub course: Course,
}

impl Checkpoint {
    pub fn is_outdated(&self) -> bool {
        self.reader.0 < READER_VERSION
    }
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

    pub fn subagents(&self, id: &SessionId) -> Result<Subagents> {
        let sql = "SELECT course->'subagents' AS subagents FROM readings WHERE session_id = ?";
        let found: Option<Option<Json<Subagents>>> =
            self.row(sql, [id], |row| row.get("subagents"))?;
        Ok(found.flatten().map(|Json(subagents)| subagents).unwrap_or_default())
    }

    /// The sessions of this computer whose transcript has been read, by its path.
    pub fn sessions_by_transcript(&self) -> Result<HashMap<PathBuf, SessionId>> {
        let sql = "SELECT id, local->>'transcript' AS path FROM sessions \
                   JOIN readings ON session_id = id WHERE path NOTNULL AND local->>'part_of' ISNULL";
        let rows =
            self.rows(sql, [], |row| Ok((row.get::<_, String>("path")?.into(), row.get("id")?)))?;
        Ok(rows.into_iter().collect())
    }

    pub fn checkpoint(&self, id: &SessionId) -> Result<Checkpoint> {
        let sql = "SELECT * FROM readings WHERE session_id = ?";
        let Some(checkpoint) = self.row(sql, [id], by_name(checkpoint))? else {
            return Ok(Checkpoint::default());
        };
        Ok(Checkpoint { brief: self.brief(id)?.unwrap_or_default(), ..checkpoint })
    }

    pub fn has_outdated_sessions(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM readings WHERE tried_by < ?", [READER_VERSION])
    }

    /// Those that this reader has not tried to read again, oldest first.
    pub fn outdated_sessions(&self) -> Result<Vec<SessionId>> {
        let sql = "SELECT session_id FROM readings LEFT JOIN sessions ON id = session_id \
                   WHERE tried_by < ? ORDER BY last_heartbeat";
        self.rows(sql, [READER_VERSION], |row| row.get("session_id"))
    }

    pub fn give_up_rereading(&self, id: &SessionId) -> Result<()> {
        let sql = "UPDATE readings SET tried_by = ?1 WHERE session_id = ?2 AND tried_by < ?1";
        self.execute(sql, (READER_VERSION, id))?;
        Ok(())
    }

    /// For a session whose lines no longer are those of the transcript here.
    pub fn delete_checkpoint(&self, id: &SessionId) -> Result<()> {
        self.execute("DELETE FROM readings WHERE session_id = ?", [id]).map(drop)
    }

    pub fn save_checkpoint(&self, id: &SessionId, checkpoint: &Checkpoint) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO readings VALUES \
                   (:session_id, :bytes, :lines, :mark, :digest, :watch, :decoder, :reader, :reader, \
                   :splice, :course)";
        let values = named_params! {
            ":session_id": id,
            ":bytes": checkpoint.cursor.bytes as i64,
            ":lines": checkpoint.cursor.lines,
            ":mark": checkpoint.cursor.mark,
            ":digest": Json(&checkpoint.state),
            ":watch": Json(&checkpoint.scanner),
            ":decoder": Json(&checkpoint.decoder),
            ":reader": checkpoint.reader.0,
            ":splice": checkpoint.splice.as_ref().map(Json),
            ":course": Json(&checkpoint.course),
        };
        self.execute(sql, values)?;
        // Its brief and its commits travel with it.
        self.owe_folder(Item::Session, id.as_str())?;
        // It would hold only the lines that were read since the upgrade.
        if checkpoint.is_outdated() && self.brief(id)?.is_none() {
            return Ok(());
        }
        self.save_brief(id, &checkpoint.brief)
    }
}

fn cursor(row: &NamedRow) -> rusqlite::Result<TranscriptCursor> {
    let bytes: i64 = row.get("bytes")?;
    Ok(TranscriptCursor { bytes: bytes as u64, lines: row.get("lines")?, mark: row.get("mark")? })
}

fn checkpoint(row: &NamedRow) -> rusqlite::Result<Checkpoint> {
    let splice: Option<Json<Splice>> = row.get("splice")?;
    let course: Option<Json<Course>> = row.get("course")?;
    Ok(Checkpoint {
        course: course.map(|Json(course)| course).unwrap_or_default(),
        splice: splice.map(|Json(splice)| splice),
        cursor: cursor(row)?,
        state: row.json("digest")?,
        scanner: row.json("watch")?,
        decoder: row.json("decoder")?,
        brief: Brief::default(),
        reader: ReaderVersion(row.get("reader")?),
    })
}
