//! Telling whether a process still lives, and what it is.

use std::os::unix::process::parent_id;
use std::path::Path;

use rustix::process::{Pid, Signal};
use serde::{Deserialize, Serialize};

use crate::text::phrases::is_among;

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
        self.signal(Signal::TERM);
    }

    /// Ends it at once. Does nothing to one that is gone.
    pub fn kill(self) {
        self.signal(Signal::KILL);
    }

    fn signal(self, signal: Signal) {
        if self.is_alive()
            && let Ok(pid) = i32::try_from(self.pid)
            && let Some(pid) = Pid::from_raw(pid)
        {
            let _ = rustix::process::kill_process(pid, signal);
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
        std::iter::from_fn(move || {
            let status = status(pid)?;
            Some(Self::seen_here(std::mem::replace(&mut pid, status.parent), status.started))
        })
    }

    /// The nearest ancestor that is no shell, if it runs the named program directly or as a script.
    pub fn caller_named(program: &str) -> Option<Self> {
        for process in Self::ancestors() {
            let words = command_line(process.pid);
            let operands = words.iter().filter(|word| !word.starts_with("--"));
            let names: Vec<String> = operands.take(2).map(|word| file_name(word)).collect();
            if names.iter().any(|name| name.starts_with(program)) {
                return Some(process);
            }
            if !is_among(names.first()?, "sh|bash|dash|zsh|fish") {
                break;
            }
        }
        None
    }
}

fn file_name(path: &str) -> String {
    Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

struct ProcessInfo {
    parent: u32,
    session: u32,
    started: i64,
}

#[cfg(target_os = "linux")]
fn status(pid: u32) -> Option<ProcessInfo> {
    use std::io::Read;

    // It comes whole in one read, and the fields that we need are well within this.
    let mut stat = [0; 512];
    let mut file = std::fs::File::open(format!("/proc/{pid}/stat")).ok()?;
    let length = file.read(&mut stat).ok()?;
    // The name, in brackets, may itself hold brackets and spaces.
    let stat = String::from_utf8_lossy(&stat[..length]);
    let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
    let [state, parent, _group, session, ..] = fields[..] else { return None };
    if state == "Z" || state == "X" {
        return None;
    }
    Some(ProcessInfo {
        parent: parent.parse().ok()?,
        session: session.parse().unwrap_or(0),
        started: fields.get(19)?.parse().ok()?,
    })
}

#[cfg(target_os = "linux")]
fn own_namespace() -> Option<u32> {
    static NAMESPACE: std::sync::OnceLock<Option<u32>> = std::sync::OnceLock::new();
    *NAMESPACE.get_or_init(|| {
        let link = std::fs::read_link("/proc/self/ns/pid").ok()?;
        link.to_str()?.strip_prefix("pid:[")?.strip_suffix(']')?.parse().ok()
    })
}

#[cfg(target_os = "linux")]
fn command_line(pid: u32) -> Vec<String> {
    proc_list(pid, "cmdline")
}

#[cfg(target_os = "linux")]
fn environment(pid: u32) -> Vec<String> {
    proc_list(pid, "environ")
}

#[cfg(target_os = "linux")]
fn pids() -> Vec<u32> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

#[cfg(target_os = "linux")]
fn proc_list(pid: u32, file: &str) -> Vec<String> {
    let bytes = std::fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
    String::from_utf8_lossy(&bytes).split('\0').map(str::to_owned).collect()
}

#[cfg(not(target_os = "linux"))]
fn own_namespace() -> Option<u32> {
    None
}

#[cfg(not(target_os = "linux"))]
fn inspect<T>(pid: u32, read: impl FnOnce(&sysinfo::Process) -> T) -> Option<T> {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};
    let (mut system, pid) = (System::new(), Pid::from_u32(pid));
    let details =
        ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always).with_environ(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, details);
    system.process(pid).filter(|process| process.status() != ProcessStatus::Zombie).map(read)
}

#[cfg(not(target_os = "linux"))]
fn status(pid: u32) -> Option<ProcessInfo> {
    inspect(pid, |process| ProcessInfo {
        parent: process.parent().map_or(0, sysinfo::Pid::as_u32),
        session: process.session_id().map_or(0, sysinfo::Pid::as_u32),
        started: process.start_time() as i64,
    })
}

#[cfg(not(target_os = "linux"))]
fn command_line(pid: u32) -> Vec<String> {
    inspect(pid, |process| {
        process.cmd().iter().map(|word| word.to_string_lossy().into_owned()).collect()
    })
    .unwrap_or_default()
}

#[cfg(not(target_os = "linux"))]
fn environment(pid: u32) -> Vec<String> {
    inspect(pid, |process| {
        process.environ().iter().map(|entry| entry.to_string_lossy().into_owned()).collect()
    })
    .unwrap_or_default()
}

#[cfg(not(target_os = "linux"))]
fn pids() -> Vec<u32> {
    let mut system = sysinfo::System::new();
    system.refresh_processes_specifics(
        sysinfo::ProcessesToUpdate::All,
        true,
        sysinfo::ProcessRefreshKind::nothing(),
    );
    system.processes().keys().map(|pid| pid.as_u32()).collect()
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
