//! Whether a sentence can be understood by a session that saw nothing else of its conversation.

use super::sentence::{DETERMINERS, GENERALITY, HENCEFORTH, HOUSE, Sentence};
use crate::text::phrases::{Words, is_among};
use crate::text::terms::{Terms, is_commonplace};

/// These point at something in the conversation, wherever they stand.
const POINTERS: &str = "this|these|those|the same|the other|the first|the second|above|option";
const PRONOUNS: &str = "it|them|they|that|there";
/// No sentence ends on one of these, and "that" after one is a pointer.
const LINKS: &str = "the|a|an|and|or|but|to|of|in|on|at|for|from|with|via|like|if|when|do|use|\
    as|by|into|without|before|after|unless|until|than|because|is|are";
pub const ERRANDS: &str = "add|create|fix|implement|remove|rename|update|change|start|run|check|look|\
    find|show|write|make|go";

pub fn can_stand(sentence: &Sentence) -> bool {
    names_something(sentence)
        && is_complete(sentence)
        && is_balanced(sentence.text)
        && !points_elsewhere(sentence)
        && !is_step_of_a_task(sentence)
}

/// "Never do that again" and "use it instead" do not.
pub fn names_something(sentence: &Sentence) -> bool {
    let words = sentence.words.without(HENCEFORTH).without(GENERALITY).without("instead");
    let has_pointer = words.has(PRONOUNS) || words.has(POINTERS);
    let terms = Terms::without_stop_words(&words.iter().collect::<Vec<_>>().join(" "));
    terms.iter().any(|term| !is_commonplace(term)) || (terms.count() >= 2 && !has_pointer)
}

fn is_complete(sentence: &Sentence) -> bool {
    let text = sentence.text;
    let last_word = sentence.words.iter().last().unwrap_or_default();
    !text.contains('…')
        && !text.ends_with("..")
        && !text.ends_with([',', '-', '@'])
        && !is_among(last_word, LINKS)
        && !ends_within_an_address(text)
}

/// As "https://" and "https://registry." do.
fn ends_within_an_address(text: &str) -> bool {
    let last = text.split_whitespace().last().unwrap_or_default();
    let Some((_, address)) = last.split_once("://") else { return false };
    let address = address.trim_end_matches('.');
    !address.contains(['.', ':', '/']) && address != "localhost"
}

fn is_balanced(text: &str) -> bool {
    let mut awaited = Vec::new();
    for c in text.chars() {
        match c {
            _ if awaited.last() == Some(&c) => {
                awaited.pop();
            }
            // Code may hold any sign.
            _ if awaited.last() == Some(&'`') => {}
            '(' => awaited.push(')'),
            '[' => awaited.push(']'),
            '{' => awaited.push('}'),
            '“' => awaited.push('”'),
            '"' | '`' => awaited.push(c),
            ')' | ']' | '}' | '”' => return false,
            _ => {}
        }
    }
    awaited.is_empty()
}

/// A pronoun needs something earlier in the sentence to stand for.
fn points_elsewhere(sentence: &Sentence) -> bool {
    let words = sentence.words.without(HOUSE).without(HENCEFORTH);
    let words = words.skipping("remember that|keep in mind that");
    if words.has(POINTERS) {
        return true;
    }
    let words: Vec<&str> = words.iter().collect();
    for (at, word) in words.iter().enumerate() {
        if !is_among(word, PRONOUNS) {
            continue;
        }
        let follows_link = at > 0 && is_among(words[at - 1], LINKS);
        if *word == "that" && (follows_link || at + 1 == words.len()) {
            return true;
        }
        // The word just before it is its verb.
        let earlier = Terms::without_stop_words(&words[..at.saturating_sub(1)].join(" "));
        let follows_a_check = at > 0 && is_among(words[at - 1], "check|verify|ensure");
        let opens_a_clause = *word == "that" && (at >= 3 || follows_a_check);
        if !opens_a_clause && earlier.iter().all(is_commonplace) {
            return true;
        }
    }
    false
}

/// "Add the route, and never mind the tests" is about the route.
fn is_step_of_a_task(sentence: &Sentence) -> bool {
    let [first, later @ ..] = &sentence.clauses[..] else { return false };
    let is_a_rule = first.has(GENERALITY) || first.has(HENCEFORTH) || first.has(HOUSE);
    if !is_a_rule && is_errand(first) {
        return true;
    }
    if sentence.says_that_it_lasts() {
        return false;
    }
    sentence.setting.within_a_task
        || later.iter().any(goes_on_with_the_task)
        || (!is_a_rule && !later.is_empty() && describes_the_case_at_hand(first))
}

fn is_errand(clause: &Words) -> bool {
    clause.opens_with(ERRANDS) && !clause.opens_with("make sure")
}

/// As in "don't push, I will do it" and "we keep two copies, fix it".
fn goes_on_with_the_task(clause: &Words) -> bool {
    clause.opens_with("then|now|ill|i will|i want") || (is_errand(clause) && clause.has("it|why"))
}

/// As "the button is grey" and "when the user saves" do. "When you add a route" is about the work.
fn describes_the_case_at_hand(clause: &Words) -> bool {
    let subject = clause.skipping("when|if");
    subject.opens_with(DETERMINERS) || subject.opens_with("it|its")
}
