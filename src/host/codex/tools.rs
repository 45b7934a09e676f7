//! What Codex's tool calls do.

use std::borrow::Cow;

use crate::host::wire::call;
use crate::host::wire::json::{Object, Value};
use crate::model::session::entry::Action;

const PATCH_START: &str = "*** Begin Patch";
const BEFORE_PATH: &[&str] =
    &["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

pub fn action(tool: &str, input: &Object, cwd: Option<&str>) -> Action {
    let action = || match tool {
        "Bash" | "exec_command" | "shell_command" | "shell" | "local_shell" | "container.exec" => {
            let command = command_line(input.any(&["cmd", "command"])?)?;
            let workdir = input.text("workdir").filter(|dir| dir.starts_with('/'));
            // Models without the tool give their patch to a program of the same name.
            let patches = command.contains("apply_patch") && command.contains(PATCH_START);
            Some(if patches {
                patch(&command, workdir.as_deref().or(cwd))
            } else {
                call::run(&command)
            })
        }
        "apply_patch" => Some(patch(&input.any(&["command", "input"])?.text()?, cwd)),
        "update_plan" => Some(call::set_tasks(&input.objects("plan"), "step")),
        "request_user_input" => Some(call::ask(input)),
        _ => None,
    };
    action().unwrap_or(Action::Other)
}

pub fn patch(text: &str, cwd: Option<&str>) -> Action {
    let paths =
        text.lines().filter_map(|line| BEFORE_PATH.iter().find_map(|lead| line.strip_prefix(lead)));
    call::edit(paths.map(str::trim), cwd)
}

/// A string, or a list of words without the shell that was wrapped around a script.
pub fn command_line(command: Value<'_>) -> Option<Cow<'_, str>> {
    command.text().or_else(|| {
        let mut words: Vec<_> = command.list()?.into_iter().filter_map(Value::text).collect();
        match &words[..] {
            [_, flag, _] if matches!(&**flag, "-lc" | "-c" | "-Command") => words.pop(),
            _ => Some(words.join(" ").into()),
        }
    })
}

/// Current models call tools from JavaScript. These are the commands that such a script spells out.
pub fn commands_in_script(script: &str) -> Vec<String> {
    let command = |call: &str| {
        let value = call.split_once("cmd")?.1.trim_start_matches('"').strip_prefix(':')?;
        serde_json::Deserializer::from_str(value).into_iter().next()?.ok()
    };
    script.split("tools.exec_command(").skip(1).filter_map(command).collect()
}
