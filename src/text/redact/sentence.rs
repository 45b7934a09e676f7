//! A secret that a sentence gives, as in "the password for staging is …".

use std::ops::Range;

use super::names::{Kind, Name};
use super::scan::{ahead, is_among, leading, range_in};
use super::value::{Syntax, Value};

/// Words between a name and its value in a sentence.
#[rustfmt::skip]
const LINKS: &[&str] = &[
    "is", "was", "are", "be", "to", "now", "s", "ist", "lautet", "auf", "es", "est", "é", "è",
    "era", "är", "er", "on", "je", "jest", "adalah", "là", "это", "на", "هي", "هو", "היא",
    "είναι", "-", "–", "—", "->", "→", "|", "=",
];

/// In English any other word after a name makes it another thing, as in "password manager".
#[rustfmt::skip]
const CONTINUATIONS: &[&str] = &[
    "for", "of", "at", "in", "from", "i", "we", "you", "that", "here", "has", "should", "will",
    "changed", "reset", "set", "used", "again",
];

const MAX_WORDS_BETWEEN: usize = 7;

/// A value right after the name, or after a word such as "is" in the same sentence.
pub fn in_sentence(name: &Name, closed: &str) -> Option<Range<usize>> {
    let text = name.word.text;
    let is_contraction = name.word.after().starts_with("'s ");
    if !is_contraction && closed.starts_with(|c: char| c.is_ascii() && !matches!(c, ' ' | '\t')) {
        return None;
    }
    let mut rest = closed;
    let mut is_linked = false;
    let mut other_words = 0;
    for position in 0..=MAX_WORDS_BETWEEN {
        rest = rest.trim_start_matches([' ', '\t']);
        if is_linked && let Some(words) = seed_phrase(text, rest) {
            return Some(words);
        }
        if let Some(value) = Value::read(text, rest)
            && (is_linked || position == 0 || has_all_marks_of_password(value.content))
            && !value.is_setting()
        {
            let syntax = syntax_in_sentence(name, &value, is_linked, other_words);
            if let Some(secret) = value.secret(name.kind, syntax) {
                return Some(secret);
            }
        }
        if is_linked && let Some(secret) = passphrase(name, rest) {
            return Some(secret);
        }
        let word = next_prose_word(rest);
        if word.is_empty() || word.ends_with(['.', '?', '!', ';', '。']) {
            break;
        }
        // Chinese, Japanese and Korean put the value right after their own words.
        let is_link = is_among(word, LINKS) || word.chars().all(|c| c.len_utf8() > 2);
        if position == 0
            && !is_link
            && name.is_english()
            && !word.starts_with('(')
            && !is_among(word.trim_end_matches(':'), CONTINUATIONS)
        {
            break;
        }
        is_linked = is_link || word.ends_with(':');
        if !is_link || word.chars().count() > 6 {
            other_words += 1;
        }
        rest = &rest[word.len()..];
    }
    before_name(name)
}

/// Whether a question means the secret itself, and not such a thing as a "password manager".
pub fn ends_its_phrase(name: &Name) -> bool {
    const AUXILIARIES: &[&str] = &["do", "does", "shall", "can", "would", "must", "please"];
    let next = leading(name.word.after().trim_start_matches(' '), char::is_alphabetic);
    next.is_empty()
        || !name.is_english()
        || [LINKS, CONTINUATIONS, AUXILIARIES].iter().any(|words| is_among(next, words))
}

/// A capital, a digit and a symbol.
fn has_all_marks_of_password(word: &str) -> bool {
    word.contains(char::is_uppercase)
        && word.contains(char::is_numeric)
        && word.contains(['!', '@', '#', '$', '%', '&'])
}

fn syntax_in_sentence(name: &Name, value: &Value, is_linked: bool, other_words: usize) -> Syntax {
    let written = name.word.as_str();
    // SQL, a Dockerfile, a C macro or `aws configure set`.
    let is_directive = name.is_upper_case() || written.contains('_') || written == "requirepass";
    let has_only_letters = value.content.chars().all(|c| c.is_alphabetic() || c == ' ');
    let is_sql = value.quoted && value.following().starts_with("';");
    if !is_linked {
        let is_directive = is_directive && other_words == 0;
        if is_sql
            || is_directive
                && (value.following().starts_with(['\'', '"'])
                    || !has_only_letters && !value.content.contains('-'))
        {
            return Syntax::Sentence;
        }
        return Syntax::Nearby;
    }
    // A plain word may be any adjective of another language.
    if other_words == 0 && (value.quoted || name.is_english() || !has_only_letters)
        || name.kind == Kind::Password && value.content.matches('-').count() >= 3
    {
        return Syntax::Sentence;
    }
    Syntax::Nearby
}

/// Up to a space, or to where a script without spaces starts or ends.
fn next_prose_word(text: &str) -> &str {
    if text.starts_with(|c: char| c.len_utf8() > 2) {
        return leading(text, |c| c.len_utf8() > 2 && !matches!(c, '「' | '“' | '。'));
    }
    leading(text, |c| !c.is_whitespace())
}

/// "Use … as the password."
fn before_name(name: &Name) -> Option<Range<usize>> {
    let before = name.word.before();
    let leads = [" as the ", " as ", " as my ", " is the ", " is my "];
    let rest = leads.iter().find_map(|lead| before.strip_suffix(lead))?;
    let value = Value::read(name.word.text, rest.rsplit([' ', '\n']).next()?)?;
    value.secret(name.kind, Syntax::Nearby)
}

/// Several words without quotes, under a name that promises them.
pub fn passphrase(name: &Name, rest: &str) -> Option<Range<usize>> {
    let words = leading(rest, |c| c.is_ascii_lowercase() || c == ' ').trim_end();
    if !is_among(name.word.as_str(), &["passphrase", "mnemonic"]) || words.split(' ').count() < 4 {
        return None;
    }
    Value::exactly(name.word.text, words)?.secret(name.kind, Syntax::Assignment)
}

/// A wallet's twelve words or more. Its word list has only words of three to eight letters, and
/// none of those that hold a sentence together.
pub fn seed_phrase(text: &str, rest: &str) -> Option<Range<usize>> {
    const GLUE: &[&str] = &["the", "and", "for", "are", "not", "with", "was", "has", "from", "but"];
    let near = ahead(text, range_in(text, rest).start).trim_start_matches(['"', '\'', '`']);
    let run = leading(near, |c| c.is_ascii_lowercase() || c == ' ');
    let is_listed = |word: &&str| matches!(word.len(), 3..=8) && !GLUE.contains(word);
    let last = run.split(' ').take_while(is_listed).skip(11).last()?;
    Some(range_in(text, run).start..range_in(text, last).end)
}
