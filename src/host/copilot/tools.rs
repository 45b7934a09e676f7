//! What Copilot CLI's tool calls do. Its hooks may give a tool Claude Code's name for it, but never
//! that one's arguments.

use crate::host::wire::call::Exit;
use crate::host::wire::json::{self, Object, Value};
use crate::host::wire::{call, edit};
use crate::model::session::brief::MAX_QUESTION;
use crate::model::session::entry::Action;
use crate::text::redact::Redacted;

const BEFORE_EXIT_CODE: &str = " with exit code ";

/// None for another tool, or for an input that lacks a field.
pub fn action(tool: &str, input: Option<Value>, cwd: Option<&str>) -> Option<Action> {
    let Some(text) = input?.text() else { return with_arguments(tool, &input?.object()?, cwd) };
    // Some versions give the arguments as JSON inside a string. A patch is plain text.
    match json::objects(&text).next() {
        Some(Ok(arguments)) => with_arguments(tool, &arguments, cwd),
        _ if matches!(tool, "apply_patch" | "Edit") => Some(edit::patch(&text, cwd)),
        _ => None,
    }
}

fn with_arguments(tool: &str, input: &Object, cwd: Option<&str>) -> Option<Action> {
    match tool {
        "bash" | "Bash" | "powershell" => Some(call::run(&input.text("command")?)),
        "edit" | "Edit" | "create" | "Write" | "apply_patch" => match input.text("path") {
            Some(path) => Some(edit::of_file(&path, input, cwd)),
            None => Some(edit::patch(&input.any(&["input", "patch"])?.text()?, cwd)),
        },
        "view" | "Read" => Some(call::read(&input.text("path")?, cwd)),
        // Only the table shows what has changed.
        "sql" => {
            let query = input.text("query")?.trim_start().to_lowercase();
            let is_change = query.contains("todos") && !query.starts_with("select");
            is_change.then(|| Action::UpdateTask { id: String::new(), open: true })
        }
        "ask_user" => ask(input),
        "exit_plan_mode" => Some(Action::ProposePlan),
        _ => call::fetch_brief(tool, input),
    }
}

fn ask(input: &Object) -> Option<Action> {
    let question = call::text(input, "question").or(call::text(input, "message"))?;
    let mut lines = vec![question.to_string()];
    for choice in input.get("choices").and_then(Value::list).unwrap_or_default() {
        lines.extend(choice.text().map(|choice| format!("- {choice}")));
    }
    let in_full = Redacted::new(&lines.join("\n")).excerpt(MAX_QUESTION);
    Some(Action::Ask { question, in_full: Some(in_full) })
}

/// Reads the line `<shellId: 0 completed with exit code 3>` after a command's output. None while
/// the command runs on.
pub fn exit_in(output: &str) -> Option<Exit<'_>> {
    let (before, after) = output.rsplit_once(BEFORE_EXIT_CODE)?;
    let (printed, _) = before.rsplit_once('<')?;
    let (code, _) = after.split_once('>')?;
    code.parse::<i64>().ok()?;
    Some(Exit { code, printed: printed.trim_end() })
}
