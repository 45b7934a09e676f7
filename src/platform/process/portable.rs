//! The processes of macOS and Windows, which have no `/proc`.

use std::ffi::OsString;

use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind,
};

use super::{ProcessInfo, Stop};

pub fn status(pid: u32) -> Option<ProcessInfo> {
    inspect(pid, ProcessRefreshKind::nothing(), |process| ProcessInfo {
        parent: process.parent().map_or(0, Pid::as_u32),
        // On Windows, a session is all that a person runs after logging in.
        session: if cfg!(unix) { process.session_id().map_or(0, Pid::as_u32) } else { 0 },
        started: process.start_time() as i64,
    })
}

pub fn parent_id() -> u32 {
    status(std::process::id()).map_or(0, |own| own.parent)
}

pub fn own_namespace() -> Option<u32> {
    None
}

pub fn command_line(pid: u32) -> Vec<String> {
    let wanted = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
    inspect(pid, wanted, |process| texts(process.cmd())).unwrap_or_default()
}

pub fn environment(pid: u32) -> Vec<String> {
    let wanted = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
    inspect(pid, wanted, |process| texts(process.environ())).unwrap_or_default()
}

pub fn pids() -> Vec<u32> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing());
    system.processes().keys().map(|pid| pid.as_u32()).collect()
}

pub fn stop(pid: u32, how: Stop) {
    let signal = match how {
        Stop::Ask => Signal::Term,
        Stop::Force => Signal::Kill,
    };
    inspect(pid, ProcessRefreshKind::nothing(), |process| process.kill_with(signal));
}

/// None for a process that has ended.
fn inspect<T>(pid: u32, wanted: ProcessRefreshKind, read: impl FnOnce(&Process) -> T) -> Option<T> {
    let pid = Pid::from_u32(pid);
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, wanted);
    let process = system.process(pid)?;
    if process.status() == ProcessStatus::Zombie { None } else { Some(read(process)) }
}

fn texts(words: &[OsString]) -> Vec<String> {
    words.iter().map(|word| word.to_string_lossy().into_owned()).collect()
}
