//! Secrets that span lines, between an opening and a closing mark.

use std::ops::Range;

use super::scan::{Word, ahead, is_word_char, leading, range_in, strip_prefix_any_case};

/// From `<private>` to the `</private>` that matches it, or to the end.
pub fn private_span(word: &Word) -> Option<Range<usize>> {
    if !word.bytes().eq_ignore_ascii_case(b"private") {
        return None;
    }
    let before = word.before().trim_end_matches(' ').strip_suffix('<')?;
    let start = range_in(word.text, before).end;
    let text = &word.text[start..];
    let Tag::Opening { is_certain } = tag_at(text)?.0 else { return None };
    // `Key<Private>` is a type.
    let is_certain = is_certain && !(word.bytes() == b"Private" && before.ends_with(is_word_char));
    let reach = if is_certain { text.len() } else { text.floor_char_boundary(DOUBTFUL_REACH) };
    let mut depth = 1;
    for (at, _) in text[..reach].match_indices('<').skip(1) {
        match tag_at(&text[at..]) {
            Some((Tag::Opening { is_certain: true }, _)) => depth += 1,
            Some((Tag::Closing, length)) if depth == 1 => return Some(start..start + at + length),
            Some((Tag::Closing, _)) => depth -= 1,
            _ => {}
        }
    }
    is_certain.then_some(start..word.text.len())
}

/// What may be no tag counts as one only if it is closed within so many bytes.
const DOUBTFUL_REACH: usize = 4000;

enum Tag {
    /// `<private key>` is more likely a placeholder.
    Opening {
        is_certain: bool,
    },
    Closing,
}

/// The private tag with which `text` starts, and its length.
fn tag_at(text: &str) -> Option<(Tag, usize)> {
    let inside = ahead(text, 1).trim_start_matches(' ');
    let closing = inside.strip_prefix('/').map(str::trim_start);
    let rest = strip_prefix_any_case(closing.unwrap_or(inside), "private")?;
    let (attributes, after) = rest.split_once('>')?;
    if attributes.starts_with(|c: char| !c.is_whitespace()) || attributes.ends_with('/') {
        return None;
    }
    let is_certain = attributes.trim().is_empty()
        || attributes.trim_start().trim_start_matches(is_word_char).trim_start().starts_with('=');
    let tag = if closing.is_some() { Tag::Closing } else { Tag::Opening { is_certain } };
    Some((tag, range_in(text, after).start))
}

/// A PEM block to its last line, or to the end if it was cut off.
pub fn private_key(word: &Word) -> Option<Range<usize>> {
    const LONGEST_KEY: usize = 8192;
    if !word.bytes().ends_with(b"-----BEGIN") {
        return None;
    }
    let label = leading(word.after(), is_label_char);
    let body = word.text[word.end + label.len()..].strip_prefix("-----")?;
    // Code and prose that only name the first line go on with a quote or with words.
    let goes_on = body.trim_start_matches(' ');
    let is_mention = goes_on.starts_with(['"', '\'', '`']) && !word.after().contains("\\n")
        || body.starts_with(' ') && leading(goes_on, |c| c.is_ascii_lowercase()).len() > 1;
    let near = &body[..body.floor_char_boundary(LONGEST_KEY)];
    if !label.contains("PRIVATE KEY") || is_mention && !near.contains("-----END") {
        return None;
    }
    let start = word.end - "-----BEGIN".len();
    let Some((_, last_line)) = body.split_once("-----END") else {
        return Some(start..word.text.len());
    };
    let rest = last_line.trim_start_matches(is_label_char).trim_start_matches('-');
    Some(start..range_in(word.text, rest).start)
}

fn is_label_char(c: char) -> bool {
    c.is_ascii_uppercase() || c.is_ascii_digit() || c == ' '
}
