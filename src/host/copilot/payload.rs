//! Copilot CLI's hook payloads and replies. Their keys are in snake_case for an event that the settings name
//! as `SessionStart`, and in camelCase, with no event's name, for one named as `sessionStart`.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::{Copilot, history, prompt, tools};
use crate::config::variable;
use crate::host::event::{Cause, Dialect, PayloadFacts};
use crate::host::protocol::{self, Envelope, Notice, Protocol, string_field};
use crate::host::reply::{self, Reply};
use crate::host::wire::json::{Object, Value};
use crate::model::session::entry::Action;
use crate::model::session::evidence::Printed;

const SESSION_KEYS: &[&str] = &[protocol::SESSION_KEY, "sessionId"];
const TRANSCRIPT_KEYS: &[&str] = &["transcript_path", "transcriptPath"];

impl Protocol for Copilot {
    fn read_payload(&self, payload: &Object, event: &str) -> Result<PayloadFacts> {
        // A subagent's events have its own id for the session's, and a prompt and an end of their own.
        let parent = string_field(payload, &["parent_agent_id", "parentAgentId"])?;
        let session = string_field(payload, SESSION_KEYS)?;
        let agent = parent.as_ref().and(string_field(payload, &["agent_id", "agentId"])?);
        let tool = action(payload);
        let session = if agent.is_some() && agent == session { parent } else { session };
        let usual = protocol::usual_facts(payload, event)?;
        // `PreCompact` alone has a trigger. Its payload need not name the event.
        let is_compaction = payload.get("trigger").is_some();
        Ok(PayloadFacts {
            envelope: Envelope { session, at: payload.time("timestamp"), ..usual.envelope },
            transcript: string_field(payload, TRANSCRIPT_KEYS)?,
            prompt: string_field(payload, &["prompt"])?.and_then(|text| prompt::classify(&text)),
            cause: if is_compaction { Cause::Compaction } else { usual.cause },
            drops_context: is_compaction,
            of_subagent: usual.of_subagent || (agent.is_some() && tool.is_none()),
            agent,
            tool,
            printed: printed(payload),
            notice: notice(payload),
            ..usual
        })
    }

    fn render_reply(&self, reply: &Reply, _: &Dialect) -> Option<String> {
        let mut keys = reply.refusal_keys();
        if let Some(context) = &reply.context {
            keys.insert("additionalContext".into(), json!(context));
        }
        reply::to_json(keys)
    }

    /// Its variables alone prove nothing, since an agent that it starts inherits them. But other agents
    /// name their transcript in every payload, and this one does so only at the end of a turn.
    fn recognises(&self, payload: &Object) -> bool {
        if payload.get("timestamp").is_none() || payload.get("cwd").is_none() {
            return false;
        }
        match payload.any(TRANSCRIPT_KEYS).and_then(Value::text) {
            Some(path) => history::is_transcript(Path::new(&*path)),
            None => {
                has_its_variables() || payload.any(&["initial_prompt", "initialPrompt"]).is_some()
            }
        }
    }

    /// VS Code's own agent runs the hooks in the same files.
    fn disowns(&self, payload: &Object) -> bool {
        match payload.any(TRANSCRIPT_KEYS).and_then(Value::text) {
            Some(path) => path.contains("copilot-chat"),
            None => variable("VSCODE_PID").is_some() && !has_its_variables(),
        }
    }
}

fn has_its_variables() -> bool {
    variable("COPILOT_CLI").is_some() || variable("COPILOT_PROJECT_DIR").is_some()
}

fn action(payload: &Object) -> Option<Action> {
    let tool = payload.any(&["tool_name", "toolName"])?.text()?;
    let input = payload.any(&["tool_input", "toolArgs"]);
    Some(tools::action(&tool, input, payload.text("cwd").as_deref()).unwrap_or_default())
}

/// A command that fails is a call that succeeded.
fn printed(payload: &Object) -> Option<Printed> {
    let result = payload.any(&["tool_result", "toolResult"])?.object()?;
    let output = result.any(&["text_result_for_llm", "textResultForLlm"])?.text()?;
    let exit = tools::exit_in(&output)?;
    Some(Printed::with_exit_code(exit.code, exit.printed))
}

/// Its other notifications only inform.
fn notice(payload: &Object) -> Notice {
    let message = payload.text("message").unwrap_or_default();
    match &*payload.text("notification_type").unwrap_or_default() {
        "permission_prompt" | "elicitation_dialog" => {
            protocol::notice(payload, message.strip_prefix("Run command: "))
        }
        _ => Notice::Unrelated,
    }
}
