//! Telling whether a process still lives, and what it is.

#[cfg(not(target_os = "linux"))]
mod portable;
#[cfg(target_os = "linux")]
mod procfs;

#[cfg(not(target_os = "linux"))]
use portable as table;
#[cfg(target_os = "linux")]
use procfs as table;
use serde::{Deserialize, Serialize};
use table::{command_line, environment, own_namespace, parent_id, pids, status};

use crate::text::phrases::is_among;
use crate::text::shell::program_name;

/// Parents can form a circle where pids are reused.
const MAX_DEPTH: usize = 16;
const SHELLS: &str = "sh|bash|dash|zsh|fish|cmd|powershell|pwsh";

/// A pid with its start time, which tells it from a later process that reuses the number.
#[derive(Clone, Copy, Debug, Eq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    pub started: i64,
    /// The pid namespace in which it was seen, if that is known. A container has its own.
    #[serde(default)]
    pub namespace: Option<u32>,
}

/// Not every stored process has its namespace, so that does not count.
impl PartialEq for Process {
    fn eq(&self, other: &Self) -> bool {
        self.pid == other.pid && self.started == other.started
    }
}

/// A process and the pid of its parent.
pub struct ProcessWithParent {
    pub process: Process,
    pub parent_pid: u32,
}

impl Process {
    /// A process that is already gone gets a start time that nothing matches.
    pub fn identify(pid: u32) -> Self {
        Self::seen_here(pid, status(pid).map_or(-1, |status| status.started))
    }

    fn seen_here(pid: u32, started: i64) -> Self {
        Self { pid, started, namespace: own_namespace() }
    }

    pub fn is_alive(self) -> bool {
        status(self.pid).is_some_and(|status| status.started == self.started)
    }

    /// One that cannot be seen is neither alive nor dead.
    pub fn is_dead(self) -> bool {
        !self.is_alive() && self.is_visible()
    }

    /// Whether its pid means here what it meant where it was seen.
    pub fn is_visible(self) -> bool {
        self.namespace.is_none() || self.namespace == own_namespace()
    }

    pub fn parent() -> Self {
        Self::identify(parent_id())
    }

    /// Asks it to exit. Does nothing to one that is gone.
    pub fn terminate(self) {
        self.stop(Stop::Ask);
    }

    /// Ends it at once. Does nothing to one that is gone.
    pub fn kill(self) {
        self.stop(Stop::Force);
    }

    fn stop(self, how: Stop) {
        if self.is_alive() {
            table::stop(self.pid, how);
        }
    }

    /// Every living process.
    pub fn all() -> Vec<ProcessWithParent> {
        let mut all = Vec::new();
        for pid in pids() {
            if let Some(status) = status(pid) {
                let process = Self::seen_here(pid, status.started);
                all.push(ProcessWithParent { process, parent_pid: status.parent });
            }
        }
        all
    }

    /// The processes below it that were started after another one, which may be gone.
    pub fn descendants_since(self, earlier: Self) -> Vec<Self> {
        // Until pids wrap around, a younger process has a higher one. That saves reading most.
        let are_ordered = cfg!(unix) && std::process::id() > earlier.pid;
        let is_below = |pid| {
            let parents = std::iter::successors(Some(pid), |&pid| Some(status(pid)?.parent));
            parents.skip(1).take(MAX_DEPTH).any(|parent| parent == self.pid)
        };
        let pids = pids().into_iter().filter(|&pid| !are_ordered || pid > earlier.pid);
        let younger = pids.map(Self::identify).filter(|process| process.started >= earlier.started);
        younger.filter(|process| is_below(process.pid)).collect()
    }

    /// Itself, and the processes of the session that it leads. None once it is gone, since its
    /// number may be reused.
    pub fn with_its_session(self) -> Vec<Self> {
        let mut members = Vec::new();
        for pid in pids() {
            let Some(status) = status(pid) else { continue };
            let process = Self::seen_here(pid, status.started);
            if process == self || status.session == self.pid {
                members.push(process);
            }
        }
        if self.is_alive() { members } else { Vec::new() }
    }

    /// Whether it was started with `NAME=value` in its environment.
    pub fn has_variable(self, assignment: &str) -> bool {
        environment(self.pid).iter().any(|entry| entry == assignment)
    }

    pub fn command_line(self) -> Vec<String> {
        command_line(self.pid)
    }

    /// Our parent, its parent, and so on.
    pub fn ancestors() -> impl Iterator<Item = Self> {
        let mut pid = parent_id();
        let mut child_started = i64::MAX;
        std::iter::from_fn(move || {
            let status = status(pid)?;
            // Windows keeps a dead parent's pid, which a younger process may have taken.
            // On macOS, the kernel is its own parent.
            if status.started > child_started || status.parent == pid {
                return None;
            }
            let ancestor = Self::seen_here(pid, status.started);
            (pid, child_started) = (status.parent, status.started);
            Some(ancestor)
        })
    }

    /// The nearest ancestor that is no shell, if it runs the named program directly or as a script.
    pub fn caller_named(program: &str) -> Option<Self> {
        for process in Self::ancestors() {
            let words = command_line(process.pid);
            let operands = words.iter().filter(|word| !word.starts_with("--"));
            let names: Vec<&str> = operands.take(2).map(|word| program_name(word)).collect();
            if names.iter().any(|name| name.starts_with(program)) {
                return Some(process);
            }
            if !is_among(&names.first()?.to_lowercase(), SHELLS) {
                break;
            }
        }
        None
    }
}

enum Stop {
    Ask,
    Force,
}

struct ProcessInfo {
    parent: u32,
    session: u32,
    started: i64,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reused_pid_is_not_alive() {
        let own = Process::identify(std::process::id());
        assert!(own.is_alive());
        assert!(!Process { started: own.started - 1, ..own }.is_alive());
    }
}
