//! Keeps the stored turns of a session whose transcript no longer holds them all, as when a backup
//! took its place, or it was deleted and made anew.
//!
//! Such a file is spliced on: the folds go on from where they were, what is already stored is
//! passed over, and new lines are numbered after the stored ones. Only a file that holds every
//! stored turn replaces them.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use anyhow::Result;

use super::batch::turn_of;
use crate::host::transcript::{DecoderState, ReadOptions, RecordReader};
use crate::host::wire::lines::{Line, Lines};
use crate::model::session::SessionId;
use crate::model::session::entry::Record;
use crate::store::{Checkpoint, Splice, Store, StoredTurn, TranscriptCursor};
use crate::text;
use crate::time::Timestamp;

/// What a turn is known by, in whichever file and on whichever line it stands.
#[derive(PartialEq, Eq, Hash)]
struct TurnKey {
    /// The host's id for its line, or else a hash of its text.
    name: String,
    at: Option<i64>,
}

impl TurnKey {
    fn new(name: String, at: Option<Timestamp>) -> Self {
        Self { name, at: at.map(|at| at.0) }
    }

    fn of(turn: StoredTurn) -> Self {
        Self::new(turn.uid.unwrap_or_else(|| text::fingerprint(&*turn.text)), turn.at)
    }

    /// Those of the record's turns.
    fn all_in(record: &Record) -> Vec<Self> {
        record.entries.iter().filter_map(|entry| turn_of(entry, record, 0)).map(Self::of).collect()
    }
}

/// The turns that were stored before a splice.
#[derive(Default)]
pub(super) struct KnownTurns(HashSet<TurnKey>);

impl KnownTurns {
    /// Empty unless the checkpoint is in a spliced file, and has yet to leave the stored turns behind.
    pub fn to_pass_over(store: &Store, id: &SessionId, checkpoint: &Checkpoint) -> Result<Self> {
        let Some(splice) = &checkpoint.splice else { return Ok(Self::default()) };
        if splice.in_new_turn && checkpoint.state.last_at > splice.last_at {
            return Ok(Self::default());
        }
        Self::up_to(store, id, splice.last_line)
    }

    fn up_to(store: &Store, id: &SessionId, line: u32) -> Result<Self> {
        Ok(Self(store.messages(id, 0, line)?.into_iter().map(TurnKey::of).collect()))
    }

    /// Whether the record was read before the splice. A tool call goes with the turn before it,
    /// unless it is newer than all that was read.
    pub fn cover(&self, record: &Record, splice: &mut Splice) -> bool {
        let keys = TurnKey::all_in(record);
        if keys.is_empty() {
            return !splice.in_new_turn && record.at <= splice.last_at;
        }
        splice.in_new_turn = !keys.iter().all(|key| self.0.contains(key));
        !splice.in_new_turn
    }
}

/// Whether reading the file from the top gives back all that is stored of the session.
pub(super) fn holds_all_stored(
    store: &Store,
    id: &SessionId,
    path: &Path,
    options: ReadOptions,
    is_spliced: bool,
) -> Result<bool> {
    let KnownTurns(mut missing) = KnownTurns::up_to(store, id, u32::MAX)?;
    let last_evidence = store.last_evidence(id)?;
    if missing.is_empty() && last_evidence.is_none() {
        return Ok(true);
    }
    let extent = store.secrets(id)?.watch(|| strike_off(&mut missing, path, options))?;
    let has_evidence = match last_evidence {
        // After a splice, the stored line numbers are no file's.
        Some(last) => last.at <= extent.last_at && (is_spliced || last.line <= extent.lines),
        None => true,
    };
    Ok(missing.is_empty() && has_evidence)
}

/// The line of the first stored turn that the file lacks.
pub(super) fn first_missing_line(
    store: &Store,
    id: &SessionId,
    path: &Path,
    options: ReadOptions,
) -> Result<Option<u32>> {
    let KnownTurns(mut missing) = KnownTurns::up_to(store, id, u32::MAX)?;
    store.secrets(id)?.watch(|| strike_off(&mut missing, path, options))?;
    let mut turns = store.messages(id, 0, u32::MAX)?.into_iter();
    Ok(turns.find_map(|turn| Some(turn.line).filter(|_| missing.contains(&TurnKey::of(turn)))))
}

/// How far a file goes.
#[derive(Default)]
struct Extent {
    lines: u32,
    last_at: Option<Timestamp>,
}

/// Takes the file's turns out of `missing`.
fn strike_off(
    missing: &mut HashSet<TurnKey>,
    path: &Path,
    options: ReadOptions,
) -> io::Result<Extent> {
    let mut lines = Lines::open(path)?;
    let mut reader = RecordReader::new(options, &DecoderState::default());
    let mut extent = Extent::default();
    while let Some(line) = lines.next()? {
        let records = match line {
            Line::Text(line) => reader.records(line),
            Line::TooLong => Vec::new(),
        };
        extent.lines += if lines.is_document { records.len() as u32 } else { 1 };
        for record in records {
            extent.last_at = extent.last_at.max(record.at);
            for key in TurnKey::all_in(&record) {
                missing.remove(&key);
            }
            // An earlier release may have taken for a turn what this one does not.
            if let Some(uid) = record.uid {
                missing.remove(&TurnKey::new(uid, record.at));
            }
        }
    }
    Ok(extent)
}

/// The checkpoint from which a file that lacks stored turns is read: at its top, and at the
/// session's end.
pub(super) fn splice_on(
    store: &Store,
    id: &SessionId,
    mut stored: Checkpoint,
) -> Result<Checkpoint> {
    let mut last_line = stored.cursor.lines;
    let mut last_at = stored.state.last_at;
    if let Some(turn) = store.last_messages(id, 1)?.pop() {
        last_line = last_line.max(turn.line);
        last_at = last_at.max(turn.at);
    }
    if let Some(evidence) = store.last_evidence(id)? {
        last_line = last_line.max(evidence.line);
        last_at = last_at.max(evidence.at);
    }
    // A session that came from an export has a brief and a title, though nothing has been read.
    if stored.cursor == TranscriptCursor::default() {
        stored.brief = store.brief(id)?.unwrap_or_default();
        if let Some(title) = store.session(id)?.and_then(|session| session.working_on.text) {
            stored.state.subject.resume_from(&title);
        }
    }
    if stored.state.input_offset.is_some() {
        stored.state.input_offset = Some(0);
    }
    Ok(Checkpoint {
        cursor: TranscriptCursor { bytes: 0, lines: last_line, mark: String::new() },
        decoder: DecoderState::default(),
        splice: Some(Splice { last_line, last_at, in_new_turn: false }),
        ..stored
    })
}
