//! Cursor: the editor's agent, and `cursor-agent` in a terminal.

mod history;
mod payload;
mod projects;
mod prompt;
mod settings;
mod tools;
mod transcript;

use std::path::Path;

use anyhow::Result;
use serde_json::{Map, json};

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
use payload::Event;

const PROGRAM: &str = "cursor-agent";
const PROJECT_VARIABLE: &str = "CURSOR_PROJECT_DIR";
/// How the names of the editor's and the terminal client's processes begin.
const PROCESS_NAMES: [&str; 3] = ["cursor", "Cursor", "agent"];

const DESCRIPTION: Description = Description {
    name: HostName::new("cursor"),
    title: "Cursor",
    folder_variable: "CURSOR_DATA_DIR",
    project_variable: Some(PROJECT_VARIABLE),
    instruction_files: &["AGENTS.md"],
    can_change_folder: false,
    session_variables: &[PROJECT_VARIABLE, "CURSOR_TRANSCRIPT_PATH"],
    sets_up_empty_database: false,
    writes_transcript_late: false,
    holds_many_sessions: true,
};

pub struct Cursor;

impl Host for Cursor {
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
        payload::read(payload, Event::named(event))
    }

    fn open_folders(&self, payload: &Object) -> Vec<String> {
        payload::roots(payload)
    }

    /// Before a tool, an answer that it does not expect would block the call.
    fn render_reply(&self, reply: &Reply, dialect: &Dialect) -> Option<String> {
        if let Some(reason) = &reply.refusal {
            let keys =
                json!({"permission": "deny", "agent_message": reason, "user_message": reason});
            return Some(keys.to_string());
        }
        let context = reply.context.as_ref()?;
        let mut keys = Map::new();
        match Event::named(&dialect.event) {
            Event::Start | Event::AfterTool => {}
            Event::Prompt => {
                keys.insert("continue".into(), json!(true));
            }
            _ => return None,
        }
        keys.insert("additional_context".into(), json!(context));
        reply::to_json(keys)
    }

    fn process(&self) -> Option<Process> {
        PROCESS_NAMES.into_iter().find_map(Process::caller_named)
    }

    fn is_scripted(&self, process: Process) -> Option<bool> {
        Some(super::has_flag(process, &["-p", "--print"]))
    }

    fn resume_command(&self, transcript: &Path) -> Option<&'static str> {
        if projects::is_from_terminal(transcript) { Some("cursor-agent --resume") } else { None }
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
