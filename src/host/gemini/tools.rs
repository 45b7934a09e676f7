//! What Gemini CLI's tool calls do, and how they ended.

use crate::host::wire::call;
use crate::host::wire::json::Object;
use crate::model::session::entry::{Action, CallResult};
use crate::text::redact::Redacted;

const SHELL: &str = "run_shell_command";
const REFUSALS: &[&str] =
    &["Plan rejected.", "User cancelled", "User dismissed", "Command was cancelled by user"];

pub fn action(tool: &str, input: &Object, cwd: Option<&str>) -> Action {
    let action = || match tool {
        "replace" | "write_file" => Some(call::edit([input.text("file_path")?], cwd)),
        SHELL => Some(call::run(&input.text("command")?)),
        "write_todos" => Some(call::set_tasks(&input.objects("todos"), "description")),
        "exit_plan_mode" => Some(Action::ProposePlan),
        "ask_user" => Some(call::ask(input)),
        _ => None,
    };
    action().unwrap_or(Action::Other)
}

/// None while the call waits or runs.
pub fn result(tool_call: &Object) -> Option<CallResult> {
    let output = || {
        let response =
            tool_call.objects("result").first()?.object("functionResponse").object("response");
        response.any(&["error", "output"])?.text()
    };
    Some(match (&*tool_call.text("status")?, &*tool_call.text("name")?) {
        ("cancelled", _) => CallResult::Refused { words: None },
        ("error", _) => call::failed(&output().unwrap_or_default()),
        // These succeed as calls, whatever the command or the person did.
        ("success", SHELL | "exit_plan_mode" | "ask_user") => {
            by_output(&output().unwrap_or_default())
        }
        ("success", _) => call::DONE,
        _ => return None,
    })
}

fn by_output(output: &str) -> CallResult {
    let output = output.trim_start_matches("<untrusted_context>\n");
    if REFUSALS.iter().any(|refusal| output.starts_with(refusal)) {
        let feedback = output.strip_prefix("Plan rejected. User feedback: ");
        let words = feedback.and_then(|words| words.split("\n\nThe plan is stored at").next());
        return CallResult::Refused { words: words.and_then(Redacted::non_empty) };
    }
    if output.starts_with("Command was automatically cancelled") {
        return call::failed(output);
    }
    let own = output.split("<hook_context>").next().unwrap_or_default();
    let Some((before, after)) = own.rsplit_once("\nExit Code: ") else { return call::done(own) };
    // The code stands in a trailer. Further up, it is something that the command printed.
    let mut trailer = after.lines();
    let code = trailer.next().filter(|code| code.parse::<i32>().is_ok());
    let is_trailer = trailer.all(|line| {
        line.is_empty()
            || ["Signal: ", "Background PIDs: ", "Process Group", "</"]
                .iter()
                .any(|field| line.starts_with(field))
    });
    let printed = before.split_once("Output: ").map_or(before, |(_, printed)| printed);
    code.filter(|_| is_trailer).map_or(call::DONE, |code| call::exited(code, printed))
}
