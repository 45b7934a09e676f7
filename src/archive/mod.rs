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
use crate::model::session::brief::Brief;
use crate::store::{Item, Scope, Store};
use format::{EvidenceLine, ExportLine, LearningLine, SessionLine, TurnLine};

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
        let mut whole = session.clone();
        if let Some(state) = store.transcript_state(&session.id)? {
            whole.local.commits = session.commits(&state);
        }
        let mut line = SessionLine::from(whole);
        let parts = brief::own_parts(store, config, session)?;
        if parts != Brief::default() {
            line.brief = Some(parts);
        }
        write_line(out, ExportLine::Session(Box::new(line)))?;
        for turn in store.turns(&session.id, 0, u32::MAX)? {
            write_line(out, ExportLine::Turn(TurnLine::new(&session.id, turn)))?;
        }
        for evidence in store.evidence(&session.id, 0, u32::MAX)? {
            write_line(out, ExportLine::Evidence(EvidenceLine::new(&session.id, evidence)))?;
        }
    }
    for learning in snapshot.learnings.iter().rev() {
        let mut line = LearningLine::from(learning.clone());
        line.remote = Some(!store.is_own(Item::Learning, learning.id.as_str())?);
        if learning.is_for_team() {
            write_line(out, ExportLine::Learning(Box::new(line)))?;
        } else {
            write_line(out, ExportLine::PrivateLearning(Box::new(line)))?;
        }
    }
    Ok(())
}

fn write_line(out: &mut dyn Write, line: ExportLine) -> Result<()> {
    writeln!(out, "{}", serde_json::to_string(&line)?)?;
    Ok(())
}
