//! What of a masked value is worth looking for again, and how it may be written then.

use std::ops::Range;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::MASK;
use super::rules::{IN_MANIFEST, PRIVATE};
use super::scan::{Masked, is_among, is_word_char, mask, strip_suffix_any_case};
use super::shape::{self, Shape};

/// No shorter value is looked for.
pub const START_BYTES: usize = 4;
const MAX_BYTES: usize = 512;
const MAX_IN_A_TEXT: usize = 64;

/// Passwords that everybody knows, and that mean something else in most places.
#[rustfmt::skip]
const DEFAULTS: &[&str] = &[
    "postgres", "postgresql", "mariadb", "mongodb", "rabbitmq", "elastic", "grafana", "keycloak",
    "airflow", "oracle", "docker", "ubuntu", "vagrant", "localhost", "testing", "development",
    "production", "staging", "database", "administrator", "private", "public", "neo4j", "1234",
    "12345", "123456",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// A person or an agent wrote it.
    Said,
    /// It is full of other people's examples and fixtures.
    Output,
}

/// The strings that would give away what was masked.
pub fn of(masked: &Masked, source: Source) -> Vec<String> {
    let mut values = Vec::new();
    for found in masked.secrets.iter().take(MAX_IN_A_TEXT) {
        let value = found.value.as_str();
        if found.rule == PRIVATE {
            // A file may only mention the tag.
            if source == Source::Said || value.ends_with('>') {
                in_private(value, source, &mut values);
            }
        } else if source == Source::Output || found.rule == IN_MANIFEST {
            values.extend(looks_secret(value).then(|| value.to_owned()));
        } else if !is_plain(value) || value.len() >= 6 && !is_also_a_name(value, &masked.text) {
            values.push(value.to_owned());
        }
        // A header with several cookies.
        if found.rule != PRIVATE && value.contains("; ") {
            values.extend(secret_words(value));
        }
    }
    values.retain(|value| is_worth_keeping(value));
    values.truncate(MAX_IN_A_TEXT);
    let mut spellings: Vec<String> = values.iter().flat_map(|value| written(value)).collect();
    spellings.retain(|spelling| is_worth_keeping(spelling));
    spellings
}

fn in_private(span: &str, source: Source, values: &mut Vec<String>) {
    // What stands between its tags, which may be nested.
    for piece in span.split('<') {
        let is_tag =
            piece.trim_start_matches([' ', '/']).to_ascii_lowercase().starts_with("private");
        let content = if is_tag { piece.split_once('>').unwrap_or_default().1 } else { piece };
        let content = content.trim().trim_end_matches(['.', ',']);
        if source == Source::Said || content.contains(' ') {
            values.push(content.to_owned());
        }
        values.extend(mask(content).into_iter().flat_map(|inner| of(&inner, source)));
        values.extend(secret_words(content));
    }
}

fn secret_words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split_whitespace().flat_map(|word| {
        [word].into_iter().chain(word.split(['=', ':', '"', '\'', '`', '，', '。', '：']))
    });
    let around = |c: char| "\"'`()[]{}<>,.;:*".contains(c) || !c.is_ascii();
    words
        .map(move |word| word.trim_matches(around))
        .filter(|word| looks_secret(word) && !shape::is_commit(word) || is_personal(word))
        .take(MAX_IN_A_TEXT)
        .map(str::to_owned)
}

fn looks_secret(value: &str) -> bool {
    value.len() >= 6
        && match shape::of(value, true) {
            Shape::Random => true,
            Shape::Mixed => value.contains(|c: char| c.is_ascii_digit() || "!@#$%^&".contains(c)),
            Shape::Number => true,
            Shape::Words => !shape::is_spelled(value) || value.split([' ', '-']).count() >= 4,
            Shape::Harmless => false,
        }
}

/// An email address, or a long number such as a salary, a phone's or a server's.
fn is_personal(word: &str) -> bool {
    let is_number = word.chars().all(|c| c.is_ascii_digit() || "+-.,/$".contains(c));
    is_number && word.matches(|c: char| c.is_ascii_digit()).count() >= 5
        || word.split_once('@').is_some_and(|(user, host)| !user.is_empty() && host.contains('.'))
}

/// Words alone, which may have another meaning.
fn is_plain(value: &str) -> bool {
    value.chars().all(|c| c.is_ascii_alphabetic() || " -_".contains(c)) && shape::is_spelled(value)
}

/// On a developer's computer, a password is often the name of the user, database or project.
fn is_also_a_name(value: &str, text: &str) -> bool {
    const LEADS: &[&str] = &["/", "-u ", "-d ", "user", "username", "db", "database", "name"];
    text.match_indices(value).any(|(at, _)| {
        let before = &text[..at];
        let named = before.trim_end_matches(['=', ':', ' ', '"', '\'']);
        LEADS.iter().any(|lead| {
            [before, named].iter().any(|text| strip_suffix_any_case(text, lead).is_some())
        })
    })
}

fn is_worth_keeping(value: &str) -> bool {
    (START_BYTES..=MAX_BYTES).contains(&value.len())
        && !MASK.contains(value)
        && !value.contains(MASK)
        && !is_among(value, DEFAULTS)
        && !super::names::is_name(value)
        && value.contains(char::is_alphanumeric)
        // A token of a known format is found again without help.
        && mask(value).is_none_or(|masked| masked.text != MASK)
}

/// As it is, without a sentence's last mark, and as a URL, a shell or JSON would have it.
fn written(value: &str) -> Vec<String> {
    const IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    let escaped = |special: &str| {
        let escape = |c| special.contains(c).then_some('\\').into_iter().chain([c]);
        value.chars().flat_map(escape).collect::<String>()
    };
    let mut spellings = vec![value.to_owned()];
    if !value.contains(' ') {
        let bare = value.trim_end_matches(['!', '?']);
        spellings.extend(looks_secret(bare).then(|| bare.to_owned()));
        spellings.push(utf8_percent_encode(value, IN_URL).to_string());
        spellings.push(percent_decode_str(value).decode_utf8_lossy().into_owned());
        spellings.extend([escaped("$`\"\\"), escaped("$`\"\\!&;()#*<>|"), value.replace('\\', "")]);
    }
    spellings.sort();
    spellings.dedup();
    spellings
}

/// Whether a known value at this place is that value, and not a part of some word or path.
pub fn stands_for_itself(text: &str, place: Range<usize>) -> bool {
    let (before, value, after) = (&text[..place.start], &text[place.clone()], &text[place.end..]);
    if is_plain(value) {
        let joins = |c: char| is_word_char(c) || c == '/';
        return !before.ends_with(joins) && !after.trim_start_matches('.').starts_with(joins);
    }
    let is_distinct = value.len() >= 7 && value.contains(char::is_alphabetic);
    let joins = |c: char| c.is_ascii_alphanumeric();
    is_distinct || !before.ends_with(joins) && !after.starts_with(joins)
}
