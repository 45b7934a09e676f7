//! What a session is working on, in one line that reads as a task.

mod rules;

use serde::{Deserialize, Serialize};

use super::entry::BRIEF_MARK;
use super::request::ParsedPrompt;
use super::transcript_state::LatestTurn;
use crate::text::redact::Redacted;
use crate::text::terms::Terms;
use rules::{LaterPrompt, Role};

pub const MAX_TITLE: usize = 160;
const MAX_STEP: usize = 80;
const STEP_JOINT: &str = " → ";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TitleState {
    /// The prompt that set the current task.
    task: Option<Redacted>,
    /// The newest prompt that needs the task to be understood.
    step: Option<Redacted>,
    /// The newest prompt, if it becomes the task once the agent works on it.
    candidate: Option<Redacted>,
    /// The host's own title. Hosts repeat it, also after the work has moved on.
    name: Option<Redacted>,
    /// The name that the person gave the session.
    given_name: Option<Redacted>,
    /// Another task was set after the name.
    name_is_outdated: bool,
    /// It began with a thread's brief, so its first task is that thread's.
    inherits_task: bool,
}

impl TitleState {
    pub fn name(&mut self, title: &Redacted) {
        let name = Some(title.line(MAX_TITLE));
        if name != self.name && self.given_name.is_none() && !self.inherits_task {
            self.name = name;
            self.name_is_outdated = false;
        }
    }

    /// For a title that may be another session's: it counts only if it shares two words with the
    /// task.
    pub fn name_if_it_fits(&mut self, title: &Redacted) {
        if let Some(task) = &self.task
            && shared_words(title, task) >= 2
        {
            self.name(title);
        }
    }

    /// The person's name for the session, which no title of the host's replaces.
    pub fn rename(&mut self, title: &Redacted) {
        let name = Some(title.line(MAX_TITLE));
        if name != self.given_name {
            self.given_name = name;
            self.name_is_outdated = false;
            self.step = None;
            self.candidate = None;
        }
    }

    /// Goes on from a title that came from hooks alone.
    pub fn resume_from(&mut self, title: &Redacted) {
        if self.task.is_none() {
            self.task = Some(Redacted::assembled(task_of(title)));
        }
    }

    /// Whether any prompt has named work, as "hi" and "continue" do not.
    pub fn has_task(&self) -> bool {
        self.task.is_some() || self.inherits_task
    }

    pub fn is_named_by_person(&self) -> bool {
        self.given_name.is_some()
    }

    /// Returns whether the prompt may set a new task.
    pub fn hear(&mut self, prompt: &Redacted, previous: &LatestTurn) -> bool {
        self.candidate = None;
        if prompt.starts_with(BRIEF_MARK) && self.task.is_none() {
            self.inherits_task = true;
            return true;
        }
        let Some(request) = ParsedPrompt::of(prompt, MAX_TITLE) else { return false };
        let text = Redacted::assembled(&request.text);
        if !self.has_task() || self.task.as_ref() == Some(&text) {
            self.task = Some(text);
            self.step = None;
            return true;
        }
        let task = self.task.as_deref().unwrap_or_default();
        let mut role = LaterPrompt { request: &request, task, previous }.role();
        // A bare command names no subject, so whatever does is the better title.
        if role != Role::Nothing && is_bare_command(task) && request.is_substantial() {
            role = Role::Task;
        }
        match role {
            Role::Nothing => {}
            Role::Step => self.step = Some(text.cut(MAX_STEP)),
            Role::Task => self.move_on_to(text),
            Role::TaskIfWorkedOn => {
                self.step = Some(text.cut(MAX_STEP));
                self.candidate = Some(text);
            }
        }
        matches!(role, Role::Task | Role::TaskIfWorkedOn)
    }

    /// The agent used a tool.
    pub fn hear_call(&mut self) {
        if let Some(task) = self.candidate.take() {
            self.move_on_to(task);
        }
    }

    /// A bare slash command names no subject, but the heading of its answer does.
    pub fn hear_answer(&mut self, answer: &Redacted) {
        if self.step.is_none()
            && self.task.as_deref().is_some_and(is_bare_command)
            && let Some(heading) = answer.lines().find(|line| line.starts_with('#'))
        {
            self.step = Some(Redacted::assembled(heading.trim_start_matches('#')).line(MAX_STEP));
        }
    }

    fn move_on_to(&mut self, task: Redacted) {
        self.task = Some(task);
        self.step = None;
        self.name_is_outdated = true;
        self.inherits_task = false;
    }

    pub fn title(&self) -> Option<Redacted> {
        if let Some(name) = &self.given_name {
            let later_task = if self.name_is_outdated { self.task.as_ref() } else { None };
            return Some(joined(name, later_task));
        }
        let task = match &self.name {
            Some(name) if !self.name_is_outdated => name,
            _ => self.task.as_ref()?,
        };
        Some(joined(task, self.step.as_ref()))
    }
}

fn joined(task: &Redacted, step: Option<&Redacted>) -> Redacted {
    let Some(step) = step else { return task.clone() };
    let step = step.cut(MAX_STEP);
    let room = MAX_TITLE - STEP_JOINT.chars().count() - step.chars().count();
    Redacted::assembled(format!("{}{STEP_JOINT}{step}", task.cut(room)))
}

/// A title without its latest step.
pub fn task_of(title: &str) -> &str {
    title.split(STEP_JOINT).next().unwrap_or(title)
}

fn is_bare_command(task: &str) -> bool {
    task.starts_with('/') && task.split(' ').count() <= 2
}

fn shared_words(text: &str, other: &str) -> usize {
    let (text, other) = (Terms::without_stop_words(text), Terms::without_stop_words(other));
    let known = other.distinct();
    text.distinct().iter().filter(|term| known.contains(term)).count()
}

/// The title that a prompt gives by itself; none for "yes" or "commit it".
pub fn provisional(prompt: &Redacted) -> Option<Redacted> {
    Some(Redacted::assembled(ParsedPrompt::of(prompt, MAX_TITLE)?.text))
}
