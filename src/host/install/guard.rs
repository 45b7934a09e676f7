//! The shell guard around a hook in a project's settings. Those get committed, and reach people who
//! do not have the program. Some hosts refuse every tool call while a hook is missing or fails.

use crate::config::variable;

/// Tells a hook that it runs from a project's settings, and so perhaps from the user's as well.
const VARIABLE: &str = "ORION_PROJECT_HOOK";

/// `program` is quoted already.
pub fn wrap(command: &str, program: &str) -> String {
    never_failing(&format!("{VARIABLE}=1 {command}"), program)
}

/// The same, for a hook in the user's own settings.
pub fn never_failing(command: &str, program: &str) -> String {
    format!("command -v {program} >/dev/null && {command} || true")
}

/// The program that the start of a guarded command line looks for.
pub fn program_in(start: &str) -> Option<&str> {
    Some(start.strip_prefix("command -v ")?.split_once(" >/dev/null")?.0)
}

/// The words inside the guard. None if the command line has no guard.
pub fn inside(words: &[String]) -> Option<&[String]> {
    let plain: Vec<&str> = words.iter().map(String::as_str).collect();
    match plain[..] {
        ["command", "-v", _, ">/dev/null", "&&", .., "||", "true"] => {
            Some(&words[5..words.len() - 2])
        }
        _ => None,
    }
}

/// Whether this process was started from inside a guard.
pub fn is_around_us() -> bool {
    variable(VARIABLE).is_some()
}
