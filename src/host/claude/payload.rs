//! Claude Code's hook payloads.

use anyhow::Result;

use super::{prompt, tools};
use crate::host::event::PayloadFacts;
use crate::host::protocol;
use crate::host::wire::json::Object;
use crate::model::session::entry::Speaker;

pub fn read(payload: &Object, event: &str) -> Result<PayloadFacts> {
    Ok(PayloadFacts {
        transcript: protocol::transcript(payload)?,
        prompt: protocol::prompt(payload)?
            .and_then(|text| prompt::classify(&text, Speaker::Person)),
        cause: protocol::cause(payload),
        drops_context: false,
        of_subagent: protocol::is_subagent_event(event),
        turn_end: protocol::turn_end(payload, event),
        awaits_agent: payload.objects("background_tasks").iter().any(is_running_agent),
        tool: payload.text("tool_name").map(|tool| tools::action(&tool, payload.get("tool_input"))),
        failure_output: if payload.flag("is_interrupt") { None } else { payload.owned("error") },
        request_for_input: protocol::request_for_input(payload),
    })
}

fn is_running_agent(task: &Object) -> bool {
    task.is("type", "subagent") && task.is("status", "running")
}
