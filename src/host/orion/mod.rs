//! Orion, the desktop assistant. It runs another host's agent, but has a hook runner of its own.

mod app_db;

use anyhow::Result;
use serde_json::json;

use super::event::Moment::{End, Prompt, Start};
use super::event::{Dialect, PayloadFacts};
use super::install::Settings;
use super::install::command_hooks::CommandHooks;
use super::install::events::on;
use super::protocol::{self, Protocol};
use super::reply::{self, Reply};
use super::wire::json::Object;
use super::{DEFAULT, Host};
use crate::model::session::HostName;

/// It shares the default host's payload fields, transcripts and settings files. Its payloads have
/// no mark, so it gets those that name no event.
pub const HOST: Host = Host {
    name: HostName::new("orion"),
    title: "Orion",
    start_command: None,
    resume_command: None,
    pid_variable: None,
    process_names: &[],
    has_notices: false,
    is_app: true,
    settings: Settings {
        is_guest: true,
        attachment: &HOOKS,
        tool_approvals: None,
        advice: Some("Claude Code reads this file too, and warns of these flat entries."),
        ..DEFAULT.settings
    },
    protocol: &Orion,
    memory: None,
    terminal: None,
    app_context: app_db::read,
    ..*DEFAULT
};

const HOOKS: CommandHooks = CommandHooks {
    events: &[on("SessionStart", &[Start]), on("UserPromptSubmit", &[Prompt]), on("Stop", &[End])],
    grouped: false,
    handler: |command, timed| json!({"command": command, "timeout": timed.seconds * 1000}),
    ..CommandHooks::USUAL
};

struct Orion;

impl Protocol for Orion {
    /// Its runner has no event for a turn, so any payload may carry the last answer.
    fn read_payload(&self, payload: &Object, event: &str) -> Result<PayloadFacts> {
        let mut facts = DEFAULT.protocol.read_payload(payload, event)?;
        facts.turn_end.get_or_insert_with(|| protocol::answered(payload));
        Ok(facts)
    }

    fn render_reply(&self, reply: &Reply, _: &Dialect) -> Option<String> {
        reply::to_json(reply.flat_keys(true))
    }

    /// Agents run its entries too, and some spell the event's key in their own way.
    fn disowns(&self, payload: &Object) -> bool {
        super::sender_of(payload).is_some()
            || (payload.get("hookEventName").is_some() && payload.get("cwd").is_some())
    }
}
