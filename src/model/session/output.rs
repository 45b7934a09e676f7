//! What a command printed, and which of its lines tell of an error.

use std::borrow::Cow;

use memchr::memmem;

use crate::text;
use crate::text::phrases::is_among;
use crate::text::redact::{self, Redacted};

const MAX_LINES: usize = 8;
/// Of too many, so many come from the end, where runners put their summary.
const LAST_LINES: usize = 3;
const MAX_LINE_CHARS: usize = 200;
/// No more of a line is searched. A longer one is data or generated code.
const SEARCHED_BYTES: usize = 500;

/// The operating system's and the shell's own words, which come with no label.
const SYSTEM_ERRORS: &[&str] = &[
    "command not found",
    "no such file or directory",
    "permission denied",
    "operation not permitted",
    "connection refused",
    "address already in use",
    "segmentation fault",
    "no matches found",
];
/// These mark an error only in the output of a command that is known to have failed.
const TROUBLE: &[&str] = &[
    "error",
    "fail",
    "cannot",
    "can't",
    "could not",
    "couldn't",
    "unable to",
    "not found",
    "no such",
    "unknown",
    "invalid",
    "undefined",
    "missing",
    "denied",
    "expected",
    "timed out",
    "conflict",
];

/// The output of a call that ended well. Most are never looked at, so it is decoded and redacted
/// only on demand, and its raw text cannot be had.
#[derive(Clone, Debug, PartialEq)]
pub struct Output(Form);

#[derive(Clone, Debug, PartialEq)]
enum Form {
    Plain(String),
    JsonString(String),
    ToCome,
}

impl Output {
    pub const EMPTY: Self = Self(Form::Plain(String::new()));
    /// The command goes on in the background.
    pub const TO_COME: Self = Self(Form::ToCome);

    pub fn plain(text: &str) -> Self {
        Self(Form::Plain(text.into()))
    }

    /// `literal` has its quotes and escapes.
    pub fn json_string(literal: &str) -> Self {
        Self(Form::JsonString(literal.into()))
    }

    /// The agent may repeat a secret that it has only seen here, as in a file of settings.
    pub fn note_secrets(&self) {
        const MAX_BYTES: usize = 8 << 10;
        let text: Cow<str> = match &self.0 {
            Form::Plain(text) => text.into(),
            Form::JsonString(literal) => decoded_start(literal, MAX_BYTES).into(),
            Form::ToCome => return,
        };
        let start = &text[..text.floor_char_boundary(MAX_BYTES)];
        // The start of a value that is cut off would be taken for all of it.
        let lines = start.rsplit_once('\n').filter(|_| start.len() < text.len());
        redact::note_secrets(&text::without_controls(lines.map_or(start, |(whole, _)| whole)));
    }

    /// The last address of a pull request that has a line to itself, as `gh pr create` prints it.
    pub fn pull_request(&self) -> Option<Redacted> {
        let text: Cow<str> = match &self.0 {
            Form::Plain(text) => text.into(),
            Form::JsonString(literal) => serde_json::from_str::<String>(literal).ok()?.into(),
            Form::ToCome => return None,
        };
        let is_address = |line: &&str| {
            let Some((start, number)) = line.rsplit_once('/') else { return false };
            line.starts_with("http")
                && !line.contains(' ')
                && number.parse::<u32>().is_ok()
                && (start.ends_with("/pull") || start.ends_with("/merge_requests"))
        };
        text.lines().map(str::trim).rfind(is_address).map(Redacted::new)
    }

    /// The lines that are errors by their form alone.
    pub fn error_lines(&self) -> Option<Redacted> {
        let text: Cow<str> = match &self.0 {
            Form::Plain(raw) | Form::JsonString(raw) if !may_hold_error(raw) => return None,
            Form::Plain(text) => text.into(),
            Form::JsonString(literal) => serde_json::from_str::<String>(literal).ok()?.into(),
            Form::ToCome => return None,
        };
        let text = text::without_controls(&text);
        let mut lines = Vec::new();
        for line in pick_errors(&text) {
            lines.push(Redacted::head(line, 2 * MAX_LINE_CHARS));
        }
        joined(lines.iter().map(|line| &**line))
    }
}

/// A JSON string's text, or a start of it that is longer than `bytes`.
fn decoded_start(literal: &str, bytes: usize) -> String {
    // A space is never part of an escape.
    let cut = literal.bytes().skip(bytes * 3 / 2).position(|byte| byte == b' ');
    let start = cut.map(|cut| format!("{}\"", &literal[..bytes * 3 / 2 + cut]));
    let start = start.and_then(|start| serde_json::from_str::<String>(&start).ok());
    let start = start.filter(|start| start.len() > bytes);
    start.or_else(|| serde_json::from_str(literal).ok()).unwrap_or_default()
}

/// Up to 8 lines, in their order, that say why a command failed: those with the form of an error,
/// else those near its end that speak of trouble, else the last ones.
pub fn error_lines(output: &Redacted) -> Option<Redacted> {
    joined(pick_from_failure(output)?.into_iter())
}

/// The same lines for a hook, which has no time to redact all of an output. They are only fit to
/// be compared, since a line from the middle of a secret is not recognised.
pub(super) fn error_lines_to_compare(output: &str) -> Option<Redacted> {
    let output = text::without_controls(output);
    let mut lines = Vec::new();
    for line in pick_from_failure(&output)? {
        lines.push(Redacted::head(line, 2 * MAX_LINE_CHARS));
    }
    joined(lines.iter().map(|line| &**line))
}

fn pick_from_failure(output: &str) -> Option<Vec<&str>> {
    let output = match output.strip_prefix("Exit code ") {
        Some(rest) => rest.split_once('\n')?.1,
        None => output,
    };
    let mut lines = pick_errors(output);
    if lines.is_empty() {
        lines = pick(end_of(output), speaks_of_trouble);
    }
    if lines.is_empty() {
        // A long text on usage may follow the complaint.
        lines = pick(output.trim_start().lines().next()?, speaks_of_trouble);
    }
    if lines.is_empty() {
        lines.extend(output.lines().rev().filter(|line| has_words(line)).take(LAST_LINES));
        lines.reverse();
    }
    Some(lines)
}

/// A command stops where it fails. Further up, words of trouble are mostly those of steps that passed.
fn end_of(output: &str) -> &str {
    const LINES: usize = 30;
    let start = output.trim_end().rmatch_indices('\n').nth(LINES);
    &output[start.map_or(0, |(at, _)| at)..]
}

/// Whether a failure's text says that a hook, a permission rule or a sandbox stopped the call.
pub fn is_denial(output: &str) -> bool {
    const BY_HOST: &[&str] = &[
        "pretooluse:",
        "permission to use",
        "permission for this",
        "requested permission",
        "requires approval",
        "require approval",
        "requires user confirmation",
        "has been denied",
        "was denied",
        "denied this tool",
        "denied by",
        "was blocked",
        "blocked by",
        "blocked:",
        "rejected by",
        "rejected(",
    ];
    // With an exit code the command ran, and the words are its own.
    let ran = output.starts_with("Exit code ");
    let opening = start_of(output).lines().next().unwrap_or_default().to_ascii_lowercase();
    (!ran && BY_HOST.iter().any(|sign| opening.contains(sign))) || is_denied_by_sandbox(output)
}

pub(super) fn is_denied_by_sandbox(output: &str) -> bool {
    const BY_SANDBOX: &[&str] = &["violation", "denied", "deny", "blocked"];
    // A sandbox seldom names itself. This is how the kernel reports what a policy forbids.
    if output.contains("peration not permitted") {
        return true;
    }
    for line in output.lines().filter(|line| line.contains("andbox")) {
        // In a path it is only a folder's name.
        let line = line.to_ascii_lowercase();
        let names_it =
            line.split_whitespace().any(|word| word.contains("sandbox") && !word.contains('/'));
        if names_it && BY_SANDBOX.iter().any(|sign| line.contains(sign)) {
            return true;
        }
    }
    false
}

/// The lines with the form of an error. A runner's own say only that something failed, so any
/// room that is left goes to what was reported of a place in a file, or could not be done.
fn pick_errors(output: &str) -> Vec<&str> {
    let errors = pick(output, is_error);
    if errors.is_empty() || errors.len() == MAX_LINES {
        return errors;
    }
    let mut room = MAX_LINES - errors.len();
    let mut lines = Vec::new();
    for line in output.lines().map(str::trim) {
        if lines.contains(&line) {
            continue;
        }
        if errors.contains(&line) {
            lines.push(line);
        } else if room > 0 && (is_diagnostic(start_of(line)) || tells_what_failed(line)) {
            lines.push(line);
            room -= 1;
        }
    }
    lines
}

/// The distinct lines that match, each with the next one if it ends in a colon.
fn pick(output: &str, matches: fn(&str) -> bool) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut goes_on = false;
    let mut rest = output.lines().filter(|line| has_words(line)).peekable();
    while let Some(indented) = rest.next() {
        let line = indented.trim();
        let is_match = matches(start_of(line))
            && !reports_a_pass(line)
            && !is_routine_log(line)
            && !rest.peek().is_some_and(|next| heads_a_pass(indented, next));
        if (is_match || goes_on) && !lines.contains(&line) {
            if lines.len() == MAX_LINES {
                lines.remove(MAX_LINES - LAST_LINES);
            }
            lines.push(line);
        }
        goes_on = is_match && line.ends_with(':');
    }
    lines
}

fn joined<'a>(lines: impl Iterator<Item = &'a str>) -> Option<Redacted> {
    let lines: Vec<String> = lines.map(|line| text::line(line, MAX_LINE_CHARS)).collect();
    if lines.is_empty() { None } else { Some(Redacted::assembled(lines.join("\n"))) }
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(SEARCHED_BYTES)]
}

fn has_words(line: &str) -> bool {
    line.contains(char::is_alphabetic)
}

/// A test that passes may well have an error in its name.
fn reports_a_pass(line: &str) -> bool {
    line.starts_with(['✓', '✔'])
        || line.ends_with(" ok")
        || ["ok ", "--- PASS", "=== RUN"].iter().any(|mark| line.starts_with(mark))
        || line.contains("PASSED")
        || line.contains("(pass) ")
}

/// So may the heading of a group of tests.
fn heads_a_pass(line: &str, next: &str) -> bool {
    let indentation = |line: &str| line.len() - line.trim_start().len();
    indentation(next) > indentation(line) && reports_a_pass(next.trim())
}

/// Whether it is logged at a level below that of a warning, whatever it goes on to say.
pub(super) fn is_routine_log(line: &str) -> bool {
    const BEFORE_LEVEL: usize = 80;
    let start = &line[..line.floor_char_boundary(BEFORE_LEVEL)];
    let mut words = start.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let level =
        words.find(|word| is_among(word, "INFO|DEBUG|TRACE|NOTICE|ERROR|FATAL|error|Error"));
    level.is_some_and(|level| !level.starts_with(['E', 'F', 'e']))
        || ["[info]", "[debug]", "level=info", "level=debug", ":\"info\"", ":\"debug\""]
            .iter()
            .any(|mark| start.contains(mark))
        || line.starts_with("info ")
        || line.starts_with("info:")
}

fn tells_what_failed(line: &str) -> bool {
    ["Cannot ", "Could not ", "Unable to "].iter().any(|start| line.starts_with(start))
}

/// Whether a line was picked for what it says, and not merely for standing last.
pub(super) fn tells_of_trouble(line: &str) -> bool {
    is_error(line) || speaks_of_trouble(line)
}

fn speaks_of_trouble(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    TROUBLE.iter().any(|sign| line.contains(sign)) || is_diagnostic(&line)
}

/// As in `cart.go:12:5: declared and not used`.
fn is_diagnostic(line: &str) -> bool {
    let Some((place, _)) = line.split_once(": ") else { return false };
    let Some((file, position)) = place.split_once(':') else { return false };
    file.contains('.') && position.split(':').all(|number| number.parse::<u32>().is_ok())
}

/// A quick test that spares most outputs the decoding. All that [`is_error`] takes holds one of these.
fn may_hold_error(raw: &str) -> bool {
    const STEMS: &[&str] = &[
        "rror",
        "ERR",
        "FA",
        "atal",
        "panic",
        "xception",
        "CONFLICT",
        "E   ",
        "(fail)",
        "! [",
        "not found",
        "matches found",
        "such file",
        "denied",
        "permitted",
        "refused",
        "in use",
        "n fault",
    ];
    STEMS.iter().any(|stem| memmem::find(raw.as_bytes(), stem.as_bytes()).is_some())
}

fn is_error(line: &str) -> bool {
    // Source code names errors too.
    if line.ends_with([',', ';', '{', '(']) && !line.starts_with("error") {
        return false;
    }
    if ["E   ", "(fail)", "! ["].iter().any(|mark| line.starts_with(mark))
        || line.contains("] Error ")
    {
        return true;
    }
    let mut rest = line;
    while let Some(start) = rest.bytes().position(is_word_byte) {
        rest = &rest[start..];
        let end = rest.bytes().position(|byte| !is_word_byte(byte)).unwrap_or(rest.len());
        let (word, after) = rest.split_at(end);
        if is_label(word, after) || is_system_error(word, rest) {
            return true;
        }
        rest = after;
    }
    false
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Whether a word, with what follows it, labels its line as an error.
fn is_label(word: &str, after: &str) -> bool {
    match word {
        "ERROR" | "FAIL" | "FAILED" | "FAILURE" | "FATAL" | "CONFLICT" => {
            after.is_empty() || after.starts_with([' ', '\t', ':', ']', '.'])
        }
        "ERR" => after.starts_with('!'),
        "panicked" => after.starts_with(" at"),
        "error" | "fatal" | "panic" | "Fatal" => {
            after.starts_with(": ")
                || after.starts_with("[E")
                || after.starts_with("  ")
                || opens_with_code(after)
        }
        _ if word.ends_with("Error") || word.ends_with("Exception") => {
            after.starts_with(": ") || after.starts_with(" [")
        }
        _ => false,
    }
}

/// As ` TS2345:` does.
fn opens_with_code(text: &str) -> bool {
    let Some((code, _)) = text.trim_start().split_once(':') else { return false };
    code.starts_with(char::is_uppercase)
        && code.ends_with(char::is_numeric)
        && code.bytes().all(is_word_byte)
}

/// `rest` is the line from `word` on.
fn is_system_error(word: &str, rest: &str) -> bool {
    SYSTEM_ERRORS.iter().any(|phrase| {
        phrase.as_bytes().get(word.len()) == Some(&b' ')
            && rest.get(..phrase.len()).is_some_and(|start| start.eq_ignore_ascii_case(phrase))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_heading_of_tests_that_pass_is_no_error() {
        let output = "Invalid menus\n  ✓ an empty menu\n\nCannot format cart.js\n";
        assert_eq!(pick_from_failure(output).unwrap(), ["Cannot format cart.js"]);
    }
}
