//! C and C++: recognises macros that only annotate, such as `class API Shape` and `Q_OBJECT`.
//!
//! A parser without a preprocessor takes them for names, and loses the definition around them.

use super::{after, is_word, line_end, run_end};

const RECORD_KEYWORDS: [&[u8]; 4] = [b"class", b"struct", b"union", b"enum"];
const ACCESS_KEYWORDS: [&[u8]; 3] = [b"public", b"protected", b"private"];

pub fn looks_like_macro(word: &[u8]) -> bool {
    let is_allowed =
        |byte: &u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || *byte == b'_';
    word.iter().all(is_allowed) && word.iter().filter(|byte| byte.is_ascii_uppercase()).count() > 2
}

/// Whether the macro between `previous` and `rest` can be neither a name nor a type.
pub fn is_annotation(previous: &[u8], follows_parameters: bool, rest: &[u8]) -> bool {
    let (next, rest) = token(rest);
    let (second, _) = token(rest);
    if RECORD_KEYWORDS.contains(&previous) {
        // `struct API Point {`, but not `struct POINT origin;`.
        let name_follows =
            is_name(next) && next != b"final" && matches!(second, b"{" | b":" | b"final");
        return name_follows || (looks_like_macro(next) && is_name(second));
    }
    if follows_parameters && matches!(next, b"{" | b";" | b":" | b"=") {
        return true;
    }
    if !is_name(next) {
        return ends_statement(previous) && matches!(next, b"" | b"#" | b"}");
    }
    // `API Shape *create(`: the type and the name are both still to come.
    let type_follows = is_name(second) || matches!(second, b"*" | b"&" | b"<" | b"::");
    ACCESS_KEYWORDS.contains(&next) || (type_follows && !matches!(next, b"const" | b"operator"))
}

/// Likewise for a macro with arguments: `DEPRECATED("why") void f();`, but not `TEST(a, b) {`.
pub fn is_annotating_call(previous: &[u8], rest: &[u8]) -> bool {
    let (next, _) = token(rest);
    let is_qualifier = matches!(next, b"const" | b"override" | b"noexcept");
    ends_statement(previous)
        && ((is_name(next) && !is_qualifier) || matches!(next, b"" | b"#" | b"}"))
}

fn ends_statement(token: &[u8]) -> bool {
    matches!(token, [] | [b';' | b'{' | b'}' | b':'] | [b'#', ..])
}

fn is_name(token: &[u8]) -> bool {
    token.first().copied().is_some_and(is_word)
}

/// The next word, `::` or single byte, and the text after it. Comments are skipped.
fn token(mut text: &[u8]) -> (&[u8], &[u8]) {
    loop {
        text = text.trim_ascii_start();
        text = match text {
            [b'/', b'/', ..] => &text[line_end(text, 0)..],
            [b'/', b'*', ..] => &text[after(text, 2, b"*/").unwrap_or(text.len())..],
            _ => break,
        };
    }
    let length = if text.starts_with(b"::") { 2 } else { run_end(text, 0, is_word).max(1) };
    text.split_at(length.min(text.len()))
}
