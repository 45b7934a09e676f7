//! Gemini CLI.

mod chats;
mod compression;
mod history;
mod payload;
mod prompt;
mod settings;
mod tools;
mod transcript;

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::event::{Dialect, PayloadFacts};
use super::install::Installer;
use super::memory::Memory;
use super::reply::{self, Reply};
use super::terminal::Terminal;
use super::transcript::Transcripts;
use super::wire::json::Object;
use super::{Description, Host, SummaryFinder, protocol};
use crate::config::Config;
use crate::model::app_context::AppContext;
use crate::model::session::HostName;
use crate::platform::process::Process;
use crate::time::Timestamp;

const PROGRAM: &str = "gemini";

const DESCRIPTION: Description = Description {
    name: HostName::new("gemini"),
    title: "Gemini CLI",
    folder_variable: "GEMINI_CLI_HOME",
    project_variable: None,
    instruction_files: &["GEMINI.md"],
    can_change_folder: false,
    session_variables: &["GEMINI_PROJECT_DIR", "GEMINI_SESSION_ID"],
    sets_up_empty_database: false,
    writes_transcript_late: false,
    holds_many_sessions: false,
};

pub struct Gemini;

impl Host for Gemini {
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

    fn summary_finder(&self) -> Option<SummaryFinder> {
        Some(compression::last_summary)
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

    fn process(&self) -> Option<Process> {
        Process::caller_named(PROGRAM)
    }

    /// Neither its payloads nor its chats say that a script gave the prompt; its command line does.
    fn is_scripted(&self, process: Process) -> Option<bool> {
        Some(super::has_flag(process, &["-p", "--prompt"]))
    }

    fn resume_command(&self, transcript: &Path) -> Option<&'static str> {
        if chats::can_be_resumed(transcript) { Some("gemini --resume") } else { None }
    }

    fn start_command(&self) -> Option<&'static str> {
        Some("gemini --prompt-interactive")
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

/// Only its task reaches a subagent. The reply replaces all of the call's arguments.
fn with_longer_task(arguments: &str, context: &str) -> Option<String> {
    let mut input: Value = serde_json::from_str(arguments).ok()?;
    input["prompt"] = format!("{}\n\n{context}", input["prompt"].as_str()?).into();
    let output = json!({"hookEventName": "BeforeTool", "tool_input": input});
    Some(json!({"hookSpecificOutput": output}).to_string())
}
