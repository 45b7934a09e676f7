//! Gemini CLI.

mod chats;
mod compression;
mod history;
mod payload;
mod policy;
mod prompt;
mod settings;
mod tools;
mod transcript;

use anyhow::Result;
use serde_json::{Value, json};

use super::Host;
use super::event::{Dialect, PayloadFacts};
use super::protocol::{self, Protocol};
use super::reply::{self, Reply};
use super::wire::json::Object;

const PROGRAM: &str = "gemini";
const FOLDER_VARIABLE: &str = "GEMINI_CLI_HOME";

pub const HOST: Host = Host {
    title: "Gemini CLI",
    start_command: Some("gemini --prompt-interactive"),
    resume_command: Some("gemini --resume"),
    script_flags: &["-p", "--prompt"],
    process_names: &[PROGRAM],
    folder_variable: Some(FOLDER_VARIABLE),
    session_variables: &["GEMINI_PROJECT_DIR", "GEMINI_SESSION_ID"],
    instruction_files: &["GEMINI.md"],
    line_kinds: "user gemini info warning error sessionId $set $patch $rewindTo",
    transcript_depth: 1,
    ..Host::new("gemini", &Gemini, settings::SETTINGS)
};

struct Gemini;

impl Protocol for Gemini {
    fn read_payload(&self, payload: &Object, event: &str) -> Result<PayloadFacts> {
        payload::read(payload, event)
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
        payload::is_its_own(payload)
    }
}

/// Only its task reaches a subagent. The reply replaces all of the call's arguments.
fn with_longer_task(arguments: &str, context: &str) -> Option<String> {
    let mut input: Value = serde_json::from_str(arguments).ok()?;
    input["prompt"] = format!("{}\n\n{context}", input["prompt"].as_str()?).into();
    let output = json!({"hookEventName": "BeforeTool", "tool_input": input});
    Some(json!({"hookSpecificOutput": output}).to_string())
}
