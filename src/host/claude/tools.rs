//! What Claude Code's tool calls do.

use crate::host::wire::call;
use crate::host::wire::json::Value;
use crate::model::session::entry::Action;

pub fn action(tool: &str, input: Option<Value>) -> Action {
    let input = || input.and_then(Value::object).unwrap_or_default();
    let action = || match tool {
        "Edit" | "MultiEdit" | "Write" | "NotebookEdit" => {
            Some(call::edit([input().any(&["file_path", "notebook_path"])?.text()?], None))
        }
        "Bash" | "PowerShell" => Some(call::run(&input().text("command")?)),
        "ExitPlanMode" | "exit_plan_mode" => Some(Action::ProposePlan),
        "AskUserQuestion" => Some(call::ask(&input())),
        "TodoWrite" => Some(call::set_tasks(&input().objects("todos"), "content")),
        "TaskCreate" => Some(Action::AddTask { subject: call::text(&input(), "subject")? }),
        "TaskUpdate" => {
            let input = input();
            Some(Action::UpdateTask {
                id: input.get("taskId")?.scalar()?.into(),
                open: call::is_open(&input)?,
            })
        }
        _ => None,
    };
    action().unwrap_or(Action::Other)
}
