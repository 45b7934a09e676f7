//! Claude Code.

mod front_matter;
mod history;
mod memory;
pub mod oneshot;
mod payload;
mod prompt;
mod settings;
mod subagents;
mod terminal;
mod terminal_screen;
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
use crate::config::{Config, variable};
use crate::model::app_context::AppContext;
use crate::model::session::HostName;
use crate::platform::process::Process;
use crate::time::Timestamp;

const PROGRAM: &str = "claude";

const DESCRIPTION: Description = Description {
    name: HostName::new("claude"),
    title: "Claude Code",
    folder_variable: "CLAUDE_CONFIG_DIR",
    // A payload's `cwd` follows the agent's `cd`.
    project_variable: Some("CLAUDE_PROJECT_DIR"),
    instruction_files: &["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"],
    can_change_folder: true,
    session_variables: terminal::SESSION_VARIABLES,
    sets_up_empty_database: false,
    writes_transcript_late: false,
    holds_many_sessions: false,
};

pub struct Claude;

impl Host for Claude {
    fn description(&self) -> Description {
        DESCRIPTION
    }

    /// Others copy its payloads, so they have no mark. It gets those that no other host takes.
    fn recognises(&self, _: &Object) -> bool {
        false
    }

    fn disowns(&self, payload: &Object) -> bool {
        super::sender_of(payload).is_some() || payload::is_foreign(payload)
    }

    fn read_payload(&self, payload: &Object, event: &str) -> Result<PayloadFacts> {
        payload::read(payload, event)
    }

    fn render_reply(&self, reply: &Reply, dialect: &Dialect) -> Option<String> {
        let event = dialect.event.as_str();
        let with_context = protocol::takes_context(event);
        let ignores_flat_keys =
            matches!(event, "SessionStart" | "Stop" | "StopFailure" | "SessionEnd");
        let mut keys = serde_json::Map::new();
        if dialect.hook.is_lifecycle() && ignores_flat_keys {
            keys = reply.flat_keys(with_context);
        }
        keys.extend(reply.nested_keys(event, with_context));
        reply::to_json(keys)
    }

    fn process(&self) -> Option<Process> {
        match variable("CLAUDE_PID").and_then(|pid| pid.trim().parse().ok()) {
            Some(pid) => Some(Process::identify(pid)),
            None => Process::caller_named(PROGRAM),
        }
    }

    fn is_scripted(&self, _: Process) -> Option<bool> {
        None
    }

    fn seems_scripted(&self, _: Option<Process>, _: Option<&Path>) -> bool {
        !self.shows_notices()
    }

    fn resume_command(&self, _: &Path) -> Option<&'static str> {
        Some("claude --resume")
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

    /// Not under `claude -p` or an SDK.
    fn shows_notices(&self) -> bool {
        !variable("CLAUDE_CODE_ENTRYPOINT").is_some_and(|entry| entry.starts_with("sdk-"))
    }

    fn memory(&self) -> Option<&dyn Memory> {
        Some(self)
    }

    fn terminal(&self) -> Option<&dyn Terminal> {
        Some(&terminal::ClaudeTerminal)
    }

    fn app_context(&self, _: &Config, _: Timestamp) -> Option<AppContext> {
        None
    }
}
