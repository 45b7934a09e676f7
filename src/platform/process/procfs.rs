//! Linux's processes, read from `/proc`.

use std::io::Read;
pub use std::os::unix::process::parent_id;

use rustix::process::{Pid, Signal, kill_process};

use super::{ProcessInfo, Stop};

pub fn status(pid: u32) -> Option<ProcessInfo> {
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

pub fn own_namespace() -> Option<u32> {
    static NAMESPACE: std::sync::OnceLock<Option<u32>> = std::sync::OnceLock::new();
    *NAMESPACE.get_or_init(|| {
        let link = std::fs::read_link("/proc/self/ns/pid").ok()?;
        link.to_str()?.strip_prefix("pid:[")?.strip_suffix(']')?.parse().ok()
    })
}

pub fn command_line(pid: u32) -> Vec<String> {
    proc_list(pid, "cmdline")
}

pub fn environment(pid: u32) -> Vec<String> {
    proc_list(pid, "environ")
}

pub fn pids() -> Vec<u32> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

fn proc_list(pid: u32, file: &str) -> Vec<String> {
    let bytes = std::fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
    String::from_utf8_lossy(&bytes).split('\0').map(str::to_owned).collect()
}

pub fn stop(pid: u32, how: Stop) {
    let signal = match how {
        Stop::Ask => Signal::TERM,
        Stop::Force => Signal::KILL,
    };
    if let Ok(pid) = i32::try_from(pid)
        && let Some(pid) = Pid::from_raw(pid)
    {
        let _ = kill_process(pid, signal);
    }
}
