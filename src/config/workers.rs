//! The settings of workers and of the relay, and the environment that a worker inherits.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fmt};

use super::source::{Source, variable};

/// Set in a worker's environment to its id. It also marks the processes that the worker starts.
pub const WORKER_VARIABLE: &str = "ORION_WORKER_ID";

/// The relay's key, and what describes the caller's own session or terminal.
const NOT_INHERITED: &[&str] = &[
    "ORION_RELAY_KEY",
    WORKER_VARIABLE,
    "AI_AGENT",
    "HOOK_PAYLOAD",
    "SESSION_ID",
    "COLUMNS",
    "LINES",
    "TERM",
    "TERM_PROGRAM",
    "TMUX",
    "TMUX_PANE",
];

#[derive(Clone, Debug)]
pub struct WorkerSettings {
    /// A program and its arguments, quoted as for a shell but never given to one.
    /// None for the host's own program.
    pub command: Option<String>,
    pub limit: usize,
    pub max_depth: u32,
    pub max_message_bytes: usize,
    /// How long a worker has to exit by itself.
    pub grace: Duration,
    /// The worker that this process runs in.
    pub inside: Option<String>,
    /// The session that `SESSION_ID` named when this process started. It may be out of date.
    pub host_session: Option<String>,
}

impl WorkerSettings {
    pub(super) fn read(source: &mut Source) -> Self {
        Self {
            command: source.text("worker_command"),
            limit: source.parsed("worker_limit").unwrap_or(8),
            max_depth: source.parsed("worker_depth").unwrap_or(2),
            max_message_bytes: source.parsed("worker_message_bytes").unwrap_or(64 << 10),
            grace: Duration::from_millis(
                source.parsed::<u32>("worker_grace_ms").unwrap_or(5000).into(),
            ),
            inside: variable(WORKER_VARIABLE),
            host_session: variable("SESSION_ID"),
        }
    }
}

#[derive(Clone)]
pub struct RelaySettings {
    pub url: Option<String>,
    pub key: Option<String>,
    pub roots: Vec<PathBuf>,
}

impl RelaySettings {
    pub(super) fn read(source: &mut Source) -> Self {
        Self {
            url: source.text("redis_url"),
            key: source.text("relay_key"),
            roots: source.paths("relay_roots"),
        }
    }
}

/// Leaves out the key and the URL, which may hold a password.
impl fmt::Debug for RelaySettings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("RelaySettings").field("roots", &self.roots).finish_non_exhaustive()
    }
}

/// This process's environment, as a worker and its keeper get it. They run in other folders, so a
/// relative `ORION_HOME` gives way to `home`.
/// `host_variables` are left out too.
pub fn inherited_environment(home: &Path, host_variables: &[&str]) -> Vec<(OsString, OsString)> {
    let mut inherited = Vec::new();
    for (name, value) in env::vars_os() {
        if NOT_INHERITED.iter().chain(host_variables).any(|dropped| name == *dropped) {
            continue;
        }
        if name == "ORION_HOME" && !value.is_empty() {
            inherited.push((name, home.into()));
        } else {
            inherited.push((name, value));
        }
    }
    inherited
}
