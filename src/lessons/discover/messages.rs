//! What a person typed in a project, and no model has yet read for rules.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use crate::memory::{self, Admitted};
use crate::model::session::SessionId;
use crate::model::session::entry::Speaker;
use crate::store::{Store, StoredTurn};
use crate::text::{self, typed};
use crate::time::Timestamp;

/// Few people type more. What goes on beyond it is a paste or a specification.
const MAX_MESSAGE_BYTES: usize = 2000;
/// "Yes" and "continue" state no rule.
const MIN_WORDS: usize = 2;
/// A shorter quotation may stand in another message by chance.
const MIN_TELLING_WORDS: usize = 3;

/// A text, which is sent once however often it was typed.
pub struct Message {
    pub text: String,
    pub places: Vec<Place>,
}

pub struct Place {
    pub session: SessionId,
    pub turn: StoredTurn,
    /// It is among the store's sightings once the model has read the turn.
    pub mark: String,
}

/// Oldest session first.
pub fn unread(store: &Store, project: &Admitted) -> Result<Vec<Message>> {
    let mut sessions = store.sessions(&memory::scope(store, project)?, Timestamp(i64::MIN))?;
    sessions.retain(|session| {
        session.is_own(project.config())
            && !session.is_scripted()
            && project.or_that_of(&session.project, &session.project_key).is_some()
    });
    sessions.sort_by_key(|session| session.started_at);

    let mut messages = Vec::new();
    let (mut positions, mut marks) = (HashMap::new(), HashSet::new());
    for session in sessions {
        for turn in store.turns(&session.id, 0, u32::MAX)? {
            if turn.speaker != Speaker::Person {
                continue;
            }
            let Some(text) = typed_part(&turn.text) else { continue };
            // A fork's copy of a turn has the same uid.
            let line = turn.uid.clone().unwrap_or_else(|| format!("{}:{}", session.id, turn.line));
            let mark = text::fingerprint(format!("discovered\n{line}\n{}", turn.text));
            if !marks.insert(mark.clone()) || store.was_sighted(&mark)? {
                continue;
            }
            let position = *positions.entry(text.clone()).or_insert(messages.len());
            if position == messages.len() {
                messages.push(Message { text, places: Vec::new() });
            }
            messages[position].places.push(Place { session: session.id.clone(), turn, mark });
        }
    }
    Ok(messages)
}

/// On one line, and without what was pasted or quoted.
fn typed_part(message: &str) -> Option<String> {
    let text = text::line(&typed::own_lines(message, MAX_MESSAGE_BYTES).join(" "), usize::MAX);
    (words_in(&text) >= MIN_WORDS).then_some(text)
}

/// The messages that hold the quotation, spacing and capitals aside.
pub fn quoted<'a>(messages: &'a [Message], quote: &str) -> Vec<&'a Message> {
    let limit = match words_in(quote) {
        ..MIN_WORDS => 0,
        MIN_WORDS..MIN_TELLING_WORDS => 1,
        _ => usize::MAX,
    };
    let quote = plain(quote);
    let quote = quote.trim_start_matches("- ").trim_end_matches('.');
    messages.iter().filter(|message| plain(&message.text).contains(quote)).take(limit).collect()
}

fn plain(text: &str) -> String {
    text::line(text, usize::MAX).to_lowercase().replace(['‘', '’'], "'").replace(['“', '”'], "\"")
}

/// In a script without spaces, two characters count as a word.
fn words_in(text: &str) -> usize {
    let is_spaced = |c: char| c.is_alphanumeric() && !text::is_unspaced(c);
    text.split_whitespace().filter(|word| word.contains(is_spaced)).count()
        + text.chars().filter(|c| text::is_unspaced(*c)).count() / 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_typed_words_that_could_state_a_rule_are_kept() {
        let message = "It broke.\n```\ncode\n```\n> a quotation\nKeep  it short.\nERROR at 3\nmore";
        assert_eq!(typed_part(message).as_deref(), Some("It broke. Keep it short."));
        assert_eq!(typed_part("日本語で答えて").as_deref(), Some("日本語で答えて"));
        assert_eq!([typed_part("continue"), typed_part("```\nuse tabs\n```")], [None, None]);
    }

    #[test]
    fn a_quotation_must_be_a_real_part_of_a_message() {
        let messages =
            ["Don’t mock the database", "I said don't mock the database!", "不要用表情符号"]
                .map(|text| Message { text: text.to_owned(), places: Vec::new() });
        let cases = [
            ("don't  mock the database.", 2),
            ("the database", 1),
            ("不要用表情", 1),
            ("database", 0),
            ("", 0),
            ("never mock the database", 0),
        ];
        for (quote, holders) in cases {
            assert_eq!(quoted(&messages, quote).len(), holders, "{quote}");
        }
    }
}
