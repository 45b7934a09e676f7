//! Undoes what turns gave us that were later taken back.
//!
//! The folds cannot run backwards. So the file is searched for all of its rewinds, and read again
//! from the top without those lines.

use std::io;
use std::path::Path;

use anyhow::Result;

use super::splice;
use super::transcript::TranscriptSource;
use crate::host::database;
use crate::host::transcript::{DecoderState, ReadOptions, RecordReader};
use crate::host::wire::lines::{Line, Lines};
use crate::memory::forget;
use crate::model::session::Session;
use crate::model::session::rewind::Rewinds;
use crate::store::{Checkpoint, Store};

pub struct Scan {
    pub rewinds: Rewinds,
    /// Where the last line that was taken back ends.
    dropped_until: u64,
    /// The first of the stored lines that the host has taken out of its history.
    gone_from: Option<u32>,
}

impl Scan {
    pub fn lines_kept(&self) -> u32 {
        self.gone_from.map_or(0, |line| line.saturating_sub(1))
    }
}

/// A host that keeps its history in a database takes a turn back by hiding or deleting its rows.
/// None if stored turns are missing for another reason, as when a backup took the database's place.
pub fn of_rows(
    store: &Store,
    source: &TranscriptSource,
    options: ReadOptions,
    spliced: &Checkpoint,
) -> Result<Option<Scan>> {
    let last_read = spliced.splice.as_ref().and_then(|splice| splice.last_at);
    if !database::has_gone_back(source.path, last_read)? {
        return Ok(None);
    }
    let gone_from = splice::first_missing_line(store, source.session, source.path, options)?;
    let whole = Scan { dropped_until: u64::MAX, gone_from, rewinds: Rewinds::default() };
    Ok(gone_from.map(|_| whole))
}

pub fn scan(path: &Path, options: ReadOptions) -> io::Result<Scan> {
    let mut lines = Lines::open(path)?;
    let mut reader = RecordReader::new(options, &DecoderState::default());
    let mut rewinds = Rewinds::default();
    let (mut last_rewind, mut dropped_until) = (0, 0);
    loop {
        let (offset, number) = (lines.offset, lines.newlines + 1);
        let records = match lines.next()? {
            Some(Line::Text(line)) => reader.records(line),
            Some(Line::TooLong) => continue,
            None => break,
        };
        for record in &records {
            if rewinds.observe(record, number) {
                (last_rewind, dropped_until) = (number, offset);
            }
        }
    }
    Ok(Scan {
        rewinds: Rewinds::settled(rewinds.dropped, last_rewind),
        dropped_until,
        gone_from: None,
    })
}

pub fn undo(store: &Store, session: &mut Session, scan: &Scan) -> Result<()> {
    session.forget_derived();
    session.local.pending.forget_before(scan.dropped_until);
    forget_learnings(store, session, |line| {
        scan.rewinds.drops(line) || scan.gone_from.is_some_and(|first| line >= first)
    })
}

/// A learning stays if somebody has taken it up, or if it was seen elsewhere too.
pub fn forget_learnings(
    store: &Store,
    session: &Session,
    is_dropped: impl Fn(u32) -> bool,
) -> Result<()> {
    for learning in store.learnings_of_session(&session.id)? {
        if learning.line.is_some_and(&is_dropped) {
            forget::taken_back(store, &learning)?;
        }
    }
    Ok(())
}
