//! How a command that worked differs from one that failed.

use std::collections::BTreeSet;

use crate::model::session::shell::CommandLine;
use crate::text::phrases::{Words, is_among};
use crate::text::shell::{self, SimpleCommand};

const MAX_ADDED_WORDS: usize = 4;

const NO_SUCH_OPTION: &str =
    "unknown|unrecognized|unexpected argument|no such option|invalid option";
/// Flags that change only what is printed.
const COSMETIC: &str = "-q|--quiet|-v|-vv|--verbose|-s|--silent|--tb=short|--nocapture";
const SELECTORS: &str = "-k|-m|-t|-run|--filter|--lib|-p|--ignore|--deselect|--exclude|--skip";
/// With one of these, a command does something else than the one that failed.
const DETOURS: &str = "--help|--version|--list|--dry-run|--no-run|--collect-only|\
    --update-snapshots|--snapshot-update|install|add|chmod|stash|sudo";
/// An option or a variable with one of these in its name switches a safeguard off.
const OVERRIDES: &str = "force|no verify|skip|bypass|allow|admin|insecure|unsafe|hookspath|\
    break system|no sandbox|no gpg sign";

pub struct Retry<'a> {
    failed: &'a str,
    cause: Words,
    worked: &'a str,
    /// The last command of each line.
    old: SimpleCommand<'a>,
    new: SimpleCommand<'a>,
    /// Words as they were written.
    dropped: Vec<&'a str>,
    added: Vec<&'a str>,
    kept: usize,
}

impl<'a> Retry<'a> {
    pub fn new(failed: &'a str, cause: &str, worked: &'a str) -> Option<Self> {
        let old: BTreeSet<&str> = words(failed).collect();
        let new: BTreeSet<&str> = words(worked).collect();
        Some(Self {
            failed,
            cause: Words::new(cause),
            worked,
            old: CommandLine::parse(failed).commands.pop()?,
            new: CommandLine::parse(worked).commands.pop()?,
            dropped: old.difference(&new).copied().collect(),
            added: new.difference(&old).copied().collect(),
            kept: old.intersection(&new).count(),
        })
    }

    pub fn is_fix(&self) -> bool {
        self.is_near() && self.is_same_command() && !self.sidesteps()
    }

    fn is_near(&self) -> bool {
        self.dropped.len() <= self.kept.max(1)
            && self.added.len() <= MAX_ADDED_WORDS
            && self.added.iter().chain(&self.dropped).any(|word| !is_among(word, COSMETIC))
    }

    fn is_same_command(&self) -> bool {
        let (old, new) = (self.old.program(), self.new.program());
        if old == new {
            return self.keeps_subcommand() && !self.changes_target();
        }
        // The same program may be started by another, as in `uv run pytest`, or as `python3`.
        let start = self.new.words.iter().position(|word| is_version_of(word, old));
        match start {
            Some(start) => self.new.words[start + 1..] == *self.old.arguments(),
            None => false,
        }
    }

    fn keeps_subcommand(&self) -> bool {
        let (old, new) = (subcommand(&self.old), subcommand(&self.new));
        for (index, word) in old.iter().enumerate() {
            // Later words may be operands, such as a package's name.
            let is_kept = self.new.arguments().iter().any(|argument| argument == word);
            if !is_kept && (index == 0 || !is_respelled(&[word], &new)) {
                return false;
            }
        }
        // `git remote` and `git remote prune` are two commands.
        let only_adds_words = self.added.iter().all(|word| is_plain_word(word));
        new.len() <= old.len() || !only_adds_words
    }

    fn sidesteps(&self) -> bool {
        let is_git = self.new.program() == "git";
        for word in &self.added {
            // Last, these ask for help or force. Elsewhere they name a host or a file.
            let is_switch = is_among(word, "-h|-f") && self.worked.ends_with(word);
            // This is how git is told to force, or to leave out its hooks.
            let dodges_git = is_git
                && (is_among(word, "-f|-n|-c")
                    || word.starts_with('+')
                    || word.starts_with(char::is_uppercase) && word.contains('='));
            let overrides = !is_operand(word) && Words::new(word).has(OVERRIDES);
            if is_switch || dodges_git || overrides || is_among(word, DETOURS) {
                return true;
            }
        }
        // As in `git tag -d v1 && git tag v1`, a first step removes what stood in the way.
        let steps = CommandLine::parse(self.worked).commands;
        let first = steps.first().map(SimpleCommand::program);
        self.added.contains(&"&&") && (first == Some(self.new.program()) || first == Some("rm"))
    }

    /// A check that passes on fewer files or by laxer rules has not been mended. Nor has any
    /// command that works on other files.
    fn changes_target(&self) -> bool {
        let program = self.failed.split(' ').next().unwrap_or_default();
        let was_check = CommandLine::parse(self.failed).is_check();
        let (mut dropped, mut added) = (self.dropped.clone(), self.added.clone());
        dropped.retain(|word| *word != program);
        added.retain(|word| !word.ends_with(program));

        let only_operands =
            !added.is_empty() && added.iter().chain(&dropped).all(|word| is_operand(word));
        let is_prepared = added.contains(&"&&");
        let selects = added.iter().chain(&dropped).any(|word| is_selector(word));
        let narrows =
            was_check && !is_prepared && (selects || (only_operands && dropped.is_empty()));

        let only_drops_flags =
            added.is_empty() && !dropped.is_empty() && !dropped.iter().any(|word| is_operand(word));
        let relaxes = was_check
            && (added.contains(&"-u") || (only_drops_flags && !self.cause.has(NO_SUCH_OPTION)));

        let swaps_operands =
            only_operands && !dropped.is_empty() && !is_respelled(&dropped, &added);
        let swaps_paths =
            dropped.iter().any(|word| is_path(word)) && added.iter().any(|word| is_path(word));
        let drops_operands = added.is_empty() && dropped.iter().all(|word| is_operand(word));
        narrows
            || relaxes
            || swaps_operands
            || swaps_paths
            || (drops_operands && !dropped.is_empty())
    }
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split_whitespace().map(|word| word.trim_matches(['(', ')']))
}

/// The plain words among a command's arguments, less those that may be an option's value.
pub fn subcommand<'a>(command: &'a SimpleCommand) -> Vec<&'a str> {
    let mut found = Vec::new();
    let mut follows_option = false;
    for word in command.arguments() {
        if is_plain_word(word) && (found.is_empty() || !follows_option) {
            found.push(&**word);
        }
        follows_option = word.starts_with('-');
    }
    found
}

fn is_plain_word(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_lowercase())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | ':'))
}

fn is_version_of(word: &str, program: &str) -> bool {
    let is_version = |c: char| c.is_ascii_digit() || c == '.';
    shell::program_name(word).trim_end_matches(is_version) == program.trim_end_matches(is_version)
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
