//! The values of a Kubernetes Secret, which are secret whatever their keys are called.

use std::ops::Range;

use super::scan::{is_word_char, leading, range_in};
use super::shape;
use super::value::Value;

/// In their order.
pub fn secret_values(text: &str) -> Vec<Range<usize>> {
    let mut values = Vec::new();
    if text.contains("Secret") && text.contains("kind") {
        let lines: Vec<Line> = text.lines().filter_map(Line::of).collect();
        for (index, line) in lines.iter().enumerate() {
            if matches!(line.field(), Some(("data" | "stringData", "" | "{")))
                && is_in_secret(&lines, index)
            {
                in_block(&lines[index + 1..], line.indent, &mut values);
            } else if let Some(("data" | "stringData", map)) = line.field()
                && is_in_secret(&lines, index)
            {
                in_braces(text, map, &mut values);
            } else if line.text.contains("\"Secret\"") || line.text.contains("kind: Secret,") {
                in_one_line(text, line.text, &mut values);
            }
        }
    }
    if text.contains("kubectl ") {
        for command in text.split("kubectl ").skip(1) {
            in_command(text, command, &mut values);
        }
    }
    values.retain(|value| {
        !value.is_empty() && !shape::is_stand_in(value) && !shape::is_placeholder(value)
    });
    let mut ranges: Vec<_> = values.into_iter().map(|value| range_in(text, value)).collect();
    ranges.sort_by_key(|range| range.start);
    ranges
}

/// A line of YAML or of indented JSON that is neither blank nor a comment.
struct Line<'a> {
    indent: usize,
    /// It begins a document, or an item of a list.
    is_first: bool,
    text: &'a str,
}

impl<'a> Line<'a> {
    fn of(line: &'a str) -> Option<Self> {
        // A tool that shows a file numbers its lines, and a diff marks them.
        let unnumbered = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
        let line = unnumbered.strip_prefix(['\t', '→']).unwrap_or(line);
        let text = line.trim_start_matches([' ', '\t', '+']);
        let item = text.strip_prefix("- ");
        let is_first = item.is_some() || text.starts_with("---");
        let text = item.unwrap_or(text);
        let indent = line.len() - text.len();
        let text = text.trim_end();
        (!text.is_empty() && !text.starts_with('#')).then_some(Self { indent, is_first, text })
    }

    fn field(&self) -> Option<(&'a str, &'a str)> {
        let (key, value) = self.text.split_once(':')?;
        let value = value.split(" #").next()?.trim().trim_end_matches(',');
        Some((unquoted(key), value))
    }
}

fn unquoted(text: &str) -> &str {
    text.trim_matches(['"', '\''])
}

/// Whether a field beside this one says `kind: Secret`. It may stand before or after.
fn is_in_secret(lines: &[Line], index: usize) -> bool {
    const MAX_LINES: usize = 200;
    let indent = lines[index].indent;
    let begins = |line: &Line| line.is_first && line.indent == indent;
    let near = index.saturating_sub(MAX_LINES)..index + 1;
    let first = near.clone().rev().find(|&at| lines[at].indent < indent || begins(&lines[at]));
    let later = lines[index + 1..].iter().take(MAX_LINES);
    lines[first.unwrap_or(near.start)..index]
        .iter()
        .chain(later.take_while(|line| line.indent >= indent && !begins(line)))
        .filter(|line| line.indent == indent)
        .filter_map(Line::field)
        .any(|(key, value)| key == "kind" && unquoted(value) == "Secret")
}

/// The lines below `data:`. Those that are further in than the keys belong to a value.
fn in_block<'a>(lines: &[Line<'a>], indent: usize, values: &mut Vec<&'a str>) {
    for line in lines.iter().take_while(|line| line.indent > indent) {
        match line.field() {
            _ if line.indent > lines[0].indent => values.push(line.text),
            Some((_, value)) if !value.starts_with(['|', '>']) => values.push(unquoted(value)),
            _ => {}
        }
    }
}

fn in_one_line<'a>(text: &'a str, line: &'a str, values: &mut Vec<&'a str>) {
    for (at, key) in line.match_indices("data").chain(line.match_indices("stringData")) {
        let rest = line[at + key.len()..].trim_start_matches(['"', '\\']);
        if !line[..at].ends_with(is_word_char)
            && let Some(map) = rest.strip_prefix(':')
        {
            in_braces(text, map.trim_start(), values);
        }
    }
}

/// `{"key": "value", …}`, with or without the quotes.
fn in_braces<'a>(text: &'a str, map: &'a str, values: &mut Vec<&'a str>) {
    let Some(mut rest) = map.strip_prefix('{') else { return };
    while let Some(after) = rest.trim_start_matches(|c| c != ':' && c != '}').strip_prefix(':') {
        let after = after.trim_start();
        let value = if after.starts_with(['"', '\'']) {
            leading(&after[1..], |c| !after.starts_with(c))
        } else {
            leading(after, |c| c != ',' && c != '}').trim_end().trim_matches(['"', '\\'])
        };
        values.push(value);
        rest = &map[range_in(text, value).end - range_in(text, map).start..];
    }
}

/// `create secret … --from-literal=key=value` and `patch secret … -p '{"data": …}'`.
fn in_command<'a>(text: &'a str, after_program: &'a str, values: &mut Vec<&'a str>) {
    let lines = after_program.split_inclusive('\n');
    let continued: usize = lines.take_while(|line| line.ends_with("\\\n")).map(str::len).sum();
    let last_line = leading(&after_program[continued..], |c| c != '\n');
    let command = &after_program[..continued + last_line.len()];
    if command.contains("patch secret") {
        in_one_line(text, command, values);
    } else if command.contains("create secret") {
        for literal in command.split("--from-literal").skip(1) {
            let value =
                literal.get(1..).and_then(|pair| Value::read(text, pair.split_once('=')?.1));
            values.extend(value.map(|value| value.content));
        }
    }
}
