//! GitHub Copilot CLI.

mod history;
mod payload;
mod prompt;
mod settings;
mod tools;
mod transcript;

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::event::{Dialect, PayloadFacts};
use super::install::Installer;
use super::memory::Memory;
use super::reply::{self, Reply};
use super::terminal::Terminal;
use super::transcript::Transcripts;
use super::wire::json::Object;
use super::{Description, Host};
use crate::config::Config;
use crate::model::app_context::AppContext;
use crate::model::session::HostName;
use crate::platform::process::Process;
use crate::time::Timestamp;

const PROGRAM: &str = "copilot";

const DESCRIPTION: Description = Description {
    name: HostName::new("copilot"),
    title: "Copilot CLI",
    folder_variable: "COPILOT_HOME",
    project_variable: None,
    instruction_files: &["AGENTS.md", ".github/copilot-instructions.md"],
    can_change_folder: false,
    session_variables: &["COPILOT_CLI", "COPILOT_PROJECT_DIR", "COPILOT_AGENT_SESSION_ID"],
    sets_up_empty_database: false,
    writes_transcript_late: true,
    holds_many_sessions: false,
};

pub struct Copilot;

impl Host for Copilot {
    fn description(&self) -> Description {
        DESCRIPTION
    }

    fn recognises(&self, payload: &Object) -> bool {
        payload::is_its_own(payload)
    }

    fn disowns(&self, payload: &Object) -> bool {
        payload::is_from_editor(payload)
    }

    fn read_payload(&self, payload: &Object, event: &str) -> Result<PayloadFacts> {
        payload::read(payload, event)
    }

    /// It has no way to show a notice.
    fn render_reply(&self, reply: &Reply, _: &Dialect) -> Option<String> {
        let mut keys = reply.refusal_keys();
        if let Some(context) = &reply.context {
            keys.insert("additionalContext".into(), json!(context));
        }
        reply::to_json(keys)
    }

    fn process(&self) -> Option<Process> {
        Process::caller_named(PROGRAM)
    }

    fn is_scripted(&self, process: Process) -> Option<bool> {
        Some(super::has_flag(process, &["-p", "--prompt"]))
    }

    fn resume_command(&self, _: &Path) -> Option<&'static str> {
        Some("copilot --resume")
    }

    fn start_command(&self) -> Option<&'static str> {
        Some("copilot --interactive")
    }

    fn transcripts(&self) -> &dyn Transcripts {
        self
    }

    fn installer(&self) -> &dyn Installer {
        self
    }

    fn shows_notices(&self) -> bool {
        false
    }

    fn memory(&self) -> Option<&dyn Memory> {
        None
    }

    fn terminal(&self) -> Option<&dyn Terminal> {
        None
    }

    fn app_context(&self, _: &Config, _: Timestamp) -> Option<AppContext> {
        None
    }
}
