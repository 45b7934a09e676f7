//! Whether a session's work is finished, by the first rule of a table that fits, or by the model.

mod evidence;
mod lull;
mod rules;

use serde::{Deserialize, Serialize};

use super::Outcome;
use super::entry::Action;
use super::review::Ending;
use super::transcript_state::{Phase, TranscriptState};
use crate::text::redact::Redacted;
use evidence::Evidence;
pub use lull::Lull;

const MAX_LEFT: usize = 300;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub outcome: Outcome,
    pub reason: Redacted,
    /// What remains to be done, if the transcript says.
    pub left: Option<Redacted>,
}

impl Verdict {
    /// The verdict from a prompt's arrival until its turn ends.
    pub fn unanswered() -> Self {
        let reason = Redacted::assembled(rules::UNANSWERED);
        Self { outcome: Outcome::Abandoned, reason, left: None }
    }
}

/// None if nothing has happened yet. `ending` is the model's opinion of the newest turn.
pub fn judge(state: &TranscriptState, ending: Option<&Ending>) -> Option<Verdict> {
    if state.turn.phase == Phase::Unstarted {
        return None;
    }
    if let Some(lull) = &state.turn.lull
        && !state.turn.awaits_agent
    {
        return Some(lull.verdict.clone());
    }
    let evidence = Evidence::new(state);
    let rule = match ending {
        Some(ending) => match rules::first_structural_that_fits(&evidence) {
            Some(rule) => rule,
            None => return Some(by_the_model(ending, &evidence)),
        },
        None => rules::first_that_fits(&evidence)?,
    };
    let mut verdict =
        Verdict { outcome: rule.outcome, reason: Redacted::assembled(rule.reason), left: None };
    if rule.outcome == Outcome::Error && !state.turn.answer.is_empty() {
        verdict.reason = Redacted::assembled(format!("{}: {}", rule.reason, state.turn.answer));
    }
    if rule.outcome != Outcome::Completed
        && let Some(left) = what_is_left(state, &evidence)
    {
        verdict.left = Some(Redacted::assembled(left).line(MAX_LEFT));
    }
    Some(verdict)
}

fn by_the_model(ending: &Ending, evidence: &Evidence) -> Verdict {
    if !ending.open {
        let reason = Redacted::assembled("the model's review found the work finished");
        return Verdict { outcome: Outcome::Completed, reason, left: None };
    }
    let left = match &ending.next_step {
        Some(step) => Some(step.clone()),
        None => left_by_the_answer(evidence).map(Redacted::assembled),
    };
    Verdict {
        outcome: Outcome::Abandoned,
        reason: Redacted::assembled("the model's review found work unfinished"),
        left: left.map(|left| left.line(MAX_LEFT)),
    }
}

/// The check that the newest turn leaves failing, unless the agent excused it.
pub fn standing_failure(state: &TranscriptState) -> Option<Redacted> {
    let check = evidence::failed_check(state)?;
    if Evidence::new(state).has_unexcused_failure() { Some(check.clone()) } else { None }
}

/// The questions that the agent's last words close on.
pub fn closing_question(state: &TranscriptState) -> Option<Redacted> {
    let questions = Evidence::new(state).questions;
    (!questions.is_empty()).then(|| Redacted::assembled(questions.join(" ")))
}

fn what_is_left(state: &TranscriptState, evidence: &Evidence) -> Option<String> {
    let turn = &state.turn;
    let was_cut_off = turn.phase != Phase::Answered;
    let tasks: Vec<&str> = state.open_tasks().map(|task| &*task.subject).collect();
    if !tasks.is_empty() && (was_cut_off || evidence.has_open_tasks()) {
        return Some(tasks.join("; "));
    }
    let call = if was_cut_off { state.unfinished_call() } else { None };
    match (call, evidence::failed_check(state)) {
        (Some(Action::Ask { question, .. }), _) => Some(format!("answer: {question}")),
        (Some(Action::ProposePlan), _) => Some("approve the plan, or change it".into()),
        (_, Some(command)) => Some(format!("make `{command}` pass")),
        (Some(Action::Run { command }), _) => {
            Some(format!("it stopped at `{}`", command.line(MAX_LEFT / 2)))
        }
        (Some(Action::Edit { paths, .. }), _) => {
            Some(format!("it stopped at an edit of {}", paths.join(", ")))
        }
        _ if was_cut_off && turn.request.is_empty() => None,
        _ if was_cut_off => Some(format!("answer the request: {}", turn.request)),
        _ => left_by_the_answer(evidence),
    }
}

fn left_by_the_answer(evidence: &Evidence) -> Option<String> {
    if let Some(recap) = &evidence.turn.recap {
        return Some(recap.to_string());
    }
    if let Some(work) = evidence.remaining_work() {
        return Some(work.to_owned());
    }
    if !evidence.questions.is_empty() {
        return Some(format!("answer: {}", evidence.questions.join(" ")));
    }
    Some((*evidence.sentences.last()?).to_owned())
}
