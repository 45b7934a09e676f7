//! How a tool call ended. Codex sets no flag on an output: it says so in the text.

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
const REFUSED: CallResult = CallResult::Refused { words: None };

pub enum Output {
    Ended(CallResult),
    /// The command goes on as the process with this id.
    Running(String),
}

/// From the text that the model was given.
pub fn read(text: &str) -> Output {
    if let Some(result) = text.starts_with(r#"{"output":"#).then(|| wrapped(text)).flatten() {
        return Output::Ended(result);
    }
    // Only the head is Codex's own; a command may print anything.
    let (head, printed) = text.split_once("Output:\n").unwrap_or((text, ""));
    let after = |lead: &&str| head.lines().take(8).find_map(|line| line.strip_prefix(*lead));
    if let Some(process) = after(&BEFORE_PROCESS_ID) {
        return Output::Running(process.to_owned());
    }
    Output::Ended(match BEFORE_EXIT_CODE.iter().find_map(after) {
        Some(code) => call::exited(code, printed),
        None if head.lines().take(2).any(is_refusal) => REFUSED,
        None if opens_with(head, FAILURES) => call::failed(text),
        None => call::DONE,
    })
}

/// From Codex's own account of a command or a patch.
pub fn of_item(item: &Object) -> CallResult {
    let printed = || {
        item.any(&["aggregated_output", "stderr"]).and_then(json::Value::text).unwrap_or_default()
    };
    match item.get("exit_code") {
        _ if item.is("status", "declined") => REFUSED,
        Some(code) => call::exited(code.raw(), &printed()),
        None if item.is("status", "completed") || item.flag("success") => call::DONE,
        None => call::failed(&printed()),
    }
}

/// "Rejected by user approval settings" is a policy's refusal, not the person's.
fn is_refusal(line: &str) -> bool {
    line.starts_with("aborted by user")
        || (line.contains("rejected by user")
            && !line.contains("approval settings")
            && line.len() < 300)
}

fn wrapped(text: &str) -> Option<CallResult> {
    let object = json::objects(text).next()?.ok()?;
    Some(call::exited(object.object("metadata").get("exit_code")?.raw(), &object.text("output")?))
}
