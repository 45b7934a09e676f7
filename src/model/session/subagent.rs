//! What is remembered of a session's subagents between two readings.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::entry::{Action, Entry};
use super::transcript_state::push_bounded;
use crate::time::Timestamp;

const MAX_PENDING_CALLS: usize = 32;

/// By the host's id for each.
pub type Subagents = BTreeMap<String, Subagent>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Subagent {
    /// None if its lines are in its parent's transcript, or its own is not found yet.
    pub file: Option<SubagentFile>,
    /// The parent's line at which it got its newest task. Its work is filed there.
    pub line: Option<u32>,
    /// The task was given in a turn that is not this session's.
    pub is_elsewhere: bool,
    /// It may have seen something that must not be stored, so nothing more of it is.
    pub is_withheld: bool,
    pub last_at: Option<Timestamp>,
    pending: Vec<(String, Action)>,
}

/// A subagent's own transcript, and how far it has been read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SubagentFile {
    pub path: PathBuf,
    pub bytes: u64,
    pub mark: String,
    pub decoder: serde_json::Value,
}

impl Subagent {
    /// For a result, returns the call that it answers.
    pub fn apply(&mut self, entry: &Entry) -> Option<Action> {
        match entry {
            Entry::Call { id, action } if *action != Action::Other => {
                push_bounded(&mut self.pending, (id.clone(), action.clone()), MAX_PENDING_CALLS);
                None
            }
            Entry::Result { id, .. } => {
                let index = self.pending.iter().rposition(|(pending, _)| pending == id)?;
                Some(self.pending.remove(index).1)
            }
            _ => None,
        }
    }

    /// The calls that have no result.
    pub fn pending_mut(&mut self) -> impl Iterator<Item = &mut Action> {
        self.pending.iter_mut().map(|(_, action)| action)
    }

    /// The call that a dialog would be about.
    pub fn next_call(&self) -> Option<&Action> {
        let calls = self.pending.iter().map(|(_, action)| action);
        calls.min_by_key(|action| !action.often_needs_person())
    }

    pub fn withhold(&mut self) {
        self.is_withheld = true;
        self.pending.clear();
    }

    /// `path` is where its transcript is now. A host may move one.
    pub fn found_at(&mut self, path: PathBuf) {
        self.file.get_or_insert_default().path = path;
    }
}
