//! What makes an error the same error when it comes back.

use super::output::{is_routine_log, tells_of_trouble};
use crate::text::phrases::{Words, is_among};
use crate::text::{self, shell};

/// Somebody or something said no. What got past that must never be passed on.
const REFUSALS: &str = "denied|not permitted|not allowed|forbidden|unauthorized|not authorized|\
    have access|\
    eacces|eperm|erofs|read only file system|sandbox|sandboxed|blocked by|declined|\
    protected branch|requires approval|hook error|hook failed|hook exited|pretooluse|\
    pre commit|pre push|commit msg|rejected by|interrupted by";

/// These pass by themselves, so whatever was tried next only seems to have helped.
const OUTAGES: &str = "connection reset|connection closed|connection lost|connection aborted|\
    connection was reset|connection dropped|closed by remote host|connection broken|\
    connection timed out|operation timed out|read timed out|request timed out|i o timeout|\
    econnreset|etimedout|eai again|socket hang up|hung up|early eof|unexpected disconnect|\
    broken pipe|tls handshake|could not resolve host|temporary failure|temporarily unavailable|\
    network is unreachable|network error|error connecting to|bad gateway|service unavailable|\
    gateway timeout|gateway time out|too many requests|rate limit|http 502|http 503|http 504|\
    internal server error";
/// Something is not there, or does not answer.
const LACKS: &str = "not found|no such|cannot find|cant find|could not find|couldnt find|\
    unable to find|could not locate|unable to locate|no module|missing|not installed|not exist|\
    doesnt exist|cannot open|cant open|cannot load|failed to load|could not resolve|cannot resolve|\
    failed to resolve|did not match|unknown revision|not a git repository|not recognized|enoent|\
    econnrefused|connection refused|cannot connect|could not connect|not running|not set";

/// A line with one of these only passes on the news that something below it failed.
const RELAYS: &str = "exit code|exit status|exited|command failed|previous error|previous errors|\
    most recent call|complete log|for more information|test result|elifecycle|\
    lifecycle script|first fail|unhandled error|rerun with|to rerun";
const COUNTED: &str = "error|errors|failed|failing|failure|failures|fail|problem|problems|test|\
    tests|passed";
/// The first word of a line that names a failed test or package, and not why it failed.
const TEST_MARKS: &str = "FAIL|FAILED|fail";
/// How a command's echo, a package's header, a stack frame and a piece of advice begin.
const ASIDES: &[&str] = &["> ", "$ ", "# ", "at ", "hint:", "note:", "help:", "npm error path "];
/// A path after one of these says where the error was met, and not what it is.
const BEFORE_PLACE: &str = "from|at|in|by";
const SHELL_WORDS: &str = "bash|zsh|sh|eval|line";
/// Words that any failure may print.
const GENERIC: &str = "error|errors|err|e|fatal|fail|fails|failed|failing|failure|failures|test|\
    tests|suite|suites|files|build|run|task|tasks|command|script|check|checks|lint|compilation|\
    make|npm|code|exception|assert|assertion|assertionerror|expect|expected|received|tobe|toequal|\
    true|false|left|right|unhandled|unknown|something|went|wrong|occurred|found|some|a|an|the|in|\
    to|be|of|with|for|at|was|were|is|see|above|details|more";
const MIN_OWN_WORDS: usize = 2;
/// A line of this length that tells of a lack says what is lacking, as "make: command not found".
const MIN_WORDS_OF_LACK: usize = 4;
/// So few lines are a message, whatever their words. More may be the mere end of a log.
const MAX_PLAIN_LINES: usize = 2;

const CALENDAR: &str =
    "mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|am|pm";
const BEFORE_STATUS: &str = "status|http|code|error|errno";
/// A lower port says which service is meant. A higher one was probably picked at random.
const MAX_SERVICE_PORT: u16 = 9999;
const TEMPORARY_FOLDERS: &[&str] = &["/tmp/", "/var/folders/"];

/// The lines of an error that tell its cause, without what differs from one run to the next.
pub struct ErrorSignature {
    /// At least one.
    causes: Vec<Cause>,
}

struct Cause {
    printed: String,
    lasting_words: String,
    /// The same without its paths.
    wording: String,
    /// The paths and patterns that it is about, as they were printed.
    paths: Vec<String>,
    is_warning: bool,
}

impl ErrorSignature {
    /// None for a refusal, an outage, and an error that says nothing but that something failed.
    pub fn of(error_lines: &str) -> Option<Self> {
        if is_refusal(error_lines) || prose(error_lines).has(OUTAGES) {
            return None;
        }
        let is_short = error_lines.lines().count() <= MAX_PLAIN_LINES;
        let mut causes: Vec<Cause> = Vec::new();
        let mut is_announced = false;
        for line in error_lines.lines() {
            if (is_short || is_announced || tells_of_trouble(line))
                && let Some(cause) = Cause::of(line.trim())
                && !causes.iter().any(|known| known.lasting_words == cause.lasting_words)
            {
                causes.push(cause);
            }
            is_announced = line.ends_with(':');
        }
        // Beside any other line, a warning is not why it failed.
        if causes.len() < error_lines.lines().count() || causes.iter().any(|c| !c.is_warning) {
            causes.retain(|cause| !cause.is_warning);
        }
        if causes.is_empty() { None } else { Some(Self { causes }) }
    }

    /// The line that best tells the cause, as it was printed.
    pub fn headline(&self) -> &str {
        &self.causes[0].printed
    }

    /// The headline's fingerprint, and then that of its wording if it names a path.
    pub fn fingerprints(&self) -> Vec<String> {
        let Cause { lasting_words, wording, .. } = &self.causes[0];
        let mut fingerprints = vec![text::fingerprint(lasting_words), text::fingerprint(wording)];
        fingerprints.dedup();
        fingerprints
    }

    /// The headline alone may be noise that every run prints, so most of the lines must agree.
    pub fn matches(&self, other: &Self) -> bool {
        let shared = self.causes.iter().filter(|cause| other.has(cause)).count();
        self.causes[0].lasting_words == other.causes[0].lasting_words
            && shared * 2 > self.causes.len().min(other.causes.len())
    }

    /// Whether both say the same of some path, which need not be the same one.
    pub fn is_worded_like(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.causes[0], &other.causes[0]);
        ours.wording == theirs.wording && !ours.paths.is_empty() && !theirs.paths.is_empty()
    }

    pub fn has_headline_of(&self, other: &Self) -> bool {
        self.has(&other.causes[0])
    }

    fn has(&self, cause: &Cause) -> bool {
        self.causes.iter().any(|own| own.lasting_words == cause.lasting_words)
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.causes[0].paths.iter().map(String::as_str)
    }

    /// Whether something was not there, as opposed to being wrong.
    pub fn is_a_lack(&self) -> bool {
        prose(self.headline()).has(LACKS)
    }

    pub fn lacks_program(&self, program: &str) -> bool {
        self.names(program) && prose(self.headline()).has("not found|not recognized|no such file")
    }

    /// Whether the headline quotes this word of a command.
    pub fn names(&self, word: &str) -> bool {
        let is_word = |token: &str| token == word || token.split('=').next() == Some(word);
        self.headline().split_whitespace().map(bare).any(is_word)
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.causes.iter().any(|cause| cause.printed.contains(text))
    }

    /// Whether a cause has one of the `|`-separated phrases, other than in a path.
    pub fn has_word(&self, phrases: &str) -> bool {
        self.causes.iter().any(|cause| prose(&cause.printed).has(phrases))
    }
}

pub fn is_refusal(error_lines: &str) -> bool {
    prose(error_lines).has(REFUSALS) || error_lines.contains(".git/hooks")
}

pub fn is_temporary(path: &str) -> bool {
    TEMPORARY_FOLDERS.iter().any(|folder| path.starts_with(folder))
}

/// In a path, words are only names.
fn prose(text: &str) -> Words {
    let is_prose = |word: &&str| !word.contains('/') || word.eq_ignore_ascii_case("i/o");
    Words::new(&text.split_whitespace().filter(is_prose).collect::<Vec<_>>().join(" "))
}

impl Cause {
    fn of(line: &str) -> Option<Self> {
        let message = message_in(line)?;
        let is_from_make = line.contains("*** [");
        if is_from_make || is_routine_log(line) || is_tally(line) || prose(line).has(RELAYS) {
            return None;
        }
        let (mut words, mut wording, mut paths) = (Vec::new(), Vec::new(), Vec::new());
        let mut before = "";
        for token in message.split_whitespace().map(bare) {
            let known = words.len();
            let is_place = is_path(token) && (is_among(before, BEFORE_PLACE) || has_line(token));
            if let Some(port) = service_port(token) {
                words.push(port.to_owned());
                wording.push(port.to_owned());
            } else if !is_path(token) {
                add_lasting_words(&mut words, token);
                wording.extend_from_slice(&words[known..]);
            } else if !is_place {
                add_lasting_words(&mut words, token);
                paths.push(token.to_owned());
            }
            before = token;
        }
        let own_words = words.iter().filter(|word| !is_among(word, GENERIC)).count();
        let names_a_lack = words.len() >= MIN_WORDS_OF_LACK && prose(message).has(LACKS);
        (own_words >= MIN_OWN_WORDS || names_a_lack).then(|| Self {
            printed: line.to_owned(),
            lasting_words: words.join(" "),
            wording: wording.join(" "),
            paths,
            is_warning: alphanumeric_runs(message)
                .filter(|word| !is_number(word))
                .take(2)
                .any(|word| is_among(&word.to_lowercase(), "warn|warning")),
        })
    }
}

/// A line from its label on, without the task, container or place that printed it. None if it says
/// only where something failed.
fn message_in(line: &str) -> Option<&str> {
    let is_source = line.split_once(" |").is_some_and(|(number, _)| number.parse::<u32>().is_ok());
    if is_source || ASIDES.iter().any(|mark| line.starts_with(mark)) {
        return None;
    }
    // Git ends every failed push alike, and says why in `! [rejected] a -> a (fetch first)`.
    if line.starts_with("! [") {
        return Some(line.rsplit_once('(')?.1);
    }
    let line = line.strip_prefix("E ").unwrap_or(line).trim_start();
    let mut starts = vec![0];
    starts.extend(
        [": ", "] ", "| "].iter().flat_map(|end| line.match_indices(end)).map(|(at, _)| at + 2),
    );
    starts.sort_unstable();
    for rest in starts.into_iter().map(|start| line[start..].trim_start()) {
        let label = alphanumeric_runs(rest).next().unwrap_or_default();
        if is_among(label, TEST_MARKS) {
            // As in `FAILED test_cart.py::test_tax - KeyError: 'rate'`.
            let (_, reason) = rest.split_once(" - ")?;
            return tells_of_trouble(reason).then_some(reason);
        }
        if is_among(label, "error|fatal|ERROR") || label.ends_with("Error") {
            return Some(rest);
        }
    }
    Some(line)
}

/// A word without the quotes and punctuation around it.
fn bare(token: &str) -> &str {
    const QUOTES: [char; 5] = ['\'', '"', '`', '‘', '’'];
    token.trim_end_matches([':', ',', '.', ';']).trim_matches(QUOTES)
}

fn is_path(token: &str) -> bool {
    let has_extension =
        token.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic));
    let is_pattern = token.contains('*') || token.find('[').is_some_and(|at| at > 0);
    token.contains('/') || has_extension || (is_pattern && !token.starts_with("error["))
}

/// As `cart.go:12:5` and `cart.ts(12,5)` have.
fn has_line(token: &str) -> bool {
    let name = shell::program_name(token);
    name.split_once([':', '(']).is_some_and(|(_, rest)| rest.starts_with(char::is_numeric))
}

fn service_port(token: &str) -> Option<&str> {
    let (host, port) = token.rsplit_once(':')?;
    let is_local = host.ends_with("localhost") || host.contains("::") || host.ends_with(".0.0.1");
    (is_local && port.parse::<u16>().ok()? <= MAX_SERVICE_PORT).then_some(port)
}

/// Such as "2 failed, 10 passed". The number in `a.c:3: error` does not stand alone.
fn is_tally(line: &str) -> bool {
    let mut follows_count = false;
    for word in line.split_whitespace() {
        if follows_count && alphanumeric_runs(word).next().is_some_and(|w| is_among(w, COUNTED)) {
            return true;
        }
        follows_count = word.trim_start_matches('(').parse::<u32>().is_ok();
    }
    false
}

/// In lower case, without pids, times, line numbers, ids, folders and the shell's name.
fn add_lasting_words(words: &mut Vec<String>, text: &str) {
    for token in text.split(|c: char| "'\"`()[]<>,=".contains(c)) {
        let token = without_folders(token);
        for part in token.split(|c: char| !c.is_alphanumeric() && c != '-') {
            if is_hex_id(part) {
                continue;
            }
            for word in alphanumeric_runs(part) {
                let follows_status = words.last().is_some_and(|last| is_among(last, BEFORE_STATUS));
                let is_status = follows_status && word.len() == 3 && word == token;
                let lower = word.to_lowercase();
                let is_noise = is_among(&lower, CALENDAR)
                    || (words.is_empty() && is_among(&lower, SHELL_WORDS));
                if (is_status || !is_number(word)) && !is_noise {
                    words.push(lower);
                }
            }
        }
    }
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
