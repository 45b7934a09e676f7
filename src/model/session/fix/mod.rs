//! What a session did about an error, where that can be said: the commands that it ran, or how it
//! changed the one that failed. An edit is no such fix, since its file's name does not say how.

mod retry;
mod step;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use super::error_signature::{ErrorSignature, is_refusal, is_temporary};
use super::evidence::{Evidence, EvidenceKind, RunResult};
use super::shell::CommandLine;
use crate::text::phrases::is_among;
use crate::text::redact::Redacted;
use crate::text::shell::{self, Joint, SimpleCommand, program_name};
pub use retry::Change;
use retry::{Failure, Retry};
use step::Effect;

/// Among more steps than this, nobody can say which one helped.
const MAX_STEPS: usize = 3;
/// A command that comes later is other work, and no corrected form of the one that failed.
const MAX_COMMANDS_BEFORE_RETRY: usize = 4;

#[derive(Debug)]
pub struct Fix {
    /// What was run between the failure and the success.
    pub steps: Vec<Redacted>,
    pub passed: Redacted,
    /// How the command itself was changed, if that is what helped.
    pub change: Option<Change>,
    /// Files were changed too.
    pub has_edits: bool,
}

/// The error that a row records, if it names a cause.
pub fn error_in(evidence: &Evidence) -> Option<ErrorSignature> {
    if evidence.result != Some(RunResult::Failed) {
        return None;
    }
    ErrorSignature::of(evidence.errors.as_ref()?)
}

impl Fix {
    /// `later` is what the session did next. None too if the error came back, since what cured it
    /// then follows that later failure.
    pub fn find(failed_line: &str, error: &ErrorSignature, later: &[Evidence]) -> Option<Self> {
        let failure = Failure::new(failed_line, error);
        let mut since = Since::default();
        for evidence in later {
            if was_refused(evidence) {
                return None;
            }
            if evidence.kind == EvidenceKind::Write && !is_temporary(&evidence.text) {
                since.has_edits = true;
                since.edited_its_place |= error.mentions(program_name(&evidence.text));
            }
            if evidence.kind != EvidenceKind::Command {
                continue;
            }
            let line = &evidence.text;
            if step::overrides_a_guard(line, failed_line) || shows_again(evidence, error) {
                return None;
            }
            let has_failed = evidence.result == Some(RunResult::Failed);
            match failure.retry_in(line) {
                Some(retry) => {
                    since.note(line, retry.commands_before, &failure);
                    if evidence.result == Some(RunResult::Passed) && !is_searched(line) {
                        return since.into_fix(&failure, retry, line);
                    }
                    // It has another error now, so whatever follows is about that one.
                    if has_failed && retry.change.is_none() && since.steps.is_empty() {
                        return None;
                    }
                }
                None if has_failed => {}
                None => since.note(line, usize::MAX, &failure),
            }
            since.commands += 1;
        }
        None
    }

    /// Whether it also helps with `error`, which `line` has just met. `past` is the error that it
    /// overcame. `exists` is asked about a path, which may be relative to the project.
    pub fn helps_with(
        &self,
        line: &str,
        error: &ErrorSignature,
        past: &ErrorSignature,
        exists: impl Fn(&Path) -> bool,
    ) -> bool {
        if error.matches(past) {
            return match &self.change {
                Some(Change::Arguments { command }) => retry::runs(line, command),
                _ => true,
            };
        }
        if !error.is_worded_like(past) {
            return false;
        }
        match &self.change {
            Some(Change::Quoted { argument, program }) => {
                error.paths().any(|path| needs_the_same_quotes(path, argument, line, program))
            }
            Some(Change::Folder(Some(folder))) => error.paths().all(|path| {
                Path::new(path).is_relative() && exists(&PathBuf::from(folder).join(path))
            }),
            _ => false,
        }
    }
}

/// A `*` is mostly meant for the shell, so quotes are right only for a program that took it before.
fn needs_the_same_quotes(path: &str, quoted: &str, line: &str, program: &str) -> bool {
    if path.contains('*') {
        return quoted.contains('*') && retry::runs(line, program);
    }
    path.contains(['[', '(', '?']) && quoted.contains(['[', '(', '?'])
}

/// What a session has done since a failure.
#[derive(Default)]
struct Since {
    steps: Vec<Step>,
    commands: usize,
    has_edits: bool,
    /// It edited a file that the error names.
    edited_its_place: bool,
}

struct Step {
    line: Redacted,
    sets_up: bool,
    bears_on_error: bool,
}

impl Since {
    /// Takes in the first `count` commands of a line.
    fn note(&mut self, line: &Redacted, count: usize, failure: &Failure) {
        let commands = CommandLine::parse(line).commands;
        let effects: Vec<Effect> =
            commands.iter().take(count).map(|command| step::effect(command, failure)).collect();
        self.has_edits |= effects.contains(&Effect::ChangesCode);
        let sets_up = effects.contains(&Effect::SetsUp);
        let is_stray = |command: &SimpleCommand| step::is_stray_removal(command, failure);
        let line = if count >= commands.len() && commands.iter().any(is_stray) {
            joined(commands.iter().filter(|command| !is_stray(command)))
        } else {
            line.clone()
        };
        let is_known = self.steps.iter().any(|step| step.line == line);
        if (sets_up || effects.contains(&Effect::Unknown)) && !is_known {
            let bears_on_error = commands.iter().any(|command| step::bears_on(command, failure));
            self.steps.push(Step { line, sets_up, bears_on_error });
        }
    }

    fn into_fix(mut self, failure: &Failure, retry: Retry, passed: &Redacted) -> Option<Fix> {
        let is_soon = self.commands <= MAX_COMMANDS_BEFORE_RETRY;
        let mut change = retry.change;
        if retry.answers_error && is_soon {
            // The other program may have had to be installed.
            self.steps.retain(|step| step.sets_up && change == Some(Change::Program));
            self.has_edits = false;
        } else if self.steps.is_empty() {
            let is_idle_cd =
                matches!(change, Some(Change::Folder(_))) && !failure.error.is_a_lack();
            if change.is_none() || is_idle_cd || self.has_edits || !is_soon {
                return None;
            }
        } else {
            // An edit is the likelier cure, unless something was lacking that a step supplied.
            let edit_may_have_cured = self.edited_its_place || !failure.error.is_a_lack();
            if self.has_edits && edit_may_have_cured {
                return None;
            }
            if self.has_edits || self.steps.len() > MAX_STEPS {
                self.steps.retain(|step| step.sets_up);
            }
            // Once a step has supplied what was lacking, another needs a reason to be named.
            if failure.error.is_a_lack() && self.steps.iter().any(|step| step.sets_up) {
                self.steps.retain(|step| step.sets_up || step.bears_on_error);
            }
            if !(1..=MAX_STEPS).contains(&self.steps.len()) {
                return None;
            }
            change = None;
        }
        if failure.only_shows_files() && !change.as_ref().is_some_and(Change::is_of_spelling) {
            return None;
        }
        let steps = self.steps.into_iter().map(|step| step.line).filter(|line| line != passed);
        let (steps, passed) = (steps.collect(), passed.clone());
        Some(Fix { steps, passed, change, has_edits: self.has_edits })
    }
}

/// Some of a redacted line's commands, as a line of their own.
fn joined<'a>(commands: impl Iterator<Item = &'a SimpleCommand<'a>>) -> Redacted {
    let mut line = String::new();
    for command in commands {
        line.push_str(match command.joint {
            _ if line.is_empty() => "",
            Joint::And => " && ",
            Joint::Or => " || ",
            Joint::Pipe => " | ",
            Joint::Background => " & ",
            Joint::First | Joint::Sequence => "; ",
        });
        line.push_str(command.text.trim());
    }
    Redacted::assembled(line)
}

/// Whether a search took the output, so that neither an exit code nor an error would have shown.
fn is_searched(line: &str) -> bool {
    let commands = shell::split(line);
    commands.iter().any(|next| next.joint == Joint::Pipe && is_among(next.program(), "grep|rg"))
}

fn was_refused(evidence: &Evidence) -> bool {
    match evidence.result {
        Some(RunResult::Refused) => true,
        Some(RunResult::Failed) => is_refusal(evidence.errors.as_deref().unwrap_or_default()),
        _ => false,
    }
}

/// In a run that passed, that shows the line to be noise.
fn shows_again(evidence: &Evidence, error: &ErrorSignature) -> bool {
    let Some(lines) = &evidence.errors else { return false };
    ErrorSignature::of(lines).is_some_and(|again| again.has_headline_of(error))
}
