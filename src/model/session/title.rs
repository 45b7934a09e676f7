//! What a session is working on, in one line that reads as a task.

use serde::{Deserialize, Serialize};

use super::request::ParsedPrompt;
use super::transcript_state::{LatestTurn, Phase};
use crate::text::redact::Redacted;
use crate::text::{self, terms::Terms};

pub const MAX_TITLE: usize = 160;
const MAX_STEP: usize = 80;
const STEP_JOINT: &str = " → ";

/// How much an order, and any other prompt, must name to stand as a task by itself.
const ORDER_SUBSTANCE: usize = 2;
const STATEMENT_SUBSTANCE: usize = 5;
const STEP_SUBSTANCE: usize = 3;
/// A shorter prompt that follows a question is taken for its answer, in any language.
const ANSWER_SUBSTANCE: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TitleState {
    /// The prompt that set the current task.
    task: Option<Redacted>,
    /// The newest prompt that needs the task to be understood.
    step: Option<Redacted>,
    /// The host's own title. Hosts repeat it, also after the work has moved on.
    name: Option<Redacted>,
    name_is_outdated: bool,
}

impl TitleState {
    pub fn name(&mut self, title: &Redacted) {
        let name = Some(title.line(MAX_TITLE));
        if name != self.name {
            self.name = name;
            self.name_is_outdated = false;
        }
    }

    /// For a title that may be another session's: it counts only if it shares two words with the
    /// task.
    pub fn name_if_it_fits(&mut self, title: &Redacted) {
        if self.task.as_ref().is_some_and(|task| shared_words(title, task) >= 2) {
            self.name(title);
        }
    }

    /// Goes on from a title that came from hooks alone.
    pub fn resume_from(&mut self, title: &Redacted) {
        if self.task.is_none() {
            self.task = Some(Redacted::assembled(task_of(title)));
        }
    }

    /// Returns whether the prompt sets a new task.
    pub fn hear(&mut self, prompt: &Redacted, previous: &LatestTurn) -> bool {
        let Some(request) = ParsedPrompt::of(prompt, MAX_TITLE) else { return false };
        let text = Redacted::assembled(&request.text);
        let task = match &self.task {
            Some(task) if *task != text => task,
            _ => {
                self.start_task(text);
                return true;
            }
        };
        let was_asked = previous.answer.lines().rev().take(3).any(text::is_question);
        let needed = match request {
            ParsedPrompt { is_order: true, .. } => ORDER_SUBSTANCE,
            _ if was_asked => ANSWER_SUBSTANCE,
            _ => STATEMENT_SUBSTANCE,
        };
        // A remark in the words of the work so far is about that work.
        let is_remark = !request.is_order
            && shared_words(&text, &format!("{task} {} {}", previous.request, previous.answer))
                >= (request.substance / 3).max(2);
        let is_steering_a_turn = !request.is_order && previous.phase == Phase::Refused;
        if request.substance < needed.min(STEP_SUBSTANCE) || request.is_pasted {
            return false;
        }
        let stands_alone = !request.refers_back && !is_remark && !is_steering_a_turn;
        if request.substance >= needed && (stands_alone || is_bare_command(task)) {
            self.start_task(text);
            self.name_is_outdated = true;
            return true;
        }
        if request.is_order || request.substance >= needed.min(STATEMENT_SUBSTANCE) {
            self.step = Some(text.cut(MAX_STEP));
        }
        false
    }

    fn start_task(&mut self, task: Redacted) {
        self.task = Some(task);
        self.step = None;
    }

    /// A bare slash command names no subject, but the heading of its answer does.
    pub fn hear_answer(&mut self, answer: &Redacted) {
        if self.step.is_none() && self.task.as_deref().is_some_and(is_bare_command) {
            let heading = answer.lines().find(|line| line.starts_with('#'));
            self.step = heading
                .map(|heading| Redacted::assembled(heading.trim_start_matches('#')).line(MAX_STEP));
        }
    }

    pub fn title(&self) -> Option<Redacted> {
        let task = match &self.name {
            Some(name) if !self.name_is_outdated => name,
            _ => self.task.as_ref()?,
        };
        let Some(step) = &self.step else { return Some(task.clone()) };
        let room = MAX_TITLE - STEP_JOINT.chars().count() - step.chars().count();
        Some(Redacted::assembled(format!("{}{STEP_JOINT}{step}", task.cut(room))))
    }
}

/// A title without its latest step.
pub fn task_of(title: &str) -> &str {
    title.split(STEP_JOINT).next().unwrap_or(title)
}

fn is_bare_command(task: &str) -> bool {
    task.starts_with('/') && task.split(' ').count() <= 2
}

fn shared_words(text: &str, other: &str) -> usize {
    let other = Terms::without_stop_words(other);
    Terms::without_stop_words(text)
        .distinct()
        .iter()
        .filter(|term| other.iter().any(|known| known == **term))
        .count()
}

/// The title that a prompt gives by itself; none for "yes" or "commit it".
pub fn provisional(prompt: &Redacted) -> Option<Redacted> {
    ParsedPrompt::of(prompt, MAX_TITLE).map(|request| Redacted::assembled(request.text))
}
