//! Whether a command that worked is the mended form of one that failed.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::model::session::shell;
use crate::text::phrases::{Words, is_among};
use crate::text::redact::Redacted;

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
/// With one of these, a command does something else than the one that failed, or dodges what stopped it.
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
        let command = main_command(command)?;
        let lines = || {
            output.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("Exit code"))
        };
        let without_stop_words =
            lines().find(|line| Words::new(line).has(TROUBLE) || line.contains("Error"));
        let cause = without_stop_words
            .or(lines().next())
            .map(|line| Redacted::assembled(line.replace('`', "'")).line(MAX_CAUSE));
        Some(Self { command: Redacted::assembled(command), cause })
    }

    pub fn is_of(&self, command: &str) -> bool {
        main_command(command).is_some_and(|command| *self.command == *command)
    }

    /// The lesson, if `worked` is a changed form of this command.
    pub fn fixed_by(&self, worked: &Redacted) -> Option<Redacted> {
        // A pipe or a fallback hides a failure; it does not mend it.
        if worked.contains(['|', ';']) {
            return None;
        }
        let worked = main_command(worked)?;
        let words = |command| BTreeSet::from_iter(str::split_whitespace(command));
        let (old, new) = (words(&self.command), words(&worked));
        let (dropped, added): (Vec<&str>, Vec<&str>) =
            (old.difference(&new).copied().collect(), new.difference(&old).copied().collect());
        let kept = old.len() - dropped.len();
        let program = |command| shell::commands(command).last().map(|words| shell::program(words));
        let (old_program, new_program) = (program(&self.command)?, program(&worked)?);
        let is_renamed = old_program != new_program && new_program.contains(old_program);
        let is_near = (kept > 0
            || (dropped.len() == 1 && (is_renamed || old_program == new_program)))
            && dropped.len() <= kept.max(1)
            && added.len() <= MAX_ADDED_WORDS
            && added.iter().chain(&dropped).any(|word| !is_among(word, COSMETIC));
        let does_the_same = if old_program == new_program {
            !self.changes_target(&dropped, &added) && !self.changes_verb(&worked, &dropped)
        } else {
            let are_peers =
                |family: &&str| is_among(old_program, family) && is_among(new_program, family);
            is_renamed
                || new.iter().any(|word| shell::program(&[word]) == old_program)
                || FAMILIES.iter().any(are_peers)
                || (self.cause_has(ABSENCE)
                    && self.cause_has(&old_program.replace(['-', '_', '.'], " ")))
        };
        // Last, these ask for help or force. Elsewhere they name a host or a file.
        let ends_in_switch = |word: &&str| {
            is_among(word, "-h|-f") && (new_program == "git" || worked.ends_with(word))
        };
        let sidesteps = added.iter().any(|word| is_among(word, SIDESTEPS) || ends_in_switch(word));
        let cause = self.cause.as_ref().map(|cause| format!(" ({cause})")).unwrap_or_default();
        (is_near && does_the_same && !sidesteps).then(|| {
            Redacted::assembled(format!("`{}` failed{cause}; `{worked}` worked", self.command))
        })
    }

    fn cause_has(&self, phrases: &str) -> bool {
        self.cause.as_ref().is_some_and(|cause| Words::new(cause).has(phrases))
    }

    /// A check that passes on fewer files or by laxer rules, or any command that works on other ones, has not been mended.
    fn changes_target(&self, dropped: &[&str], added: &[&str]) -> bool {
        let is_plain = |word: &&str| !word.starts_with('-') && !word.contains('=');
        let is_path =
            |word: &&str| is_plain(word) && (word.contains(['/', '.']) || word.contains("::"));
        let is_program =
            |word: &&str| self.command.split(' ').next().is_some_and(|own| word.ends_with(own));
        let added: Vec<&str> = added.iter().copied().filter(|word| !is_program(word)).collect();
        let only_operands =
            !added.is_empty() && added.iter().all(is_plain) && dropped.iter().all(is_plain);
        let selects = |word: &&str| {
            is_path(word) || is_among(word.split('=').next().unwrap_or(word), SELECTORS)
        };
        let is_prepared = added.contains(&"&&");
        let narrows = shell::is_check(&self.command)
            && !is_prepared
            && (added.iter().chain(dropped).any(selects) || (only_operands && dropped.is_empty()));
        let is_respelled = || {
            let mut names = added.iter().filter(|new| new.parse::<u64>().is_err());
            names.any(|new| dropped.iter().any(|old| new.contains(old) || old.contains(new)))
        };
        let swaps = only_operands
            && !dropped.is_empty()
            && !is_respelled()
            && !self.cause_has(NO_SUCH_VERB);
        let only_drops_flags = added.is_empty() && !dropped.iter().any(is_plain);
        let relaxes = shell::is_check(&self.command)
            && (added.contains(&"-u") || (only_drops_flags && !self.cause_has(NO_SUCH_OPTION)));
        narrows || relaxes || swaps || (dropped.iter().any(is_path) && added.iter().any(is_path))
    }

    /// `cargo test`, then `cargo build`, are two commands, unless the first verb did not exist.
    fn changes_verb(&self, worked: &str, dropped: &[&str]) -> bool {
        let verb =
            |command| str::split(command, ' ').skip(1).find(|word| !is_among(word, "run|exec"));
        let old = verb(&self.command).filter(|old| dropped.contains(old) && !old.starts_with('-'));
        old.is_some() && old != verb(worked) && !self.cause_has(NO_SUCH_VERB)
    }
}

/// The one command of a line that matters, without `cd` and redirections.
fn main_command(line: &str) -> Option<String> {
    let steps: Vec<&str> =
        line.split("&&").map(str::trim).filter(|step| !step.starts_with("cd ")).collect();
    let last = steps.last()?;
    let words = shell::commands(last).into_iter().next()?;
    let explores = is_among(shell::program(&words), EXPLORERS)
        || (words[0] == "git" && words.get(1).is_some_and(|verb| is_among(verb, GIT_EXPLORERS)));
    let is_script = line.contains(['\n', '`'])
        || words.iter().any(|word| is_among(word, "-c|-e")) && line.contains(['"', '\'']);
    let command = steps
        .join(" && ")
        .split_whitespace()
        .filter(|word| *word != "2>&1")
        .collect::<Vec<_>>()
        .join(" ");
    (!explores && !is_script && steps.len() <= 2 && command.len() <= MAX_COMMAND).then_some(command)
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
