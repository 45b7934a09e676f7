//! GitHub Copilot CLI.

mod history;
mod payload;
mod prompt;
mod settings;
mod tools;
mod transcript;

use anyhow::Result;
use serde_json::json;

use super::Host;
use super::event::{Dialect, PayloadFacts};
use super::protocol::Protocol;
use super::reply::{self, Reply};
use super::wire::json::Object;

const PROGRAM: &str = "copilot";
const FOLDER_VARIABLE: &str = "COPILOT_HOME";

pub const HOST: Host = Host {
    title: "Copilot CLI",
    start_command: Some("copilot --interactive"),
    resume_command: Some("copilot --resume"),
    script_flags: &["-p", "--prompt"],
    process_names: &[PROGRAM],
    folder_variable: Some(FOLDER_VARIABLE),
    session_variables: &["COPILOT_CLI", "COPILOT_PROJECT_DIR", "COPILOT_AGENT_SESSION_ID"],
    instruction_files: &["AGENTS.md", ".github/copilot-instructions.md"],
    has_notices: false,
    writes_transcript_late: true,
    line_kinds: "user.message assistant.message assistant.turn_start assistant.turn_end \
        system.message tool.execution_start tool.execution_complete abort session. \
        hook. subagent. permission.",
    ..Host::new("copilot", &Copilot, settings::SETTINGS)
};

struct Copilot;

impl Protocol for Copilot {
    fn read_payload(&self, payload: &Object, event: &str) -> Result<PayloadFacts> {
        payload::read(payload, event)
    }

    fn render_reply(&self, reply: &Reply, _: &Dialect) -> Option<String> {
        let mut keys = reply.refusal_keys();
        if let Some(context) = &reply.context {
            keys.insert("additionalContext".into(), json!(context));
        }
        reply::to_json(keys)
    }

    fn recognises(&self, payload: &Object) -> bool {
        payload::is_its_own(payload)
    }

    fn disowns(&self, payload: &Object) -> bool {
        payload::is_from_editor(payload)
    }
}
