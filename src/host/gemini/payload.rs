//! Gemini CLI's hook payloads and replies.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Gemini, prompt, tools};
use crate::host::event::{Dialect, PayloadFacts};
use crate::host::protocol::{self, Envelope, Notice, Protocol};
use crate::host::reply::{self, Reply};
use crate::host::wire::json::Object;
use crate::model::session::entry::Speaker;
use crate::model::session::evidence::Printed;
use crate::model::session::update::TurnEnd;
use crate::model::session::wait::{Dialog, Need};
use crate::text::block::RECORD_TAG;
use crate::text::fingerprint;
use crate::text::redact::Redacted;

impl Protocol for Gemini {
    fn read_payload(&self, payload: &Object, event: &str) -> Result<PayloadFacts> {
        let usual = protocol::usual_facts(payload, event)?;
        let subagent = starting_subagent(payload, event);
        Ok(PayloadFacts {
            envelope: Envelope { at: payload.time("timestamp"), ..usual.envelope },
            // At a resume it names a new, empty file, and then goes on writing to the old one.
            transcript: usual.transcript.filter(|_| !payload.is("source", "resume")),
            prompt: protocol::prompt(payload)?
                .and_then(|text| prompt::classify(&text, Speaker::Person)),
            // After `/clear` it runs the start's hooks, but shows only their notices.
            drops_context: payload.is("source", "clear")
                || (event == "BeforeTool" && (subagent.is_none() || !takes_addition(payload))),
            of_subagent: usual.of_subagent || subagent.is_some(),
            agent: subagent,
            turn_end: match event {
                "AfterAgent" => Some(TurnEnd::Answered(answer(payload))),
                _ => usual.turn_end,
            },
            tool: protocol::action(payload, tools::action),
            printed: printed(payload),
            notice: notice(payload),
            ..usual
        })
    }

    fn render_reply(&self, reply: &Reply, dialect: &Dialect) -> Option<String> {
        if let Some(reason) = &reply.refusal {
            return Some(json!({"decision": "deny", "reason": reason}).to_string());
        }
        if let (Some(arguments), Some(context)) = (&dialect.delegation, &reply.context) {
            return with_longer_task(arguments, context);
        }
        let event = dialect.event.as_str();
        let with_context =
            matches!(event, "BeforeAgent" | "AfterTool") || protocol::takes_context(event);
        reply::to_json(reply.nested_keys(event, with_context))
    }

    fn recognises(&self, payload: &Object) -> bool {
        let Some(event) = payload.text(protocol::EVENT_KEY) else { return false };
        let transcript = payload.text("transcript_path").unwrap_or_default();
        event.starts_with("Before")
            || event.starts_with("After")
            || transcript.contains("/chats/session-")
    }
}

/// Only its task reaches a subagent. The reply replaces all of the call's arguments.
fn with_longer_task(arguments: &str, context: &str) -> Option<String> {
    let mut input: Value = serde_json::from_str(arguments).ok()?;
    input["prompt"] = format!("{}\n\n{context}", input["prompt"].as_str()?).into();
    let output = json!({"hookEventName": "BeforeTool", "tool_input": input});
    Some(json!({"hookSpecificOutput": output}).to_string())
}

/// It calls every dialog a request for permission.
fn notice(payload: &Object) -> Notice {
    let details = payload.object("details");
    let asks =
        |text| Notice::NeedsInput(Redacted::assembled(text), Dialog::new(Need::Answer, None));
    let subject = match &*details.text("type").unwrap_or_default() {
        "ask_user" => return asks("Gemini CLI has a question"),
        "exit_plan_mode" => return asks("Gemini CLI proposes a plan"),
        "exec" => details.owned("command"),
        "edit" => details.text("filePath").map(|path| format!("Edit {path}")),
        _ => details.owned("toolDisplayName").or(details.owned("title")),
    };
    protocol::notice(payload, subject.as_deref())
}

/// It gives a subagent no id, so the call stands for one.
fn starting_subagent(payload: &Object, event: &str) -> Option<String> {
    if event != "BeforeTool" || !payload.is("tool_name", "invoke_agent") {
        return None;
    }
    let at = payload.text("timestamp").unwrap_or_default();
    Some(fingerprint(format!("{at} {}", payload.get("tool_input")?.raw())))
}

/// Hooks that run one after another each see the task as the one before left it.
fn takes_addition(payload: &Object) -> bool {
    let task = payload.object("tool_input").text("prompt");
    task.is_some_and(|task| !task.contains(&format!("</{RECORD_TAG}>")))
}

fn printed(payload: &Object) -> Option<Printed> {
    let output = payload.object("tool_response").text("llmContent")?;
    Some(match tools::exit_in(&output) {
        Some(exit) => Printed::with_exit_code(exit.code, exit.printed),
        // It leaves out an exit code of 0.
        None => Printed::BySuccess(output.split_once("Output: ")?.1.into()),
    })
}

/// A turn that died on an error ends with a placeholder.
fn answer(payload: &Object) -> Option<Redacted> {
    match &*payload.text("prompt_response")? {
        "[no response text]" => None,
        text => Redacted::non_empty(text),
    }
}
