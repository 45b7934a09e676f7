//! Cursor's hook payloads and replies. They are the same whichever settings file named the hook.

use std::borrow::Cow;

use anyhow::Result;
use serde_json::json;

use super::{Cursor, prompt, tools};
use crate::host::event::{Cause, Dialect, PayloadFacts};
use crate::host::protocol::{self, Envelope, Protocol, string_field};
use crate::host::reply::Reply;
use crate::host::transcript::FileKind;
use crate::host::wire::json::{self, Object, Value};
use crate::model::session::entry::Action;
use crate::model::session::evidence::Printed;
use crate::model::session::update::TurnEnd;
use crate::text::redact::Redacted;

/// An event's name may be the one in the other host's settings that it also reads.
#[derive(Clone, Copy, PartialEq, strum::EnumString)]
#[strum(ascii_case_insensitive)]
enum Event {
    SessionStart,
    #[strum(serialize = "beforeSubmitPrompt", serialize = "UserPromptSubmit")]
    Prompt,
    PreToolUse,
    #[strum(serialize = "postToolUse", serialize = "postToolUseFailure")]
    AfterTool,
    AfterAgentResponse,
    Stop,
    SessionEnd,
    #[strum(serialize = "subagentStart", serialize = "subagentStop")]
    OfSubagent,
    PreCompact,
    Other,
}

impl Protocol for Cursor {
    fn read_payload(&self, payload: &Object, event: &str) -> Result<PayloadFacts> {
        let event = event.parse().unwrap_or(Event::Other);
        let session = string_field(payload, &["conversation_id", protocol::SESSION_KEY])?;
        let roots = open_folders(payload);
        let dir = roots.first().cloned().or(payload.owned("cwd"));
        let transcript = string_field(payload, &["transcript_path"])?;
        let is_subagents =
            transcript.as_ref().is_some_and(|path| FileKind::OfSubagent.fits(path.as_ref()));
        Ok(PayloadFacts {
            transcript,
            prompt: protocol::prompt(payload)?.and_then(|text| prompt::classify(&text)),
            cause: if event == Event::PreCompact { Cause::Compaction } else { Cause::Other },
            drops_context: matches!(
                event,
                Event::PreToolUse | Event::OfSubagent | Event::PreCompact
            ),
            // The terminal client's version is a date.
            may_drop_start: payload
                .text("cursor_version")
                .is_some_and(|it| it.find('.') != Some(4)),
            of_subagent: event == Event::OfSubagent
                || (is_subagents && payload.get("tool_name").is_none()),
            turn_end: turn_end(payload, event),
            tool: action(payload, dir.as_deref()),
            printed: printed(payload),
            envelope: Envelope { session, dir, at: None },
            roots,
            ..PayloadFacts::default()
        })
    }

    /// Before a tool, an answer that it does not expect would block the call. On Windows, so may none.
    fn render_reply(&self, reply: &Reply, dialect: &Dialect) -> Option<String> {
        if let Some(reason) = &reply.refusal {
            let keys =
                json!({"permission": "deny", "agent_message": reason, "user_message": reason});
            return Some(keys.to_string());
        }
        match (&reply.context, dialect.event.parse().unwrap_or(Event::Other)) {
            (Some(text), Event::SessionStart | Event::AfterTool) => {
                Some(json!({"additional_context": text}).to_string())
            }
            (Some(text), Event::Prompt) => {
                Some(json!({"continue": true, "additional_context": text}).to_string())
            }
            _ => cfg!(windows).then(|| "{}".into()),
        }
    }

    /// Its variables are no sign, since every program in its terminal may inherit them.
    fn recognises(&self, payload: &Object) -> bool {
        payload.get("cursor_version").is_some()
            || (payload.get("conversation_id").is_some()
                && payload.get("workspace_roots").is_some())
    }
}

/// The folders that are open. On Windows it writes `/c:/shop`.
fn open_folders(payload: &Object) -> Vec<String> {
    let roots = payload.get("workspace_roots").and_then(Value::list).unwrap_or_default();
    let folder = |root: Cow<str>| match root.as_bytes() {
        [] => None,
        [b'/', _, b':', ..] => Some(root[1..].to_owned()),
        _ => Some(root.into_owned()),
    };
    roots.into_iter().filter_map(Value::text).filter_map(folder).collect()
}

fn turn_end(payload: &Object, event: Event) -> Option<TurnEnd> {
    let status = match event {
        Event::AfterAgentResponse => {
            let text = payload.text("text")?;
            return Some(TurnEnd::Answered(Redacted::non_empty(&text)));
        }
        Event::Stop => payload.text("status")?,
        // A scripted run has no other event for the end of its turn.
        Event::SessionEnd => payload.text("reason")?,
        _ => return None,
    };
    match &*status {
        "completed" if event == Event::Stop => Some(TurnEnd::Answered(None)),
        "aborted" => Some(TurnEnd::Interrupted),
        "error" => {
            let cause = payload.text("error_message").unwrap_or_default();
            if cause.contains(super::transcript::STOPPED) {
                return Some(TurnEnd::Interrupted);
            }
            Some(TurnEnd::Failed(Redacted::new(&cause)))
        }
        _ => None,
    }
}

fn action(payload: &Object, dir: Option<&str>) -> Option<Action> {
    let tool = payload.text("tool_name")?;
    Some(tools::action(&tool, payload.get("tool_input"), dir).unwrap_or_default())
}

fn printed(payload: &Object) -> Option<Printed> {
    if payload.flag("is_interrupt") || payload.is("failure_type", "permission_denied") {
        return None;
    }
    if let Some(message) = payload.owned("error_message") {
        return Some(Printed::ByFailure(message));
    }
    // A command's result is JSON inside a string.
    let output = payload.text("tool_output")?;
    let result = json::first(&output)?;
    let code = result.get("exitCode")?.raw();
    let streams = ["output", "stdout", "stderr"].into_iter().filter_map(|key| result.owned(key));
    Some(Printed::with_exit_code(code, &streams.collect::<Vec<_>>().join("\n")))
}
