//! Whether a command that worked is the mended form of one that failed.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::model::session::shell::CommandLine;
use crate::text::phrases::{Words, is_among};
use crate::text::redact::Redacted;
use crate::text::shell::{self, Joint, SimpleCommand};

const MAX_COMMAND: usize = 200;
const MAX_CAUSE: usize = 120;
const MAX_ADDED_WORDS: usize = 4;

/// These fail because of what they were pointed at, which teaches nothing.
const EXPLORERS: &str = "ls|cat|head|tail|grep|rg|find|fd|sed|awk|wc|echo|printf|test|[|stat|file|which|diff|tree|sleep|pwd|rm|mv|cp|\
    mkdir|touch|kill|pkill|ps|for|if|while|curl|jq|read";
const GIT_EXPLORERS: &str =
    "show|diff|log|status|add|checkout|switch|branch|rev-parse|stash|restore|rm|mv|blame|grep";
const TROUBLE: &str = "error|err|fatal|not found|cannot|could not|no such|no module|unknown|unrecognized|invalid|missing|denied|failed|requires";

const ABSENCE: &str = "not found|not recognized|no such";
const NO_SUCH_VERB: &str = "missing script|no rule|unknown|no such command|no such subcommand|unrecognized|invalid choice|does not contain recipe";
const NO_SUCH_OPTION: &str =
    "unknown|unrecognized|unexpected argument|no such option|invalid option";
/// Programs that do one another's job.
const FAMILIES: &[&str] = &[
    "npm|pnpm|yarn|bun|npx|bunx",
    "pip|pip3|uv|poetry|pipenv|python|python3",
    "docker|docker-compose|podman",
    "make|just|task",
];
/// Flags that change only what is printed.
const COSMETIC: &str = "-q|--quiet|-v|-vv|--verbose|-s|--silent|--tb=short|--nocapture";
const SELECTORS: &str = "-k|-m|-t|-run|--filter|--lib|-p|--ignore|--deselect|--exclude|--skip";
/// With one of these, a command does something else than the one that failed, or dodges what
/// stopped it.
const SIDESTEPS: &str = "--help|--version|--list|--dry-run|--no-verify|--force|--no-run|--collect-only|--update-snapshots|--snapshot-update|\
    install|add|chmod|stash";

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

    /// The lesson, if `worked` is a changed form of this command.
    pub fn fixed_by(&self, worked: &Redacted) -> Option<Redacted> {
        // A pipe or a fallback hides a failure; it does not mend it.
        if shell::split(worked)
            .iter()
            .any(|command| !matches!(command.joint, Joint::First | Joint::And))
        {
            return None;
        }
        let worked = main_command(worked)?;
        let retry = Retry::new(self, &worked)?;
        if !retry.is_near() || !retry.does_the_same() || retry.sidesteps() {
            return None;
        }
        let cause = match &self.cause {
            Some(cause) => format!(" ({cause})"),
            None => String::new(),
        };
        Some(Redacted::assembled(format!("`{}` failed{cause}; `{worked}` worked", self.command)))
    }

    fn cause_has(&self, phrases: &str) -> bool {
        self.cause.as_ref().is_some_and(|cause| Words::new(cause).has(phrases))
    }
}

/// How a command that worked differs from one that failed, in words as they were written.
struct Retry<'a> {
    failed: &'a FailedCommand,
    worked: &'a str,
    was_check: bool,
    old_program: String,
    new_program: String,
    dropped: Vec<&'a str>,
    added: Vec<&'a str>,
    kept: usize,
}

impl<'a> Retry<'a> {
    fn new(failed: &'a FailedCommand, worked: &'a str) -> Option<Self> {
        let old_line = CommandLine::parse(&failed.command);
        let old: BTreeSet<&str> = failed.command.split_whitespace().collect();
        let new: BTreeSet<&str> = worked.split_whitespace().collect();
        Some(Self {
            failed,
            worked,
            was_check: old_line.is_check(),
            old_program: old_line.commands.last()?.program().to_owned(),
            new_program: CommandLine::parse(worked).commands.last()?.program().to_owned(),
            dropped: old.difference(&new).copied().collect(),
            added: new.difference(&old).copied().collect(),
            kept: old.intersection(&new).count(),
        })
    }

    /// As `python3` does for `python`. A program also has its own name.
    fn keeps_program_name(&self) -> bool {
        self.new_program.contains(&self.old_program)
    }

    fn is_near(&self) -> bool {
        (self.kept > 0 || (self.dropped.len() == 1 && self.keeps_program_name()))
            && self.dropped.len() <= self.kept.max(1)
            && self.added.len() <= MAX_ADDED_WORDS
            && self.added.iter().chain(&self.dropped).any(|word| !is_among(word, COSMETIC))
    }

    fn does_the_same(&self) -> bool {
        let (old, new) = (&self.old_program, &self.new_program);
        if old == new {
            return !self.changes_target() && !self.changes_verb();
        }
        self.keeps_program_name()
            || self.worked.split_whitespace().any(|word| shell::program_name(word) == old)
            || FAMILIES.iter().any(|family| is_among(old, family) && is_among(new, family))
            || (self.failed.cause_has(ABSENCE)
                && self.failed.cause_has(&old.replace(['-', '_', '.'], " ")))
    }

    fn sidesteps(&self) -> bool {
        for word in &self.added {
            // Last, these ask for help or force. Elsewhere they name a host or a file.
            let is_switch = is_among(word, "-h|-f")
                && (self.new_program == "git" || self.worked.ends_with(word));
            if is_switch || is_among(word, SIDESTEPS) {
                return true;
            }
        }
        false
    }

    /// A check that passes on fewer files or by laxer rules has not been mended. Nor has any
    /// command that works on other files.
    fn changes_target(&self) -> bool {
        let program = self.failed.command.split(' ').next().unwrap_or_default();
        let dropped = &self.dropped;
        let mut added = self.added.clone();
        added.retain(|word| !word.ends_with(program));

        let only_operands =
            !added.is_empty() && added.iter().chain(dropped).all(|word| is_operand(word));
        let is_prepared = added.contains(&"&&");
        let selects = added.iter().chain(dropped).any(|word| is_selector(word));
        let narrows =
            self.was_check && !is_prepared && (selects || (only_operands && dropped.is_empty()));

        let only_drops_flags = added.is_empty() && !dropped.iter().any(|word| is_operand(word));
        let relaxes = self.was_check
            && (added.contains(&"-u")
                || (only_drops_flags && !self.failed.cause_has(NO_SUCH_OPTION)));

        let swaps_operands = only_operands
            && !dropped.is_empty()
            && !is_respelled(dropped, &added)
            && !self.failed.cause_has(NO_SUCH_VERB);
        let swaps_paths =
            dropped.iter().any(|word| is_path(word)) && added.iter().any(|word| is_path(word));
        narrows || relaxes || swaps_operands || swaps_paths
    }

    /// `cargo test`, then `cargo build`, are two commands, unless the first verb did not exist.
    fn changes_verb(&self) -> bool {
        let Some(old) = verb(&self.failed.command) else { return false };
        self.dropped.contains(&old)
            && !old.starts_with('-')
            && Some(old) != verb(self.worked)
            && !self.failed.cause_has(NO_SUCH_VERB)
    }
}

fn verb(command: &str) -> Option<&str> {
    command.split(' ').skip(1).find(|word| !is_among(word, "run|exec"))
}

fn is_operand(word: &str) -> bool {
    !word.starts_with('-') && !word.contains('=')
}

fn is_path(word: &str) -> bool {
    is_operand(word) && (word.contains(['/', '.']) || word.contains("::"))
}

fn is_selector(word: &str) -> bool {
    is_path(word) || is_among(word.split('=').next().unwrap_or(word), SELECTORS)
}

fn is_respelled(dropped: &[&str], added: &[&str]) -> bool {
    let mut names = added.iter().filter(|new| new.parse::<u64>().is_err());
    names.any(|new| dropped.iter().any(|old| new.contains(old) || old.contains(new)))
}

/// The first line of an output that tells of trouble, or else its first line.
fn cause_in(output: &str) -> Option<Redacted> {
    let mut lines =
        output.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("Exit code"));
    let first = lines.clone().next()?;
    let trouble = lines.find(|line| Words::new(line).has(TROUBLE) || line.contains("Error"));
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
            ("npm test", "Missing script: test", "npm run test:unit"),
            ("pytest", "pytest: command not found", ".venv/bin/pytest"),
            ("./gradlew build", "Permission denied", "bash ./gradlew build"),
            ("pytest --timeout=5", "error: unrecognized arguments: --timeout=5", "pytest"),
            ("yarn install", "Unsupported lock file", "pnpm install"),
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
