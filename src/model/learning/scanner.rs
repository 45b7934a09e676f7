//! A fold over a transcript's entries that finds lessons by rule.

use serde::{Deserialize, Serialize};

use super::prerequisites::Prerequisites;
use super::rules::{self, Finding};
use super::{Lesson, Origin};
use crate::model::session::entry::{Action, CallResult, Entry, Speaker};
use crate::text::redact::Redacted;
use crate::text::{self, terms::Terms};

const MAX_REFUSED_COMMAND: usize = 60;
/// A lesson with fewer words than this needs the refused command to be understood.
const SELF_EXPLANATORY_TERMS: u32 = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LessonScanner {
    /// The command that the person has just refused without a word.
    refused: Option<Redacted>,
    /// The line on which the person began this turn. None if somebody else did.
    turn_start: Option<u32>,
    /// The agent has done nothing in it yet, so a further prompt belongs to it.
    is_unanswered: bool,
}

impl LessonScanner {
    /// Follows the turns, and returns the line on which the person began the present one.
    pub fn follow(&mut self, entry: &Entry, line: u32) -> Option<u32> {
        match entry {
            Entry::Prompt { speaker: Speaker::Person, .. } => {
                self.turn_start = self.turn_start.filter(|_| self.is_unanswered).or(Some(line));
                self.is_unanswered = true;
            }
            Entry::Aside(_) => self.turn_start = self.turn_start.or(Some(line)),
            Entry::Say { .. } | Entry::Call { .. } => self.is_unanswered = false,
            _ if entry.may_open_a_session() => self.turn_start = None,
            _ => {}
        }
        self.turn_start
    }

    /// `call` is the call that the entry answers, if it is a result.
    pub fn apply(&mut self, entry: &Entry, call: Option<&Action>) -> Vec<Lesson> {
        let command = match call {
            Some(Action::Run { command }) => Some(command),
            _ => None,
        };
        match entry {
            Entry::Prompt { text, speaker: Speaker::Person } => {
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
            Entry::Result { .. } => {
                self.refused = None;
                Vec::new()
            }
            _ => Vec::new(),
        }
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
