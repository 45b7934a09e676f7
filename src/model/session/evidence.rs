//! What a session ran, read and wrote, and how that went.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::added_lines::AddedLines;
use super::checks;
use super::entry::{Action, CallResult};
use super::output::{Output, error_lines_to_compare, is_denied_by_sandbox, tells_of_trouble};
pub use super::output::{error_lines, is_denial};
use super::shell::{CommandLine, cut_around_message, shows_pass};
use crate::model::project::{Project, tidy};
use crate::named::named;
use crate::platform::paths::with_slashes;
use crate::text::redact::Redacted;
use crate::text::shell::{Joint, SimpleCommand};
use crate::time::Timestamp;

pub const MAX_COMMAND_CHARS: usize = 300;

/// Programs that print the files that they are given.
const READERS: &[&str] = &["cat", "head", "tail", "sed", "nl", "bat"];
/// With the readers, programs that show what is there. An error in their output is not theirs.
const VIEWERS: &[&str] = &[
    "cd", "ls", "find", "fd", "tree", "grep", "rg", "awk", "jq", "diff", "wc", "echo", "printf",
    "pwd", "which", "sleep", "export", "for", "do", "done",
];
const GIT_VIEWERS: &[&str] = &["show", "diff", "log", "blame", "grep", "status"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(strum::Display, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum EvidenceKind {
    Command,
    Read,
    Write,
    #[strum(transparent)]
    Other(&'static str),
}

named!(EvidenceKind, "kind of evidence", or Other);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(strum::Display, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum RunResult {
    Passed,
    Failed,
    /// The person, a hook, a permission rule or a sandbox did not let it happen.
    Refused,
    #[strum(transparent)]
    Other(&'static str),
}

named!(RunResult, "result", or Other);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// The transcript's line on which the call ended.
    pub line: u32,
    pub at: Option<Timestamp>,
    pub kind: EvidenceKind,
    /// A command, or a path: from the project's root if it lies there, else absolute.
    pub text: Redacted,
    /// None if the transcript does not tell.
    pub result: Option<RunResult>,
    /// A command's error lines.
    pub errors: Option<Redacted>,
    /// The lines that a write added.
    #[serde(default)]
    pub added: Option<AddedLines>,
}

/// What a hook is told that a command printed. It is not redacted.
pub enum Printed {
    ByFailure(String),
    /// Its exit code is 0, which may be that of a filter.
    BySuccess(String),
    WithoutExitCode(String),
}

impl Printed {
    pub fn with_exit_code(code: &str, output: &str) -> Self {
        match code {
            "0" => Self::BySuccess(output.into()),
            _ => Self::ByFailure(format!("Exit code {code}\n{output}")),
        }
    }

    /// The lines that the command's evidence would have, if it failed and was not refused.
    pub fn error_lines(&self, command: &str) -> Option<Redacted> {
        let line = CommandLine::parse(command);
        let (output, errors) = match self {
            Self::ByFailure(output) => (output, None),
            Self::WithoutExitCode(output) if seems_to_fail(&line, output) => (output, None),
            Self::BySuccess(output) | Self::WithoutExitCode(output) => {
                if !hides_an_exit_code(&line) {
                    return None;
                }
                let errors = Output::plain(output).error_lines();
                if !shows_failure(shows_pass(output), errors.as_deref()) {
                    return None;
                }
                (output, errors)
            }
        };
        if is_denial(output) { None } else { errors.or_else(|| error_lines_to_compare(output)) }
    }
}

/// A command that shows files has failed only if it opens with a complaint.
fn seems_to_fail(line: &CommandLine, output: &str) -> bool {
    let searched = if line.commands.iter().any(does_work) { usize::MAX } else { 1 };
    shows_pass(output) != Some(true) && output.lines().take(searched).any(tells_of_trouble)
}

/// Where and when a call ended.
pub struct CallSite<'a> {
    pub line: u32,
    pub at: Option<Timestamp>,
    pub cwd: &'a str,
    pub project: &'a Project,
}

impl CallSite<'_> {
    /// What a call leaves behind. A read or a write that failed leaves nothing.
    pub fn evidence(&self, action: &Action, result: &CallResult) -> Vec<Evidence> {
        let (kind, paths) = match action {
            Action::Run { command } => return self.of_command(command, result),
            Action::Read { paths } => (EvidenceKind::Read, paths),
            Action::Edit { paths, .. } => (EvidenceKind::Write, paths),
            _ => return Vec::new(),
        };
        let outcome = match result {
            CallResult::Done { .. } => RunResult::Passed,
            CallResult::Failed { denied: false, .. } => return Vec::new(),
            CallResult::Failed { .. } | CallResult::Refused { .. } => RunResult::Refused,
        };
        let of_path = |path: &String| Evidence {
            added: added_to(path, action, result).cloned(),
            ..self.file(kind, path, outcome)
        };
        paths.iter().map(of_path).collect()
    }

    /// A command of which nothing more is known.
    pub fn command(&self, command: &Redacted) -> Evidence {
        let text = Redacted::assembled(cut_around_message(command, MAX_COMMAND_CHARS));
        let kind = EvidenceKind::Command;
        Evidence {
            line: self.line,
            at: self.at,
            kind,
            text,
            result: None,
            errors: None,
            added: None,
        }
    }

    fn file(&self, kind: EvidenceKind, path: &str, result: RunResult) -> Evidence {
        let absolute = tidy(&Path::new(self.cwd).join(path));
        let absolute = absolute.to_string_lossy();
        let text = Redacted::assembled(with_slashes(self.project.relative(&absolute)));
        Evidence {
            line: self.line,
            at: self.at,
            kind,
            text,
            result: Some(result),
            errors: None,
            added: None,
        }
    }

    fn of_command(&self, command: &Redacted, result: &CallResult) -> Vec<Evidence> {
        let line = CommandLine::parse(command);
        let mut run = self.command(command);
        let mut files = Vec::new();
        match result {
            CallResult::Refused { .. } => run.result = Some(RunResult::Refused),
            CallResult::Failed { denied, error_lines, .. } => {
                run.errors = error_lines.clone();
                if *denied {
                    run.result = Some(RunResult::Refused);
                } else if run.errors.is_some() || !ends_in_a_search(&line) {
                    run.result = Some(RunResult::Failed);
                }
            }
            CallResult::Done { output, .. } if *output == Output::TO_COME => {}
            CallResult::Done { output, shows_pass, error, .. } => {
                if line.commands.iter().any(does_work) {
                    run.errors = output.error_lines();
                }
                if shows_failure(*shows_pass, run.errors.as_deref()) && hides_an_exit_code(&line) {
                    run.errors = run.errors.or_else(|| error_lines(error.as_ref()?));
                    let denied = run.errors.as_deref().is_some_and(is_denied_by_sandbox);
                    run.result = Some(if denied { RunResult::Refused } else { RunResult::Failed });
                } else if *shows_pass == Some(true) || exit_code_tells(command, &line) {
                    run.result = Some(RunResult::Passed);
                }
                files = self.files_named_in(&line);
            }
        }
        files.insert(0, run);
        files
    }

    /// Some hosts have no tool that reads a file, and any agent may write one from the shell.
    fn files_named_in(&self, line: &CommandLine) -> Vec<Evidence> {
        let mut files = Vec::new();
        let mut dir = Path::new("").to_owned();
        for command in &line.commands {
            if command.program() == "cd" {
                match command.arguments() {
                    [target] if is_literal(target) => dir.push(&**target),
                    _ => break,
                }
            }
            for (kind, name) in files_of(command) {
                if is_literal(name) && !name.starts_with("/dev/") {
                    files.push(self.file(
                        kind,
                        &dir.join(name).to_string_lossy(),
                        RunResult::Passed,
                    ));
                }
            }
        }
        files.dedup();
        files
    }
}

fn added_to<'a>(path: &str, action: &'a Action, result: &'a CallResult) -> Option<&'a AddedLines> {
    let (Action::Edit { added, .. }, CallResult::Done { added: told, .. }) = (action, result)
    else {
        return None;
    };
    told.as_ref().or(added.get(path)).filter(|added| !added.hashes().is_empty())
}

fn files_of<'a>(command: &'a SimpleCommand) -> Vec<(EvidenceKind, &'a str)> {
    let mut files = Vec::new();
    if READERS.contains(&command.program()) {
        let is_sed = command.program() == "sed";
        let in_place = is_sed && command.arguments().iter().any(|word| word.starts_with("-i"));
        let kind = if in_place { EvidenceKind::Write } else { EvidenceKind::Read };
        // The first operand of `sed` is its script.
        let mut is_script = is_sed;
        for word in command.arguments() {
            if word.starts_with('-') {
                is_script |= is_sed && word == "-e";
            } else if !word.is_empty()
                && !std::mem::take(&mut is_script)
                && word.contains(char::is_alphabetic)
            {
                files.push((kind, &**word));
            }
        }
    }
    if let Some(file) = &command.output_file {
        files.push((EvidenceKind::Write, &**file));
    }
    files
}

/// Whether a word is a path as it stands, with nothing for the shell to expand.
fn is_literal(word: &str) -> bool {
    word.len() <= MAX_COMMAND_CHARS
        && !word.starts_with(['~', '-'])
        && !word.contains(['$', '*', '?', '{', '`', '\n', '…'])
}

pub(super) fn is_viewer(program: &str) -> bool {
    READERS.contains(&program) || VIEWERS.contains(&program)
}

/// Whether it is neither a viewer nor a filter of another command's output.
pub(super) fn does_work(command: &SimpleCommand) -> bool {
    let program = command.program();
    if command.joint == Joint::Pipe || is_viewer(program) {
        return false;
    }
    let mut verbs = command.arguments().iter().take(3);
    match program {
        "git" => !verbs.any(|verb| GIT_VIEWERS.contains(&&**verb)),
        "gh" | "glab" => !verbs.any(|verb| matches!(&**verb, "view" | "diff" | "list" | "api")),
        _ => true,
    }
}

/// Tests that pass may log errors. But a step that failed is not undone by a later one that passed.
fn shows_failure(shows_pass: Option<bool>, errors: Option<&str>) -> bool {
    match (shows_pass, errors) {
        (Some(true), Some(errors)) => {
            ["FAIL", " failed", "(fail)"].iter().any(|mark| errors.contains(mark))
        }
        (Some(passed), _) => !passed,
        (None, errors) => errors.is_some(),
    }
}

/// Whether the line can end well although a command that does work in it has failed.
fn hides_an_exit_code(line: &CommandLine) -> bool {
    let last_chain = line.commands.iter().rposition(|command| command.joint != Joint::And);
    line.commands[..last_chain.unwrap_or(0)].iter().any(does_work)
}

/// Whether an exit code of 0 says that the line's work went well. Steps that only lead up to that
/// work, as in `source env; make`, do not count.
fn exit_code_tells(written: &str, line: &CommandLine) -> bool {
    if written.ends_with('&') {
        return false;
    }
    let start = line.commands.iter().rposition(|command| command.joint != Joint::And);
    let (before, last_chain) = line.commands.split_at(start.unwrap_or(0));
    let is_work = |command: &SimpleCommand| {
        does_work(command) && !matches!(command.program(), "true" | ":" | "exit" | "fi")
    };
    !hides_an_exit_code(line)
        || (last_chain.first().is_some_and(|first| first.joint == Joint::Sequence)
            && last_chain.iter().any(is_work)
            && before.iter().all(|command| checks::goal(command.text).is_none()))
}

/// A search fails when it finds nothing, which says nothing of what ran before it.
fn ends_in_a_search(line: &CommandLine) -> bool {
    line.commands.last().is_some_and(|last| matches!(last.program(), "grep" | "rg"))
}
