//! Rust: drops comments and attributes, and empties functions, fields, variants, values and macros.

use super::{Outline, after, after_quote, is_word, line_end, run_end};

pub fn outline(text: &str) -> Option<String> {
    let bytes = text.as_bytes();
    let mut outline = Outline::of(text);
    // Whether the item being read has braces that hold more items, or imports.
    let mut keeps_braces = None;
    let mut at = 0;
    while at < bytes.len() {
        let start = at;
        at = if is_word(bytes[at]) { run_end(bytes, at, is_word) } else { after_token(bytes, at)? };
        match &bytes[start..at] {
            // The first keyword decides: `fn f() -> impl Trait {` is a function.
            b"impl" | b"trait" | b"mod" | b"use" => keeps_braces = keeps_braces.or(Some(true)),
            b"fn" | b"struct" | b"enum" | b"union" | b"type" | b"=" => {
                keeps_braces = keeps_braces.or(Some(false))
            }
            b"!" if start > 0 && is_word(bytes[start - 1]) => {
                keeps_braces = keeps_braces.or(Some(false))
            }
            b";" | b"}" => keeps_braces = None,
            b"{" if keeps_braces != Some(false) => keeps_braces = None,
            b"{" => {
                at = after_group(bytes, start)?;
                outline.cut(start + 1..at - 1, "")?;
                keeps_braces = None;
            }
            b"(" | b"[" => {
                at = after_group(bytes, start)?;
                // Before the keyword come `pub(crate)` and a constant's type;
                // `impl` names its type.
                if keeps_braces == Some(false) {
                    outline.cut(start + 1..at - 1, if bytes[start] == b'[' { "T" } else { "" })?;
                }
            }
            b"#" if bytes[at..].starts_with(b"[") || bytes[at..].starts_with(b"![") => {
                at = after_group(bytes, at)?;
                outline.cut(start..at, " ")?;
            }
            [b'/', b'/', ..] => outline.cut(start..at, "")?,
            [b'/', b'*', ..] => outline.cut(start..at, " ")?,
            _ => {}
        }
    }
    outline.finish()
}

fn after_group(bytes: &[u8], mut at: usize) -> Option<usize> {
    let mut depth = 0_usize;
    loop {
        match bytes.get(at)? {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth == 1 => return Some(at + 1),
            b')' | b']' | b'}' => depth = depth.checked_sub(1)?,
            _ => {}
        }
        at = after_token(bytes, at)?;
    }
}

/// Steps over a string, a character, a comment, or else one byte.
#[inline]
fn after_token(bytes: &[u8], at: usize) -> Option<usize> {
    match bytes[at..] {
        [b'/', b'/', ..] => Some(line_end(bytes, at)),
        [b'/', b'*', ..] => after_nested_comment(bytes, at),
        [b'"', ..] => after_string(bytes, at),
        [b'\'', b'\\', ..] => after_quote(bytes, at + 1, b"'"),
        [b'\'', first, ..] => {
            let closer = at + 1 + (first.leading_ones() as usize).max(1);
            // Without a closing quote it is a lifetime.
            Some(if bytes.get(closer) == Some(&b'\'') { closer + 1 } else { at + 1 })
        }
        _ => Some(at + 1),
    }
}

fn after_string(bytes: &[u8], quote: usize) -> Option<usize> {
    let hashes = bytes[..quote].iter().rev().take_while(|&&byte| byte == b'#').count();
    if bytes[..quote - hashes].ends_with(b"r") {
        after(bytes, quote + 1, &[b"\"", &bytes[quote - hashes..quote]].concat())
    } else {
        after_quote(bytes, quote + 1, b"\"")
    }
}

fn after_nested_comment(bytes: &[u8], mut at: usize) -> Option<usize> {
    let mut depth = 0_usize;
    loop {
        match bytes.get(at..at + 2)? {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" if depth == 1 => return Some(at + 2),
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
}
