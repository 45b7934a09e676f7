//! Cuts a session's new turns into pieces for the model.

use crate::model::session::entry::Speaker;
use crate::store::StoredTurn;
use crate::text::{self, redact::Redacted};

const MAX_PIECE_CHARS: usize = 24_000;
const ANSWER_HEAD: usize = 1000;
const ANSWER_TAIL: usize = 2000;
const MAX_CONTEXT_CHARS: usize = 2000;

pub struct Excerpt {
    /// Empty if no person typed in this stretch.
    pub turns: Vec<StoredTurn>,
    /// The last line that it accounts for.
    pub until: u32,
    /// It ends with the last of the turns that it was cut from.
    pub is_last: bool,
}

impl Excerpt {
    /// The first piece of `turns`, which end at line `until`. Answers count only after a typed
    /// prompt.
    pub fn first_of(turns: Vec<StoredTurn>, until: u32) -> Self {
        let mut piece = Self { turns: Vec::new(), until, is_last: false };
        let (mut chars, mut after_person) = (0, false);
        for mut turn in turns {
            match turn.speaker {
                Speaker::Agent => turn.text = without_middle(turn.text),
                speaker => after_person = speaker == Speaker::Person,
            }
            piece.is_last = after_person;
            if !after_person {
                continue;
            }
            chars += turn.text.chars().count();
            match piece.turns.last() {
                Some(last)
                    if chars > MAX_PIECE_CHARS
                        && last.line < turn.line
                        && turn.speaker == Speaker::Person =>
                {
                    piece.until = turn.line - 1;
                    piece.is_last = false;
                    break;
                }
                // Of a very long answer, the end matters most.
                Some(last)
                    if chars > MAX_PIECE_CHARS
                        && last.speaker == Speaker::Agent
                        && turn.speaker == Speaker::Agent =>
                {
                    drop(piece.turns.pop())
                }
                _ => {}
            }
            piece.turns.push(turn);
        }
        piece
    }

    /// The turn that holds the quote, spacing aside. What a person fenced or quoted is not theirs.
    pub fn source_of(&self, quote: &str) -> Option<&StoredTurn> {
        let quote = single_spaced(quote);
        let unlabelled = ["PERSON: ", "AGENT: "]
            .iter()
            .find_map(|label| quote.strip_prefix(label))
            .unwrap_or(&quote);
        if unlabelled.is_empty() {
            return None;
        }
        let mut first = None;
        for turn in &self.turns {
            if !own_words(turn).contains(unlabelled) {
                continue;
            }
            if turn.speaker == Speaker::Person {
                return Some(turn);
            }
            first = first.or(Some(turn));
        }
        first
    }
}

pub fn dialogue(turns: &[StoredTurn]) -> String {
    let mut lines = Vec::new();
    for turn in turns {
        let label = match turn.speaker {
            Speaker::Agent => "AGENT",
            Speaker::Person => "PERSON",
            _ => continue,
        };
        lines.push(format!("{label}: {}", turn.text));
    }
    lines.join("\n\n")
}

/// The end of what came before an excerpt.
pub fn context(earlier: &[StoredTurn]) -> String {
    text::tail(&dialogue(earlier), MAX_CONTEXT_CHARS).to_owned()
}

/// How an answer ends shows whether its work is finished.
fn without_middle(answer: Redacted) -> Redacted {
    if answer.chars().count() <= ANSWER_HEAD + ANSWER_TAIL {
        return answer;
    }
    let (head, tail) = (text::cut(&answer, ANSWER_HEAD), text::tail(&answer, ANSWER_TAIL));
    Redacted::assembled(format!("{head}\n{tail}"))
}

fn own_words(turn: &StoredTurn) -> String {
    match turn.speaker {
        Speaker::Person => single_spaced(&text::prose(&turn.text)),
        _ => single_spaced(&turn.text),
    }
}

fn single_spaced(text: &str) -> String {
    text::line(text, usize::MAX)
}
