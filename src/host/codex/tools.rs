//! What Codex's tool calls do.

use std::path::Path;

use std::borrow::Cow;

use crate::host::wire::json::{Object, Value};
use crate::host::wire::{call, edit};
use crate::model::session::added_lines::AddedLines;
use crate::model::session::entry::Action;

const PATCH_START: &str = "*** Begin Patch";

/// None for another tool, or for an input that lacks a field.
pub fn action(tool: &str, input: &Object, cwd: Option<&str>) -> Option<Action> {
    match tool {
        "Bash" | "exec_command" | "shell_command" | "shell" | "local_shell" | "container.exec" => {
            shell_action(input, cwd)
        }
        "apply_patch" => Some(edit::patch(&input.any(&["command", "input"])?.text()?, cwd)),
        "read_file" | "view_image" => {
            Some(call::read(&input.any(&["file_path", "path"])?.text()?, cwd))
        }
        "update_plan" => Some(call::set_tasks(&input.objects("plan"), "step")),
        "request_user_input" => Some(call::ask(input)),
        _ => call::fetch_brief(tool, input),
    }
}

fn shell_action(input: &Object, cwd: Option<&str>) -> Option<Action> {
    let command = command_line(input.any(&["cmd", "command"])?)?;
    // Models without the tool give their patch to a program of the same name.
    let is_patch = command.contains("apply_patch") && command.contains(PATCH_START);
    if !is_patch {
        return Some(call::run(&command));
    }
    match input.text("workdir") {
        Some(workdir) if Path::new(&*workdir).has_root() => {
            Some(edit::patch(&command, Some(&workdir)))
        }
        _ => Some(edit::patch(&command, cwd)),
    }
}

/// The edit that an event reports. Its keys are the paths.
pub fn file_changes(changes: &Object, cwd: Option<&str>) -> Action {
    let mut files = Vec::new();
    for path in changes.keys() {
        let change = changes.object(path);
        let added = match change.text("content") {
            Some(content) if change.is("type", "add") => AddedLines::of_file(&content),
            _ => AddedLines::of_diff(change.text("unified_diff").unwrap_or_default().lines()),
        };
        match change.owned("move_path") {
            Some(new_path) => {
                files.extend([(path.to_owned(), AddedLines::default()), (new_path, added)])
            }
            None => files.push((path.to_owned(), added)),
        }
    }
    edit::of_files(files, cwd)
}

/// A string, or a list of words without the shell that was wrapped around a script.
pub fn command_line(command: Value<'_>) -> Option<Cow<'_, str>> {
    if let Some(line) = command.text() {
        return Some(line);
    }
    let mut words: Vec<_> = command.list()?.into_iter().filter_map(Value::text).collect();
    match &words[..] {
        [_, flag, _] if matches!(&**flag, "-lc" | "-c" | "-Command") => words.pop(),
        _ => Some(words.join(" ").into()),
    }
}

/// Current models call tools from JavaScript. These are the commands that such a script spells out.
pub fn commands_in_script(script: &str) -> Vec<String> {
    script.split("tools.exec_command(").skip(1).filter_map(command_argument).collect()
}

fn command_argument(arguments: &str) -> Option<String> {
    let (_, after_key) = arguments.split_once("cmd")?;
    let value = after_key.trim_start_matches('"').strip_prefix(':')?;
    serde_json::Deserializer::from_str(value).into_iter().next()?.ok()
}
