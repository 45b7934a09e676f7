//! What one hook run says about a session. Updates may arrive twice, late or in either order.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::pending_turn::PendingTurn;
use super::verdict::Verdict;
use super::wait::{Dialog, MAX_DETAIL, Wait};
use super::{HostName, Outcome, Session, SessionId, State, request, title};
use crate::config::ModelExtractor;
use crate::model::project::Project;
use crate::platform::process::Process;
use crate::text::redact::{Redacted, Secrets};
use crate::time::Timestamp;

const MAX_STATED_TITLE: usize = 2000;
pub const MAX_STATED_SUMMARY: usize = 20_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SessionUpdate {
    pub session: SessionId,
    pub host: HostName,
    pub project: Project,
    pub computer: String,
    #[serde(default)]
    pub person: Option<String>,
    pub process: Option<Process>,
    pub scripted: Option<bool>,
    pub transcript: Option<PathBuf>,
    pub transcript_bytes: u64,
    /// When it happened, by the payload.
    pub at: Timestamp,
    /// When the hook ran.
    pub made_at: Timestamp,
    pub change: Transition,
    /// What it asks for, if it begins to wait.
    #[serde(default)]
    pub dialog: Dialog,
    /// A subagent made the tool call.
    #[serde(default)]
    pub by_subagent: bool,
    #[serde(default)]
    pub awaits_agent: bool,
    #[serde(default)]
    pub with_clear: bool,
    /// Where the default branch stood, at the start or the end of a turn.
    #[serde(default)]
    pub default_tips: Vec<String>,
    pub prompt: Option<Redacted>,
    pub stated: StatedValues,
    pub extractor: Option<ModelExtractor>,
    /// The host's session, if `session` holds only its turns in this project.
    #[serde(default)]
    pub part_of: Option<SessionId>,
    /// What was masked in it, and what else is known to have been in its session.
    #[serde(default)]
    pub secrets: Secrets,
}

impl SessionUpdate {
    /// All that a person or an agent wrote in it.
    pub fn texts(&mut self) -> Vec<&mut Redacted> {
        let StatedValues { working_on, summary, learnings, .. } = &mut self.stated;
        let mut texts: Vec<_> = self.prompt.iter_mut().chain(working_on).chain(summary).collect();
        for StatedLearning { content, context } in learnings {
            texts.push(content);
            texts.extend(context);
        }
        texts.extend(&mut self.dialog.subject);
        match &mut self.change {
            Transition::Waiting(reason) => texts.push(reason),
            Transition::TurnEnded(end) | Transition::Ended { turn: Some(end), .. } => match end {
                TurnEnd::Answered(answer) => texts.extend(answer),
                TurnEnd::Failed(cause) => texts.push(cause),
                TurnEnd::Interrupted => {}
            },
            _ => {}
        }
        texts
    }

    pub fn remove(&mut self, secrets: &Secrets) {
        self.texts().into_iter().for_each(|text| text.remove(secrets));
    }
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
    Interrupted,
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

impl Session {
    pub fn apply(&mut self, update: &SessionUpdate) {
        let is_newest = update.made_at >= self.local.updated_at;
        if is_newest {
            self.take_over(update);
            self.transition(update);
            self.follow_wait(update);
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
        self.person = update.person.clone().or(self.person.take());
        self.host = self.host.or(Some(update.host));
        if update.process.is_some() || update.change == Transition::Started {
            self.process = update.process;
        }
        if update.project.dir == self.project && self.ran_in(&update.project) {
            // Another program's row names only a folder.
            if self.local.checkout.is_none() {
                self.project_key = update.project.key.clone();
                self.local.checkout = update.project.checkout.clone();
            }
            // A window may stand idle, or be closed, long after the person has switched branches.
            let is_after_work =
                matches!(update.change, Transition::Idled | Transition::Ended { turn: None, .. });
            if !is_after_work || self.branch.is_none() {
                self.branch = update.project.branch.clone().or(self.branch.take());
            }
        }
        if !update.default_tips.is_empty() {
            self.local.default_tips = update.default_tips.clone();
        }
        self.local.transcript = update.transcript.clone().or(self.local.transcript.take());
        self.local.scripted = update.scripted.unwrap_or(self.local.scripted);
        self.local.part_of = update.part_of.clone().or(self.local.part_of.take());
        self.local.extractor = update.extractor.clone();
        self.local.updated_at = update.made_at;
    }

    fn transition(&mut self, update: &SessionUpdate) {
        let size = update.transcript_bytes;
        match &update.change {
            Transition::Started => self.reopen(State::Idle),
            Transition::Continued if self.state == State::Ended => self.reopen(State::Idle),
            Transition::Continued => {}
            Transition::Prompted => {
                self.reopen(State::Working);
                let keeps_handoff = self.stated_outcome == Some(Outcome::Handoff)
                    && update.prompt.as_ref().is_some_and(request::is_parting);
                if !keeps_handoff {
                    self.stated_outcome = None;
                }
                self.closure = None;
                self.offer_again();
                self.local.merged_at = None;
                self.prompted_at = update.made_at.max(Timestamp(self.prompted_at.0 + 1));
                self.verdict = Some(Verdict::unanswered());
                self.local.turn_ended_at = None;
                self.local.pending = PendingTurn::prompted(update.prompt.as_ref(), size);
            }
            Transition::UsingTool => self.enter(State::Working),
            Transition::Idled => self.enter(State::Idle),
            Transition::Waiting(_) => self.enter(State::Waiting),
            Transition::TurnEnded(end) => {
                self.enter(State::Idle);
                // A host may give the answer first, and then say that the turn is over.
                if *end != TurnEnd::Answered(None) || self.local.pending.answer().is_none() {
                    self.local.pending.end_with(end, size);
                }
                self.local.pending.awaits_agent = update.awaits_agent;
                self.local.turn_ended_at = Some(update.at);
            }
            Transition::Ended { cleared, turn } => {
                self.state = State::Ended;
                self.local.cleared |= cleared;
                match turn {
                    Some(TurnEnd::Answered(None)) if self.local.pending.has_ended() => {}
                    Some(end) => self.local.pending.end_with(end, size),
                    None => {}
                }
            }
        }
    }

    fn follow_wait(&mut self, update: &SessionUpdate) {
        match (&update.change, &mut self.local.wait) {
            (Transition::Waiting(message), wait) if self.state == State::Waiting => {
                *wait = Some(Wait {
                    dialog: update.dialog.clone(),
                    message: message.cut(MAX_DETAIL),
                    since: update.at,
                    transcript_bytes: update.transcript_bytes,
                    subagent_went_on: false,
                });
            }
            (Transition::UsingTool, Some(wait)) if update.by_subagent => {
                wait.subagent_went_on = true;
            }
            (_, wait) => *wait = None,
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
}
