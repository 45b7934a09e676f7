//! Orion, the desktop assistant. It runs another host's agent, but has a hook runner of its own.

mod app_db;
mod settings;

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

pub struct Orion {
    /// The host whose payload fields, transcripts and settings files it shares.
    pub base: &'static dyn Host,
}

impl Host for Orion {
    fn description(&self) -> Description {
        Description {
            name: HostName::new("orion"),
            title: "Orion",
            sets_up_empty_database: true,
            writes_transcript_late: false,
            ..self.base.description()
        }
    }

    /// Its payloads have no mark. It gets those that name no event.
    fn recognises(&self, _: &Object) -> bool {
        false
    }

    /// Agents run its entries too, and some spell the event's key in their own way.
    fn disowns(&self, payload: &Object) -> bool {
        super::sender_of(payload).is_some()
            || (payload.get("hookEventName").is_some() && payload.get("cwd").is_some())
    }

    /// Its runner has no event for a turn, so any payload may carry the last answer.
    fn read_payload(&self, payload: &Object, event: &str) -> Result<PayloadFacts> {
        let mut facts = self.base.read_payload(payload, event)?;
        facts.turn_end.get_or_insert_with(|| protocol::answered(payload));
        Ok(facts)
    }

    fn render_reply(&self, reply: &Reply, _: &Dialect) -> Option<String> {
        reply::to_json(reply.flat_keys(true))
    }

    fn process(&self) -> Option<Process> {
        None
    }

    fn is_scripted(&self, _: Process) -> Option<bool> {
        None
    }

    fn resume_command(&self, _: &Path) -> Option<&'static str> {
        None
    }

    fn start_command(&self) -> Option<&'static str> {
        None
    }

    fn transcripts(&self) -> &dyn Transcripts {
        self.base.transcripts()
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

    fn app_context(&self, config: &Config, now: Timestamp) -> Option<AppContext> {
        app_db::read(config, now)
    }
}
