//! What a finished tool call adds to the state: edits, commits, checks and tasks.

use serde::{Deserialize, Serialize};

use super::{MAX_ITEM, MAX_PENDING_CALLS, Phase, TranscriptState, push_bounded};
use crate::model::session::entry::{Action, CallResult, Task};
use crate::model::session::output::Output;
use crate::model::session::shell::{self, CommandLine};
use crate::text::redact::Redacted;

const MAX_FILES: usize = 100;
const MAX_COMMITS: usize = 20;
const MAX_TASKS: usize = 50;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckRun {
    pub command: Redacted,
    /// None if its exit code is not known, and its output did not tell.
    pub passed: Option<bool>,
}

impl CheckRun {
    fn of(command: &Redacted, line: &CommandLine, result: &CallResult) -> Self {
        let passed = match (line.exit_code_hidden_by(), result) {
            (_, CallResult::Done { output, .. }) if *output == Output::TO_COME => None,
            (Some(_), CallResult::Done { shows_pass, .. }) => *shows_pass,
            (None, CallResult::Done { .. }) => Some(true),
            // These fail when they find nothing, which may well be good news.
            (Some("grep" | "rg"), _) => None,
            _ => Some(false),
        };
        Self { command: command.line(MAX_ITEM / 2), passed }
    }

    /// Its command, if it failed.
    pub fn failed(&self) -> Option<&Redacted> {
        if self.passed == Some(false) { Some(&self.command) } else { None }
    }
}

impl TranscriptState {
    pub(super) fn finish_call(&mut self, id: &str, result: &CallResult) -> Option<Action> {
        let index = self.pending.iter().rposition(|call| call.id == id);
        if let CallResult::Refused { .. } = result {
            self.turn.phase = Phase::Refused;
            push_bounded(&mut self.refused_calls, id.to_owned(), MAX_PENDING_CALLS);
            return Some(self.pending[index?].action.clone());
        }
        let action = self.pending.remove(index?).action;
        if let CallResult::Done { .. } = result {
            self.links.hear_call(&action, self.last_at.unwrap_or_default());
        }
        if let Action::Run { command } = &action {
            self.finish_command(command, result);
        } else if let CallResult::Done { task_id, .. } = result {
            self.count(&action, task_id);
        }
        Some(action)
    }

    /// A subagent's edits, commits and checks count. Its task list and its questions are its own.
    pub fn finish_delegated(&mut self, action: &Action, result: &CallResult) {
        self.turn.lull = None;
        match (action, result) {
            (_, CallResult::Refused { .. }) => {}
            (Action::Run { command }, _) => self.finish_command(command, result),
            (Action::Edit { .. }, CallResult::Done { .. }) => self.count(action, &None),
            _ => {}
        }
    }

    fn finish_command(&mut self, command: &Redacted, result: &CallResult) {
        let line = CommandLine::parse(command);
        if line.is_check() {
            let check = CheckRun::of(command, &line, result);
            self.turn.ran_check = true;
            if shell::runs_tests(command) {
                self.turn.failing_tests = check.failed().cloned();
            }
            if check.passed == Some(true) {
                for task in &mut self.tasks {
                    task.open &= !shell::check_fulfils(command, &task.subject);
                }
            }
            self.check = Some(check);
        }
        if let CallResult::Done { output, .. } = result
            && line.opens_pull_request()
            && let Some(url) = output.pull_request()
        {
            self.pull_request = Some(url.line(MAX_ITEM));
        }
        if let CallResult::Done { commits, .. } = result {
            self.subject.hear_command(&line);
            self.turn.delivered |= line.has_effect();
            self.turn.delivered_after_tasks |= line.has_effect();
            if let Some(subject) = line.commit_subject() {
                let subject = Redacted::assembled(subject).line(MAX_ITEM / 2);
                push_bounded(&mut self.commits, subject, MAX_COMMITS);
                for commit in commits {
                    push_bounded(&mut self.commit_hashes, commit.clone(), MAX_COMMITS);
                }
            }
        }
    }

    pub(super) fn set_tasks(&mut self, tasks: &[Task]) {
        self.tasks.clear();
        for task in tasks.iter().take(MAX_TASKS) {
            self.tasks.push(Task { subject: task.subject.line(MAX_ITEM), ..task.clone() });
        }
    }

    fn count(&mut self, action: &Action, task_id: &Option<String>) {
        match action {
            Action::Edit { paths, .. } => {
                self.edited_at = self.last_at;
                self.subject.hear_edit();
                self.turn.delivered = true;
                self.turn.delivered_after_tasks = true;
                self.turn.failing_tests = None;
                self.turn.earlier_failure = None;
                for path in paths {
                    self.files.retain(|known| known != path);
                    push_bounded(&mut self.files, path.clone(), MAX_FILES);
                }
            }
            Action::SetTasks(tasks) => self.set_tasks(tasks),
            Action::AddTask { subject } => {
                let task =
                    Task { id: task_id.clone(), subject: subject.line(MAX_ITEM), open: true };
                push_bounded(&mut self.tasks, task, MAX_TASKS);
            }
            Action::UpdateTask { id, open } => {
                for task in &mut self.tasks {
                    if task.id.as_ref() == Some(id) {
                        task.open = *open;
                    }
                }
            }
            _ => {}
        }
        if matches!(
            action,
            Action::SetTasks(_) | Action::AddTask { .. } | Action::UpdateTask { .. }
        ) {
            self.turn.touched_tasks = true;
            self.turn.delivered_after_tasks = false;
        }
    }
}
