//! How a session got from a failed command to its success.

use super::checks;
use super::error_signature::{ErrorSignature, is_refusal};
use super::evidence::{Evidence, EvidenceKind, RunResult, does_work};
use super::shell::CommandLine;
use crate::model::learning::error_fix::FailedCommand;
use crate::text::phrases::is_among;
use crate::text::redact::Redacted;
use crate::text::shell::{self, Joint, SimpleCommand};

/// Flags that change only what is printed.
const COSMETIC: &str = "-q|--quiet|-v|-vv|--verbose|-s|--silent|--tb=short|--nocapture";
/// These overrule a guard, whatever words it refused with.
const OVERRIDES: &str = "sudo|doas|--no-verify|--no-gpg-sign|--admin|--break-system-packages|\
    --insecure|--no-sandbox|HUSKY=0";
const GIT_OVERRIDES: &str = "-f|-D|--force|--force-with-lease";

pub enum Step {
    Edited(Vec<Redacted>),
    Ran(Redacted),
}

pub struct Fix {
    /// What was changed between the failure and the success. Empty if the command itself was.
    pub steps: Vec<Step>,
    pub passed: Redacted,
}

/// The error that a row records, if a fix for it would be worth telling.
pub fn error_in(evidence: &Evidence) -> Option<ErrorSignature> {
    if evidence.result != Some(RunResult::Failed) {
        return None;
    }
    error_of(&evidence.text, evidence.errors.as_ref()?)
}

/// A command that only shows files fails on what it was pointed at, which has no fix.
pub fn error_of(command: &str, error_lines: &str) -> Option<ErrorSignature> {
    if working_commands(command).is_empty() {
        return None;
    }
    ErrorSignature::of(error_lines)
}

impl Fix {
    /// `later` is what the session did next. None if the command never passed in it, passed with
    /// nothing changed, or passed by getting round a refusal. None too if the error came back,
    /// since what cured it then follows that later failure.
    pub fn find(failure: &Evidence, error: &ErrorSignature, later: &[Evidence]) -> Option<Self> {
        let failed = working_commands(&failure.text);
        let mut steps = Vec::new();
        for evidence in later {
            if was_refused(evidence) {
                return None;
            }
            match evidence.kind {
                EvidenceKind::Read | EvidenceKind::Other(_) => continue,
                EvidenceKind::Write => {
                    add_edit(&mut steps, &evidence.text);
                    continue;
                }
                EvidenceKind::Command => {}
            }
            if overrides_a_guard(&evidence.text, &failure.text) || shows_again(evidence, error) {
                return None;
            }
            if evidence.result == Some(RunResult::Failed) {
                continue;
            }
            let commands = working_commands(&evidence.text);
            if evidence.result == Some(RunResult::Passed) && !is_searched(&evidence.text) {
                let repeats = repeats_all(&commands, &failed);
                let is_changed = repeats && differs(&evidence.text, &failure.text);
                if is_changed || (steps.is_empty() && is_mended_form(failure, &evidence.text)) {
                    return Some(Self { steps, passed: evidence.text.clone() });
                }
                if repeats && steps.is_empty() {
                    return None;
                }
                if repeats {
                    return Some(Self { steps, passed: evidence.text.clone() });
                }
            }
            if commands.iter().any(may_change_something) {
                steps.push(Step::Ran(evidence.text.clone()));
            }
        }
        None
    }
}

fn working_commands(line: &str) -> Vec<SimpleCommand<'_>> {
    let mut commands = CommandLine::parse(line).commands;
    commands.retain(does_work);
    commands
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

fn shows_again(evidence: &Evidence, error: &ErrorSignature) -> bool {
    let Some(lines) = &evidence.errors else { return false };
    ErrorSignature::of(lines).is_some_and(|again| again.matches(error))
}

fn overrides_a_guard(line: &str, failed_line: &str) -> bool {
    for command in shell::split(line) {
        let is_git = command.program() == "git";
        for word in &command.words {
            let overrides = is_among(word, OVERRIDES) || (is_git && is_among(word, GIT_OVERRIDES));
            if overrides && !failed_line.split_whitespace().any(|old| old == word) {
                return true;
            }
        }
    }
    false
}

fn add_edit(steps: &mut Vec<Step>, path: &Redacted) {
    match steps.last_mut() {
        Some(Step::Edited(paths)) if paths.contains(path) => {}
        Some(Step::Edited(paths)) => paths.push(path.clone()),
        _ => steps.push(Step::Edited(vec![path.clone()])),
    }
}

/// A test or a linter only reports. A build makes files, which may be what was missing.
fn may_change_something(command: &SimpleCommand) -> bool {
    checks::goal(command.text).is_none_or(|goal| goal.contains("build"))
}

/// It is not known which of a line's commands failed, so all of them must have passed.
fn repeats_all(commands: &[SimpleCommand], failed: &[SimpleCommand]) -> bool {
    failed.iter().all(|old| commands.iter().any(|new| repeats(new, old)))
}

/// `pytest` repeats `pytest tests/test_cart.py`, but not the other way round.
fn repeats(new: &SimpleCommand, old: &SimpleCommand) -> bool {
    let (new_words, old_words) = (meaningful_words(new), meaningful_words(old));
    let Some(dropped) = old_words.strip_prefix(&new_words[..]) else { return false };
    let goal = checks::goal(new.text);
    dropped.is_empty()
        || (goal.is_some()
            && goal == checks::goal(old.text)
            && !dropped.iter().any(|word| word.starts_with('-')))
}

fn meaningful_words<'a>(command: &'a SimpleCommand) -> Vec<&'a str> {
    command.words.iter().map(|word| &**word).filter(|word| !is_among(word, COSMETIC)).collect()
}

/// Whether a line that repeats the failed one prepares for it, with a command or a variable.
fn differs(line: &str, failed_line: &str) -> bool {
    let failed = working_commands(failed_line);
    let is_new = |command: &SimpleCommand| !failed.iter().any(|old| repeats(command, old));
    let sets_variable = line.split_whitespace().any(|word| {
        word.starts_with(char::is_uppercase) && word.contains('=') && !failed_line.contains(word)
    });
    sets_variable || working_commands(line).first().is_some_and(is_new)
}

/// As `python3 app.py` is of `python app.py`.
fn is_mended_form(failure: &Evidence, passed: &str) -> bool {
    let errors = failure.errors.clone().unwrap_or_default();
    match FailedCommand::new(&without_filters(&failure.text), &errors) {
        Some(failed) => failed.fixed_by(&without_filters(passed)).is_some(),
        None => false,
    }
}

/// A redacted line without the commands that its output is piped through.
fn without_filters(line: &str) -> Redacted {
    let mut parts = Vec::new();
    for command in shell::split(line) {
        if command.joint != Joint::Pipe {
            parts.extend([command.joint.operator(), command.text]);
        }
    }
    Redacted::assembled(parts.join(" ").trim())
}
