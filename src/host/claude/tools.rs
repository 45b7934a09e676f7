//! What Claude Code's tool calls do.

use memchr::memmem;
use serde::Deserialize;

use crate::host::wire::json::{Object, Value};
use crate::host::wire::{call, edit};
use crate::model::session::added_lines::AddedLines;
use crate::model::session::entry::Action;

/// None for another tool, or for an input that lacks a field.
pub fn action(tool: &str, input: Option<Value>) -> Option<Action> {
    match tool {
        "Edit" | "MultiEdit" | "Write" | "NotebookEdit" => {
            let input = fields(input);
            Some(edit::of_file(&input.any(&["file_path", "notebook_path"])?.text()?, &input, None))
        }
        "Read" | "NotebookRead" => {
            Some(call::read(&fields(input).any(&["file_path", "notebook_path"])?.text()?, None))
        }
        "Bash" | "PowerShell" => Some(call::run(&fields(input).text("command")?)),
        "ExitPlanMode" | "exit_plan_mode" => Some(Action::ProposePlan),
        "AskUserQuestion" => Some(call::ask(&fields(input))),
        "TodoWrite" => Some(call::set_tasks(&fields(input).objects("todos"), "content")),
        "TaskCreate" => Some(Action::AddTask { subject: call::text(&fields(input), "subject")? }),
        "TaskUpdate" => {
            let input = fields(input);
            Some(Action::UpdateTask {
                id: input.get("taskId")?.scalar()?.into(),
                open: call::is_open(&input)?,
            })
        }
        _ if call::is_brief_tool(tool) => call::fetch_brief(tool, &fields(input)),
        _ => None,
    }
}

/// From the diff in an edit's result. A new file has none.
pub fn added_lines(details: Value) -> Option<AddedLines> {
    const KEY: &str = "\"structuredPatch\":";
    #[derive(Deserialize)]
    struct Hunk {
        lines: Vec<String>,
    }
    if !details.mentions_early("\"filePath\"") {
        return None;
    }
    // The whole old file stands beside it, which is not worth parsing.
    let start = memmem::find(details.raw().as_bytes(), KEY.as_bytes())? + KEY.len();
    let mut values = serde_json::Deserializer::from_str(&details.raw()[start..]).into_iter();
    let hunks: Vec<Hunk> = values.next()?.ok()?;
    let lines = hunks.iter().flat_map(|hunk| hunk.lines.iter().map(String::as_str).chain(["@@"]));
    (!hunks.is_empty()).then(|| AddedLines::of_diff(lines))
}

/// An input can be huge, so it is parsed only for the tools that matter.
fn fields(input: Option<Value<'_>>) -> Object<'_> {
    input.and_then(Value::object).unwrap_or_default()
}
