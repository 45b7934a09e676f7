//! Codex.

mod history;
mod output;
mod payload;
mod prompt;
mod servers;
mod settings;
mod subagents;
mod tools;
mod transcript;

use std::path::Path;

use anyhow::Result;

use super::event::{Dialect, PayloadFacts};
use super::install::Installer;
use super::memory::Memory;
use super::reply::{self, Reply};
use super::terminal::Terminal;
use super::transcript::Transcripts;
use super::wire::json::Object;
use super::{Description, Host, protocol};
use crate::config::Config;
use crate::model::app_context::AppContext;
use crate::model::session::HostName;
use crate::platform::process::Process;
use crate::time::Timestamp;

const PROGRAM: &str = "codex";

const DESCRIPTION: Description = Description {
    name: HostName::new("codex"),
    title: "Codex",
    folder_variable: "CODEX_HOME",
    project_variable: None,
    instruction_files: &["AGENTS.md"],
    can_change_folder: true,
    session_variables: &[],
    sets_up_empty_database: false,
    writes_transcript_late: false,
    holds_many_sessions: false,
};

pub struct Codex;

impl Host for Codex {
    fn description(&self) -> Description {
        DESCRIPTION
    }

    fn recognises(&self, payload: &Object) -> bool {
        payload::is_its_own(payload)
    }

    fn disowns(&self, _: &Object) -> bool {
        false
    }

    fn read_payload(&self, payload: &Object, event: &str) -> Result<PayloadFacts> {
        payload::read(payload, event)
    }

    fn is_helper_thread(&self, payload: &Object) -> bool {
        payload.owned("transcript_path").is_none()
    }

    fn render_reply(&self, reply: &Reply, dialect: &Dialect) -> Option<String> {
        let event = dialect.event.as_str();
        reply::to_json(reply.nested_keys(event, protocol::takes_context(event)))
    }

    fn process(&self) -> Option<Process> {
        Process::caller_named(PROGRAM)
    }

    fn is_scripted(&self, _: Process) -> Option<bool> {
        None
    }

    fn seems_scripted(&self, process: Option<Process>, rollout: Option<&Path>) -> bool {
        rollout.and_then(transcript::is_of_script).unwrap_or_else(|| {
            let words = process.map(Process::command_line).unwrap_or_default();
            words.iter().any(|word| matches!(word.as_str(), "exec" | "e" | "mcp-server"))
        })
    }

    fn resume_command(&self, _: &Path) -> Option<&'static str> {
        Some("codex resume")
    }

    fn start_command(&self) -> Option<&'static str> {
        Some(PROGRAM)
    }

    fn transcripts(&self) -> &dyn Transcripts {
        self
    }

    fn installer(&self) -> &dyn Installer {
        self
    }

    fn shows_notices(&self) -> bool {
        true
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
