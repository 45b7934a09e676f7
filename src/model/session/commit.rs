//! The commits that a session made.

use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::Session;
use super::transcript_state::{TranscriptState, push_bounded};
use crate::text::redact::Redacted;
use crate::time::Timestamp;

const MAX_COMMITS: usize = 20;
/// How far before its hash the bracket of `[branch hash]` may stand.
const MAX_LABEL_BYTES: usize = 250;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionCommit {
    /// Whole, or as short as git printed it.
    pub hash: String,
    pub branch: Option<Redacted>,
}

impl SessionCommit {
    pub fn short_hash(&self) -> &str {
        self.hash.get(..7).unwrap_or(&self.hash)
    }
}

/// Whether the text is a commit's hash, or a start of one that is long enough to name it.
pub fn is_hash(text: &str) -> bool {
    (7..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The commits that a command's output announces, as in `[main 1a2b3c4] Add tax`.
pub fn announced(output: &str) -> Vec<SessionCommit> {
    memmem::find_iter(output.as_bytes(), "] ")
        .filter_map(|end| labelled(&output[..end]))
        .take(MAX_COMMITS)
        .collect()
}

/// Reads the label with which `text` ends, up to its closing bracket.
fn labelled(text: &str) -> Option<SessionCommit> {
    let near = &text[text.floor_char_boundary(text.len().saturating_sub(MAX_LABEL_BYTES))..];
    let (_, label) = near.rsplit_once('[')?;
    let (place, hash) = label.rsplit_once(' ')?;
    if !is_hash(hash) {
        return None;
    }
    // A first commit has a note in brackets. A detached HEAD is several words, in any language.
    let name = place.split(" (").next()?;
    let branch = if name.contains(' ') { None } else { Redacted::non_empty(name) };
    Some(SessionCommit { hash: hash.into(), branch })
}

impl Session {
    /// The commits that its hooks or its transcript tell of, oldest first.
    pub fn commits(&self, state: &TranscriptState) -> Vec<SessionCommit> {
        let mut commits = state.commit_hashes.clone();
        for seen in &self.local.commits {
            match commits.iter_mut().find(|printed| seen.hash.starts_with(&printed.hash)) {
                Some(printed) => *printed = seen.clone(),
                None => commits.push(seen.clone()),
            }
        }
        commits
    }

    pub fn add_commits(&mut self, commits: Vec<SessionCommit>) {
        for commit in commits {
            if !self.local.commits.contains(&commit) {
                push_bounded(&mut self.local.commits, commit, MAX_COMMITS);
            }
        }
    }

    /// A transcript can go on with no prompt that a hook told of. That voids what git had shown.
    pub(super) fn reopen_if_active(&mut self, active_at: Timestamp) {
        if active_at > self.last_heartbeat {
            self.offer_again();
        }
        if self.local.merged_at.take_if(|merged_at| active_at > *merged_at).is_some() {
            self.closure = None;
            // Only a later prompt voids a closure in the shared database.
            self.prompted_at = active_at.max(Timestamp(self.prompted_at.0 + 1));
        }
    }
}
