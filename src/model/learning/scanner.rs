//! A fold over a transcript's entries that finds lessons by rule.

use serde::{Deserialize, Serialize};

use super::error_fix::FailedCommand;
use super::prerequisites::Prerequisites;
use super::{Kind, Lesson, Origin, rules};
use crate::model::session::entry::{Action, CallResult, Entry, Speaker};
use crate::text::redact::Redacted;
use crate::text::{self, terms::Terms};

/// A fix comes soon after its failure.
const MAX_COMMANDS_BETWEEN: u8 = 4;
const MAX_REFUSED_COMMAND: usize = 60;
/// A lesson with fewer words than this needs the refused command to be understood.
const SELF_EXPLANATORY_TERMS: u32 = 3;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LessonScanner {
    /// Commands that failed, each with the number run since. An edit may be what mends one, so it clears them.
    failures: Vec<(FailedCommand, u8)>,
    /// The command that the person has just refused without a word.
    refused: Option<Redacted>,
}

impl LessonScanner {
    /// `call` is the call that the entry answers, if it is a result.
    pub fn apply(&mut self, entry: &Entry, call: Option<&Action>) -> Vec<Lesson> {
        let command = match call {
            Some(Action::Run { command }) => Some(command),
            _ => None,
        };
        match entry {
            Entry::Prompt { text, speaker: Speaker::Person } => {
                self.failures.clear();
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
                command.and_then(|command| self.ran(command, result)).into_iter().collect()
            }
            _ => Vec::new(),
        }
    }

    fn ran(&mut self, command: &Redacted, result: &CallResult) -> Option<Lesson> {
        self.failures.iter_mut().for_each(|(_, since)| *since += 1);
        self.failures
            .retain(|(failure, since)| *since <= MAX_COMMANDS_BETWEEN && !failure.is_of(command));
        if let CallResult::Failed { output } = result {
            self.failures.extend(FailedCommand::new(command, output).map(|failure| (failure, 0)));
            return None;
        }
        // The first form that failed is the one that a later session will try.
        let content = self.failures.iter().find_map(|(failure, _)| failure.fixed_by(command))?;
        self.failures.clear();
        Some(Lesson::new(content, Kind::ErrorFix, Origin::Rule))
    }
}

fn stated(message: &Redacted, with_refusal: bool, refused: Option<&Redacted>) -> Vec<Lesson> {
    let lesson = |(kind, sentence): (Kind, String)| {
        let content = match refused
            .filter(|_| Terms::without_stop_words(&sentence).count() < SELF_EXPLANATORY_TERMS)
        {
            Some(command) => format!(
                "{} (instead of `{}`)",
                sentence.trim_end_matches('.'),
                text::line(command, MAX_REFUSED_COMMAND)
            ),
            None => sentence,
        };
        Lesson {
            prerequisites: Prerequisites::named_in(&content),
            ..Lesson::new(Redacted::assembled(content), kind, Origin::Rule)
        }
    };
    rules::find(message, with_refusal).into_iter().map(lesson).collect()
}
