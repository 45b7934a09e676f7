//! What Claude Code's tool calls do.

use crate::host::wire::call;
use crate::host::wire::json::{Object, Value};
use crate::model::session::entry::Action;

pub fn action(tool: &str, input: Option<Value>) -> Action {
    known_action(tool, input).unwrap_or(Action::Other)
}

/// None for another tool, or for an input that lacks a field.
fn known_action(tool: &str, input: Option<Value>) -> Option<Action> {
    match tool {
        "Edit" | "MultiEdit" | "Write" | "NotebookEdit" => {
            Some(call::edit([fields(input).any(&["file_path", "notebook_path"])?.text()?], None))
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

/// An input can be huge, so it is parsed only for the tools that matter.
fn fields(input: Option<Value<'_>>) -> Object<'_> {
    input.and_then(Value::object).unwrap_or_default()
}
