//! The hosts: the programs that run our hooks. All that is particular to one is in its folder,
//! behind one `Host` constant. Outside those folders, only the list in this file names a host.

pub mod database;
mod description;
pub mod event;
mod hook;
pub mod install;
pub mod kinds;
pub mod memory;
pub mod protocol;
pub mod reply;
pub mod resume;
mod runner;
pub mod terminal;
pub mod transcript;
pub mod wire;

mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod opencode;
mod orion;

use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::config::Config;
use crate::model::session::{HostName, Session, State};
use crate::platform::process::Process;
use crate::time::{MINUTE, Timestamp};
pub use description::Host;
pub use resume::resume_command;
use terminal::Terminal;
use wire::json::Object;

/// Every host. Of two that recognise a payload or a transcript, the earlier one gets it.
pub static ALL: &[&Host] =
    &[DEFAULT, &codex::HOST, &gemini::HOST, &cursor::HOST, &copilot::HOST, &opencode::HOST, RUNNER];

/// The host whose formats the others copy. It is assumed where nothing points to another.
pub const DEFAULT: &Host = &claude::HOST;

/// The host that is assumed for a payload that names no event, as one written by hand.
const RUNNER: &Host = &orion::HOST;

/// How the built-in extractor asks a model one question.
pub use claude::oneshot;

/// None for a host that only a later release knows.
pub fn named(name: HostName) -> Option<&'static Host> {
    ALL.iter().copied().find(|host| host.name == name)
}

/// The host that a payload shows to have sent it.
fn sender_of(payload: &Object) -> Option<&'static Host> {
    ALL.iter().copied().find(|host| host.protocol.recognises(payload))
}

/// Reads the value of `--host`.
pub fn parse(text: &str) -> Result<&'static Host> {
    match text.parse().ok().and_then(named) {
        Some(host) => Ok(host),
        None => bail!("unknown host {text:?}; use one of: {}", names().join(", ")),
    }
}

/// The values of `--host` for a help text: "a, b or c".
pub fn choices() -> String {
    let mut names = names();
    let last = names.pop().unwrap_or_default();
    format!("{} or {last}", names.join(", "))
}

fn names() -> Vec<String> {
    ALL.iter().map(|host| host.name.to_string()).collect()
}

/// The folder in which the host of this process was started, if it tells.
pub fn launch_dir() -> Option<String> {
    ALL.iter().find_map(|host| host.launch_dir())
}

/// Where the hosts keep their transcripts.
pub fn transcript_folders(config: &Config) -> Vec<PathBuf> {
    let owners = ALL.iter().filter(|host| !host.settings.is_guest);
    owners.flat_map(|host| host.transcript_places(&config.hosts)).collect()
}

/// Whether the session's host still runs it on this computer.
pub fn is_alive(session: &Session) -> bool {
    session.state != State::Ended
        && !session.remote
        && session.process.is_some_and(Process::is_alive)
        && !database::is_idle_in_service(session)
}

pub fn writes_transcript_late(session: &Session) -> bool {
    session.host.and_then(named).is_some_and(|host| host.writes_transcript_late)
}

pub fn holds_many_sessions(session: &Session) -> bool {
    session.host.and_then(named).is_some_and(|host| host.holds_many_sessions)
}

/// Whether it has not ended, cannot be shown to be alive or dead, and was heard from lately.
pub fn may_be_running(session: &Session, now: Timestamp) -> bool {
    session.state != State::Ended
        && !session.process.is_some_and(Process::is_visible)
        && session.last_heartbeat > now - MINUTE * 5
}

/// The first host that can run as a worker, and how to drive it.
pub fn for_workers() -> Option<(HostName, &'static Terminal)> {
    ALL.iter().find_map(|host| Some((host.name, host.terminal?)))
}

/// The variables in which hosts describe one session to the programs that they start.
pub fn session_variables() -> Vec<&'static str> {
    ALL.iter().flat_map(|host| host.session_variables).copied().collect()
}
