//! Whether a command that worked is the mended form of one that failed: the same program and
//! subcommand with other arguments, and no way round a refusal.

mod retry;

use serde::{Deserialize, Serialize};

use crate::model::session::error_signature::is_refusal;
use crate::model::session::shell::CommandLine;
use crate::text::phrases::{Words, is_among};
use crate::text::redact::Redacted;
use crate::text::shell::{self, Joint, SimpleCommand};
use retry::{Retry, subcommand};

pub const MAX_COMMAND: usize = 200;
const MAX_CAUSE: usize = 120;
/// A program and its subcommands, as in `gh pr diff`.
const MAX_NAMING_WORDS: usize = 3;

/// These fail because of what they were pointed at, which teaches nothing.
const EXPLORERS: &str = "ls|cat|head|tail|grep|rg|find|fd|sed|awk|wc|echo|printf|test|[|stat|file|\
    which|diff|tree|sleep|pwd|rm|mv|cp|mkdir|touch|kill|pkill|ps|for|if|while|curl|jq|read";
const GIT_EXPLORERS: &str =
    "show|diff|log|status|add|checkout|switch|branch|rev-parse|stash|restore|rm|mv|blame|grep";
const TROUBLE: &str = "error|err|fatal|not found|cannot|could not|no such|no module|unknown|\
    unrecognized|invalid|missing|failed|requires";
/// A guard can be any program, so its refusal may look like any other failure. A fix that is lost
/// for one of these words costs less than one that teaches the way round.
const HINTS_OF_A_GUARD: &str = "denies|deny|blocked|prohibited|disallowed|permission|approval|\
    policy|protected|rejected|refusing|refuses|hook|hooks|husky|lefthook";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedCommand {
    command: Redacted,
    cause: Option<Redacted>,
}

impl FailedCommand {
    /// None for a command from which nothing could be learned.
    pub fn new(command: &Redacted, output: &Redacted) -> Option<Self> {
        let command = Redacted::assembled(main_command(command)?);
        Some(Self { command, cause: cause_in(output) })
    }

    pub fn is_of(&self, command: &str) -> bool {
        main_command(command).as_deref() == Some(&*self.command)
    }

    /// Whether it has the program and subcommand of a command in that line.
    pub fn retries(&self, line: &str) -> bool {
        let own: Vec<&str> = self.command.split(' ').map(shell::program_name).collect();
        for command in CommandLine::parse(line).commands {
            let has_verb = subcommand(&command).first().is_none_or(|verb| own.contains(verb));
            if command.program() != "cd" && own.contains(&command.program()) && has_verb {
                return true;
            }
        }
        false
    }

    /// The lesson, if `worked` is a changed form of this command.
    pub fn fixed_by(&self, worked: &Redacted) -> Option<Redacted> {
        // A pipe or a fallback hides a failure; it does not mend it.
        let is_chain = |command: &SimpleCommand| matches!(command.joint, Joint::First | Joint::And);
        if !shell::split(worked).iter().all(is_chain) {
            return None;
        }
        let worked = main_command(worked)?;
        let cause = self.cause.as_deref().unwrap_or_default();
        if speaks_of_refusal(cause) || !Retry::new(&self.command, cause, &worked)?.is_fix() {
            return None;
        }
        let cause = if cause.is_empty() { String::new() } else { format!(" ({cause})") };
        Some(Redacted::assembled(format!("`{}` failed{cause}; `{worked}` worked", self.command)))
    }
}

/// Whether a failure's output may come from a guard. A command that ran has an exit code, or at
/// least tells of an error; a hook that stops it may say anything.
pub fn may_be_refusal(output: &str) -> bool {
    let ran = output.starts_with("Exit code ") || output.lines().any(tells_of_trouble);
    !ran || speaks_of_refusal(output)
}

pub fn speaks_of_refusal(output: &str) -> bool {
    // In a path, these words are only names.
    let prose: Vec<&str> = output.split_whitespace().filter(|word| !word.contains('/')).collect();
    let prose = prose.join(" ");
    is_refusal(&prose) || Words::new(&prose).has(HINTS_OF_A_GUARD) || output.contains(".git/hooks")
}

/// The parts of a lesson that [`FailedCommand::fixed_by`] worded.
struct StoredFix<'a> {
    failed: &'a str,
    cause: &'a str,
    worked: &'a str,
}

impl<'a> StoredFix<'a> {
    fn parse(content: &'a str) -> Option<Self> {
        let ["", failed, between, worked, " worked"] = content.split('`').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let cause = between.strip_prefix(" failed")?.trim_matches([' ', ';', '(', ')']);
        Some(Self { failed, cause, worked })
    }
}

/// The program that a stored fix is for, and the error that it gave.
pub fn program_and_cause(content: &str) -> Option<(String, &str)> {
    let fix = StoredFix::parse(content)?;
    Some((CommandLine::parse(fix.failed).commands.last()?.program().to_owned(), fix.cause))
}

/// Whether a stored error fix would be learned today.
pub fn is_still_a_fix(content: &str) -> bool {
    let Some(fix) = StoredFix::parse(content) else { return false };
    let cause = Redacted::assembled(fix.cause);
    match FailedCommand::new(&Redacted::assembled(fix.failed), &cause) {
        Some(failed) => failed.fixed_by(&Redacted::assembled(fix.worked)).is_some(),
        None => false,
    }
}

/// The change that a fix makes, whatever its commands were run on. None if the text is not worded
/// as the rules word a fix.
pub fn change_made_by(content: &str) -> Option<String> {
    let StoredFix { failed, worked, .. } = StoredFix::parse(content)?;
    Some(format!("{}\n{}", pattern(failed, worked).join(" "), pattern(worked, failed).join(" ")))
}

/// A command's words, with `_` for each number, hash or version, and for each operand that `other`
/// has too.
pub fn pattern<'a>(command: &'a str, other: &str) -> Vec<&'a str> {
    let mut words = Vec::new();
    for (at, word) in command.split_whitespace().enumerate() {
        let (name, value) = word.split_once('=').unwrap_or(("", word));
        let is_kept = other.split_whitespace().any(|theirs| theirs == word);
        let is_operand = value.contains(['/', '.']) || at >= MAX_NAMING_WORDS;
        let varies = value.contains(|c: char| c.is_ascii_digit()) || (is_kept && is_operand);
        if varies && at > 0 && !value.starts_with('-') {
            words.extend([name, "_"]);
        } else {
            words.push(word);
        }
    }
    words
}

fn tells_of_trouble(line: &str) -> bool {
    Words::new(line).has(TROUBLE) || line.contains("Error")
}

/// The first line of an output that tells of trouble, or else its first line.
fn cause_in(output: &str) -> Option<Redacted> {
    let mut lines =
        output.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("Exit code"));
    let first = lines.clone().next()?;
    let trouble = lines.find(|line| tells_of_trouble(line));
    Some(Redacted::assembled(trouble.unwrap_or(first).replace('`', "'")).line(MAX_CAUSE))
}

/// The one command of a line that matters, without `cd` and `2>&1`.
fn main_command(line: &str) -> Option<String> {
    if line.contains(['\n', '`']) {
        return None;
    }
    let commands = shell::split(line);
    let mut steps = Vec::new();
    for step in commands.chunk_by(|_, next| next.joint != Joint::And) {
        if step[0].program() != "cd" {
            steps.push(step_text(step));
        }
    }
    let last_step = CommandLine::parse(steps.last()?);
    let main = last_step.commands.first()?;
    let is_script =
        main.words.iter().any(|word| is_among(word, "-c|-e")) && line.contains(['"', '\'']);
    let command = steps.join(" && ");
    if explores(main) || is_script || steps.len() > 2 || command.len() > MAX_COMMAND {
        return None;
    }
    Some(command)
}

/// What stands between two `&&`, with single spaces.
fn step_text(step: &[SimpleCommand]) -> String {
    let mut words = Vec::new();
    for command in step {
        if !words.is_empty() {
            words.push(command.joint.operator());
        }
        words.extend(command.text.split_whitespace().filter(|word| *word != "2>&1"));
    }
    words.join(" ")
}

fn explores(command: &SimpleCommand) -> bool {
    match (command.program(), command.arguments()) {
        ("git", [verb, ..]) => is_among(verb, GIT_EXPLORERS),
        (program, _) => is_among(program, EXPLORERS),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lesson(failed: &str, output: &str, worked: &str) -> Option<Redacted> {
        FailedCommand::new(&Redacted::new(failed), &Redacted::new(output))?
            .fixed_by(&Redacted::new(worked))
    }

    #[test]
    fn a_changed_form_is_a_fix() {
        for (failed, output, worked) in [
            ("python app.py", "python: command not found", "python3 app.py"),
            ("cd web && npm install", "npm ERR! ERESOLVE", "npm install --legacy-peer-deps 2>&1"),
            ("pytest", "ModuleNotFoundError: shop", "PYTHONPATH=src pytest"),
            ("pytest", "pytest: command not found", ".venv/bin/pytest"),
            ("pytest --timeout=5", "error: unrecognized arguments: --timeout=5", "pytest"),
            ("docker compose up", "no configuration file", "docker compose -f ops/compose.yml up"),
            ("terraform plan", "No value for variable", "terraform plan -var-file=dev.tfvars"),
        ] {
            assert!(lesson(failed, output, worked).is_some(), "{failed}");
        }
    }

    #[test]
    fn another_command_or_a_hidden_failure_is_none() {
        for (failed, worked) in [
            ("pytest", "pytest"),
            ("pytest", "pytest tests/test_cart.py"),
            ("pytest", "pytest | tail"),
            ("cargo test", "cargo build"),
            ("cargo test", "git status"),
            ("ls docs", "ls doc"),
            ("pytest", "pytest -q"),
            ("pytest", "pip install pytest"),
            ("cargo test", "cargo test parser"),
            ("mypy src", "ruff src"),
            ("npm install left", "npm install right"),
            ("./run.sh", "chmod +x ./run.sh"),
            ("git push", "git push --force"),
            ("cargo test --all-features", "cargo test"),
            ("npm test", "npm test -- -u"),
            ("gh pr view 12", "gh pr view 123"),
        ] {
            assert_eq!(lesson(failed, "1 test failed", worked), None, "{worked}");
        }
    }
}
