//! What a running session needs from its person. Hosts tell when a wait begins, but few tell when
//! it ends, so the transcript decides that.

use serde::{Deserialize, Serialize};

use super::entry::Action;
use super::subagent::Subagents;
use super::transcript_state::{Phase, TranscriptState};
use super::{Outcome, Session, State, verdict};
use crate::platform::process::Process;
use crate::text::redact::{MASK, Redacted};
use crate::time::Timestamp;

pub const MAX_DETAIL: usize = 300;
const PLAN_QUESTION: &str = "Approve the plan?";

/// The most urgent comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[derive(strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Need {
    #[default]
    Permission,
    Error,
    Answer,
}

/// What a host's dialog asks for, as far as a hook is told.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Dialog {
    pub need: Need,
    /// The command, the file or the question.
    pub subject: Option<Redacted>,
    /// The hook that told of it. A command that is allowed starts after that.
    pub hook: Option<Process>,
}

impl Dialog {
    pub fn new(need: Need, subject: Option<&str>) -> Self {
        let subject = subject.map(|text| Redacted::head(text, MAX_DETAIL));
        Self { need, subject: subject.filter(|text| !text.is_empty()), hook: None }
    }

    /// None for a call of which too little is known.
    pub fn about(call: &Action) -> Option<Self> {
        let (need, subject) = match call {
            Action::Run { command } => (Need::Permission, command.to_string()),
            Action::Edit { paths, .. } => (Need::Permission, format!("Edit {}", paths.join(", "))),
            Action::Read { paths } => (Need::Permission, format!("Read {}", paths.join(", "))),
            Action::Ask { question, .. } => (Need::Answer, question.to_string()),
            Action::ProposePlan => (Need::Answer, PLAN_QUESTION.into()),
            _ => return None,
        };
        let subject = Redacted::assembled(subject).cut(MAX_DETAIL);
        Some(Self { need, subject: Some(subject).filter(|text| !text.is_empty()), hook: None })
    }

    /// Whether a process with these arguments is a shell that was given the command, or the part of
    /// the command that took that shell's place.
    pub fn is_run_by(&self, arguments: &[String]) -> bool {
        let Some(subject) = &self.subject else { return false };
        let arguments = arguments.join(" ");
        let (command, running) = (words(subject), words(&arguments));
        let is_whole = |word: &&&str| !word.contains(MASK) && !word.ends_with('…');
        let known = &command[..command.iter().take_while(is_whole).count()];
        let holds = |all: &[&str], part: &[&str]| {
            !part.is_empty() && all.windows(part.len()).any(|window| window == part)
        };
        holds(&running, known) || holds(&command, &running)
    }
}

fn words(command: &str) -> Vec<&str> {
    let is_gap = |c: char| c.is_whitespace() || ";(){}'\"".contains(c);
    command.split(is_gap).filter(|word| !word.is_empty()).collect()
}

/// A dialog that a hook has told of.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Wait {
    pub dialog: Dialog,
    /// The host's own words, which often name nothing.
    pub message: Redacted,
    pub since: Timestamp,
    pub transcript_bytes: u64,
    /// A subagent has used a tool since. It need not be the one that asked.
    pub subagent_went_on: bool,
}

/// The newest line of a transcript that no dialog can have been open at.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub offset: u64,
    pub at: Option<Timestamp>,
}

/// What a running session is doing.
#[derive(Clone, Debug, PartialEq)]
pub enum Activity {
    Needs { need: Need, detail: Option<Redacted> },
    Working,
    Idle,
}

impl Activity {
    fn needs(need: Need, detail: Option<&Redacted>) -> Self {
        let detail = detail.map(|text| text.line(MAX_DETAIL));
        Self::Needs { need, detail: detail.filter(|text| !text.is_empty()) }
    }

    fn of(dialog: &Dialog) -> Self {
        Self::needs(dialog.need, dialog.subject.as_ref())
    }
}

impl Wait {
    /// None once the session has gone on.
    fn activity(&self, state: &TranscriptState, subagents: &Subagents) -> Option<Activity> {
        if self.is_answered_in(state) {
            return None;
        }
        let mut held = state.next_call().and_then(Dialog::about);
        if held.is_none() {
            let has_gone_on = |at: Option<Timestamp>| at.is_some_and(|at| at > self.since);
            let still = subagents.values().filter(|subagent| !has_gone_on(subagent.last_at));
            let asking = still.filter(|subagent| subagent.next_call().is_some());
            let newest = asking.max_by_key(|subagent| subagent.last_at);
            held = newest.and_then(|subagent| Dialog::about(subagent.next_call()?));
            let any_went_on = self.subagent_went_on
                || subagents.values().any(|subagent| has_gone_on(subagent.last_at));
            if held.is_none() && any_went_on {
                return None;
            }
        }
        // Claude Code calls its questions requests for permission.
        let fits = |held: &Dialog| held.need == Need::Answer || self.dialog.need != Need::Answer;
        Some(match held.filter(fits) {
            _ if self.dialog.subject.is_some() => Activity::of(&self.dialog),
            Some(held) => Activity::of(&held),
            None => Activity::needs(self.dialog.need, Some(&self.message)),
        })
    }

    /// A host may write an earlier call's result late, or stamp a result with its call's time.
    fn is_answered_in(&self, state: &TranscriptState) -> bool {
        state.progress.is_some_and(|progress| {
            progress.offset >= self.transcript_bytes
                && (progress.at >= Some(self.since) || state.next_call().is_none())
        })
    }
}

impl Session {
    /// Whether its last turn died on an error, such as a usage limit, and nothing has happened since.
    pub fn is_stopped_by_error(&self) -> bool {
        // Some hosts run no hook for an error, and their sessions seem to be still at work.
        let has_gone_on =
            matches!(self.state, State::Working | State::Waiting) && self.local.pending.has_ended();
        self.judged_outcome() == Some(Outcome::Error) && !has_gone_on
    }

    /// What it does, and since when, if it is running. `written` is what its transcript shows.
    pub fn activity(
        &self,
        written: &TranscriptState,
        subagents: &Subagents,
    ) -> (Activity, Timestamp) {
        let state = self.local.pending.overlay(written, None);
        // A worker's dialog may be known only from its screen.
        let untold = (self.state == State::Waiting)
            .then(|| Wait { since: self.last_heartbeat, ..Wait::default() });
        if let Some(wait) = self.local.wait.as_ref().or(untold.as_ref())
            && let Some(activity) = wait.activity(&state, subagents)
        {
            return (activity, wait.since);
        }
        let last_line_at = state.last_at.filter(|&at| at >= self.prompted_at.whole_second());
        let stopped_at = self.local.turn_ended_at.or(last_line_at).unwrap_or(self.last_heartbeat);
        if self.closure.is_none()
            && let Some(activity) = self.need_without_dialog(&state)
        {
            return (activity, stopped_at);
        }
        let has_stopped = matches!(state.turn.phase, Phase::Interrupted | Phase::Refused)
            || self.is_stopped_by_error();
        if (self.state == State::Idle && !state.turn.awaits_agent) || has_stopped {
            return (Activity::Idle, stopped_at);
        }
        (Activity::Working, self.prompted_at.max(self.started_at))
    }

    fn need_without_dialog(&self, state: &TranscriptState) -> Option<Activity> {
        if self.is_stopped_by_error() {
            return Some(Activity::needs(Need::Error, Some(&state.turn.answer)));
        }
        if self.is_scripted() {
            return None;
        }
        match state.turn.phase {
            Phase::Working => {
                let dialog = Dialog::about(state.next_call()?)?;
                (dialog.need == Need::Answer).then(|| Activity::of(&dialog))
            }
            Phase::Answered if self.state == State::Idle && !state.turn.awaits_agent => {
                // A question after finished work is only an offer.
                let question = self.has_open_work().then(|| verdict::closing_question(state))??;
                Some(Activity::needs(Need::Answer, Some(&question)))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::session::entry::{CallResult, Entry, Record};

    const ASKED_AT: i64 = 50;

    fn call(id: &str, action: Action) -> Entry {
        Entry::Call { id: id.into(), action }
    }

    fn run(command: &str) -> Entry {
        call(command, Action::Run { command: Redacted::new(command) })
    }

    fn result(id: &str) -> Entry {
        let result =
            CallResult::Failed { error: Redacted::default(), error_lines: None, denied: false };
        Entry::Result { id: id.into(), result }
    }

    /// Each entry has its time, and they are written after the hook from the index `late` on.
    fn waits_for(entries: &[(i64, Entry)], late: u64) -> Option<String> {
        let mut state = TranscriptState::default();
        for (offset, (at, entry)) in (0..).zip(entries) {
            let (at, entries) = (Some(Timestamp(*at)), vec![entry.clone()]);
            state.observe(&Record { at, entries, ..Record::default() });
            state.apply(entry, offset);
        }
        let wait = Wait { since: Timestamp(ASKED_AT), transcript_bytes: late, ..Wait::default() };
        match wait.activity(&state, &Subagents::new())? {
            Activity::Needs { detail, .. } => Some(detail.unwrap_or_default().to_string()),
            _ => None,
        }
    }

    #[test]
    fn an_earlier_result_that_is_written_late_ends_no_wait() {
        let entries = [(10, run("ls")), (20, result("ls")), (30, run("make"))];
        assert_eq!(waits_for(&entries, 1).as_deref(), Some("make"));
    }

    #[test]
    fn a_result_that_has_its_calls_time_ends_the_wait() {
        assert_eq!(waits_for(&[(30, run("make")), (30, result("make"))], 0), None);
    }

    #[test]
    fn a_read_beside_the_call_is_not_what_is_asked_for_and_its_result_is_no_answer() {
        let read = call("read", Action::Read { paths: vec!["a.py".into()] });
        let entries = [(10, read), (10, run("make")), (60, result("read"))];
        assert_eq!(waits_for(&entries[..2], 2).as_deref(), Some("make"));
        assert_eq!(waits_for(&entries, 2).as_deref(), Some("make"));
    }

    #[test]
    fn a_command_is_known_by_its_shell_or_by_its_program() {
        for (command, arguments, is_running) in [
            ("cd api && make all", "bash|-lc|cd api && make all", true),
            ("cd api && make all", "make|all", true),
            ("make all", "bash|-c|{ make all; }; jobs -p", true),
            ("deploy ghp_a1B2c3D4e5F6g7H8i9J0", "sh|-c|deploy ghp_a1B2c3D4e5F6g7H8i9J0", true),
            ("ls", "node|tools.js", false),
            ("make all", "bash|-lc|make test", false),
            ("make all", "", false),
        ] {
            let arguments: Vec<_> = arguments.split('|').map(String::from).collect();
            let dialog = Dialog::new(Need::Permission, Some(command));
            assert_eq!(dialog.is_run_by(&arguments), is_running, "{command} {arguments:?}");
        }
    }

    #[test]
    fn a_call_that_is_unknown_is_not_taken_for_the_command_after_it() {
        let entries = [(10, call("fetch", Action::Other)), (10, run("make"))];
        assert_eq!(waits_for(&entries, 2).as_deref(), Some(""));
    }
}
