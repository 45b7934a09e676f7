//! opencode stores a command's template as if the person had typed it. In version 1 our plugin
//! notes what they did type. Elsewhere, the template tells.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::settings::CONFIG_NAMES;
use crate::config::variable;
use crate::host::install::file::{SettingsFile, Syntax};

/// A shorter text may well be typed.
const MIN_FIXED_BYTES: usize = 16;
const MAX_DEPTH: usize = 4;
/// opencode's own commands: the name, how the template opens, and what precedes the arguments.
const BUILT_IN: [(&str, &str, &str); 3] = [
    ("init", "Create or update `AGENTS.md` for this repository.\n", "(honor these):"),
    ("review", "You are a code reviewer. Your job is to review code changes", "\nInput:"),
    ("schedule", "Manage scheduled prompts for this session.\n", "\nRequest:"),
];

/// What was typed to get this prompt, if it is the template of a command that `dir` has.
pub fn typed_for(prompt: &str, dir: &Path) -> Option<String> {
    let config = variable("XDG_CONFIG_HOME").map(PathBuf::from);
    let config = config.or_else(|| Some(env::home_dir()?.join(".config")));
    let mut roots: Vec<PathBuf> = dir.ancestors().map(|dir| dir.join(".opencode")).collect();
    roots.extend(variable("OPENCODE_CONFIG_DIR").map(PathBuf::from));
    roots.extend(config.map(|config| config.join("opencode")));
    let mut folders = roots.iter().flat_map(|root| [root.join("command"), root.join("commands")]);
    let with_settings = roots.iter().map(PathBuf::as_path).chain(dir.ancestors());
    let mut files = with_settings.flat_map(|root| CONFIG_NAMES.map(|name| root.join(name)));
    let typed = built_in(prompt)
        .or_else(|| folders.find_map(|folder| search(&folder, prompt, MAX_DEPTH)))
        .or_else(|| files.find_map(|file| in_settings(&file, prompt)));
    Some(format!("/{}", typed?))
}

fn built_in(prompt: &str) -> Option<String> {
    let (name, _, lead) = BUILT_IN.iter().find(|(_, opening, _)| prompt.starts_with(opening))?;
    let (arguments, _) = prompt.split_once(lead)?.1.split_once("\n\n")?;
    Some(format!("{name} {}", arguments.trim()))
}

fn in_settings(file: &Path, prompt: &str) -> Option<String> {
    let file = file.is_file().then(|| SettingsFile::read(file, Syntax::JsonWithTrailingCommas))?;
    let settings = file.ok()?.content().ok()?;
    let commands = settings.get("commands").or(settings.get("command"))?.as_object()?;
    commands.iter().find_map(|(name, command)| {
        Some(format!("{name} {}", arguments(command.get("template")?.as_str()?, prompt)?))
    })
}

fn search(folder: &Path, prompt: &str, depth: usize) -> Option<String> {
    fs::read_dir(folder).ok()?.flatten().find_map(|entry| {
        let path = entry.path();
        let name = path.file_stem()?.to_string_lossy();
        if path.is_dir() {
            return Some(format!("{name}/{}", search(&path, prompt, depth.checked_sub(1)?)?));
        }
        if path.extension()? != "md" || !path.is_file() {
            return None;
        }
        let arguments = arguments(body(&fs::read_to_string(&path).ok()?), prompt)?;
        Some(format!("{name} {arguments}"))
    })
}

/// Without its front matter.
fn body(file: &str) -> &str {
    let parts = file.strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
    parts.map_or(file, |(_, body)| body).trim()
}

/// What fills the template's gaps in the prompt, without what its shell commands printed.
fn arguments(template: &str, prompt: &str) -> Option<String> {
    let (mut template, mut rest, mut fixed_bytes) = (template, prompt, 0);
    let (mut typed, mut after_gap) = (Vec::new(), None);
    loop {
        let gap = next_gap(template);
        let fixed = gap.map_or(template, |(start, ..)| &template[..start]).trim();
        let (filling, after) = match after_gap {
            None => ("", rest.strip_prefix(fixed)?),
            Some(_) if fixed.is_empty() && gap.is_none() => (rest, ""),
            Some(_) => rest.split_once(fixed)?,
        };
        typed.extend((after_gap == Some(Gap::Argument)).then_some(filling));
        (rest, fixed_bytes) = (after, fixed_bytes + fixed.len());
        let Some((_, end, kind)) = gap else { break };
        (template, after_gap) = (&template[end..], Some(kind));
    }
    // Arguments that it has no gap for follow it.
    typed.push(rest);
    typed.retain(|part| !part.trim().is_empty());
    typed.dedup();
    let typed: Vec<&str> = typed.into_iter().map(str::trim).collect();
    (fixed_bytes >= MIN_FIXED_BYTES).then(|| typed.join(" "))
}

#[derive(Clone, Copy, PartialEq)]
enum Gap {
    Argument,
    Output,
}

/// Where the first `$ARGUMENTS`, `$1` or shell command starts and ends.
fn next_gap(template: &str) -> Option<(usize, usize, Gap)> {
    template.match_indices(['$', '!']).find_map(|(at, _)| {
        let rest = &template[at..];
        let after = match rest.strip_prefix("!`") {
            Some(command) => return Some((at, at + 3 + command.find('`')?, Gap::Output)),
            None => rest.strip_prefix('$')?,
        };
        let digits = after.trim_start_matches(|c: char| c.is_ascii_digit());
        let left = after.strip_prefix("ARGUMENTS").unwrap_or(digits);
        (left.len() < after.len()).then_some((at, template.len() - left.len(), Gap::Argument))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opencodes_own_commands_are_known_by_their_opening() {
        let init = format!("{}\nFocus (honor these):\n\n\n## How\n\nNever guess.", BUILT_IN[0].1);
        assert_eq!(built_in(&init).as_deref(), Some("init "));
        let review = format!("{}.\n\nInput: the branch\n\nNever edit.", BUILT_IN[1].1);
        assert_eq!(built_in(&review).as_deref(), Some("review the branch"));
    }

    #[test]
    fn the_arguments_are_what_fills_a_template() {
        for (template, prompt, typed) in [
            ("Review $ARGUMENTS. Never edit.", "Review the cart. Never edit.", Some("the cart")),
            ("Never modify any files.", "Never modify any files.\n\nthe cart", Some("the cart")),
            ("Given !`git log`, compare $1 with $2", "Given abc, compare x with y", Some("x y")),
            ("Never modify any files.", "Never modify the lockfile", None),
            ("Fix $ARGUMENTS", "Fix the cart", None),
        ] {
            assert_eq!(arguments(template, prompt).as_deref(), typed, "{template}");
        }
    }
}
