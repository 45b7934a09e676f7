//! What Cursor's tool calls do. Hooks and transcripts name the same argument differently.

use std::borrow::Cow;

use crate::host::wire::json::{Object, Value};
use crate::host::wire::{call, edit};
use crate::model::session::entry::Action;

/// The tool and the input of a transcript's call. Cursor calls some of its own tools through another.
pub fn called<'a>(tool_use: &Object<'a>) -> (Cow<'a, str>, Option<Value<'a>>) {
    if tool_use.is("name", "CallDynamicTool") {
        let input = tool_use.object("input");
        if input.is("namespace", "cursor") {
            return (input.text("toolName").unwrap_or_default(), input.get("arguments"));
        }
    }
    (tool_use.text("name").unwrap_or_default(), tool_use.get("input"))
}

/// None for another tool, or for an input that lacks a field.
pub fn action(tool: &str, input: Option<Value>, cwd: Option<&str>) -> Option<Action> {
    if tool == "ApplyPatch" {
        return edit::patch_in(input?, cwd);
    }
    let input = input?.object()?;
    match tool {
        "Write" | "StrReplace" | "Edit" | "Delete" | "EditNotebook" => {
            Some(edit::of_file(&path(&input)?, &input, cwd))
        }
        "Read" | "ReadFile" => Some(call::read(&path(&input)?, cwd)),
        "Shell" | "Bash" => Some(call::run(&input.text("command")?)),
        "CreatePlan" => Some(Action::ProposePlan),
        "AskQuestion" => Some(call::ask(&input)),
        "CallMcpTool" if input.text("server")?.contains("orion") => {
            call::fetch_brief(&input.text("toolName")?, &input.object("arguments"))
        }
        _ => call::fetch_brief(tool, &input),
    }
}

fn path<'a>(input: &Object<'a>) -> Option<Cow<'a, str>> {
    input.any(&["path", "file_path", "target_notebook"])?.text()
}
