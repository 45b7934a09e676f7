//! What a command between a failure and a success may have had to do with it.

use super::retry::Failure;
use crate::model::session::checks;
use crate::model::session::evidence::does_work;
use crate::text::phrases::{Words, is_among};
use crate::text::shell::{self, Joint, SimpleCommand};

/// Programs that only report, beside those that show files.
const REPORTERS: &str = "curl|wget|lsof|ps|pgrep|ss|netstat|stat|file|du|df|date|uname|whoami|id|\
    type|command|printenv|test|[|[[|true|false|if|then|else|fi|while|until|wait|readlink|realpath|\
    ldd|ping|nc|sort|cmp|man|open|set";
const REPORTING_WORDS: &str = "ls|list|show|view|status|ps|logs|info|why|inspect|help|version|\
    outdated|search|freeze|--version|-V|--help|-h|--dry-run|--check|--list|--show-current|\
    rev-parse|describe|ls-files|ls-remote|check-ignore|merge-base|rev-list|reflog|checks";
const INTERPRETERS: &str = "python|python3|node|bun|deno|ruby|perl|php|tsx|sqlite3|psql";
/// These supply what a project needs in order to run.
const SETTING_UP: &str = "install|reinstall|ci|add|sync|tidy|download|get|restore|build|rebuild|\
    generate|codegen|migrate|setup|bootstrap|init|up|start|restart|fetch|submodule|lfs|venv|\
    activate|trust|createdb";
const GIT_CHANGING_CODE: &str =
    "stash|checkout|switch|restore|reset|pull|merge|rebase|apply|revert|cherry-pick";

const REMOVERS: &str = "rm|rmdir|unlink|shred|truncate";
/// What has one of these in its path is made again, and may have been stale.
const GENERATED: &str = "node modules|venv|cache|pycache|dist|build|target|next|vendor|lock|pid";

/// An option or a variable with one of these in its name switches a safeguard off.
const OVERRIDES: &str = "force|no verify|skip|bypass|allow|admin|insecure|unsafe|hookspath|\
    break system|no sandbox|no gpg sign|husky|lefthook|sslverify|reject unauthorized";
const GIT_OVERRIDES: &str = "-f|-n|-d|-D|--hard|clean";

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    None,
    /// It installs, builds or starts something.
    SetsUp,
    /// As an edit does.
    ChangesCode,
    Unknown,
}

pub fn effect(command: &SimpleCommand, failure: &Failure) -> Effect {
    let (program, arguments) = (command.program(), command.arguments());
    let has = |words| arguments.iter().take(4).any(|word| is_among(word, words));
    let acts_on_input = command.joint == Joint::Pipe && program == "xargs" && has("kill|rm");
    let sets_variable = program == "export";
    if !(does_work(command) || acts_on_input || sets_variable)
        || is_among(program, REPORTERS)
        || has(REPORTING_WORDS)
        || failure.has_run(command)
        || is_stray_removal(command, failure)
    {
        return Effect::None;
    }
    if is_among(program, INTERPRETERS) && (has("-c|-e|-p") || command.here_document.is_some()) {
        return Effect::None;
    }
    // Commits and pushes go on all the time, and mend only git's own errors.
    if is_among(program, "git|gh|glab") && !failure.is_of_git() && !has("submodule|lfs") {
        return if has(GIT_CHANGING_CODE) { Effect::ChangesCode } else { Effect::None };
    }
    // A test or a linter only reports. A build makes files, which may be what was missing.
    let rewrites = arguments.iter().any(|word| is_among(word, "--fix|--write|format"));
    if checks::goal(command.text).is_some_and(|goal| !goal.contains("build")) && !rewrites {
        return Effect::None;
    }
    let sets_up = |word: &str| !word.starts_with('-') && Words::new(word).has(SETTING_UP);
    let mut names = command.words.iter().take(5).map(|word| shell::program_name(word));
    if names.any(sets_up) && !(program == "git" && has("add|restore")) {
        Effect::SetsUp
    } else {
        Effect::Unknown
    }
}

/// Whether it works on what the error names, or on what is generated.
pub fn bears_on(command: &SimpleCommand, failure: &Failure) -> bool {
    operands(command).any(|operand| concerns(operand, failure))
}

/// Whether it deletes something that has nothing to do with the error.
pub fn is_stray_removal(command: &SimpleCommand, failure: &Failure) -> bool {
    is_among(command.program(), REMOVERS) && !operands(command).all(|path| concerns(path, failure))
}

fn operands<'a>(command: &'a SimpleCommand) -> impl Iterator<Item = &'a str> {
    command.arguments().iter().map(|word| &**word).filter(|word| !word.starts_with('-'))
}

fn concerns(operand: &str, failure: &Failure) -> bool {
    let name = operand.split('=').next().unwrap_or(operand);
    Words::new(name).has(GENERATED) || (name.len() > 2 && failure.error.mentions(name))
}

/// Whether a line overrules a guard, whatever words that refused with.
pub fn overrides_a_guard(line: &str, failed_line: &str) -> bool {
    for command in shell::split(line).iter().filter(|command| does_work(command)) {
        let is_git = command.words.iter().any(|word| word == "git");
        for word in &command.words {
            let name = word.split('=').next().unwrap_or(word);
            let is_setting = (word.starts_with('-') || word.contains('=')) && !name.contains(' ');
            let overrides = (is_setting && Words::new(name).has(OVERRIDES))
                || (is_git && (is_among(word, GIT_OVERRIDES) || word.starts_with('+')));
            if overrides && !failed_line.split_whitespace().any(|old| old == word) {
                return true;
            }
        }
    }
    false
}
