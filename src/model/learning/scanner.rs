//! A fold over a transcript's entries that finds lessons by rule.

use serde::{Deserialize, Serialize};

use super::error_fix::{self, FailedCommand};
use super::prerequisites::Prerequisites;
use super::rules::{self, Finding};
use super::{Kind, Lesson, Origin};
use crate::model::session::entry::{Action, CallResult, Entry, Speaker};
use crate::text::redact::Redacted;
use crate::text::{self, terms::Terms};

/// A fix comes soon after its failure.
const MAX_COMMANDS_BETWEEN: u8 = 4;
const MAX_REFUSED_COMMAND: usize = 60;
const MAX_STOPPED: usize = 8;
/// A lesson with fewer words than this needs the refused command to be understood.
const SELF_EXPLANATORY_TERMS: u32 = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LessonScanner {
    /// An edit may be what mends one of these, so it clears them.
    failures: Vec<RecentFailure>,
    /// The command that the person has just refused without a word.
    refused: Option<Redacted>,
    /// The commands that were stopped in this turn. No other form of them teaches anything.
    stopped: Vec<Redacted>,
}

/// It is stored as a pair.
#[derive(Clone, Debug, Deserialize)]
struct RecentFailure {
    command: FailedCommand,
    commands_since: u8,
}

impl Serialize for RecentFailure {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.command, self.commands_since).serialize(serializer)
    }
}

impl LessonScanner {
    /// `call` is the call that the entry answers, if it is a result.
    pub fn apply(&mut self, entry: &Entry, call: Option<&Action>) -> Vec<Lesson> {
        let command = match call {
            Some(Action::Run { command }) => Some(command),
            _ => None,
        };
        if let (Some(command), Entry::Result { result, .. }) = (command, entry)
            && was_stopped(result)
        {
            self.note_stopped(command);
        }
        match entry {
            Entry::Prompt { text, speaker: Speaker::Person } => {
                self.failures.clear();
                self.stopped.clear();
                let refused = self.refused.take();
                stated(text, refused.is_some(), refused.as_ref())
            }
            Entry::Aside(text) => stated(text, false, None),
            Entry::Result { result: CallResult::Refused { words: Some(words) }, .. } => {
                stated(words, true, command)
            }
            Entry::Result { result: CallResult::Refused { words: None }, .. } => {
                self.refused = command.map(|command| command.line(MAX_REFUSED_COMMAND));
                Vec::new()
            }
            Entry::Result { result, .. } => {
                self.refused = None;
                if matches!(call, Some(Action::Edit { .. })) {
                    self.failures.clear();
                }
                match command {
                    Some(command) => Vec::from_iter(self.ran(command, result)),
                    None => Vec::new(),
                }
            }
            _ => Vec::new(),
        }
    }

    fn note_stopped(&mut self, line: &Redacted) {
        self.failures.clear();
        if self.stopped.len() == MAX_STOPPED {
            self.stopped.remove(0);
        }
        self.stopped.push(line.line(error_fix::MAX_COMMAND));
    }

    fn ran(&mut self, command: &Redacted, result: &CallResult) -> Option<Lesson> {
        for failure in &mut self.failures {
            failure.commands_since += 1;
        }
        self.failures.retain(|failure| {
            failure.commands_since <= MAX_COMMANDS_BETWEEN && !failure.command.is_of(command)
        });
        if let CallResult::Failed { output, .. } = result {
            let command = FailedCommand::new(command, output)?;
            if !was_stopped(result) && !self.stopped.iter().any(|line| command.retries(line)) {
                self.failures.push(RecentFailure { command, commands_since: 0 });
            }
            return None;
        }
        // The first form that failed is the one that a later session will try.
        let content = self.failures.iter().find_map(|failure| failure.command.fixed_by(command))?;
        self.failures.clear();
        Some(Lesson::new(content, Kind::ErrorFix, Origin::Rule))
    }
}

/// Whether the person, a hook, a permission or a policy stopped the call.
fn was_stopped(result: &CallResult) -> bool {
    match result {
        CallResult::Refused { .. } => true,
        CallResult::Failed { denied, output, error, .. } => {
            *denied || error_fix::may_be_refusal(output) || error_fix::speaks_of_refusal(error)
        }
        CallResult::Done { .. } => false,
    }
}

fn stated(message: &Redacted, with_refusal: bool, refused: Option<&Redacted>) -> Vec<Lesson> {
    let mut lessons = Vec::new();
    for Finding { kind, mut content, in_use } in rules::find(message, with_refusal) {
        if let Some(command) = refused
            && Terms::without_stop_words(&content).count() < SELF_EXPLANATORY_TERMS
        {
            let command = text::line(command, MAX_REFUSED_COMMAND);
            content = format!("{} (instead of `{command}`)", content.trim_end_matches('.'));
        }
        lessons.push(Lesson {
            prerequisites: Prerequisites::named_in(&content),
            suggested: !in_use,
            ..Lesson::new(Redacted::assembled(content), kind, Origin::Rule)
        });
    }
    lessons
}
