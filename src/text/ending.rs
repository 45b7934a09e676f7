//! The end of a message, on one line.

use super::{cut, tail, tokens};

/// How much of a message's end is wanted. Most scripts reach the limit on tokens first.
#[derive(Clone, Copy)]
pub struct Length {
    pub chars: usize,
    pub tokens: usize,
}

/// Lists, tables and code are kept. If the start is dropped, an ellipsis stands for it.
pub fn ending(message: &str, length: Length) -> String {
    let whole = flowed(message);
    let mut kept = tail(&whole, length.chars);
    while tokens(kept) > length.tokens {
        kept = tail(kept, kept.chars().count() * 19 / 20);
    }
    if kept.len() == whole.len() {
        return whole;
    }
    format!("… {}", from_a_boundary(kept))
}

/// Leaves out Markdown's heading marks, rules and table borders.
pub fn flowed(message: &str) -> String {
    let mut words = Vec::new();
    for line in message.lines() {
        if line.contains("---") && line.chars().all(|c| "-|: ".contains(c)) {
            continue;
        }
        let line = if line.starts_with("##") { line.trim_start_matches('#') } else { line };
        words.extend(line.split_whitespace());
    }
    words.join(" ")
}

/// Starts at a sentence if one starts early enough, else at a word.
fn from_a_boundary(text: &str) -> &str {
    let opening = &text[..text.floor_char_boundary(text.len() / 5)];
    for separator in [". ", "。", " "] {
        if let Some(at) = opening.find(separator) {
            return &text[at + separator.len()..];
        }
    }
    text
}

/// At most `max_chars` characters, with an ellipsis for what is dropped shortly before the end.
pub fn cut_before_end(text: &str, max_chars: usize) -> String {
    if text.chars().nth(max_chars).is_none() {
        return text.to_owned();
    }
    let end_chars = max_chars / 10;
    format!("{}\n{}", cut(text, max_chars - end_chars - 1), tail(text, end_chars))
}
