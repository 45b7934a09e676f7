//! C and C++: drops comments and annotating macros, and empties function bodies and initialisers.

use super::c_macros::{is_annotating_call, is_annotation, looks_like_macro};
use super::{Outline, after, after_quote, is_word, line_end, run_end};

/// Bounds the look ahead, which is repeated for each macro inside another's arguments.
const MAX_MACRO_ARGUMENT_BYTES: usize = 1024;

pub fn outline(text: &str) -> Option<String> {
    let bytes = text.as_bytes();
    let mut outline = Outline::of(text);
    // Whether a brace at this point would open a body or an initialiser.
    let mut expects_body = false;
    let mut names_namespace = false;
    let mut previous: &[u8] = b"";
    let mut at = 0;
    while at < bytes.len() {
        let start = at;
        at = if is_word(bytes[at]) { run_end(bytes, at, is_word) } else { after_token(bytes, at)? };
        let token = &bytes[start..at];
        match token {
            b" " | b"\t" | b"\r" | b"\n" => continue,
            [b'/', b'/' | b'*', ..] => {
                outline.cut(start..at, " ")?;
                continue;
            }
            _ if looks_like_macro(token) && previous != b"=" => {
                // `namespace std VISIBILITY(default) {`
                let trails_namespace =
                    names_namespace && previous != b"namespace" && previous != b":";
                if let Some(end) =
                    annotation_end(bytes, at, previous, expects_body, trails_namespace)
                {
                    outline.cut(start..end, " ")?;
                    at = end;
                    continue;
                }
                expects_body = false;
            }
            b")" | b"=" => expects_body = true,
            b"const" | b"noexcept" | b"override" | b"final" => {}
            b"__attribute__" | b"alignas" => {
                at = after_group(bytes, at, b'(', b')')?;
                expects_body = false;
            }
            b"{" if expects_body => {
                at = after_group(bytes, start, b'{', b'}')?;
                outline.cut(start + 1..at - 1, "")?;
                expects_body = false;
            }
            _ => expects_body = false,
        }
        names_namespace =
            token == b"namespace" || (names_namespace && (is_word(token[0]) || token == b":"));
        previous = token;
    }
    outline.finish()
}

/// Where the macro whose name ends at `at` ends, if it is one to drop.
fn annotation_end(
    bytes: &[u8],
    at: usize,
    previous: &[u8],
    after_parameters: bool,
    certain: bool,
) -> Option<usize> {
    if bytes.get(at) != Some(&b'(') {
        return (certain || is_annotation(previous, after_parameters, &bytes[at..])).then_some(at);
    }
    let nearby = &bytes[..bytes.len().min(at + MAX_MACRO_ARGUMENT_BYTES)];
    after_group(nearby, at, b'(', b')')
        .filter(|&end| certain || is_annotating_call(previous, &bytes[end..]))
}

/// Follows only the first branch of each `#if`, since both may open the same block.
fn after_group(bytes: &[u8], mut at: usize, open: u8, close: u8) -> Option<usize> {
    let mut depth = 0_usize;
    let mut skipped_conditionals = 0_usize;
    loop {
        match *bytes.get(at)? {
            b'#' => match directive(bytes, at) {
                b"else" | b"elif" if skipped_conditionals == 0 => skipped_conditionals = 1,
                b"if" | b"ifdef" | b"ifndef" if skipped_conditionals > 0 => {
                    skipped_conditionals += 1
                }
                b"endif" => skipped_conditionals = skipped_conditionals.saturating_sub(1),
                _ => {}
            },
            _ if skipped_conditionals > 0 => {}
            byte if byte == open => depth += 1,
            byte if byte == close && depth == 1 => return Some(at + 1),
            byte if byte == close => depth = depth.checked_sub(1)?,
            _ => {}
        }
        at = after_token(bytes, at)?;
    }
}

fn directive(bytes: &[u8], hash: usize) -> &[u8] {
    let start = run_end(bytes, hash + 1, |byte| byte == b' ' || byte == b'\t');
    &bytes[start..run_end(bytes, start, is_word)]
}

/// Steps over a string, a character, a comment, a preprocessor line, or else one byte.
#[inline]
fn after_token(bytes: &[u8], at: usize) -> Option<usize> {
    match bytes[at..] {
        [b'/', b'/', ..] => Some(line_end(bytes, at)),
        [b'/', b'*', ..] => after(bytes, at + 2, b"*/"),
        [b'#', ..] => directive_end(bytes, at),
        [b'"', ..] if bytes[..at].ends_with(b"R") => {
            let content = after(bytes, at, b"(")?;
            after(bytes, content, &[b")", &bytes[at + 1..content - 1], b"\""].concat())
        }
        [b'"', ..] | [b'\'', b'\\', ..] => after_quote(bytes, at + 1, &bytes[at..=at]),
        // Any other apostrophe separates digits, or is prose under `#if 0`.
        [b'\'', _, b'\'', ..] => Some(at + 3),
        _ => Some(at + 1),
    }
}

fn directive_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        let end = line_end(bytes, at);
        let line = &bytes[at..end];
        let open_comment = memchr::memmem::rfind(line, b"/*")
            .filter(|&start| after(line, start, b"*/").is_none() && !line[start..].contains(&b'"'));
        at = match open_comment {
            Some(start) => after(bytes, at + start, b"*/")?,
            None if end < bytes.len() && line.trim_ascii_end().ends_with(b"\\") => end + 1,
            None => return Some(end),
        };
    }
}
