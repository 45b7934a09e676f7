//! Python: empties each function, its parameters, and every string and bracket outside of one.

use super::{Outline, after_quote, after_short_string, line_end, run_end};

/// A statement, with the physical lines that brackets, strings or backslashes join to it.
struct LogicalLine {
    indent: usize,
    start: usize,
    end: usize,
}

pub fn outline(text: &str) -> Option<String> {
    let bytes = text.as_bytes();
    let mut outline = Outline::of(text);
    let mut next = next_line(bytes, 0)?;
    while next.start < bytes.len() {
        let line = next;
        next = next_line(bytes, line.end)?;
        let statement = &bytes[line.start..line.end];
        let is_function = statement.starts_with(b"def ") || statement.starts_with(b"async def ");
        empty_brackets_and_strings(&mut outline, &line)?;
        if is_function && next.indent > line.indent {
            let indent = &text[next.start - next.indent..next.start];
            let mut body_end = next.end;
            while next.indent > line.indent {
                body_end = next.end;
                next = next_line(bytes, body_end)?;
            }
            outline.cut(line.end..body_end, indent)?;
            outline.kept.push_str("pass");
        }
    }
    outline.finish()
}

fn empty_brackets_and_strings(outline: &mut Outline, line: &LogicalLine) -> Option<()> {
    let bytes = outline.text.as_bytes();
    let is_import = bytes[line.start..].starts_with(b"from ");
    let mut at = line.start;
    while at < line.end {
        let start = at;
        at = match bytes[at] {
            b'(' | b'[' | b'{' => after_group(bytes, at)?,
            _ => after_token(bytes, at)?,
        };
        match bytes[start] {
            // Neither a subscript nor a list of imports may be empty.
            b'[' => outline.cut(start + 1..at - 1, "_")?,
            b'(' if is_import => outline.cut(start + 1..at - 1, "_")?,
            b'(' | b'{' => outline.cut(start + 1..at - 1, "")?,
            b'"' | b'\'' if is_triple_quote(bytes, start) => outline.cut(start + 3..at - 3, "")?,
            _ => {}
        }
    }
    Some(())
}

/// The first statement after `at`; at the end of the text, an empty one that is not indented.
fn next_line(bytes: &[u8], mut at: usize) -> Option<LogicalLine> {
    loop {
        let start = run_end(bytes, at, |byte| matches!(byte, b' ' | b'\t' | b'\x0c'));
        match bytes.get(start) {
            None => return Some(LogicalLine { indent: 0, start, end: start }),
            Some(b'\n' | b'\r') => at = start + 1,
            Some(b'#') => at = line_end(bytes, start),
            Some(_) => {
                return Some(LogicalLine {
                    indent: start - at,
                    start,
                    end: statement_end(bytes, start)?,
                });
            }
        }
    }
}

fn statement_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at = match bytes.get(at) {
            None | Some(b'\n') => return Some(at),
            Some(b'(' | b'[' | b'{') => after_group(bytes, at)?,
            Some(_) => after_token(bytes, at)?,
        };
    }
}

fn after_group(bytes: &[u8], mut at: usize) -> Option<usize> {
    let mut depth = 0_usize;
    loop {
        match bytes.get(at)? {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth == 1 => return Some(at + 1),
            b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
        at = after_token(bytes, at)?;
    }
}

/// Steps over a string, a comment, a continued line's break, or else one byte.
#[inline]
fn after_token(bytes: &[u8], at: usize) -> Option<usize> {
    match bytes[at] {
        b'#' => Some(line_end(bytes, at)),
        b'\\' => Some(bytes.len().min(line_end(bytes, at) + 1)),
        b'"' | b'\'' if is_triple_quote(bytes, at) => {
            after_quote(bytes, at + 3, &bytes[at..at + 3])
        }
        b'"' | b'\'' => after_short_string(bytes, at),
        _ => Some(at + 1),
    }
}

fn is_triple_quote(bytes: &[u8], at: usize) -> bool {
    bytes[at..].starts_with(&[bytes[at]; 3])
}
