//! Claude Code's hook payloads and replies.

use std::path::Path;

use anyhow::Result;

use super::{Claude, prompt, tools};
use crate::config::variable;
use crate::host;
use crate::host::event::{Dialect, PayloadFacts};
use crate::host::protocol::{self, Protocol};
use crate::host::reply::{self, Reply};
use crate::host::wire::json::Object;
use crate::model::session::entry::Speaker;
use crate::model::session::evidence::Printed;

impl Protocol for Claude {
    fn read_payload(&self, payload: &Object, event: &str) -> Result<PayloadFacts> {
        Ok(PayloadFacts {
            prompt: protocol::prompt(payload)?
                .and_then(|text| prompt::classify(&text, Speaker::Person)),
            agent: payload.owned("agent_id"),
            awaits_agent: payload.objects("background_tasks").iter().any(is_running_agent),
            tool: payload
                .text("tool_name")
                .map(|tool| tools::action(&tool, payload.get("tool_input")).unwrap_or_default()),
            printed: printed(payload),
            notice: protocol::notice(payload, None),
            ..protocol::usual_facts(payload, event)?
        })
    }

    fn render_reply(&self, reply: &Reply, dialect: &Dialect) -> Option<String> {
        let event = dialect.event.as_str();
        let with_context = protocol::takes_context(event);
        let ignores_flat_keys =
            matches!(event, "SessionStart" | "Stop" | "StopFailure" | "SessionEnd");
        let mut keys = serde_json::Map::new();
        if dialect.hook.is_lifecycle() && ignores_flat_keys {
            keys = reply.flat_keys(with_context);
        }
        keys.extend(reply.nested_keys(event, with_context));
        reply::to_json(keys)
    }

    fn disowns(&self, payload: &Object) -> bool {
        host::sender_of(payload).is_some() || is_foreign(payload)
    }

    /// Under `claude -p` or an SDK.
    fn is_headless(&self) -> bool {
        variable("CLAUDE_CODE_ENTRYPOINT").is_some_and(|entry| entry.starts_with("sdk-"))
    }
}

/// Whether a program that only copies Claude Code's payloads sent this one. No single key decides
/// that, since Claude Code may gain any.
fn is_foreign(payload: &Object) -> bool {
    let Some(event) = payload.text(protocol::EVENT_KEY) else { return false };
    if event.starts_with(char::is_lowercase) {
        return true;
    }
    if payload.get("timestamp").is_none() {
        return false;
    }
    match payload.owned("transcript_path") {
        Some(path) => is_of_another_program(Path::new(&path)),
        None => true,
    }
}

/// Claude Code keeps a transcript as `projects/<folder>/<id>.jsonl`. Other agents have a hidden
/// folder of their own, or use their editor's storage.
fn is_of_another_program(transcript: &Path) -> bool {
    if transcript.ancestors().nth(2).is_some_and(|folder| folder.ends_with("projects")) {
        return false;
    }
    transcript.ancestors().skip(1).take(4).any(|folder| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        name == "workspaceStorage" || (name.starts_with('.') && !name.starts_with(".claude"))
    })
}

fn printed(payload: &Object) -> Option<Printed> {
    let response = payload.object("tool_response");
    if payload.flag("is_interrupt") || response.flag("interrupted") {
        return None;
    }
    if let Some(error) = payload.owned("error") {
        return Some(Printed::ByFailure(error));
    }
    let stderr = response.text("stderr").unwrap_or_default();
    Some(Printed::BySuccess(format!("{}\n{stderr}", response.text("stdout")?)))
}

fn is_running_agent(task: &Object) -> bool {
    let kind = task.text("type").unwrap_or_default();
    matches!(&*kind, "subagent" | "workflow" | "teammate") && task.is("status", "running")
}
