//! The computer's name, and this process's share of its processors.

use rustix::process::{getpid, getsid, setpriority_process};
use rustix::time::{ClockId, clock_gettime};

/// Not the lowest priority, because a look-up may be waiting for this process.
const BACKGROUND_NICENESS: i32 = 10;

pub fn host_name() -> String {
    let name = rustix::system::uname().nodename().to_string_lossy().into_owned();
    match name.split_once('.') {
        // A Mac takes the domain of each network that it joins.
        Some((own_part, _domain)) if cfg!(target_os = "macos") => own_part.to_owned(),
        _ => name,
    }
}

/// The id of the user who runs this process. None for the superuser.
pub fn ordinary_user() -> Option<u32> {
    let user = rustix::process::geteuid();
    if user.is_root() { None } else { Some(user.as_raw()) }
}

/// Does its best: the priority may be lower already, and only Linux has scheduling groups.
pub fn lower_priority() {
    let _ = setpriority_process(None, BACKGROUND_NICENESS);
    // Where each session is a scheduling group, niceness counts only within the session.
    if cfg!(target_os = "linux") && getsid(None) == Ok(getpid()) {
        let _ = std::fs::write("/proc/self/autogroup", BACKGROUND_NICENESS.to_string());
    }
}

/// The processor time that the calling thread has used.
pub fn thread_cpu_seconds() -> i64 {
    clock_gettime(ClockId::ThreadCPUTime).tv_sec
}
