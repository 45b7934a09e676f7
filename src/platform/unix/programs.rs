//! Running other programs.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group};

/// Runs a command line that the person wrote.
pub fn shell(line: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", line]);
    shell
}

/// Runs the command in place of this process. Returns only if it cannot be started.
pub fn exec(command: &mut Command) -> io::Error {
    command.exec()
}

/// Processes that are killed, with their children, when this is dropped or this process dies.
pub struct ProcessGroup {
    /// Waits on a pipe from us, and kills the group when that closes.
    leader: Child,
}

impl ProcessGroup {
    pub fn new() -> Result<Self> {
        let leader = shell("read _; kill -KILL 0")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .context("cannot start /bin/sh")?;
        Ok(Self { leader })
    }

    /// Starts the command as a member of the group.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.process_group(self.leader.id() as i32).spawn()
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.leader), Signal::KILL);
        let _ = self.leader.wait();
    }
}
