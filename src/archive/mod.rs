//! Exports: writing the store out, and taking an export back in.

mod format;
pub mod markdown;
pub mod restore;

use std::io::Write;

use anyhow::Result;

use crate::history::snapshot::Snapshot;
use crate::store::{Scope, Store};
use format::{Line, TurnLine};

/// JSON Lines, oldest first. The same store always gives the same bytes.
pub fn write(out: &mut dyn Write, store: &Store, scope: &Scope, snapshot: &Snapshot) -> Result<()> {
    let mut put = |line: Line| anyhow::Ok(writeln!(out, "{}", serde_json::to_string(&line)?)?);
    put(Line::Header { version: format::VERSION })?;
    for tombstone in store.tombstones(scope)? {
        put(Line::Forgotten(tombstone))?;
    }
    for session in snapshot.sessions.iter().rev() {
        put(Line::Session(Box::new(session.clone().into())))?;
        for turn in store.turns(&session.id, 0, u32::MAX)? {
            put(Line::Turn(TurnLine::new(&session.id, turn)))?;
        }
    }
    snapshot
        .learnings
        .iter()
        .rev()
        .try_for_each(|learning| put(Line::Learning(Box::new(learning.clone().into()))))
}
