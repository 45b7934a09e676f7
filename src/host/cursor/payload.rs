//! Cursor's hook payloads. They are the same whichever settings file named the hook.

use std::borrow::Cow;

use anyhow::Result;

use super::{prompt, tools};
use crate::host::event::{Cause, PayloadFacts};
use crate::host::protocol::{self, Envelope, string_field};
use crate::host::transcript::is_subagents;
use crate::host::wire::json::{self, Object, Value};
use crate::model::session::entry::Action;
use crate::model::session::evidence::Printed;
use crate::model::session::update::TurnEnd;
use crate::text::redact::Redacted;

#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    Start,
    Prompt,
    BeforeTool,
    AfterTool,
    Answer,
    Stop,
    End,
    OfSubagent,
    Compaction,
    Other,
}

impl Event {
    /// The name may be the one in the other host's settings that it also reads.
    pub fn named(name: &str) -> Self {
        match name.to_ascii_lowercase().as_str() {
            "sessionstart" => Self::Start,
            "beforesubmitprompt" | "userpromptsubmit" => Self::Prompt,
            "pretooluse" => Self::BeforeTool,
            "posttooluse" | "posttoolusefailure" => Self::AfterTool,
            "afteragentresponse" => Self::Answer,
            "stop" => Self::Stop,
            "sessionend" => Self::End,
            "subagentstart" | "subagentstop" => Self::OfSubagent,
            "precompact" => Self::Compaction,
            _ => Self::Other,
        }
    }
}

/// Its variables are no sign, since every program in its terminal may inherit them.
pub fn is_its_own(payload: &Object) -> bool {
    payload.get("cursor_version").is_some()
        || (payload.get("conversation_id").is_some() && payload.get("workspace_roots").is_some())
}

pub fn read(payload: &Object, event: Event) -> Result<PayloadFacts> {
    let session = string_field(payload, &["conversation_id", protocol::SESSION_KEY])?;
    let dir = roots(payload).into_iter().next().or(payload.owned("cwd"));
    let transcript = protocol::transcript(payload)?;
    let is_subagents = transcript.as_ref().is_some_and(|path| is_subagents(path.as_ref()));
    Ok(PayloadFacts {
        transcript,
        prompt: protocol::prompt(payload)?.and_then(|text| prompt::classify(&text)),
        cause: if event == Event::Compaction { Cause::Compaction } else { Cause::Other },
        drops_context: matches!(event, Event::BeforeTool | Event::OfSubagent | Event::Compaction),
        of_subagent: event == Event::OfSubagent
            || (is_subagents && payload.get("tool_name").is_none()),
        agent: None,
        turn_end: turn_end(payload, event),
        awaits_agent: false,
        tool: action(payload, dir.as_deref()),
        printed: printed(payload),
        notice: protocol::Notice::Idle,
        envelope: Envelope { session, dir, at: None },
    })
}

/// The folders that are open. On Windows it writes `/c:/shop`.
pub fn roots(payload: &Object) -> Vec<String> {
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
        Event::Answer => {
            let text = payload.text("text")?;
            return Some(TurnEnd::Answered(Redacted::non_empty(&text)));
        }
        Event::Stop => payload.text("status")?,
        // A scripted run has no other event for the end of its turn.
        Event::End => payload.text("reason")?,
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
    Some(tools::action(&payload.text("tool_name")?, payload.get("tool_input"), dir))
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
    let result = json::objects(&output).next()?.ok()?;
    let code = result.get("exitCode")?.raw();
    let streams = ["output", "stdout", "stderr"].into_iter().filter_map(|key| result.owned(key));
    Some(Printed::with_exit_code(code, &streams.collect::<Vec<_>>().join("\n")))
}
