//! Cursor: the editor's agent, and `cursor-agent` in a terminal.

mod history;
mod payload;
mod projects;
mod prompt;
mod settings;
mod tools;
mod transcript;

use anyhow::Result;
use serde_json::json;

use super::Host;
use super::event::{Dialect, PayloadFacts};
use super::protocol::Protocol;
use super::reply::Reply;
use super::wire::json::Object;
use payload::Event;

const PROGRAM: &str = "cursor-agent";
const FOLDER_VARIABLE: &str = "CURSOR_DATA_DIR";
const PROJECT_VARIABLE: &str = "CURSOR_PROJECT_DIR";

pub const HOST: Host = Host {
    title: "Cursor",
    start_command: Some(PROGRAM),
    resume_command: Some("cursor-agent --resume"),
    script_flags: &["-p", "--print"],
    process_names: &["cursor", "Cursor", "agent"],
    folder_variable: Some(FOLDER_VARIABLE),
    project_variable: Some(PROJECT_VARIABLE),
    session_variables: &[PROJECT_VARIABLE, "CURSOR_TRANSCRIPT_PATH"],
    has_notices: false,
    holds_many_sessions: true,
    line_kinds: "user assistant turn_ended metadata",
    ..Host::new("cursor", &Cursor, settings::SETTINGS)
};

struct Cursor;

impl Protocol for Cursor {
    fn read_payload(&self, payload: &Object, event: &str) -> Result<PayloadFacts> {
        payload::read(payload, Event::named(event))
    }

    /// Before a tool, an answer that it does not expect would block the call. On Windows, so may none.
    fn render_reply(&self, reply: &Reply, dialect: &Dialect) -> Option<String> {
        if let Some(reason) = &reply.refusal {
            let keys =
                json!({"permission": "deny", "agent_message": reason, "user_message": reason});
            return Some(keys.to_string());
        }
        match (&reply.context, Event::named(&dialect.event)) {
            (Some(text), Event::Start | Event::AfterTool) => {
                Some(json!({"additional_context": text}).to_string())
            }
            (Some(text), Event::Prompt) => {
                Some(json!({"continue": true, "additional_context": text}).to_string())
            }
            _ => cfg!(windows).then(|| "{}".into()),
        }
    }

    fn recognises(&self, payload: &Object) -> bool {
        payload::is_its_own(payload)
    }

    /// The terminal client's version is a date.
    fn may_drop_start(&self, payload: &Object) -> bool {
        payload.text("cursor_version").is_some_and(|version| version.find('.') != Some(4))
    }

    fn open_folders(&self, payload: &Object) -> Vec<String> {
        payload::roots(payload)
    }
}
