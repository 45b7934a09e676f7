//! How a tool call ended. Codex sets no flag on an output: it says so in the text.

use std::borrow::Cow;

use crate::host::wire::call;
use crate::host::wire::json::{self, Object};
use crate::host::wire::prompt::opens_with;
use crate::model::session::entry::CallResult;

const BEFORE_EXIT_CODE: &[&str] = &["Process exited with code ", "Exit code: "];
const BEFORE_PROCESS_ID: &str = "Process running with session ID ";
const FAILURES: &[&str] = &[
    "apply_patch verification failed",
    "patch rejected",
    "exec_command failed",
    "failed ",
    "execution error",
    "unsupported ",
    "Script failed",
];
const DENIALS: &[&str] = &["Command blocked by", "Tool call blocked by"];
const REFUSED: CallResult = CallResult::Refused { words: None };

pub enum Output {
    Ended(CallResult),
    /// The command goes on as the process with this id.
    Running(String),
}

/// From the text that the model was given.
pub fn read(text: &str) -> Output {
    if text.starts_with(r#"{"output":"#)
        && let Some(result) = wrapped(text)
    {
        return Output::Ended(result);
    }
    // Only the head is Codex's own; a command may print anything.
    let (head, printed) = text.split_once("Output:\n").unwrap_or((text, ""));
    if let Some(process) = header_value(head, BEFORE_PROCESS_ID) {
        return Output::Running(process.to_owned());
    }
    for prefix in BEFORE_EXIT_CODE {
        if let Some(code) = header_value(head, prefix) {
            return Output::Ended(call::exited(code, printed));
        }
    }
    if head.lines().take(2).any(is_refusal) {
        return Output::Ended(REFUSED);
    }
    if opens_with(head, FAILURES) || opens_with(head, DENIALS) {
        return Output::Ended(call::failed(text));
    }
    Output::Ended(call::DONE)
}

fn header_value<'a>(head: &'a str, prefix: &str) -> Option<&'a str> {
    head.lines().take(8).find_map(|line| line.strip_prefix(prefix))
}

/// From Codex's own account of a command or a patch.
pub fn of_item(item: &Object) -> CallResult {
    if item.is("status", "declined") {
        return REFUSED;
    }
    if let Some(code) = item.get("exit_code") {
        return call::exited(code.raw(), &printed_by(item));
    }
    if item.is("status", "completed") || item.flag("success") {
        return call::DONE;
    }
    call::failed(&printed_by(item))
}

fn printed_by<'a>(item: &Object<'a>) -> Cow<'a, str> {
    item.any(&["aggregated_output", "stderr"]).and_then(json::Value::text).unwrap_or_default()
}

/// "Rejected by user approval settings" is a policy's refusal, not the person's.
fn is_refusal(line: &str) -> bool {
    line.starts_with("aborted by user")
        || (line.contains("rejected by user")
            && !line.contains("approval settings")
            && line.len() < 300)
}

fn wrapped(text: &str) -> Option<CallResult> {
    let object = json::first(text)?;
    Some(call::exited(object.object("metadata").get("exit_code")?.raw(), &object.text("output")?))
}
