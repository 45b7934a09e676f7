//! What another agent needs to carry a session's work on: a fold over the transcript's entries.
//! It is kept apart from the state that verdicts use, which every hook has to parse.

use serde::{Deserialize, Serialize};

use super::commit::SessionCommit;
use super::entry::{Action, BRIEF_MARK, CallResult, Entry};
use super::shell::{self, CommandLine};
use super::transcript_state::{Phase, TranscriptState};
use crate::model::project::Project;
use crate::text;
use crate::text::redact::Redacted;

// Sizes are in bytes, which follow a model's tokens in any script.
const MAX_REQUEST: usize = 3000;
const MAX_ALL_REQUESTS: usize = 7000;
const MAX_PLAN: usize = 8000;
const MAX_ANSWER: usize = 3500;
const MAX_PREVIOUS_ANSWER: usize = 1500;
pub const MAX_QUESTION: usize = 2000;
pub const MAX_ERROR: usize = 1600;
const MAX_ITEM: usize = 200;

const MAX_REQUESTS: usize = 12;
const MAX_TASKS: usize = 20;
const MAX_FILES: usize = 30;
const MAX_COMMITS: usize = 10;
/// One run of tests, and one linter or build.
const MAX_CHECKS: usize = 2;

/// It is stored, exported and shared in this form.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Brief {
    /// The id of the session from whose brief this one was started.
    pub continues: Option<String>,
    /// Oldest first: the first, the one that set the present task, and the newest that fit.
    pub requests: Vec<Request>,
    pub requests_left_out: u32,
    pub plan: Option<Plan>,
    pub open_tasks: Vec<Redacted>,
    /// From the top of the work tree, the most recent first.
    pub files: Vec<Redacted>,
    /// Their subjects, the most recent first.
    pub commits: Vec<Redacted>,
    pub commit_hashes: Vec<Redacted>,
    pub pull_request: Option<Redacted>,
    pub failing_checks: Vec<FailedCheck>,
    /// What the agent asked with the host's tool and got no answer to, with the options.
    pub question: Option<Redacted>,
    /// The agent's last words in the newest turn.
    pub last_answer: Option<Redacted>,
    /// Its last words before that turn, to which a request such as "the second one" refers.
    pub previous_answer: Option<Redacted>,
    #[serde(skip)]
    pub since: Since,
}

/// What git shows by now. It is read anew for each reader, and never stored.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Since {
    /// Whether its work is on the default branch; none if git cannot tell.
    pub reached: Option<bool>,
    /// The same in words, with the evidence.
    pub whereabouts: Option<Redacted>,
    /// What was committed on its branch after it stopped, the most recent first.
    pub commits: Vec<Redacted>,
    pub commits_left_out: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    pub text: Redacted,
    pub sets_task: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Plan {
    pub text: Redacted,
    pub approved: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FailedCheck {
    pub command: Redacted,
    /// The start and end of its output.
    pub error: Redacted,
    pub edited_since: bool,
}

impl Brief {
    /// `state` has taken the entry in already. `call` is the call that a result answers.
    pub fn apply(&mut self, entry: &Entry, call: Option<&Action>, state: &TranscriptState) {
        match entry {
            Entry::Prompt { text, .. } => self.begin_turn(text, state.turn.sets_task),
            Entry::Relayed(text) | Entry::Scheduled(text) if state.turn.began_with(text) => {
                self.begin_turn(text, state.turn.sets_task)
            }
            Entry::Wake | Entry::Relayed(_) => self.retire_answer(),
            Entry::Say { .. } if state.in_scheduled_turn => {}
            Entry::Aside(text)
            | Entry::Choice(text)
            | Entry::Result { result: CallResult::Refused { words: Some(text) }, .. } => {
                self.add_request(text, false)
            }
            Entry::Say { text, .. } => self.set_answer(text),
            Entry::Plan(text) => self.set_plan(text, state),
            Entry::PlanApproved => self.approve_plan(),
            Entry::Result { result, .. } => match (call, result) {
                (Some(Action::ProposePlan), CallResult::Done { .. }) => self.approve_plan(),
                (Some(call), _) => self.finish_work(call, result, state),
                (None, _) => {}
            },
            _ => {}
        }
    }

    /// Takes in a command or an edit, the main agent's or a subagent's.
    pub fn finish_work(&mut self, call: &Action, result: &CallResult, state: &TranscriptState) {
        match (call, result) {
            (_, CallResult::Refused { .. }) => {}
            (Action::Run { command }, _) => self.finish_command(command, result, state),
            (Action::Edit { .. }, CallResult::Done { .. }) => {
                for check in &mut self.failing_checks {
                    check.edited_since = true;
                }
            }
            _ => {}
        }
    }

    /// Copies the parts that the other fold keeps.
    pub fn take_state(&mut self, state: &TranscriptState, project: &Project) {
        self.open_tasks = items(state.open_tasks().map(|task| &*task.subject), MAX_TASKS);
        self.files = items(state.files.iter().rev().map(|file| project.relative(file)), MAX_FILES);
        self.commits = items(state.commits.iter().rev().map(|subject| &**subject), MAX_COMMITS);
        self.pull_request = state.pull_request.clone();
        self.question = match state.unfinished_call() {
            Some(Action::Ask { .. }) if state.turn.phase == Phase::Answered => None,
            Some(Action::Ask { question, in_full }) => {
                Some(in_full.as_ref().unwrap_or(question).clone())
            }
            _ => None,
        };
    }

    /// `commits` are the session's, oldest first. A brief from elsewhere keeps its own.
    pub fn take_commits(&mut self, commits: &[SessionCommit]) {
        if !commits.is_empty() {
            let hashes = commits.iter().rev().map(|commit| commit.hash.as_str());
            self.commit_hashes = items(hashes, MAX_COMMITS);
        }
    }

    pub fn begin_turn(&mut self, prompt: &Redacted, sets_task: bool) {
        self.retire_answer();
        self.question = None;
        if let Some(rest) = prompt.strip_prefix(BRIEF_MARK)
            && let Some((id, _)) = rest.split_once(']')
        {
            self.continues = Some(id.to_owned());
        } else {
            self.add_request(prompt, sets_task);
        }
    }

    pub fn set_answer(&mut self, text: &Redacted) {
        self.last_answer = Some(text.excerpt(MAX_ANSWER));
    }

    /// The prompt that set the present task.
    pub fn task(&self) -> Option<&Redacted> {
        Some(&self.requests.get(self.task_index())?.text)
    }

    /// Adds the task and the plan of the session that this one continues.
    pub fn inherit(&mut self, earlier: Brief) {
        self.continues = earlier.continues;
        self.plan = self.plan.take().or(earlier.plan);
        self.requests_left_out = self.requests_left_out.saturating_add(earlier.requests_left_out);
        self.requests.splice(0..0, earlier.requests);
        self.limit_requests();
    }

    /// For one from an export or a database, which anyone may have written: redacted and bounded.
    pub fn cleaned(mut self) -> Self {
        self.continues = self.continues.filter(|id| id.len() <= MAX_ITEM);
        for request in &mut self.requests {
            clean([&mut request.text], MAX_REQUEST);
        }
        self.limit_requests();
        if let Some(plan) = &mut self.plan {
            clean([&mut plan.text], MAX_PLAN);
        }
        self.failing_checks.truncate(MAX_CHECKS);
        for check in &mut self.failing_checks {
            clean([&mut check.command], MAX_ITEM);
            clean([&mut check.error], MAX_ERROR);
        }
        self.open_tasks.truncate(MAX_TASKS);
        self.files.truncate(MAX_FILES);
        self.commits.truncate(MAX_COMMITS);
        self.commit_hashes.truncate(MAX_COMMITS);
        clean(&mut self.open_tasks, MAX_ITEM);
        clean(&mut self.files, MAX_ITEM);
        clean(&mut self.commits, MAX_ITEM);
        clean(&mut self.commit_hashes, MAX_ITEM);
        clean(&mut self.pull_request, MAX_ITEM);
        clean(&mut self.question, MAX_QUESTION);
        clean(&mut self.last_answer, MAX_ANSWER);
        clean(&mut self.previous_answer, MAX_PREVIOUS_ANSWER);
        self
    }

    fn retire_answer(&mut self) {
        if let Some(answer) = self.last_answer.take() {
            self.previous_answer = Some(answer.excerpt(MAX_PREVIOUS_ANSWER));
        }
    }

    fn add_request(&mut self, text: &Redacted, sets_task: bool) {
        let text = text.excerpt(MAX_REQUEST);
        if self.requests.last().is_none_or(|last| last.text != text) {
            self.requests.push(Request { text, sets_task });
            self.limit_requests();
        }
    }

    fn limit_requests(&mut self) {
        while self.requests.len() > MAX_REQUESTS || self.request_bytes() > MAX_ALL_REQUESTS {
            let oldest = if self.task_index() == 1 { 2 } else { 1 };
            if oldest + 1 >= self.requests.len() {
                return;
            }
            self.requests.remove(oldest);
            self.requests_left_out = self.requests_left_out.saturating_add(1);
        }
    }

    fn request_bytes(&self) -> usize {
        self.requests.iter().map(|request| request.text.len()).sum()
    }

    fn task_index(&self) -> usize {
        self.requests.iter().rposition(|request| request.sets_task).unwrap_or(0)
    }

    fn set_plan(&mut self, text: &Redacted, state: &TranscriptState) {
        // A plan that came as the prompt is not told twice.
        if state.turn.phase == Phase::Asked {
            let ending = text::tail(text, MAX_ITEM);
            self.requests.pop_if(|request| request.text.ends_with(ending));
        }
        self.plan = Some(Plan { text: text.excerpt(MAX_PLAN), approved: false });
    }

    fn approve_plan(&mut self) {
        if let Some(plan) = &mut self.plan {
            plan.approved = true;
        }
    }

    fn finish_command(&mut self, command: &Redacted, result: &CallResult, state: &TranscriptState) {
        let Some(run) = &state.check else { return };
        if !CommandLine::parse(command).is_check() {
            return;
        }
        let command = command.excerpt(MAX_ITEM);
        let is_test = shell::runs_tests(&command);
        // A linter that passes does not make up for tests that failed.
        self.failing_checks.retain(|earlier| match run.passed {
            Some(true) => !is_test && shell::runs_tests(&earlier.command),
            Some(false) => is_test != shell::runs_tests(&earlier.command),
            None => earlier.command != command,
        });
        if run.passed == Some(false) {
            let error = result.error().cloned().unwrap_or_default();
            self.failing_checks.push(FailedCheck { command, error, edited_since: false });
        }
    }
}

fn items<'a>(redacted: impl Iterator<Item = &'a str>, limit: usize) -> Vec<Redacted> {
    let named = redacted.filter(|text| !text.is_empty()).take(limit);
    named.map(|text| Redacted::assembled(text).excerpt(MAX_ITEM)).collect()
}

fn clean<'a>(texts: impl IntoIterator<Item = &'a mut Redacted>, max_bytes: usize) {
    for text in texts {
        *text = Redacted::new(text).excerpt(max_bytes);
    }
}
