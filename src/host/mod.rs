//! The hosts: the programs that run our hooks. All that is particular to one is in its folder,
//! behind the `Host` trait. Outside those folders, only the list in this file names a host.

pub mod database;
pub mod event;
mod hook;
pub mod install;
pub mod memory;
pub mod protocol;
pub mod reply;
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

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::config::{Config, variable};
use crate::model::app_context::AppContext;
use crate::model::session::{HostName, Session, State};
use crate::platform::process::Process;
use crate::text::shell_word;
use crate::time::{MINUTE, Timestamp};
use event::{Dialect, PayloadFacts};
use install::Installer;
use memory::Memory;
use reply::Reply;
use terminal::Terminal;
use transcript::Transcripts;
use wire::json::Object;

/// Every host. Of two that recognise a payload or a transcript, the earlier one gets it.
pub const ALL: &[&dyn Host] = &[
    DEFAULT,
    &codex::Codex,
    &gemini::Gemini,
    &cursor::Cursor,
    &copilot::Copilot,
    &opencode::Opencode,
    RUNNER,
];

/// The host whose formats the others copy. It is assumed where nothing points to another.
pub const DEFAULT: &dyn Host = &claude::Claude;

/// The host that is assumed for a payload that names no event, as one written by hand.
const RUNNER: &dyn Host = &orion::Orion { base: DEFAULT };

/// How the built-in extractor asks a model one question.
pub use claude::oneshot;

/// A program that runs our hooks. No method has a default, so that the compiler asks the author
/// of a new host every question.
pub trait Host: Sync {
    fn description(&self) -> Description;

    /// Whether a payload shows that this host sent it.
    fn recognises(&self, payload: &Object) -> bool;

    /// Whether a payload shows that another program ran the hook from this host's settings.
    fn disowns(&self, payload: &Object) -> bool;

    /// `event` is the host's name for the event.
    fn read_payload(&self, payload: &Object, event: &str) -> Result<PayloadFacts>;

    /// Every folder that the session's window has open, where that can be several.
    fn open_folders(&self, _payload: &Object) -> Vec<String> {
        Vec::new()
    }

    /// Whether the payload is of a thread that the host runs for itself, and no person sees.
    fn is_helper_thread(&self, _payload: &Object) -> bool {
        false
    }

    /// For a host that shows a compaction only in its transcript.
    fn summary_finder(&self) -> Option<SummaryFinder> {
        None
    }

    /// What the hook prints, if anything.
    fn render_reply(&self, reply: &Reply, dialect: &Dialect) -> Option<String>;

    /// The host's process that ran this hook. A session ends when its process is gone, so a host
    /// needs no event for that.
    fn process(&self) -> Option<Process>;

    /// Whether a script gives the prompts. None if the transcript tells that instead.
    fn is_scripted(&self, process: Process) -> Option<bool>;

    /// Where [`Self::is_scripted`] does not know, what a hook can tell before the first prompt.
    fn seems_scripted(&self, _process: Option<Process>, _transcript: Option<&Path>) -> bool {
        false
    }

    /// The command that resumes a session when its id is appended. None if that would fail.
    fn resume_command(&self, transcript: &Path) -> Option<&'static str>;

    /// The command that starts a session in a terminal when its first prompt is appended.
    fn start_command(&self) -> Option<&'static str>;

    fn transcripts(&self) -> &dyn Transcripts;

    fn installer(&self) -> &dyn Installer;

    /// Whether a person will see the notice in this hook's reply.
    fn shows_notices(&self) -> bool;

    /// The notes that its agent keeps between sessions. None if we can read none.
    fn memory(&self) -> Option<&dyn Memory>;

    /// How to run it as a worker. None if it cannot be one.
    fn terminal(&self) -> Option<&dyn Terminal>;

    /// What the host's own data adds to every briefing, whichever host asks for it.
    fn app_context(&self, config: &Config, now: Timestamp) -> Option<AppContext>;
}

/// Gives a hash of the last compaction's summary in a transcript, from this byte on.
pub type SummaryFinder = fn(&Path, u64) -> io::Result<Option<String>>;

/// The fixed facts about a host.
pub struct Description {
    /// As it is stored, and given to `--host`.
    pub name: HostName,
    /// As people know it.
    pub title: &'static str,
    /// The variable that moves its settings and transcripts.
    pub folder_variable: &'static str,
    /// The variable that holds the folder in which it was started, if that is to beat a payload's
    /// `cwd`.
    pub project_variable: Option<&'static str>,
    /// The files at the top of a project that it gives its model.
    pub instruction_files: &'static [&'static str],
    /// A session can move to another folder, and its transcript says where each turn ran.
    pub can_change_folder: bool,
    /// The variables that describe one of its sessions. A worker does not inherit them.
    pub session_variables: &'static [&'static str],
    /// Its hooks may create our tables in an empty PostgreSQL database without being asked to.
    pub sets_up_empty_database: bool,
    /// It buffers its transcript, so a turn's last lines come after the hook that tells of its end.
    pub writes_transcript_late: bool,
    /// One process keeps many sessions, and says nothing when the person leaves one for another.
    pub holds_many_sessions: bool,
}

impl dyn Host {
    pub fn name(&self) -> HostName {
        self.description().name
    }

    pub fn title(&self) -> &'static str {
        self.description().title
    }

    fn launch_dir(&self) -> Option<String> {
        // A settings file may give it as `${name}`, which not every version fills in.
        variable(self.description().project_variable?).filter(|dir| !dir.starts_with("${"))
    }
}

/// Whether it is an application that keeps its own sessions in the database, as Orion is.
pub fn is_app(host: &dyn Host) -> bool {
    host.description().sets_up_empty_database
}

/// None for a host that only a later release knows.
pub fn named(name: HostName) -> Option<&'static dyn Host> {
    ALL.iter().copied().find(|host| host.name() == name)
}

/// The host that a payload shows to have sent it.
fn sender_of(payload: &Object) -> Option<&'static dyn Host> {
    ALL.iter().copied().find(|host| host.recognises(payload))
}

/// Whether a host was started with one of these flags.
fn has_flag(process: Process, flags: &[&str]) -> bool {
    let words = process.command_line();
    words.iter().any(|word| flags.contains(&word.split('=').next().unwrap_or_default()))
}

/// Reads the value of `--host`.
pub fn parse(text: &str) -> Result<&'static dyn Host> {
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
    ALL.iter().map(|host| host.name().to_string()).collect()
}

/// The folder in which the host of this process was started, if it tells.
pub fn launch_dir() -> Option<String> {
    ALL.iter().find_map(|host| host.launch_dir())
}

/// Where the hosts keep their transcripts.
pub fn transcript_folders(config: &Config) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for host in ALL {
        for folder in host.transcripts().folders(config) {
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
    }
    folders
}

/// The command that takes a session up again from the folder `here`; none once the host has
/// deleted its transcript.
pub fn resume_command(session: &Session, here: &str) -> Option<String> {
    let command = format!("{} {}", own_resume(session)?, shell_word(session.host_id().as_str()));
    if session.project != here && Path::new(&session.project).is_dir() {
        return Some(format!("cd {} && {command}", shell_word(&session.project)));
    }
    Some(command)
}

/// The command with which a session's own host reopens it when its id is appended, if it can.
pub fn own_resume(session: &Session) -> Option<&'static str> {
    let path = session.local.transcript.as_ref()?;
    if session.remote || transcript::size(path).is_none() || session.id.as_str().starts_with('-') {
        return None;
    }
    named(session.host?)?.resume_command(path)
}

/// Whether the session's host still runs it on this computer.
pub fn is_alive(session: &Session) -> bool {
    session.state != State::Ended
        && !session.remote
        && session.process.is_some_and(Process::is_alive)
}

pub fn writes_transcript_late(session: &Session) -> bool {
    session.host.and_then(named).is_some_and(|host| host.description().writes_transcript_late)
}

pub fn holds_many_sessions(session: &Session) -> bool {
    session.host.and_then(named).is_some_and(|host| host.description().holds_many_sessions)
}

/// Whether it has not ended, cannot be shown to be alive or dead, and was heard from lately.
pub fn may_be_running(session: &Session, now: Timestamp) -> bool {
    session.state != State::Ended
        && !session.process.is_some_and(Process::is_visible)
        && session.last_heartbeat > now - MINUTE * 5
}

/// The first host that can run as a worker, and how to drive it.
pub fn for_workers() -> Option<(HostName, &'static dyn Terminal)> {
    for host in ALL {
        if let Some(terminal) = host.terminal() {
            return Some((host.name(), terminal));
        }
    }
    None
}

/// The variables in which hosts describe one session to the programs that they start.
pub fn session_variables() -> Vec<&'static str> {
    ALL.iter().flat_map(|host| host.description().session_variables).copied().collect()
}
