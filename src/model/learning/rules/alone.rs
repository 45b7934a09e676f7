//! Whether a sentence can be understood by a session that saw nothing else of its conversation.

use super::sentence::{GENERALITY, HENCEFORTH, HOUSE, Sentence, URGING};
use crate::text::phrases::{Words, is_among};
use crate::text::terms::{Terms, is_commonplace};

/// These point at something in the conversation, wherever they stand.
const POINTERS: &str = "this|these|those|the same|the other|the first|the second|above|option";
const PRONOUNS: &str = "it|them|they|that|there";
/// No sentence ends on one of these.
const LINKS: &str = "the|a|an|and|or|but|to|of|in|on|at|for|from|with|via|like|if|when|do|use|\
    as|by|into|without|before|after|unless|until|than|because|is|are";
pub const ERRANDS: &str = "add|create|fix|implement|remove|rename|update|change|start|run|check|look|\
    find|show|write|make|go";

const SCOPES: &str = "in|for|on|before|after|when you|whenever you|every time you|each time you|if you|next time|remember";
const RULE_OPENINGS: &str =
    "always|never|dont|do not|use|prefer|stop|avoid|i prefer|we use|we always|we never";
const SEQUELS: &str =
    "not|never|always|dont|do not|use|instead|rather|or|only|except|unless|even|because|since";

pub fn can_stand(sentence: &Sentence) -> bool {
    names_something(sentence)
        && is_complete(sentence)
        && is_balanced(sentence.text)
        && !points_elsewhere(sentence)
        && !is_step_of_a_task(sentence)
        && says_nothing_else(sentence)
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
    let count = |mark| text.matches(mark).count();
    count('(') == count(')')
        && count('“') == count('”')
        && count('"') % 2 == 0
        && count('`') % 2 == 0
}

/// A pronoun needs something earlier in the sentence to stand for. The word just before it is its verb.
fn points_elsewhere(sentence: &Sentence) -> bool {
    let words = sentence.words.without(HOUSE).without(HENCEFORTH);
    let words = words.without("check that|verify that|ensure that|sure that");
    let all: Vec<&str> = words.iter().collect();
    let Some(at) = all.iter().position(|word| is_among(word, PRONOUNS)) else {
        return words.has(POINTERS);
    };
    let earlier = Terms::without_stop_words(&all[..at.saturating_sub(1)].join(" "));
    words.has(POINTERS) || words.has("that") || earlier.iter().all(is_commonplace)
}

/// "Add the route, and never mind the tests" is about the route.
fn is_step_of_a_task(sentence: &Sentence) -> bool {
    let first = &sentence.clauses[0];
    let is_errand = first.opens_with(ERRANDS) && !first.opens_with("make sure");
    (is_errand && !first.has(HENCEFORTH) && !first.has(HOUSE) && !first.has(GENERALITY))
        || (sentence.setting.within_a_task && !sentence.says_that_it_lasts())
}

/// A rule may have its scope before it, and its other side, a limit or a reason after it. Any other
/// clause is talk about the case at hand, and the rule may be too.
fn says_nothing_else(sentence: &Sentence) -> bool {
    let is_name = |clause: &Words| {
        clause.iter().count() <= 2 && !clause.has(PRONOUNS) && !clause.opens_with("then|now")
    };
    let is_scope = |clause: &&Words| {
        (clause.opens_with(SCOPES) && !clause.has("is|are|was"))
            || clause.opens_with(HENCEFORTH)
            || is_name(clause)
    };
    let later = sentence.clauses.iter().skip_while(is_scope).skip(1);
    let is_first_a_rule = |first: &Words| first.skipping(URGING).opens_with(RULE_OPENINGS);
    let first = sentence.clauses.iter().find(|clause| !is_scope(clause));
    later.enumerate().all(|(at, clause)| {
        (clause.opens_with(SEQUELS) || is_name(clause))
            && (at > 0 || first.is_some_and(is_first_a_rule))
    })
}
