//! Small, language-neutral helpers for text.

pub mod block;
pub mod ending;
mod filler;
pub mod phrases;
pub mod programs;
pub mod quotation;
pub mod redact;
pub mod shell;
pub mod tags;
pub mod terms;
pub mod typed;
pub mod wrap;

use std::borrow::Cow;

use sha2::{Digest, Sha256};

/// Drops terminal escapes, direction overrides and every control character but newline and tab.
pub fn without_controls(text: &str) -> Cow<'_, str> {
    fn unwanted(c: char) -> bool {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
    }
    // Decoding only where an unwanted character may start is several times faster.
    let has_any = text.bytes().enumerate().any(|(at, byte)| {
        !(b' '..=b'~').contains(&byte)
            && matches!(byte, 0..=8 | 11..=31 | 0x7f | 0xc2 | 0xe2 | 0xef)
            && text[at..].starts_with(unwanted)
    });
    if !has_any {
        return Cow::Borrowed(text);
    }
    let mut kept = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        if c == '\u{1b}' && chars.next_if_eq(&'[').is_some() {
            while chars.next_if(|c| (' '..='?').contains(c)).is_some() {}
            chars.next_if(|c| ('@'..='~').contains(c));
        } else if c == '\r' && chars.peek() != Some(&'\n') {
            kept.push('\n');
        } else if !unwanted(c) {
            kept.push(c);
        }
    }
    Cow::Owned(kept)
}

/// At most `max_chars` characters, the last of them an ellipsis if any were dropped.
pub fn cut(text: &str, max_chars: usize) -> Cow<'_, str> {
    if text.len() <= max_chars {
        return Cow::Borrowed(text);
    }
    let mut ends = text.char_indices().map(|(at, _)| at).skip(max_chars.saturating_sub(1));
    match (ends.next(), ends.next()) {
        (Some(end), Some(_)) => Cow::Owned(format!("{}…", text[..end].trim_end())),
        _ => Cow::Borrowed(text),
    }
}

/// The last `max_chars` characters.
pub fn tail(text: &str, max_chars: usize) -> &str {
    if text.len() <= max_chars {
        return text;
    }
    match text.char_indices().rev().take(max_chars).last() {
        Some((start, _)) => &text[start..],
        None => "",
    }
}

/// The text on one line, with single spaces, cut to `max_chars`.
pub fn line(text: &str, max_chars: usize) -> String {
    let words: Vec<&str> = text.split_whitespace().take(max_chars).collect();
    cut(&words.join(" "), max_chars).into_owned()
}

/// Such as "1 file" or "3 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Such as "12,345".
pub fn grouped(number: u64) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1000), number % 1000)
    }
}

/// Whether every other piece between backticks is code, as Markdown would read it.
pub fn has_paired_backticks(text: &str) -> bool {
    text.matches('`').count().is_multiple_of(2) && !text.contains("``")
}

/// Joins parts into sentences, closing those that have no closing mark.
pub fn join_sentences(parts: &[String]) -> String {
    let mut sentences = Vec::new();
    for part in parts {
        if part.ends_with(['.', '?', '!', '…', '。', '？', ':', ' ']) {
            sentences.push(part.trim_end().to_owned());
        } else {
            sentences.push(format!("{part}."));
        }
    }
    sentences.join(" ")
}

/// The first block of a random UUID, which commands take as a prefix. Any other id stays whole.
pub fn short_id(id: &str) -> &str {
    let is_random =
        id.len() == 36 && uuid::Uuid::try_parse(id).is_ok_and(|id| id.get_version_num() != 7);
    if is_random { &id[..8] } else { id }
}

/// A guess at what a model's tokenizer would count: four ASCII characters a token, any other one or
/// two.
pub fn tokens(text: &str) -> usize {
    text.chars()
        .map(|c| if c.is_ascii() { 1 } else { 4 * c.len_utf16() })
        .sum::<usize>()
        .div_ceil(4)
}

/// A short hash that stays the same across releases and computers.
pub fn fingerprint(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(bytes)[..12])
}

/// One word for a POSIX shell.
pub fn shell_word(word: &str) -> String {
    shlex::Quoter::new().allow_nul(true).quote(word).unwrap_or(word.into()).into_owned()
}

/// Text as editors save it: UTF-8, or what its byte order mark says. The mark is dropped, and a bad
/// byte becomes U+FFFD.
pub fn read_text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The mark that [`read_text`] drops, which a file that we rewrite must keep. Empty if there is none.
pub fn byte_order_mark(bytes: &[u8]) -> &[u8] {
    &bytes[..encoding_rs::Encoding::for_bom(bytes).map_or(0, |(_, length)| length)]
}

/// The lines of a message that are outside code fences and quotations.
pub fn prose_lines(text: &str) -> impl Iterator<Item = &str> {
    marked_lines(text).filter_map(|(line, is_prose)| is_prose.then_some(line))
}

/// Each line, and whether it is prose. Only a fence that is as long closes one.
fn marked_lines(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut open = 0;
    text.lines().map(move |line| {
        let rest = line.trim_start().trim_start_matches('`');
        let length = line.trim_start().len() - rest.len();
        let is_fence = length >= 3;
        if is_fence && length >= open && !rest.contains("```") {
            open = if open == 0 { length } else { 0 };
        }
        (line, open == 0 && !is_fence && !line.trim_start().starts_with('>'))
    })
}

/// The text between fences that nothing in it closes.
pub fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{text}\n{fence}")
}

/// What is between the fences, if the message is one block and nothing else.
pub fn only_block(message: &str) -> Option<&str> {
    let (fence, rest) = message.split_once('\n')?;
    let inside = rest.strip_suffix(fence).filter(|_| fence.starts_with("```"))?;
    if inside.contains(fence) { None } else { Some(inside.trim()) }
}

/// A message without its code fences and quotations.
pub fn prose(text: &str) -> String {
    prose_lines(text).collect::<Vec<_>>().join("\n")
}

/// Splits a line after each closing mark. A dot inside a word, as in a file name, closes nothing.
pub fn sentences(line: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let mut start = 0;
    for (at, mark) in line.match_indices(['.', '!', '?', '。', '！', '？', '؟']) {
        let end = at + mark.len();
        let abbreviation =
            ["e.g.", "i.e.", " vs.", "..."].iter().any(|short| line[..end].ends_with(short));
        let in_code = line[start..end].matches('`').count() % 2 == 1;
        if (!mark.is_ascii() || line[end..].starts_with(' ')) && !abbreviation && !in_code {
            found.push(line[start..end].trim());
            start = end;
        }
    }
    found.push(line[start..].trim());
    found.retain(|sentence| sentence.contains(char::is_alphanumeric));
    found
}

pub fn is_question(sentence: &str) -> bool {
    let decoration = |c: char| !c.is_alphanumeric() && !matches!(c, '?' | '？' | '؟' | '.' | '`');
    sentence.trim_end_matches(decoration).ends_with(['?', '？', '؟'])
}

/// Whether a line opens with a bullet or a number, as in `- one`, `2. two` or `3) three`.
pub fn is_list_item(line: &str) -> bool {
    let Some(marker) = line.split_whitespace().next() else { return false };
    match marker.strip_suffix(['.', ')']) {
        Some(number) => number.parse::<u16>().is_ok(),
        None => matches!(marker, "-" | "*" | "•"),
    }
}

/// Scripts that put no spaces between words.
pub fn is_unspaced(c: char) -> bool {
    matches!(
        c,
        '\u{0e00}'..='\u{0e7f}'
            | '\u{3040}'..='\u{30ff}'
            | '\u{3400}'..='\u{9fff}'
            | '\u{ac00}'..='\u{d7af}'
            | '\u{f900}'..='\u{faff}'
            | '\u{20000}'..='\u{2ffff}'
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_fall_between_characters() {
        assert_eq!(cut("ab🙂cd", 4), "ab🙂…");
        assert_eq!(cut("ab🙂c", 4), "ab🙂c");
        assert_eq!(tail("ab🙂c", 2), "🙂c");
        assert_eq!(line(" a\n\u{2028} b ", 9), "a b");
    }

    #[test]
    fn sentences_keep_file_names_and_code_whole() {
        assert_eq!(
            sentences("Edit a.rs, e.g. `x. y`. Done? 好。行"),
            ["Edit a.rs, e.g. `x. y`.", "Done?", "好。", "行"]
        );
    }
}
