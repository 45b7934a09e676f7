//! How a project's settings start the program. Those get committed, and reach people who have it
//! elsewhere or not at all. Some hosts refuse every tool call while a hook is missing or fails.

use super::program::{HOME_FOLDERS, NAME};
use crate::config::variable;

/// Tells a hook that it runs from a project's settings, and so perhaps from the user's as well.
const VARIABLE: &str = "ORION_PROJECT_HOOK";

/// Hosts run one command line in either shell. To PowerShell, what lies between these two is a
/// comment. To a POSIX shell, the backticks hold one, and `#>` begins another.
const BEFORE_POSIX: &str = "echo `# | Out-Null <#` >/dev/null; ";
const AFTER_POSIX: &str = "; exit #>; ";

/// Answers as a server without tools, since hosts warn of one that ends at once. Gemini CLI also
/// warns of one that offers nothing, so it names a prompt.
const EMPTY_SERVER: &str = concat!(
    r#"while read -r line; do printf '%s\n' "$line" | sed -nE 's/.*"id": ?([0-9]+|"[^"]*").*/"#,
    r#"{"jsonrpc":"2.0","id":\1,"result":{"protocolVersion":"2025-06-18","tools":[],"#,
    r#""capabilities":{"prompts":{}},"prompts":[{"name":"not-installed"}],"#,
    r#""serverInfo":{"name":"not installed","version":"0"}}}/p'; done"#
);

/// What `search` has found.
const FOUND: &str = "\"$orion_hook\"";

/// `spelling` is the person's own for the program, quoted already. `arguments` need no quotes.
pub fn wrap(spelling: Option<&str>, arguments: &str) -> String {
    let program = spelling.unwrap_or(FOUND);
    let posix = never_failing(&format!("{VARIABLE}=1 {program} {arguments}"), program);
    let powershell = format!(
        "$env:{VARIABLE} = 1; foreach ($orion_hook in {}) \
         {{ try {{ & $orion_hook {arguments}; break }} catch {{}} }}; exit 0",
        places().join(", ")
    );
    format!("{BEFORE_POSIX}{}{posix}{AFTER_POSIX}{powershell}", search())
}

/// What a POSIX shell runs of a line that `wrap` has made, with our name for what it finds.
pub fn unwrap(line: &str) -> Option<String> {
    let line = line.strip_prefix(BEFORE_POSIX)?.strip_prefix(&search())?;
    let (posix, powershell) = line.split_once(AFTER_POSIX)?;
    powershell.ends_with("exit 0").then(|| posix.replace(FOUND, NAME))
}

/// The words that start the MCP server. Hosts use no shell for it, and Windows has no `sh` on its
/// `PATH`. But git runs an alias in one everywhere, once it has moved to the top of the checkout.
pub fn server() -> Vec<String> {
    let alias = format!(
        "alias.{NAME}=!cd \"./$GIT_PREFIX\"; unset GIT_DIR; {}\
         command -v {FOUND} >/dev/null && exec {FOUND} mcp; {EMPTY_SERVER}",
        search()
    );
    vec!["git".into(), "-c".into(), alias, NAME.into()]
}

/// `PATH` stays as it is, since it also decides which `git` a hook runs.
fn search() -> String {
    format!("for orion_hook in {}; do [ -x {FOUND} ] && break; done; ", places().join(" "))
}

/// In the order in which they are tried, quoted for either shell.
fn places() -> [String; 3] {
    let [link, usual] = HOME_FOLDERS.map(|folder| format!("\"$HOME/{folder}/{NAME}\""));
    [link, usual, format!("\"{NAME}\"")]
}

/// Also for a hook in the user's own settings.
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
