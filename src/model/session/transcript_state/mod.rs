//! A fold over a transcript's entries. Its size is bounded, whatever the transcript's.

mod calls;
mod turn;

use serde::{Deserialize, Serialize};

use super::commit::SessionCommit;
use super::entry::{Action, BRIEF_MARK, Entry, Record, Speaker, Task};
use super::succession::Links;
use super::title::TitleState;
use super::verdict::Lull;
use super::wait::Progress;
use super::{request, verdict};
use crate::text::phrases::is_among;
use crate::text::redact::Redacted;
use crate::time::Timestamp;
pub use calls::CheckRun;
pub use turn::{LatestTurn, Phase, abridged};

const QUITTING: &str = "exit|quit|:q|:wq";
const MAX_PENDING_CALLS: usize = 32;
const MAX_REQUEST: usize = 400;
const MAX_ITEM: usize = 160;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TranscriptState {
    pub branch: Option<Redacted>,
    pub first_at: Option<Timestamp>,
    pub last_at: Option<Timestamp>,
    /// The id of the first prompt, which a session shares with its forks.
    pub lineage: Option<String>,
    /// A person typed in it.
    pub attended: bool,
    /// Where the newest prompt, wake-up or interrupt begins in the file.
    pub input_offset: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress: Option<Progress>,
    pub subject: TitleState,
    pub turn: LatestTurn,
    /// Edited files, the most recent last.
    pub files: Vec<String>,
    pub edited_at: Option<Timestamp>,
    /// The subjects of its commits.
    pub commits: Vec<Redacted>,
    pub commit_hashes: Vec<SessionCommit>,
    pub pull_request: Option<Redacted>,
    pub check: Option<CheckRun>,
    pub tasks: Vec<Task>,
    pub links: Links,
    /// A timer started the newest turn, so `turn` stays the one before it.
    pub in_scheduled_turn: bool,
    /// The newest prompt was a farewell or a try at quitting, which says nothing of the work; nor
    /// does its answer.
    leaving: bool,
    pending: Vec<PendingCall>,
    /// The ids of the pending calls that the person refused.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    refused_calls: Vec<String>,
}

/// A tool call that has no result yet. It is stored as a pair.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "(String, Action)")]
struct PendingCall {
    id: String,
    action: Action,
}

impl From<PendingCall> for (String, Action) {
    fn from(call: PendingCall) -> Self {
        (call.id, call.action)
    }
}

impl TranscriptState {
    /// Subjects and hashes can be paired only if every commit printed one.
    pub fn subject_of(&self, hash: &str) -> Option<&Redacted> {
        let hash = hash.to_lowercase();
        let is_it =
            |made: &SessionCommit| made.hash.starts_with(&hash) || hash.starts_with(&made.hash);
        let index = self.commit_hashes.iter().position(is_it)?;
        self.commits.get(index).filter(|_| self.commits.len() == self.commit_hashes.len())
    }

    /// Takes in what a record says beside its entries.
    pub fn observe(&mut self, record: &Record) {
        if !record.is_conversation() {
            return;
        }
        self.first_at = self.first_at.or(record.at);
        self.last_at = self.last_at.max(record.at);
        if let Some(branch) = &record.branch
            && self.branch.as_deref() != Some(branch)
        {
            self.branch = Redacted::non_empty(branch).or(self.branch.take());
        }
        if self.lineage.is_none() && record.entries.iter().any(Entry::may_open_a_session) {
            self.lineage = record.uid.clone();
        }
    }

    /// For a result, returns the call that it answers.
    pub fn apply(&mut self, entry: &Entry, offset: u64) -> Option<Action> {
        if self.ends_a_wait(entry) {
            let at = if let Entry::Decided(at) = entry { *at } else { self.last_at };
            self.progress = Some(Progress { offset, at });
        }
        if matches!(entry, Entry::Aside(_) | Entry::Wake) || entry.may_open_a_session() {
            self.in_scheduled_turn = false;
        }
        if !self.in_scheduled_turn {
            return self.take_in(entry, offset);
        }
        let turn = self.turn.clone();
        let action = self.take_in(entry, offset);
        self.turn = turn;
        action
    }

    fn ends_a_wait(&self, entry: &Entry) -> bool {
        match entry {
            Entry::Decided(_) | Entry::Interrupt | Entry::Failure(_) => true,
            Entry::Say { more_follows, .. } => !more_follows,
            // A read or a search may end while a command beside it waits.
            Entry::Result { id, .. } => {
                let held = || self.open_calls().filter(|call| call.action.often_needs_person());
                held().any(|call| call.id == *id) || held().next().is_none()
            }
            _ => false,
        }
    }

    fn open_calls(&self) -> impl Iterator<Item = &PendingCall> {
        self.pending.iter().filter(|call| !self.refused_calls.contains(&call.id))
    }

    /// The call that a dialog would be about. Hosts ask in order, and seldom before a read.
    pub fn next_call(&self) -> Option<&Action> {
        let calls = self.open_calls().map(|call| &call.action);
        calls.min_by_key(|action| matches!(action, Action::Read { .. }))
    }

    fn take_in(&mut self, entry: &Entry, offset: u64) -> Option<Action> {
        self.leaving = match entry {
            Entry::Prompt { text, .. } => {
                is_among(text, QUITTING)
                    || (self.turn.phase != Phase::Unstarted && request::is_farewell(text))
            }
            Entry::Call { .. } | Entry::Wake | Entry::Relayed(_) => false,
            _ => self.leaving,
        };
        self.turn.lull.take_if(|lull| lull.is_ended_by(entry));
        match entry {
            Entry::Prompt { .. } | Entry::Interrupt if self.leaving => {
                self.input_offset = Some(offset)
            }
            Entry::Say { .. } if self.leaving => {}
            Entry::Prompt { text, speaker } => {
                self.attended |= *speaker == Speaker::Person || text.starts_with(BRIEF_MARK);
                // The file may open with the interrupt that ended the session before.
                if self.turn.request.is_empty() {
                    self.links.hear_first_prompt(text, *speaker, self.last_at.unwrap_or_default());
                }
                let is_new_task = self.subject.hear(text, &self.turn);
                let earlier_failure =
                    if is_new_task { None } else { verdict::standing_failure(self) };
                self.turn = LatestTurn {
                    request: text.cut(MAX_REQUEST),
                    sets_task: is_new_task,
                    earlier_failure,
                    ..LatestTurn::default()
                };
                self.begin(Phase::Asked, offset);
            }
            Entry::Relayed(text) | Entry::Scheduled(text)
                if self.turn.phase == Phase::Unstarted || self.turn.began_with(text) =>
            {
                let prompt = Entry::Prompt { text: text.clone(), speaker: Speaker::Script };
                self.take_in(&prompt, offset);
            }
            Entry::Scheduled(_) => {
                self.in_scheduled_turn = true;
                self.input_offset = Some(offset);
            }
            Entry::Wake | Entry::Relayed(_) => {
                self.turn.lull = Lull::after(self);
                self.begin(Phase::Asked, offset);
            }
            Entry::Interrupt => {
                self.input_offset = Some(offset);
                if self.turn.phase != Phase::Refused {
                    self.turn.phase = Phase::Interrupted;
                }
            }
            Entry::Plan(plan) => self.subject.hear_answer(plan),
            // A session may consist of nothing but carrying out a plan that its person approved.
            Entry::PlanApproved => self.attended = true,
            Entry::Aside(_) | Entry::Choice(_) | Entry::Decided(_) => {}
            Entry::Answer(_) | Entry::Delegation(_) | Entry::Summary(_) => {}
            Entry::Say { text, more_follows } => {
                self.subject.hear_answer(text);
                self.turn.answer = abridged(text);
                self.turn.recap = None;
                self.turn.phase = if *more_follows { Phase::Working } else { Phase::Answered };
            }
            Entry::Call { id, action } => {
                self.turn.phase = Phase::Working;
                self.turn.calls += 1;
                self.subject.hear_call();
                let call = PendingCall { id: id.clone(), action: action.clone() };
                push_bounded(&mut self.pending, call, MAX_PENDING_CALLS);
            }
            Entry::Result { id, result } => return self.finish_call(id, result),
            Entry::Failure(cause) => {
                self.turn.phase = Phase::Failed;
                self.turn.answer = cause.line(MAX_ITEM);
            }
            Entry::Title(title) => self.subject.name(title),
            Entry::Renamed(title) => self.subject.rename(title),
            Entry::Tasks(tasks) => self.set_tasks(tasks),
            Entry::Synopsis(title) => self.subject.name_if_it_fits(title),
            Entry::Recap(recap) => self.turn.recap = Some(recap.line(MAX_REQUEST)),
            Entry::PullRequest(url) => self.pull_request = Some(url.line(MAX_ITEM)),
        }
        None
    }

    /// The newest call that has no result, or that was refused.
    pub fn unfinished_call(&self) -> Option<&Action> {
        self.pending.last().map(|call| &call.action)
    }

    /// The calls that have no result.
    pub fn pending_mut(&mut self) -> impl Iterator<Item = &mut Action> {
        self.pending.iter_mut().map(|call| &mut call.action)
    }

    /// An answer, together with the question that waits for it.
    pub fn choice(&self, answer: &Redacted) -> Redacted {
        let asked = self.pending.iter().rev().find_map(|call| match &call.action {
            Action::Ask { question, in_full } => Some((&**question, in_full.as_deref())),
            _ => None,
        });
        let (first, in_full) = asked.unwrap_or_default();
        // It holds the answers to the call's other questions too.
        let questions: Vec<&str> =
            in_full.unwrap_or_default().lines().filter(|line| !line.starts_with("- ")).collect();
        let answer = Redacted::answer_to(&questions.join("\n"), answer);
        super::entry::choice(&[(first, &*answer)])
    }

    /// The commands that have no result, unless a refusal is the reason.
    pub fn unfinished_commands(&self) -> Vec<Redacted> {
        let mut commands = Vec::new();
        for call in &self.pending {
            if let Action::Run { command } = &call.action
                && !self.refused_calls.contains(&call.id)
            {
                commands.push(command.clone());
            }
        }
        commands
    }

    /// Whether a proposed plan is the last thing that happened.
    pub fn awaits_approval(&self) -> bool {
        self.turn.phase == Phase::Working && self.unfinished_call() == Some(&Action::ProposePlan)
    }

    /// Whether it stopped at a plan that waits for approval, or that was turned down.
    pub fn stopped_at_a_plan(&self) -> bool {
        self.turn.phase != Phase::Answered && self.unfinished_call() == Some(&Action::ProposePlan)
    }

    pub fn open_tasks(&self) -> impl Iterator<Item = &Task> {
        self.tasks.iter().filter(|task| task.open)
    }

    fn begin(&mut self, phase: Phase, offset: u64) {
        self.turn.phase = phase;
        self.input_offset = Some(offset);
        self.pending.clear();
        self.refused_calls.clear();
    }
}

pub fn push_bounded<T>(list: &mut Vec<T>, item: T, max: usize) {
    if list.len() >= max {
        list.remove(0);
    }
    list.push(item);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pending_calls_are_stored_as_pairs() {
        let stored = serde_json::json!({"pending": [["call-1", "ProposePlan"]]});
        let state: TranscriptState = serde_json::from_value(stored.clone()).unwrap();
        assert_eq!(state.unfinished_call(), Some(&Action::ProposePlan));
        assert_eq!(serde_json::to_value(state).unwrap()["pending"], stored["pending"]);
    }
}
