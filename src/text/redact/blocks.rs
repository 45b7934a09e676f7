//! Secrets that span lines, between an opening and a closing mark.

use std::ops::Range;

use super::scan::{Word, leading, range_in, strip_prefix_any_case};

/// From `<private>` to `</private>`, or to the end.
pub fn private_span(word: &Word) -> Option<Range<usize>> {
    const CLOSING: &str = "</private>";
    if word.next_byte() != b'>'
        || !word.bytes().eq_ignore_ascii_case(b"private")
        || !word.before().ends_with('<')
    {
        return None;
    }
    let rest = &word.text[word.end..];
    for (at, _) in rest.match_indices("</") {
        if strip_prefix_any_case(&rest[at..], CLOSING).is_some() {
            return Some(word.start - 1..word.end + at + CLOSING.len());
        }
    }
    Some(word.start - 1..word.text.len())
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
