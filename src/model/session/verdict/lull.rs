//! A wake-up in which nothing is done, which leaves the verdict as it was.

use serde::{Deserialize, Serialize};

use super::Verdict;
use super::evidence::Evidence;
use crate::model::session::Outcome;
use crate::model::session::entry::{Action, CallResult, Entry};
use crate::model::session::shell::CommandLine;
use crate::model::session::transcript_state::{Phase, TranscriptState};
use crate::text::is_question;

/// Enough to look at what a background command printed.
const MAX_LOOKS: u32 = 2;
/// A longer answer is a report, for instance of what a background agent found.
const MAX_REMARK_CHARS: usize = 500;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lull {
    pub(super) verdict: Verdict,
    looks: u32,
}

impl Lull {
    /// None if the turn before the wake-up is not over, or was waiting for it.
    pub fn after(state: &TranscriptState) -> Option<Self> {
        let is_under_way = matches!(state.turn.phase, Phase::Asked | Phase::Working);
        if state.turn.lull.is_none() && (is_under_way || Evidence::new(state).awaits_the_host()) {
            return None;
        }
        Some(Self { verdict: super::judge(state, None)?, looks: 0 })
    }

    pub fn is_ended_by(&mut self, entry: &Entry) -> bool {
        match entry {
            Entry::Call { action, .. } => {
                self.looks += 1;
                self.looks > MAX_LOOKS || !only_looks(action)
            }
            Entry::Say { text, .. } => {
                // A question may open work that was finished, but never finishes any.
                let may_open = self.verdict.outcome == Outcome::Completed && is_question(text);
                may_open || text.chars().count() > MAX_REMARK_CHARS
            }
            Entry::Result { result, .. } => matches!(result, CallResult::Refused { .. }),
            Entry::Aside(_) | Entry::Plan(_) | Entry::PlanApproved => true,
            Entry::Interrupt | Entry::Failure(_) => true,
            _ => false,
        }
    }
}

fn only_looks(action: &Action) -> bool {
    match action {
        Action::Run { command } => {
            let line = CommandLine::parse(command);
            !line.is_check() && !line.has_effect()
        }
        Action::Read { .. } | Action::Other => true,
        _ => false,
    }
}
