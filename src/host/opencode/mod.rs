//! opencode. It runs no commands on its events, so a plugin of ours does that. Its history is one
//! SQLite database.

mod commands;
mod database;
mod history;
mod payload;
mod plugin;
mod prompt;
mod rows;
mod servers;
mod settings;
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
use super::{Description, Host};
use crate::config::{Config, variable};
use crate::model::app_context::AppContext;
use crate::model::session::HostName;
use crate::platform::process::Process;
use crate::time::Timestamp;

const PROGRAM: &str = "opencode";
const PID_VARIABLE: &str = "OPENCODE_PID";

const DESCRIPTION: Description = Description {
    name: HostName::new("opencode"),
    title: "opencode",
    folder_variable: "OPENCODE_CONFIG_DIR",
    project_variable: None,
    instruction_files: &["AGENTS.md"],
    can_change_folder: false,
    session_variables: &[PID_VARIABLE],
    sets_up_empty_database: false,
    writes_transcript_late: false,
    holds_many_sessions: true,
};

pub struct Opencode;

impl Host for Opencode {
    fn description(&self) -> Description {
        DESCRIPTION
    }

    /// Our plugin always passes `--host`.
    fn recognises(&self, _: &Object) -> bool {
        false
    }

    fn disowns(&self, _: &Object) -> bool {
        false
    }

    fn read_payload(&self, payload: &Object, event: &str) -> Result<PayloadFacts> {
        payload::read(payload, event)
    }

    /// The plugin keeps any event's context until the model can be given it.
    fn render_reply(&self, reply: &Reply, dialect: &Dialect) -> Option<String> {
        reply::to_json(reply.nested_keys(&dialect.event, true))
    }

    fn process(&self) -> Option<Process> {
        Some(Process::identify(variable(PID_VARIABLE)?.parse().ok()?))
    }

    fn is_scripted(&self, process: Process) -> Option<bool> {
        Some(process.command_line().get(1).is_some_and(|subcommand| subcommand == "run"))
    }

    fn resume_command(&self, _: &Path) -> Option<&'static str> {
        Some("opencode --session")
    }

    fn start_command(&self) -> Option<&'static str> {
        Some("opencode --prompt")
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
