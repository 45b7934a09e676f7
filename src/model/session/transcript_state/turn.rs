//! What is kept of the newest turn.

use serde::{Deserialize, Serialize};

use super::MAX_REQUEST;
use crate::model::session::verdict::Lull;
use crate::text;
use crate::text::redact::Redacted;

const ANSWER_HEAD: usize = 300;
const ANSWER_TAIL: usize = 1200;

/// The newest turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LatestTurn {
    pub request: Redacted,
    /// The request began a new task.
    pub sets_task: bool,
    pub phase: Phase,
    /// The start and end of the agent's last words, or the error that it died on.
    pub answer: Redacted,
    pub recap: Option<Redacted>,
    pub calls: u32,
    /// It changed a file, committed, or did something else that lasts.
    pub delivered: bool,
    pub touched_tasks: bool,
    /// It delivered something after it had last changed its task list.
    pub delivered_after_tasks: bool,
    pub ran_check: bool,
    /// Tests that failed with no edit since, which a linter that passes does not make up for.
    pub failing_tests: Option<Redacted>,
    /// The check that the turn before, on the same task, left failing.
    pub earlier_failure: Option<Redacted>,
    /// It ended while an agent that it had started was still at work.
    pub awaits_agent: bool,
    /// The host has woken the agent since it ended, and nothing came of that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lull: Option<Lull>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Phase {
    #[default]
    Unstarted,
    Asked,
    Working,
    Answered,
    Refused,
    Interrupted,
    Failed,
}

impl LatestTurn {
    pub fn began_with(&self, prompt: &Redacted) -> bool {
        self.request == prompt.cut(MAX_REQUEST)
    }

    pub fn ended_with(&self, answer: &Redacted) -> bool {
        self.phase == Phase::Answered && self.answer == *answer
    }
}

/// Keeps what says the most about an answer: how it opens and how it closes.
pub fn abridged(answer: &Redacted) -> Redacted {
    let prose = text::prose(answer);
    let tail = text::tail(&prose, ANSWER_TAIL);
    let head = &prose[..prose.len() - tail.len()];
    if head.chars().nth(ANSWER_HEAD + 1).is_none() {
        return Redacted::assembled(prose);
    }
    Redacted::assembled(format!("{}\n{tail}", text::cut(head, ANSWER_HEAD)))
}
