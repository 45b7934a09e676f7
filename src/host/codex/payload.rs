//! Codex's hook payloads and replies.

use std::path::Path;

use anyhow::Result;

use super::{Codex, prompt, tools, transcript};
use crate::host::event::PayloadFacts;
use crate::host::protocol::{self, Notice, Protocol};
use crate::host::wire::json::{self, Object};
use crate::host::wire::lines;
use crate::model::session::entry::{Action, Speaker};
use crate::model::session::evidence::Printed;
use crate::model::session::wait::{Dialog, Need};
use crate::platform::process::Process;
use crate::text::read_text;
use crate::text::redact::Redacted;

impl Protocol for Codex {
    fn read_payload(&self, payload: &Object, event: &str) -> Result<PayloadFacts> {
        // A subagent's events have the session's id, but prompts and a transcript of their own.
        let from_subagent = payload.get("agent_id").is_some();
        let usual = protocol::usual_facts(payload, event)?;
        let tool = protocol::action(payload, tools::action);
        Ok(PayloadFacts {
            // A thread that Codex runs for itself has no transcript.
            scripted: usual.transcript.is_none().then_some(true),
            transcript: usual.transcript.filter(|_| !from_subagent),
            prompt: protocol::prompt(payload)?
                .and_then(|text| prompt::classify(&text, Speaker::Person)),
            of_subagent: usual.of_subagent || (from_subagent && tool.is_none()),
            agent: payload.owned("agent_id"),
            printed: payload.owned("tool_response").map(Printed::WithoutExitCode),
            notice: match event {
                "PreToolUse" | "PostToolUse" => Notice::Unrelated,
                _ => request_for_input(payload, tool.as_ref()).unwrap_or_default(),
            },
            tool,
            ..usual
        })
    }

    fn recognises(&self, payload: &Object) -> bool {
        if payload.text(protocol::EVENT_KEY).is_none() {
            return false;
        }
        let transcript = payload.text("transcript_path").unwrap_or_default();
        let file = transcript.rsplit(['/', '\\']).next().unwrap_or_default();
        payload.get("turn_id").is_some() || file.starts_with("rollout-")
    }

    fn seems_scripted(&self, process: Option<Process>, rollout: Option<&Path>) -> bool {
        let header = rollout.and_then(lines::first).unwrap_or_default();
        if let Some(header) = json::first(&read_text(&header)) {
            return transcript::is_scripted(&header.object("payload"));
        }
        let words = process.map(Process::command_line).unwrap_or_default();
        words.iter().any(|word| matches!(word.as_str(), "exec" | "e" | "mcp-server"))
    }
}

/// Of its events, only a request for permission waits for the person.
fn request_for_input(payload: &Object, action: Option<&Action>) -> Option<Notice> {
    let tool = payload.text("tool_name")?;
    let mut reason = format!("Codex needs permission to use {tool}");
    if let Some(description) = payload.object("tool_input").text("description") {
        reason = format!("{reason}: {description}");
    }
    let dialog = action.and_then(Dialog::about);
    let dialog = dialog.unwrap_or_else(|| Dialog::new(Need::Permission, Some(&tool)));
    Some(Notice::NeedsInput(Redacted::new(&reason), dialog))
}
