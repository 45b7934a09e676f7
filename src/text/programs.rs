//! Every command that a shell line would run, as far as its words show.

use std::borrow::Cow;

use super::phrases::is_among;
use super::shell::{self, program_name};

const MAX_DEPTH: usize = 8;
/// Bounds the work on a line of nothing but variables and wrappers.
const MAX_PREFIXES: usize = 64;
const KEYWORDS: &str = "if|then|elif|else|while|until|do|!|{";
const SHELLS: &str = "sh|bash|zsh|dash|ksh|ash|fish";

/// The programs that run their arguments, each with those of its options that take a value.
const WRAPPERS: &[(&str, &str)] = &[
    ("sudo", "-u|-g|-h|-p|-C|-D|-R|-T|-U|--user|--group|--chdir"),
    ("doas", "-u|-C"),
    ("env", "-u|-C|--unset|--chdir"),
    ("time", "-f|-o"),
    ("timeout", "-k|-s|--kill-after|--signal"),
    ("nice", "-n|--adjustment"),
    ("xargs", "-a|-d|-E|-I|-L|-n|-P|-s"),
    ("stdbuf", "-i|-o|-e"),
    ("exec", "-a"),
    ("command", "-"),
    ("nohup", "-"),
    ("setsid", "-"),
];

type Words<'a> = [Cow<'a, str>];

/// The words of each. `sudo make` gives both itself and `make`.
pub fn run_by(line: &str) -> Vec<Vec<String>> {
    let mut found = Vec::new();
    collect(line, 0, &mut found);
    found
}

fn collect(line: &str, depth: usize, found: &mut Vec<Vec<String>>) {
    if depth > MAX_DEPTH {
        return;
    }
    let (commands, substitutions) = shell::split_with_substitutions(line);
    for command in &commands {
        let stages = std::iter::successors(Some(&command.words[..]), |words| behind_prefix(words));
        for words in stages.take(MAX_PREFIXES) {
            found.push(words.iter().map(|word| word.to_string()).collect());
            if let Some(script) = script_of(words, command.here_document) {
                collect(&script, depth + 1, found);
            }
        }
    }
    for substitution in substitutions {
        collect(substitution, depth + 1, found);
    }
}

/// The command behind a keyword, a variable or a wrapper. It has a word at least.
fn behind_prefix<'a, 'b>(words: &'a Words<'b>) -> Option<&'a Words<'b>> {
    let (first, mut rest) = words.split_first()?;
    if !is_among(first, KEYWORDS) && !is_assignment(first) {
        let &(name, with_value) = WRAPPERS.iter().find(|(name, _)| *name == program_name(first))?;
        while let Some(option) = rest.first().filter(|word| word.starts_with('-')) {
            // It only looks the program up.
            if name == "command" && is_among(option, "-v|-V") {
                return None;
            }
            rest = rest.get(1 + usize::from(is_among(option, with_value))..)?;
        }
        if name == "timeout" {
            rest = rest.get(1..)?;
        }
    }
    (!rest.is_empty()).then_some(rest)
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
}

/// The text that the command has a shell run.
fn script_of(words: &Words, here_document: Option<&str>) -> Option<String> {
    let (first, arguments) = words.split_first()?;
    match program_name(first) {
        "eval" => Some(arguments.join(" ")),
        "pwsh" | "powershell" | "cmd" => {
            let is_flag = |word: &Cow<str>| is_among(&word.to_lowercase(), "-c|-command|/c");
            Some(arguments[arguments.iter().position(is_flag)? + 1..].join(" "))
        }
        program if is_among(program, SHELLS) => {
            let mut is_given = false;
            let mut arguments = arguments.iter();
            while let Some(word) = arguments.next() {
                if !word.starts_with(['-', '+']) {
                    return is_given.then(|| word.to_string());
                }
                if !word.starts_with("--") {
                    is_given |= word.contains('c');
                    if word.ends_with(['o', 'O']) {
                        arguments.next();
                    }
                }
            }
            here_document.map(str::to_owned)
        }
        _ => None,
    }
}
