//! The builds, tests and linters in a command line, in the form in which one would run them again.

use std::path::Path;

use super::evidence::is_viewer;
use super::shell::{CHECKERS, RUNNERS, is_check_goal, is_prefix};
use crate::model::project::tidy;
use crate::platform::paths::with_slashes;
use crate::text::phrases::is_among;
use crate::text::shell::{self, Joint, SimpleCommand};
use crate::text::shell_word;

const MAX_CHECK: usize = 200;
const SHELLS: &str = "sh|bash|zsh";
/// With no goal, these build the project.
const BUILDERS: &str = "make|ninja";
/// Their operands are files and names, whatever those are called.
const NOT_RUNNERS: &str = "git|gh|glab|rm|rmdir|mv|cp|ln|mkdir|touch|chmod|tar|kill|pkill|open|\
    source|createdb|dropdb|psql|mysql|sqlite3|while|until|if|then|else";
/// These come between a runner and its goal.
const VERBS: &str = "run|exec|task";
/// With one of these, nothing is checked, or the command never ends.
const NOT_CHECKING: &str = "install|uninstall|add|remove|view|info|show|init|new|--help|-h|\
    --version|--list|--collect-only|--dry-run|--watch";

/// `project` is the folder in which the line began. A check that ran in a folder below has a `cd`
/// before it, and one that ran elsewhere is not the project's.
pub fn checks_in(line: &str, project: &Path) -> Vec<String> {
    let mut checks = Vec::new();
    let mut folder = project.to_owned();
    let commands = shell::split(line);
    for (index, command) in commands.iter().enumerate() {
        if command.program() == "cd" {
            match command.arguments() {
                [target] if !target.contains(['$', '~']) && target != "-" => {
                    folder = tidy(&folder.join(&**target));
                }
                _ => break,
            }
            continue;
        }
        // The line's result says nothing of a command that runs on, or that has a fallback.
        let next = commands.get(index + 1).map(|next| next.joint);
        if matches!(next, Some(Joint::Or | Joint::Background))
            || matches!(command.joint, Joint::Pipe | Joint::Or)
            || goal_of(command).is_none()
        {
            continue;
        }
        let (Ok(below), Some(check)) = (folder.strip_prefix(project), plain(command, project))
        else {
            continue;
        };
        if below.as_os_str().is_empty() {
            checks.push(check);
        } else {
            let below = shell_word(&with_slashes(&below.to_string_lossy()));
            checks.push(format!("cd {below} && {check}"));
        }
    }
    checks
}

/// What a check does, such as `test` or `mypy`, whichever files and flags it is given.
pub fn goal(check: &str) -> Option<String> {
    goal_of(shell::split(check).last()?)
}

/// What two runs of one check have in common, such as `pytest -q` and `pytest -x`.
pub fn without_options(check: &str) -> String {
    check.split(' ').filter(|word| !word.starts_with('-')).collect::<Vec<_>>().join(" ")
}

fn goal_of(command: &SimpleCommand) -> Option<String> {
    let words: Vec<&str> = command.words.iter().map(|word| &**word).collect();
    let goal = goal_among(&words)?;
    if words.iter().any(|word| is_among(word, NOT_CHECKING)) {
        return None;
    }
    Some(goal.to_owned())
}

fn goal_among<'a>(words: &[&'a str]) -> Option<&'a str> {
    let start = words.iter().position(|word| !is_prefix(word))?;
    let (path, arguments) = (words[start], &words[start + 1..]);
    let program = shell::program_name(path);
    if is_viewer(program) || is_among(program, NOT_RUNNERS) {
        return None;
    }
    if is_among(program, CHECKERS) || (path.contains('/') && is_check_goal(program)) {
        return Some(program);
    }
    let mut operands = arguments.iter().filter(|word| !word.starts_with('-') && !is_prefix(word));
    if is_among(program, BUILDERS) && operands.clone().next().is_none() {
        return Some("build");
    }
    // It installs, although it is named like a goal.
    if program == "npm" && arguments.first() == Some(&"ci") {
        return None;
    }
    if is_among(program, RUNNERS) || is_among(program, SHELLS) {
        return operands
            .take(3)
            .map(|word| shell::program_name(word))
            .find(|name| is_check_goal(name));
    }
    // Any other program is a runner if it is given a goal, or wraps a command that has one.
    let first = operands.find(|word| !is_among(word, VERBS))?;
    if !first.contains(['/', '.']) && is_check_goal(first) {
        return Some(first);
    }
    if !arguments.iter().take(3).any(|word| is_among(word, VERBS) || *word == "--") {
        return None;
    }
    let is_program = |word: &&str| is_among(word, CHECKERS) || is_among(word, RUNNERS);
    goal_among(&arguments[arguments.iter().position(is_program)?..])
}

/// Without redirections, timers and the project's own path. None if it cannot be run again as it
/// stands: it was cut short, or needs the line's variables or a temporary file.
fn plain(command: &SimpleCommand, project: &Path) -> Option<String> {
    let inside = format!("{}/", project.display());
    let mut words = Vec::new();
    for word in &command.words {
        let is_timer = is_among(word, "time|timeout") || word.starts_with(char::is_numeric);
        if words.is_empty() && is_timer {
            continue;
        }
        let word = match word.strip_prefix(&inside) {
            Some(below) if words.is_empty() => format!("./{below}"),
            Some(below) if !below.is_empty() => below.to_owned(),
            _ => word.to_string(),
        };
        if word.contains(['$', '`', '…', '\n']) || word.starts_with("/tmp/") {
            return None;
        }
        words.push(quoted_as_in(command.text, &word));
    }
    let check = words.join(" ");
    if check.len() > MAX_CHECK || command.here_document.is_some() { None } else { Some(check) }
}

/// A word that stood bare stays bare, so that `*` and `~` keep their meaning.
fn quoted_as_in(written: &str, word: &str) -> String {
    if written.split_whitespace().any(|bare| bare.ends_with(word)) {
        return word.to_owned();
    }
    match word.split_once('=') {
        Some((name, value)) if !name.contains(' ') => format!("{name}={}", shell_word(value)),
        _ => shell_word(word),
    }
}
