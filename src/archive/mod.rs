//! Exports: writing the store out, and taking an export back in.

mod format;
pub mod markdown;
mod owners;
pub mod restore;

use std::io::Write;

use anyhow::Result;

use crate::config::Config;
use crate::continuity::brief;
use crate::history::snapshot::Snapshot;
use crate::memory::record::{EvidenceRecord, LearningRecord, SessionRecord, TurnRecord};
use crate::model::session::brief::Brief;
use crate::store::{Scope, Store};
use format::{ExportLine, OfSession};

/// JSON Lines, oldest first. The same store always gives the same bytes.
pub fn write(
    out: &mut dyn Write,
    store: &Store,
    config: &Config,
    scope: &Scope,
    snapshot: &Snapshot,
) -> Result<()> {
    write_line(out, ExportLine::Header { version: format::VERSION })?;
    for tombstone in store.tombstones(scope)? {
        write_line(out, ExportLine::Forgotten(tombstone))?;
    }
    for session in snapshot.sessions.iter().rev() {
        let parts = Some(brief::own_parts(store, config, session)?)
            .filter(|parts| *parts != Brief::default());
        let line = SessionRecord::of(store, session, parts)?;
        write_line(out, ExportLine::Session(Box::new(line)))?;
        for turn in store.turns(&session.id, 0, u32::MAX)? {
            let (session_id, record) = (session.id.to_string(), TurnRecord::of(turn));
            write_line(out, ExportLine::Turn(OfSession { session_id, record }))?;
        }
        for evidence in store.evidence(&session.id, 0, u32::MAX)? {
            let (session_id, record) = (session.id.to_string(), EvidenceRecord::of(evidence));
            write_line(out, ExportLine::Evidence(OfSession { session_id, record }))?;
        }
    }
    for learning in snapshot.learnings.iter().rev() {
        let record = Box::new(LearningRecord::of(store, learning)?);
        let line =
            if learning.is_for_team() { ExportLine::Learning } else { ExportLine::PrivateLearning };
        write_line(out, line(record))?;
    }
    Ok(())
}

fn write_line(out: &mut dyn Write, line: ExportLine) -> Result<()> {
    writeln!(out, "{}", serde_json::to_string(&line)?)?;
    Ok(())
}
