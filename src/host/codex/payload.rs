//! Where Codex's hook payloads differ from Claude Code's, whose field names they share.

use super::tools;
use crate::host::wire::json::Object;
use crate::model::session::entry::Action;
use crate::text::redact::Redacted;

pub fn is_its_own(payload: &Object, transcript: &str) -> bool {
    payload.get("turn_id").is_some()
        || transcript.rsplit('/').next().is_some_and(|file| file.starts_with("rollout-"))
}

/// A subagent's events have the session's id, but prompts and a transcript of their own.
pub fn is_from_subagent(payload: &Object) -> bool {
    payload.get("agent_id").is_some()
}

pub fn action(tool: &str, payload: &Object) -> Action {
    tools::action(tool, &payload.object("tool_input"), payload.text("cwd").as_deref())
}

/// Of its events, only a request for permission waits for the person.
pub fn request_for_input(payload: &Object) -> Option<Redacted> {
    let tool = payload.text("tool_name")?;
    let reason =
        payload.object("tool_input").text("description").map(|reason| format!(": {reason}"));
    Redacted::non_empty(&format!(
        "Codex needs permission to use {tool}{}",
        reason.unwrap_or_default()
    ))
}
