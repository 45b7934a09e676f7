//! Whether a command line runs a failed one again, and what it does differently.

use std::path::Path;

use crate::model::session::checks;
use crate::model::session::error_signature::ErrorSignature;
use crate::model::session::evidence::{does_work, is_viewer};
use crate::model::session::shell::{CommandLine, is_prefix};
use crate::text::phrases::is_among;
use crate::text::shell::{Joint, SimpleCommand, program_name};

const MAX_ADDED_WORDS: usize = 4;
/// A program and its subcommands, as in `gh pr diff`.
const MAX_NAMING_WORDS: usize = 3;

/// Flags that change only what is printed.
const COSMETIC: &str = "-q|--quiet|-v|-vv|--verbose|-s|--silent|--tb=short|--nocapture|--";
/// With one of these, a check passes by checking less.
const NARROWING: &str = "-k|-m|-t|-run|--filter|--lib|-p|--ignore|--deselect|--exclude|-u|\
    --update-snapshots|--snapshot-update|--passWithNoTests|--no-run|--collect-only";
/// These run the tests on the way to most goals.
const TESTING_BUILDERS: &str = "mvn|mvnw|gradle|gradlew";
/// An error with one of these, or one that lacks a manifest, says that the folder was wrong.
const WRONG_FOLDER: &str = "cd|not a git repository|pathspec|no makefile|no configuration file";
const MANIFESTS: [&str; 5] = ["package.json", "Cargo.toml", "go.mod", "pyproject.toml", "pom.xml"];
/// With one of these, a command does not do its work.
const DETOURS: &str = "--help|-h|--version|--list|--dry-run";
/// After one of these, a program is named and not run.
const ABOUT_A_PROGRAM: &str = "install|add|uninstall|remove|show|info|list|ls|command|type";
/// A guard can be any program, so its refusal may look like any other failure. A fix that is lost
/// for one of these words costs less than one that teaches the way round.
const HINTS_OF_A_GUARD: &str = "denies|deny|blocked|prohibited|disallowed|permission|approval|\
    policy|protected|rejected|refusing|refuses|hook|hooks|husky|lefthook";

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// An argument was kept from the shell.
    Quoted { argument: String, program: String },
    /// It went to this folder first, or no longer went to one.
    Folder(Option<String>),
    /// A variable or a timer before it.
    Prefix,
    /// As `python3` for `python`, or `uv run pytest` for `pytest`.
    Program,
    /// `command` is the program and subcommand that they are for.
    Arguments { command: String },
}

impl Change {
    pub(super) fn is_of_spelling(&self) -> bool {
        matches!(self, Self::Quoted { .. } | Self::Arguments { .. } | Self::Program)
    }
}

pub struct Retry {
    pub change: Option<Change>,
    /// The error names what was changed, so nothing else is needed to explain the success.
    pub answers_error: bool,
    /// How many of the line's commands lead up to it.
    pub commands_before: usize,
}

pub struct Failure<'a> {
    pub error: &'a ErrorSignature,
    line: &'a str,
    commands: Vec<SimpleCommand<'a>>,
    /// The indexes of the commands that may be the one that failed. All of them must pass.
    suspects: Vec<usize>,
}

impl<'a> Failure<'a> {
    pub fn new(line: &'a str, error: &'a ErrorSignature) -> Self {
        let commands = CommandLine::parse(line).commands;
        let is_named = |command: &SimpleCommand| {
            let is_telling = |word: &str| word.starts_with("--") || word.contains(['/', '.']);
            command.arguments().iter().any(|word| is_telling(word) && error.names(word))
                || error.lacks_program(&command.words[0])
        };
        let tests: [&dyn Fn(&SimpleCommand) -> bool; 3] =
            [&is_named, &does_work, &|command| command.joint != Joint::Pipe];
        let mut suspects = Vec::new();
        for test in tests {
            if suspects.is_empty() {
                let is_suspect =
                    |at: &usize| commands[*at].program() != "cd" && test(&commands[*at]);
                suspects.extend((0..commands.len()).filter(is_suspect));
            }
        }
        Self { error, line, commands, suspects }
    }

    fn suspects(&self) -> impl Iterator<Item = &SimpleCommand<'a>> {
        self.suspects.iter().map(|at| &self.commands[*at])
    }

    /// Such a command fails on what it was pointed at, unless it was misspelled.
    pub fn only_shows_files(&self) -> bool {
        self.suspects().all(|command| is_viewer(command.program()))
    }

    pub fn is_of_git(&self) -> bool {
        self.suspects().any(|command| is_among(command.program(), "git|gh|glab"))
    }

    /// Whether the line that failed held this command too.
    pub fn has_run(&self, command: &SimpleCommand) -> bool {
        self.commands.iter().any(|old| meaningful_words(old) == meaningful_words(command))
    }

    pub fn retry_in(&self, line: &str) -> Option<Retry> {
        let commands = CommandLine::parse(line).commands;
        if let Some(change) = self.quoting_in(line, &commands) {
            return Some(Retry { change: Some(change), answers_error: true, commands_before: 0 });
        }
        let mut found: Option<Retry> = None;
        for old in self.suspects() {
            let mut candidates = commands.iter().enumerate();
            let retry = candidates.find_map(|(at, new)| self.compare(old, new, at))?;
            if found.as_ref().is_none_or(|first| first.change.is_none() && retry.change.is_some()) {
                found = Some(retry);
            }
        }
        let mut retry = found?;
        let old_folder = folder(&self.commands[..self.suspects[0]]);
        let new_folder = folder(&commands[..retry.commands_before]);
        if let (Some(old), Some(new)) = (old_folder, new_folder)
            && !self.is_about_folder(old)
        {
            // In another folder, the same words are another command.
            let is_within =
                |one, other: &str| Path::new(one).ends_with(other.trim_start_matches("./"));
            if !is_within(old, new) && !is_within(new, old) {
                return None;
            }
        } else if retry.change.is_none() && old_folder != new_folder {
            retry.answers_error = old_folder.is_some() && self.error.has_word("cd");
            if retry.answers_error || new_folder.is_some() {
                retry.change = Some(Change::Folder(new_folder.map(str::to_owned)));
            }
        }
        if retry.change.is_some() && self.error.has_word(HINTS_OF_A_GUARD) {
            return None;
        }
        Some(retry)
    }

    fn is_about_folder(&self, folder: &str) -> bool {
        let error = self.error;
        error.has_word(WRONG_FOLDER)
            || (error.is_a_lack()
                && (error.names(folder) || MANIFESTS.iter().any(|name| error.mentions(name))))
    }

    /// It goes by the text, since a line that lacks its quotes may not split as it was meant to.
    fn quoting_in(&self, line: &str, commands: &[SimpleCommand]) -> Option<Change> {
        let is_bare =
            |line: &str, word: &str| line.split([' ', ';', '\n']).any(|bare| bare == word);
        let argument =
            self.error.paths().find(|path| is_bare(self.line, path) && !is_bare(line, path))?;
        let command = commands.iter().find(|new| new.words.iter().any(|word| word == argument))?;
        let program = command.program();
        (argument.contains(['[', '(', '?', '*']) && runs(self.line, program))
            .then(|| Change::Quoted { argument: argument.into(), program: program.into() })
    }

    fn compare(&self, old: &SimpleCommand, new: &SimpleCommand, at: usize) -> Option<Retry> {
        let retry = |change, answers_error| Retry { change, answers_error, commands_before: at };
        let (old_prefix, new_prefix) = (prefix(old), prefix(new));
        let is_raised = |words: &[&str]| words.iter().any(|word| is_among(word, "sudo|doas"));
        if is_raised(&new_prefix) && !is_raised(&old_prefix) || new.program() == "doas" {
            return None;
        }
        let narrows = |word: &&str| {
            let value = word.split_once('=').unwrap_or_default().1.trim_matches(['"', '\'']);
            is_among(option_name(value), NARROWING) && !old_prefix.contains(word)
        };
        if new_prefix.iter().any(narrows) {
            return None;
        }
        if repeats(new, old) {
            let drops_a_program = old_prefix
                .iter()
                .any(|word| !new_prefix.contains(word) && self.error.lacks_program(word));
            let sets_variable =
                new_prefix.iter().any(|word| word.contains('=') && !old_prefix.contains(word));
            let change = (drops_a_program || sets_variable).then_some(Change::Prefix);
            return Some(retry(change, drops_a_program));
        }
        let (old_words, new_words) = (meaningful_words(old), meaningful_words(new));
        let (program, arguments) = old_words.split_first()?;
        if new_words.first() == Some(program) {
            let answers_error = self.corrects_arguments(old, arguments, &new_words[1..])?;
            return Some(retry(Some(Change::Arguments { command: name(old) }), answers_error));
        }
        let starter = new_words.strip_suffix(arguments)?;
        if starter.iter().any(|word| is_among(word, ABOUT_A_PROGRAM)) {
            return None;
        }
        let is_lacking = self.error.lacks_program(program);
        let is_same = starter.last().is_some_and(|word| is_version_of(word, program));
        let is_other = is_lacking && !arguments.is_empty() && !starter.is_empty();
        ((is_same || is_other) && does_work(new)).then(|| retry(Some(Change::Program), is_lacking))
    }

    /// Some if `new` does the same work by other arguments, and true if the error named the old ones.
    /// A command that only drops some does less, which mends nothing.
    fn corrects_arguments(
        &self,
        command: &SimpleCommand,
        old: &[&str],
        new: &[&str],
    ) -> Option<bool> {
        let added: Vec<&str> = new.iter().copied().filter(|word| !old.contains(word)).collect();
        let narrows = |word: &&str| is_among(option_name(word), NARROWING);
        let is_check =
            checks::goal(command.text).is_some() || is_among(command.program(), TESTING_BUILDERS);
        if !(1..=MAX_ADDED_WORDS).contains(&added.len())
            || added.iter().any(|word| is_among(word, DETOURS))
            || (is_check && added.iter().any(narrows))
        {
            return None;
        }
        let adds_option = added.iter().any(|word| word.starts_with('-'));
        let mut is_named = false;
        for (at, word) in old.iter().enumerate().filter(|(_, word)| !new.contains(word)) {
            let option = old[..at].last().filter(|before| before.starts_with('-'));
            let is_replaced = match option {
                _ if word.starts_with('-') => adds_option,
                Some(option) if !new.contains(option) => continue,
                Some(_) => true,
                None => added.iter().any(|new| is_respelling(word, new)),
            };
            if !is_replaced || !option_name(word).split(',').any(|part| self.error.names(part)) {
                return None;
            }
            is_named = true;
        }
        // An operand that is added picks another target, unless it is an option's value.
        let is_operand = |pair: &[&str]| !pair[0].starts_with('-') && !pair[1].starts_with('-');
        let adds_target = new.windows(2).any(|pair| is_operand(pair) && added.contains(&pair[1]))
            || new.first().is_some_and(|first| added.contains(first) && !first.starts_with('-'));
        // Any option may switch a check off, so the error must have asked for it.
        let mut options = added.iter().filter(|word| word.starts_with('-'));
        let may_check_less =
            is_check && (adds_target || !options.all(|word| self.error.names(option_name(word))));
        (is_named || (adds_option && !may_check_less)).then_some(is_named)
    }
}

/// Whether a line runs a program, or a program's subcommand such as `gh pr diff`.
pub fn runs(line: &str, command: &str) -> bool {
    let commands = CommandLine::parse(line).commands;
    commands.iter().any(|each| each.program() == command || name(each) == command)
}

fn name(command: &SimpleCommand) -> String {
    let is_verb = |word: &&str| {
        word.starts_with(char::is_lowercase) && word.chars().all(|c| c.is_lowercase() || c == '-')
    };
    let verbs = command.arguments().iter().map(|word| &**word).take_while(is_verb);
    let words: Vec<&str> = [command.program()].into_iter().chain(verbs).collect();
    words[..words.len().min(MAX_NAMING_WORDS)].join(" ")
}

/// Where the last `cd` among them leads.
fn folder<'a>(commands: &'a [SimpleCommand]) -> Option<&'a str> {
    let cd = commands.iter().rfind(|command| command.program() == "cd")?;
    Some(cd.arguments().first()?)
}

/// The variables and wrappers before its program.
fn prefix<'a>(command: &SimpleCommand<'a>) -> Vec<&'a str> {
    command.text.split_whitespace().take_while(|word| is_prefix(word)).collect()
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

fn option_name(word: &str) -> &str {
    word.split('=').next().unwrap_or(word)
}

fn is_version_of(word: &str, program: &str) -> bool {
    let is_version = |c: char| c.is_ascii_digit() || c == '.';
    let stem = |word| program_name(word).trim_end_matches(is_version);
    stem(word) == stem(program)
}

/// As `test:unit` is of `test`, or `tools/run.py` of `run.py`.
fn is_respelling(old: &str, new: &str) -> bool {
    if old.contains(['/', '.']) {
        return program_name(old) == program_name(new);
    }
    old.contains(char::is_alphabetic) && (new.contains(old) || old.contains(new))
}
