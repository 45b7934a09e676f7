//! What makes an error the same error when it comes back.

use super::output::tells_of_trouble;
use crate::text::phrases::{Words, is_among};
use crate::text::{self, shell};

/// Somebody or something said no. What got past that must never be passed on.
const REFUSALS: &str = "denied|not permitted|not allowed|forbidden|unauthorized|not authorized|\
    have access|\
    eacces|eperm|erofs|read only file system|sandbox|sandboxed|blocked by|declined|\
    protected branch|requires approval|hook error|hook failed|hook exited|pretooluse|\
    pre commit|pre push|commit msg|rejected by|interrupted by";

/// A line with one of these only passes on the news that something below it failed.
const RELAYS: &str = "exit code|exit status|exited|command failed|previous error|previous errors|\
    most recent call|complete log|for more information|test result";
const COUNTED: &str = "error|errors|failed|failing|failure|failures|fail|problem|problems|test|\
    tests|passed";
/// The first word of a line that names a failed test, and not yet why it failed.
const TEST_MARKS: &str = "FAIL|FAILED|fail";
/// Words that any failure may print.
const GENERIC: &str = "error|errors|err|e|fatal|fail|fails|failed|failing|failure|failures|test|\
    tests|suite|suites|files|build|run|task|tasks|command|script|check|checks|lint|compilation|\
    make|npm|code|exception|assert|assertion|assertionerror|expect|expected|received|tobe|toequal|\
    true|false|left|right|unhandled|unknown|something|went|wrong|occurred|found|some|a|an|the|in|\
    to|be|of|with|for|at|was|were|is|see|above|details|more";
const MIN_OWN_WORDS: usize = 2;
/// So few lines are a message, whatever their words. More may be the mere end of a log.
const MAX_PLAIN_LINES: usize = 2;

const CALENDAR: &str =
    "mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|am|pm";
const BEFORE_STATUS: &str = "status|http|code|error|errno";
const TEMPORARY_FOLDERS: &[&str] = &["/tmp/", "/var/folders/"];

/// The lines of an error that tell its cause, without what differs from one run to the next.
pub struct ErrorSignature {
    /// At least one.
    causes: Vec<Cause>,
}

struct Cause {
    printed: String,
    lasting_words: String,
    names_test: bool,
}

impl ErrorSignature {
    /// None for a refusal, and for an error that says nothing but that something failed.
    pub fn of(error_lines: &str) -> Option<Self> {
        if is_refusal(error_lines) {
            return None;
        }
        let is_short = error_lines.lines().count() <= MAX_PLAIN_LINES;
        let mut causes = Vec::new();
        let mut is_announced = false;
        for line in error_lines.lines() {
            if is_short || is_announced || tells_of_trouble(line) {
                causes.extend(Cause::of(line));
            }
            is_announced = line.ends_with(':');
        }
        causes.sort_by_key(|cause| cause.names_test);
        if causes.is_empty() { None } else { Some(Self { causes }) }
    }

    /// The line that best tells the cause, as it was printed.
    pub fn headline(&self) -> &str {
        &self.causes[0].printed
    }

    pub fn fingerprint(&self) -> String {
        text::fingerprint(&self.causes[0].lasting_words)
    }

    /// The headline alone may be noise that every run prints, so half of the lines must agree.
    pub fn matches(&self, other: &Self) -> bool {
        if self.causes[0].lasting_words != other.causes[0].lasting_words {
            return false;
        }
        let (ours, theirs) = (self.main_causes(), other.main_causes());
        let shared = ours.iter().filter(|cause| theirs.contains(cause)).count();
        shared * 2 >= ours.len().min(theirs.len())
    }

    /// Which tests an error brings down matters only if nothing else is known.
    fn main_causes(&self) -> Vec<&str> {
        let mut main = Vec::new();
        for cause in &self.causes {
            let words = cause.lasting_words.as_str();
            if cause.names_test == self.causes[0].names_test && !main.contains(&words) {
                main.push(words);
            }
        }
        main
    }
}

pub fn is_refusal(error_lines: &str) -> bool {
    !error_lines.is_empty() && Words::new(error_lines).has(REFUSALS)
}

impl Cause {
    fn of(line: &str) -> Option<Self> {
        let is_from_make = line.contains("*** [");
        let echoes_command = line.starts_with("> ") || line.starts_with("$ ");
        if is_from_make || echoes_command || is_tally(line) || Words::new(line).has(RELAYS) {
            return None;
        }
        let words = lasting_words(line);
        if words.iter().filter(|word| !is_among(word, GENERIC)).count() < MIN_OWN_WORDS {
            return None;
        }
        Some(Self {
            printed: line.trim().to_owned(),
            lasting_words: words.join(" "),
            names_test: is_among(alphanumeric_runs(line).next()?, TEST_MARKS),
        })
    }
}

/// Such as "2 failed, 10 passed". The number in `a.c:3: error` does not stand alone.
fn is_tally(line: &str) -> bool {
    let mut follows_count = false;
    for word in line.split_whitespace() {
        if follows_count && is_among(word.trim_end_matches([',', '.', ';', ')']), COUNTED) {
            return true;
        }
        follows_count = word.trim_start_matches('(').parse::<u32>().is_ok();
    }
    false
}

/// In lower case, without pids, times, ports, line numbers, ids and folders.
fn lasting_words(line: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for token in line.split(|c: char| c.is_whitespace() || "'\"`()[]<>,=".contains(c)) {
        let token = without_folders(token);
        for part in token.split(|c: char| !c.is_alphanumeric() && c != '-') {
            if is_hex_id(part) {
                continue;
            }
            for word in alphanumeric_runs(part) {
                let follows_status = words.last().is_some_and(|last| is_among(last, BEFORE_STATUS));
                let is_status = follows_status && word.len() == 3 && word == token;
                let lower = word.to_lowercase();
                if (is_status || !is_number(word)) && !is_among(&lower, CALENDAR) {
                    words.push(lower);
                }
            }
        }
    }
    words
}

/// An absolute path differs between checkouts, so only its file's name counts. A temporary file's
/// name counts only if it does not look made up.
fn without_folders(token: &str) -> &str {
    let path = token.strip_prefix("file://").unwrap_or(token);
    if !path.starts_with('/') {
        return token;
    }
    let name = shell::program_name(path.trim_end_matches('/'));
    for folder in TEMPORARY_FOLDERS {
        if let Some((_, below)) = path.split_once(folder) {
            let stem = name.split(['.', ':']).next().unwrap_or_default();
            let is_made_up = stem.is_empty()
                || stem.starts_with("tmp")
                || stem.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase());
            if is_made_up || !below.trim_end_matches('/').contains('/') {
                return "";
            }
        }
    }
    name
}

fn alphanumeric_runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty())
}

/// A commit, a container or a UUID.
fn is_hex_id(word: &str) -> bool {
    word.len() >= 7
        && word.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
        && word.bytes().any(|byte| byte.is_ascii_digit())
}

/// Also `12ms` and `worker4711`, but neither `python3` nor a compiler's code such as `TS2304`.
fn is_number(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    word.starts_with(|c: char| c.is_ascii_digit())
        || (digits > 2 && word.contains(char::is_lowercase))
}
