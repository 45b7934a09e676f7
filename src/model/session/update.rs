//! What one hook run says about a session. Updates may arrive twice, late or in either order.

use std::borrow::Cow;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::entry::{Entry, Speaker};
use super::transcript_state::{Phase, TranscriptState};
use super::verdict::Verdict;
use super::{HostName, Outcome, Session, SessionId, State, request, title};
use crate::config::ModelExtractor;
use crate::model::project::Project;
use crate::platform::process::Process;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

const MAX_STATED_TITLE: usize = 2000;
pub const MAX_STATED_SUMMARY: usize = 20_000;
const MAX_PENDING_TEXT: usize = 2000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SessionUpdate {
    pub session: SessionId,
    pub host: HostName,
    pub project: Project,
    pub computer: String,
    pub process: Option<Process>,
    pub scripted: Option<bool>,
    pub transcript: Option<PathBuf>,
    pub transcript_bytes: u64,
    /// When it happened, by the payload.
    pub at: Timestamp,
    /// When the hook ran.
    pub made_at: Timestamp,
    pub change: Transition,
    #[serde(default)]
    pub awaits_agent: bool,
    #[serde(default)]
    pub with_clear: bool,
    pub prompt: Option<Redacted>,
    pub stated: StatedValues,
    pub extractor: Option<ModelExtractor>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Transition {
    Started,
    /// It goes on as it was, as after a compaction.
    Continued,
    Prompted,
    UsingTool,
    /// The host says that nothing is going on, which after an interrupt is the only sign.
    Idled,
    /// It needs the person, for the given reason.
    Waiting(Redacted),
    TurnEnded(TurnEnd),
    /// `turn` is set where the event also ends the turn.
    Ended {
        cleared: bool,
        turn: Option<TurnEnd>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TurnEnd {
    Answered(Option<Redacted>),
    Failed(Redacted),
}

/// Values that a payload or a person gave outright.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StatedValues {
    pub working_on: Option<Redacted>,
    pub summary: Option<Redacted>,
    pub outcome: Option<Outcome>,
    pub learnings: Vec<StatedLearning>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StatedLearning {
    pub content: Redacted,
    pub context: Option<Redacted>,
}

/// The newest turn as hooks told it, each part with the transcript's size at that moment.
/// Hosts fire hooks before they write, so this stands in for lines that are not there yet.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PendingTurn {
    prompt: Option<(Option<Redacted>, u64)>,
    end: Option<(TurnEnd, u64)>,
    #[serde(default)]
    awaits_agent: bool,
}

impl PendingTurn {
    /// Abridged, and only while no new turn has begun.
    pub fn answer(&self) -> Option<&Redacted> {
        match &self.end {
            Some((TurnEnd::Answered(answer), _)) => answer.as_ref(),
            _ => None,
        }
    }

    /// For a transcript that was replaced by a shorter one, to which the sizes no longer apply.
    pub fn forget_sizes(&mut self) {
        self.prompt.iter_mut().for_each(|(_, size)| *size = 0);
        self.end.iter_mut().for_each(|(_, size)| *size = 0);
    }

    /// `title` is the session's present one, which may be all that is known of earlier prompts.
    pub fn overlay<'a>(
        &self,
        state: &'a TranscriptState,
        title: Option<&Redacted>,
    ) -> Cow<'a, TranscriptState> {
        let mut shown = Cow::Borrowed(state);
        let written_since = |size: u64| state.input_offset.is_some_and(|offset| offset >= size);
        if let Some((text, size)) = &self.prompt
            && !written_since(*size)
            && !(self.end.is_some() && text.as_ref().is_none_or(|text| state.turn.began_with(text)))
        {
            let prompt = text
                .clone()
                .map_or(Entry::Wake, |text| Entry::Prompt { text, speaker: Speaker::Script });
            title.into_iter().for_each(|title| shown.to_mut().subject.resume_from(title));
            shown.to_mut().apply(&prompt, *size);
        }
        match &self.end {
            Some((_, size)) if written_since(*size) && state.turn.phase != Phase::Asked => {}
            Some((TurnEnd::Failed(cause), size)) => {
                drop(shown.to_mut().apply(&Entry::Failure(cause.clone()), *size))
            }
            // Codex and Gemini CLI tell of these as of any answer.
            Some(_) if shown.turn.phase == Phase::Failed || shown.awaits_approval() => {}
            Some((TurnEnd::Answered(Some(text)), size)) if !shown.turn.ended_with(text) => {
                shown
                    .to_mut()
                    .apply(&Entry::Say { text: text.clone(), more_follows: false }, *size);
            }
            Some((TurnEnd::Answered(None), _)) if state.turn.phase == Phase::Unstarted => {
                shown.to_mut().turn.phase = Phase::Answered;
            }
            _ => {}
        }
        if self.awaits_agent && self.end.as_ref().is_some_and(|(_, size)| !written_since(*size)) {
            shown.to_mut().turn.awaits_agent = true;
        }
        shown
    }
}

impl Session {
    pub fn apply(&mut self, update: &SessionUpdate) {
        let is_newest = update.made_at >= self.local.updated_at;
        if is_newest {
            self.take_over(update);
            self.change(update);
        }
        let stated = &update.stated;
        if is_newest || !self.working_on.stated {
            self.working_on
                .state(stated.working_on.as_ref().map(|text| text.cut(MAX_STATED_TITLE)));
        }
        if is_newest || !self.summary.stated {
            self.summary.state(stated.summary.as_ref().map(|text| text.cut(MAX_STATED_SUMMARY)));
        }
        if stated.outcome.is_some() && (is_newest || self.state == State::Ended) {
            self.stated_outcome = stated.outcome;
        }
        if self.working_on.text.is_none() {
            self.working_on.derive(update.prompt.as_ref().and_then(title::provisional));
        }
        self.started_at = self.started_at.min(update.at);
        self.last_heartbeat = self.last_heartbeat.max(update.at);
    }

    /// A session whose hooks run here is this computer's, wherever its row came from.
    fn take_over(&mut self, update: &SessionUpdate) {
        self.remote = false;
        self.computer = Some(update.computer.clone());
        self.host = self.host.or(Some(update.host));
        self.process =
            update.process.or(self.process.filter(|_| update.change != Transition::Started));
        if update.project.dir == self.project {
            self.project_key = update.project.key.clone();
            self.branch = update.project.branch.clone().or(self.branch.take());
        }
        self.local.transcript = update.transcript.clone().or(self.local.transcript.take());
        self.local.scripted = update.scripted.unwrap_or(self.local.scripted);
        self.local.extractor = update.extractor.clone();
        self.local.updated_at = update.made_at;
    }

    fn change(&mut self, update: &SessionUpdate) {
        let size = update.transcript_bytes;
        match &update.change {
            Transition::Started => self.reopen(State::Idle),
            Transition::Continued if self.state == State::Ended => self.reopen(State::Idle),
            Transition::Continued => {}
            Transition::Prompted => {
                self.reopen(State::Working);
                let is_parting = || update.prompt.as_ref().is_some_and(request::is_parting);
                self.stated_outcome.take_if(|stated| *stated != Outcome::Handoff || !is_parting());
                self.closure = None;
                self.prompted_at = update.made_at.max(Timestamp(self.prompted_at.0 + 1));
                self.verdict = Some(Verdict::unanswered());
                let prompt = update.prompt.as_ref().map(|text| text.cut(MAX_PENDING_TEXT));
                self.local.pending =
                    PendingTurn { prompt: Some((prompt, size)), ..PendingTurn::default() };
            }
            Transition::UsingTool => self.enter(State::Working),
            Transition::Idled => self.enter(State::Idle),
            Transition::Waiting(_) => self.enter(State::Waiting),
            Transition::TurnEnded(end) => {
                self.enter(State::Idle);
                self.end_turn(end, size);
                self.local.pending.awaits_agent = update.awaits_agent;
            }
            Transition::Ended { cleared, turn } => {
                self.state = State::Ended;
                self.local.cleared |= cleared;
                match turn {
                    Some(TurnEnd::Answered(None)) if self.local.pending.end.is_some() => {}
                    Some(end) => self.end_turn(end, size),
                    None => {}
                }
            }
        }
    }

    fn reopen(&mut self, state: State) {
        if self.state == State::Ended {
            self.stated_outcome = None;
        }
        self.state = state;
        self.local.cleared = false;
    }

    /// Only a start or a prompt brings an ended session back.
    fn enter(&mut self, state: State) {
        if self.state != State::Ended {
            self.state = state;
        }
    }

    fn end_turn(&mut self, end: &TurnEnd, size: u64) {
        let end = match end {
            TurnEnd::Answered(text) => {
                TurnEnd::Answered(text.as_ref().map(super::transcript_state::abridged))
            }
            TurnEnd::Failed(cause) => TurnEnd::Failed(cause.cut(MAX_PENDING_TEXT)),
        };
        self.local.pending.end = Some((end, size));
    }
}
