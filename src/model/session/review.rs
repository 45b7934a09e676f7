//! The model extractor's opinion of how a turn ended, and for how long that opinion counts.

use serde::{Deserialize, Serialize};

use super::transcript_state::TranscriptState;
use crate::text::{self, redact::Redacted};
use crate::time::Timestamp;

/// What the model says of a turn's ending.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub open: bool,
    pub title: Option<Redacted>,
    pub next_step: Option<Redacted>,
}

/// Names a turn as it stands. It is the same whether hooks or the transcript told of the turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnId(String);

impl TurnId {
    pub(super) fn of(state: &TranscriptState, prompted_at: Timestamp) -> Self {
        let turn = &state.turn;
        Self(text::fingerprint(format!("{}\n{}\n{}", prompted_at.0, turn.request, turn.answer)))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelReview {
    turn: TurnId,
    ending: Ending,
    /// The title that the rules gave then. While they keep it, the work is the same.
    title_by_rules: Option<Redacted>,
}

impl ModelReview {
    pub(super) fn new(turn: TurnId, ending: Ending, state: &TranscriptState) -> Self {
        Self { turn, ending, title_by_rules: state.subject.request() }
    }

    /// The verdict counts only for the turn that the model read.
    pub(super) fn ending_of(&self, turn: &TurnId) -> Option<&Ending> {
        if self.turn == *turn { Some(&self.ending) } else { None }
    }

    /// The title also outlasts a "yes" or a "go on". It never replaces a name that the person gave.
    pub(super) fn title_at(&self, turn: &TurnId, state: &TranscriptState) -> Option<Redacted> {
        let is_same_work = self.turn == *turn || self.title_by_rules == state.subject.request();
        if !is_same_work || state.subject.is_named_by_person() {
            return None;
        }
        self.ending.title.clone()
    }
}
