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

use anyhow::Result;

use super::Host;
use super::event::{Dialect, PayloadFacts};
use super::protocol::Protocol;
use super::reply::{self, Reply};
use super::wire::json::Object;
use crate::platform::process::Process;

const PROGRAM: &str = "opencode";
const FOLDER_VARIABLE: &str = "OPENCODE_CONFIG_DIR";
const PID_VARIABLE: &str = "OPENCODE_PID";

pub const HOST: Host = Host {
    start_command: Some("opencode --prompt"),
    resume_command: Some("opencode --session"),
    pid_variable: Some(PID_VARIABLE),
    folder_variable: Some(FOLDER_VARIABLE),
    session_variables: &[PID_VARIABLE],
    holds_many_sessions: true,
    line_kinds: "user assistant synthetic idle compaction \
        text reasoning tool step-start step-finish patch file",
    ..Host::new::<transcript::Decoder>("opencode", &Opencode, settings::SETTINGS)
};

struct Opencode;

impl Protocol for Opencode {
    fn read_payload(&self, payload: &Object, event: &str) -> Result<PayloadFacts> {
        payload::read(payload, event)
    }

    /// The plugin keeps any event's context until the model can be given it.
    fn render_reply(&self, reply: &Reply, dialect: &Dialect) -> Option<String> {
        reply::to_json(reply.nested_keys(&dialect.event, true))
    }

    /// In version 2 the process is a server, so the plugin tells.
    fn is_scripted(&self, process: Process, payload: &Object) -> Option<bool> {
        let is_run = process.command_line().get(1).is_some_and(|subcommand| subcommand == "run");
        Some(is_run || payload.flag("scripted"))
    }
}
