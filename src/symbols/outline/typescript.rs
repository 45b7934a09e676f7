//! TypeScript and JavaScript: drops comments and empties function bodies.

use super::{Outline, after, after_short_string, is_word, line_end, run_end};

/// What has been read so far of a statement or argument, which decides what its next brace opens.
#[derive(Clone, Copy, PartialEq)]
enum SyntaxState {
    Anything,
    /// Its parentheses are no parameter list: `if (ready) {`, `class A extends mixin() {`.
    BlockHeader,
    Parameters,
    ReturnType,
}

/// For languages that allow JSX, whose text [`outline`] would read as code.
pub fn outline_unless_jsx(text: &str) -> Option<String> {
    if text.contains("</") || text.contains("/>") { None } else { outline(text) }
}

pub fn outline(text: &str) -> Option<String> {
    let bytes = text.as_bytes();
    let mut outline = Outline::of(text);
    let mut state = SyntaxState::Anything;
    let mut outside = Vec::new();
    let mut previous: &[u8] = b"";
    let mut at = 0;
    while at < bytes.len() {
        let start = at;
        at = after_token(bytes, at)?;
        let token = &bytes[start..at];
        match token {
            [b' ' | b'\t' | b'\r' | b'\n'] => continue,
            [b'/', b'/' | b'*', ..] => {
                outline.cut(start..at, " ")?;
                continue;
            }
            b"{" if opens_body(state, previous) => {
                at = after_braces(bytes, start)?;
                outline.cut(start + 1..at - 1, "")?;
                state = SyntaxState::Anything;
            }
            b"(" | b"{" => outside.push(std::mem::replace(&mut state, SyntaxState::Anything)),
            b")" => {
                state = match outside.pop()? {
                    SyntaxState::Anything => SyntaxState::Parameters,
                    outer => outer,
                }
            }
            b"}" => state = outside.pop()?,
            b":" if state == SyntaxState::Parameters && previous == b")" => {
                state = SyntaxState::ReturnType
            }
            b"if" | b"class" | b"interface" | b"namespace" | b"module" | b"global" | b"enum"
            | b"import" | b"export" | b"const" | b"else" | b"try" | b"catch" => {
                state = SyntaxState::BlockHeader
            }
            b";" | b"=" | b"function" => state = SyntaxState::Anything,
            _ => {}
        }
        previous = token;
    }
    outline.finish()
}

fn opens_body(state: SyntaxState, previous: &[u8]) -> bool {
    match (state, previous) {
        (_, b"=>") | (SyntaxState::Parameters, b")") => true,
        // After anything else, the brace is part of the type.
        (SyntaxState::ReturnType, [.., last]) => is_word(*last) || matches!(last, b'>' | b']'),
        _ => false,
    }
}

fn after_braces(bytes: &[u8], mut at: usize) -> Option<usize> {
    // Counts braces and template literals alike, without recursion, which could overflow.
    let mut open = Vec::new();
    loop {
        let in_template = open.last() == Some(&b'`');
        at = match bytes.get(at..)? {
            [] => return None,
            [b'\\', ..] if in_template => at + 2,
            [b'$', b'{', ..] if in_template => {
                open.push(b'{');
                at + 2
            }
            [byte, ..] if in_template && *byte != b'`' => at + 1,
            [byte @ (b'{' | b'`'), ..] if !in_template => {
                open.push(*byte);
                at + 1
            }
            [b'}' | b'`', ..] => {
                open.pop()?;
                at + 1
            }
            _ => after_token(bytes, at)?,
        };
        if open.is_empty() {
            return Some(at);
        }
    }
}

/// Steps over a word, a string, a comment, a regular expression, an arrow, or else one byte.
fn after_token(bytes: &[u8], at: usize) -> Option<usize> {
    match bytes[at..] {
        [b'/', b'/', ..] => Some(line_end(bytes, at)),
        [b'/', b'*', ..] => after(bytes, at + 2, b"*/"),
        [b'/', ..] if expects_value(&bytes[..at]) => Some(after_regex(bytes, at).unwrap_or(at + 1)),
        [b'"' | b'\'', ..] => after_short_string(bytes, at),
        [b'`', ..] => after_braces(bytes, at),
        [b'=', b'>', ..] => Some(at + 2),
        [byte, ..] if is_word(byte) => Some(run_end(bytes, at, is_word)),
        _ => Some(at + 1),
    }
}

/// Whether a slash after this text starts a regular expression, rather than a division.
fn expects_value(before: &[u8]) -> bool {
    let before = before.trim_ascii_end();
    before.ends_with(b"return")
        || !before.last().is_some_and(|&last| is_word(last) || b")]".contains(&last))
}

fn after_regex(bytes: &[u8], mut at: usize) -> Option<usize> {
    let mut in_class = false;
    loop {
        at += 1;
        match bytes.get(at)? {
            b'\n' => return None,
            b'\\' => at += 1,
            b'[' => in_class = true,
            b']' => in_class = false,
            b'/' if !in_class => return Some(at + 1),
            _ => {}
        }
    }
}
