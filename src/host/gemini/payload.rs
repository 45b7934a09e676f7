//! Where Gemini CLI's hook payloads differ from Claude Code's.

use std::borrow::Cow;

use super::tools;
use crate::host::wire::json::Object;
use crate::model::session::entry::Action;
use crate::platform::process::Process;

pub fn is_its_own(event: &str, transcript: &str) -> bool {
    event.starts_with("Before")
        || event.starts_with("After")
        || transcript.contains("/chats/session-")
}

/// At a resume it names a new, empty file, and then goes on writing to the old one.
pub fn names_another_transcript(payload: &Object) -> bool {
    payload.is("source", "resume")
}

/// After `/clear` it runs the start's hooks, but shows only their notices.
pub fn drops_context(payload: &Object) -> bool {
    payload.is("source", "clear")
}

pub fn action(tool: &str, payload: &Object) -> Action {
    tools::action(tool, &payload.object("tool_input"), payload.text("cwd").as_deref())
}

/// A turn that died on an error ends with a placeholder.
pub fn answer<'a>(payload: &Object<'a>) -> Option<Cow<'a, str>> {
    payload.text("prompt_response").filter(|text| text != "[no response text]")
}

/// Neither its payloads nor its chats say that a script gave the prompt; its command line does.
pub fn is_scripted(process: Process) -> bool {
    let is_prompt_flag = |word: &String| matches!(word.split('=').next(), Some("-p" | "--prompt"));
    process.command_line().iter().any(is_prompt_flag)
}
