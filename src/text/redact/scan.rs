//! One pass over a text's words, which shows each to the rules.
//!
//! No regular expression is used, since compiling one takes longer than a whole hook.

use std::ops::Range;

use super::rules::{IN_MANIFEST, RULES};
use super::{MASK, cues, manifests, names};

/// How far a rule looks around a word before it decides. This keeps the time linear.
const REACH: usize = 300;
const MAX_PASSES: usize = 8;

/// A run of ASCII letters, digits, `_` and `-`, or one other character, with the text around it.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub text: &'a str,
    pub start: usize,
    pub end: usize,
}

impl<'a> Word<'a> {
    #[inline(always)]
    pub fn bytes(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.start..self.end]
    }

    pub fn as_str(&self) -> &'a str {
        &self.text[self.start..self.end]
    }

    /// The byte after it. The end of the text reads as the end of a line.
    #[inline(always)]
    pub fn next_byte(&self) -> u8 {
        self.text.as_bytes().get(self.end).copied().unwrap_or(b'\n')
    }

    pub fn before(&self) -> &'a str {
        &self.text[self.text.ceil_char_boundary(self.start.saturating_sub(REACH))..self.start]
    }

    pub fn after(&self) -> &'a str {
        ahead(self.text, self.end)
    }
}

/// The text from `at` on, as far as a rule may look.
pub fn ahead(text: &str, at: usize) -> &str {
    &text[at..text.floor_char_boundary(at + REACH)]
}

/// Where a slice of `text` lies in it.
pub fn range_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

pub fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// The start of `text` whose characters are all `wanted`.
pub fn leading(text: &str, wanted: impl Fn(char) -> bool) -> &str {
    &text[..text.len() - text.trim_start_matches(wanted).len()]
}

pub fn strip_prefix_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    if start.eq_ignore_ascii_case(prefix) { Some(rest) } else { None }
}

pub fn strip_suffix_any_case<'a>(text: &'a str, suffix: &str) -> Option<&'a str> {
    let (rest, end) = text.split_at_checked(text.len().checked_sub(suffix.len())?)?;
    if end.eq_ignore_ascii_case(suffix) { Some(rest) } else { None }
}

pub fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}

pub struct Masked {
    pub text: String,
    pub secrets: Vec<Found>,
}

pub struct Found {
    /// The name of the rule that found it.
    pub rule: &'static str,
    pub(super) value: String,
}

/// `None` if the text holds no secret.
pub fn mask(text: &str) -> Option<Masked> {
    let mut secrets = Vec::new();
    let values = manifests::secret_values(text).into_iter().map(|range| (IN_MANIFEST, range));
    let mut masked = replaced(text, values, &mut secrets);
    // A mask changes what stands beside the next word, and redacting twice must change nothing.
    for _ in 0..MAX_PASSES {
        let text = masked.as_deref().unwrap_or(text);
        let Some(again) = replaced(text, by_rules(text), &mut secrets) else { break };
        masked = Some(again);
    }
    Some(Masked { text: masked?, secrets })
}

/// `None` if there is nothing to replace.
pub fn replaced(
    text: &str,
    places: impl IntoIterator<Item = (&'static str, Range<usize>)>,
    secrets: &mut Vec<Found>,
) -> Option<String> {
    let mut masked = String::new();
    let mut copied = 0;
    for (rule, place) in places {
        if place.start >= copied {
            masked.extend([&text[copied..place.start], MASK]);
            copied = place.end;
            secrets.push(Found { rule, value: text[place].to_owned() });
        }
    }
    (!masked.is_empty()).then(|| masked + &text[copied..])
}

fn by_rules(text: &str) -> Vec<(&'static str, Range<usize>)> {
    let mut places = Vec::new();
    let mut taken = 0;
    let mut at = 0;
    while let Some(word) = next_word(text, at) {
        at = word.end;
        let cues = cues::of(&word);
        if cues == 0 {
            continue;
        }
        for rule in RULES {
            if rule.cues & cues != 0
                && let Some(secret) = (rule.find)(&word)
                && secret.start >= taken
                && !MASK.contains(&text[secret.clone()])
            {
                taken = secret.end;
                at = at.max(taken);
                places.push((rule.name, secret));
                break;
            }
        }
    }
    places
}

static IS_WORD_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
        byte += 1;
    }
    table
};

pub fn next_word(text: &str, from: usize) -> Option<Word<'_>> {
    let bytes = text.as_bytes();
    for start in from..bytes.len() {
        if IS_WORD_BYTE[usize::from(bytes[start])] {
            // An escaped line break, as in JSON that a command prints.
            if bytes[start] == b'n' && start > 0 && bytes[start - 1] == b'\\' {
                continue;
            }
            let mut end = start + 1;
            while end < bytes.len() && IS_WORD_BYTE[usize::from(bytes[end])] {
                end += 1;
            }
            return Some(Word { text, start, end });
        }
        if bytes[start] >= 0xc0 && names::may_start_translation(&bytes[start..]) {
            return Some(Word { text, start, end: text.ceil_char_boundary(start + 1) });
        }
    }
    None
}
