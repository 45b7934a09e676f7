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
        let transcript = protocol::transcript(payload)?;
        Ok(PayloadFacts {
            envelope: protocol::envelope(payload)?,
            transcript: if from_subagent { None } else { transcript },
            prompt: protocol::prompt(payload)?
                .and_then(|text| prompt::classify(&text, Speaker::Person)),
            cause: protocol::cause(payload),
            drops_context: false,
            of_subagent: protocol::is_subagent_event(event)
                || (from_subagent && payload.get("tool_name").is_none()),
            agent: payload.owned("agent_id"),
            turn_end: protocol::turn_end(payload, event),
            awaits_agent: false,
            tool: action(payload),
            printed: payload.owned("tool_response").map(Printed::WithoutExitCode),
            notice: match event {
                "PreToolUse" | "PostToolUse" => Notice::Unrelated,
                _ => request_for_input(payload).unwrap_or(Notice::Idle),
            },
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

    fn is_helper_thread(&self, payload: &Object) -> bool {
        payload.owned("transcript_path").is_none()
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

fn action(payload: &Object) -> Option<Action> {
    let tool = payload.text("tool_name")?;
    Some(
        tools::action(&tool, &payload.object("tool_input"), payload.text("cwd").as_deref())
            .unwrap_or_default(),
    )
}

/// Of its events, only a request for permission waits for the person.
fn request_for_input(payload: &Object) -> Option<Notice> {
    let tool = payload.text("tool_name")?;
    let mut reason = format!("Codex needs permission to use {tool}");
    if let Some(description) = payload.object("tool_input").text("description") {
        reason = format!("{reason}: {description}");
    }
    let dialog = action(payload).as_ref().and_then(Dialog::about);
    let dialog = dialog.unwrap_or_else(|| Dialog::new(Need::Permission, Some(&tool)));
    Some(Notice::NeedsInput(Redacted::new(&reason), dialog))
}
