//! What Gemini CLI's tool calls do, and how they ended.

use std::borrow::Cow;

use crate::host::wire::call::Exit;
use crate::host::wire::json::Object;
use crate::host::wire::prompt::opens_with;
use crate::host::wire::{call, edit};
use crate::model::session::entry::{Action, CallResult, Entry};
use crate::text::redact::Redacted;

const SHELL: &str = "run_shell_command";
const TRAILER_FIELDS: &[&str] = &["Signal: ", "Background PIDs: ", "Process Group", "</"];
const REFUSALS: &[&str] =
    &["Plan rejected.", "User cancelled", "User dismissed", "Command was cancelled by user"];

/// None for another tool, or for an input that lacks a field.
pub fn action(tool: &str, input: &Object, cwd: Option<&str>) -> Option<Action> {
    match tool {
        "replace" | "write_file" => Some(edit::of_file(&input.text("file_path")?, input, cwd)),
        "read_file" => Some(call::read(&input.any(&["file_path", "absolute_path"])?.text()?, cwd)),
        SHELL => Some(call::run(&input.text("command")?)),
        "write_todos" => Some(call::set_tasks(&input.objects("todos"), "description")),
        "exit_plan_mode" => Some(Action::ProposePlan),
        "ask_user" => Some(call::ask(input)),
        _ => call::fetch_brief(tool, input),
    }
}

/// The call that proposes a plan only names a file. The plan is what was written to it before.
pub fn plan(tool: &str, input: &Object) -> Option<Redacted> {
    let path = input.text("file_path")?;
    if tool != "write_file" || !path.contains("/.gemini/") || !path.contains("/plans/") {
        return None;
    }
    Redacted::non_empty(&input.text("content")?)
}

/// None while the call waits or runs.
pub fn result(tool_call: &Object) -> Option<CallResult> {
    Some(match (&*tool_call.text("status")?, &*tool_call.text("name")?) {
        ("cancelled", _) => CallResult::Refused { words: None },
        ("error", _) => call::failed(&output(tool_call).unwrap_or_default()),
        // These succeed as calls, whatever the command or the person did.
        ("success", SHELL | "exit_plan_mode" | "ask_user") => {
            by_output(&output(tool_call).unwrap_or_default())
        }
        ("success", _) => call::DONE,
        _ => return None,
    })
}

/// A subagent ends by handing in a text, or an object in the shape that its definition asks for.
pub fn report(tool_call: &Object) -> Option<Entry> {
    if !tool_call.is("name", "complete_task") || !tool_call.is("status", "success") {
        return None;
    }
    let arguments = tool_call.object("args");
    let result = arguments.get(arguments.keys().next()?)?;
    let text = result.text().or_else(|| result.object()?.text("response"));
    let text = Redacted::non_empty(text.as_deref().unwrap_or(result.raw()))?;
    Some(Entry::Say { text, more_follows: false })
}

pub fn answers(tool_call: &Object) -> Option<Entry> {
    if !tool_call.is("name", "ask_user") {
        return None;
    }
    call::answers(output(tool_call)?.trim_start_matches("<untrusted_context>"))
}

fn output<'a>(tool_call: &Object<'a>) -> Option<Cow<'a, str>> {
    let results = tool_call.objects("result");
    let response = results.first()?.object("functionResponse").object("response");
    response.any(&["error", "output"])?.text()
}

fn by_output(output: &str) -> CallResult {
    let output = output.trim_start_matches("<untrusted_context>\n");
    if opens_with(output, REFUSALS) {
        return CallResult::Refused { words: plan_feedback(output) };
    }
    if output.starts_with("Command was automatically cancelled") {
        return call::failed(output);
    }
    let own = output.split("<hook_context>").next().unwrap_or_default();
    match exit_in(own) {
        Some(exit) => call::exited(exit.code, exit.printed),
        None => call::done(own),
    }
}

pub fn exit_in(output: &str) -> Option<Exit<'_>> {
    let (before, after) = output.rsplit_once("\nExit Code: ")?;
    // The code stands in a trailer. Further up, it is something that the command printed.
    let mut trailer = after.lines();
    let code = trailer.next()?;
    let is_trailer = trailer.all(|line| line.is_empty() || opens_with(line, TRAILER_FIELDS));
    if !is_trailer || code.parse::<i32>().is_err() {
        return None;
    }
    Some(Exit { code, printed: before.split_once("Output: ").map_or(before, |(_, rest)| rest) })
}

fn plan_feedback(output: &str) -> Option<Redacted> {
    let feedback = output.strip_prefix("Plan rejected. User feedback: ")?;
    Redacted::non_empty(feedback.split("\n\nThe plan is stored at").next()?)
}
