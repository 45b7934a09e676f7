//! The tmux server that is private to one home. Callers' text never appears among tmux's arguments,
//! where `;` and `#{…}` have a meaning, and no command goes through a shell.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::config::{Config, variable};
use crate::host::terminal::{CursorPosition, Screen, Terminal};
use crate::model::session::SessionId;
use crate::platform::process::Process;

const SOCKET: &str = "tmux.sock";
/// A socket's address holds about this many bytes.
const MAX_SOCKET_PATH: usize = 100;
const START_ATTEMPTS: usize = 5;

/// One worker's tmux session.
pub struct TmuxSession<'a> {
    home: &'a Path,
    name: String,
}

impl<'a> TmuxSession<'a> {
    pub fn of(config: &'a Config, worker: &SessionId) -> Self {
        Self { home: &config.home, name: worker.to_string() }
    }

    /// Runs a command of two or more words, which tmux starts without a shell.
    /// Its screen outlives it until [`TmuxSession::close_on_exit`], to show why it did not start.
    pub fn open(&self, command: &[&OsStr]) -> Result<Process> {
        let pane = self.pane();
        let create = ["new-session", "-dP", "-F", "#{pane_pid}", "-s", &self.name];
        let size = ["-x", "160", "-y", "50", "--"];
        let after = [";", "set-option", "-w", "-t", &pane, "remain-on-exit", "on"];
        let args =
            [&create.map(OsStr::new)[..], &size.map(OsStr::new), command, &after.map(OsStr::new)]
                .concat();
        let mut pid = self.run(&args, "");
        // A server that has just lost its last session takes a client, then exits on it.
        for _ in 1..START_ATTEMPTS {
            if pid.is_ok() {
                break;
            }
            pid = self.run(&args, "");
        }
        Ok(Process::identify(pid?.trim().parse().context("tmux started no session")?))
    }

    pub fn close_on_exit(&self) -> Result<()> {
        self.run(&["set-option", "-w", "-t", &self.pane(), "remain-on-exit", "off"], "").map(drop)
    }

    /// Fails unless the pane is the agent's: someone who attached may have put a shell in its
    /// place.
    pub fn look(&self, agent: Process, terminal: &Terminal) -> Result<Screen> {
        let pane = self.pane();
        let facts = "#{pane_pid} #{cursor_x} #{cursor_y} #{cursor_flag} #{pane_in_mode}";
        let output = self.run(
            &["display-message", "-p", "-t", &pane, facts, ";", "capture-pane", "-p", "-t", &pane],
            "",
        )?;
        let (facts, text) = output.split_once('\n').unwrap_or_default();
        let facts: Vec<usize> = facts.split(' ').filter_map(|fact| fact.parse().ok()).collect();
        let [pid, column, row, visible, modes] = facts[..] else {
            bail!("tmux did not describe the pane")
        };
        ensure!(pid == agent.pid as usize, "the worker's pane has been moved");
        if modes > 0 {
            return Ok((terminal.read_screen)(text, None));
        }
        Ok((terminal.read_screen)(
            text,
            Some(CursorPosition { column, row, visible: visible == 1 }),
        ))
    }

    /// All that the pane has shown, scrolled away or not.
    pub fn history(&self) -> Result<String> {
        self.run(&["capture-pane", "-pJ", "-S", "-", "-t", &self.pane()], "")
    }

    pub fn paste(&self, text: &str) -> Result<()> {
        let load = ["load-buffer", "-b", &self.name, "-", ";"];
        let paste = ["paste-buffer", "-dpr", "-b", &self.name, "-t", &self.pane()];
        self.run(&[&load[..], &paste].concat(), text).map(drop)
    }

    pub fn press_enter(&self) -> Result<()> {
        self.run(&["send-keys", "-t", &self.pane(), "Enter"], "").map(drop)
    }

    /// Does nothing if the session is gone.
    pub fn close(&self) {
        if let Err(error) = self.run(&["kill-session", "-t", &self.session()], "") {
            tracing::debug!("{error:#}");
        }
    }

    /// The command that shows the session in the caller's own terminal.
    pub fn attach(&self) -> Command {
        let mut tmux = self.tmux();
        tmux.env_remove("TMUX").env_remove("ORION_RELAY_KEY").args([
            "attach-session",
            "-E",
            "-t",
            &self.session(),
        ]);
        tmux
    }

    /// Without `=`, tmux would take a name that is gone as the start of another.
    fn session(&self) -> String {
        format!("={}", self.name)
    }

    fn pane(&self) -> String {
        format!("{}:0.0", self.session())
    }

    fn tmux(&self) -> Command {
        let mut socket = self.home.join(SOCKET);
        if socket.as_os_str().len() > MAX_SOCKET_PATH {
            socket = SOCKET.into();
        }
        let mut tmux = Command::new("tmux");
        tmux.current_dir(self.home).args(["-u", "-f", "/dev/null", "-S"]).arg(socket);
        tmux
    }

    /// The server keeps the environment of whoever starts it, so it is given next to none.
    fn run(&self, args: &[impl AsRef<OsStr>], input: &str) -> Result<String> {
        let mut tmux = self.tmux();
        tmux.env_clear().env("ORION_HOME", self.home);
        if let Some(path) = variable("PATH") {
            tmux.env("PATH", path);
        }
        tmux.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = tmux.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                anyhow!("workers need tmux, which is not on PATH; install it")
            }
            _ => anyhow!("cannot run tmux: {error}"),
        })?;
        let written = match child.stdin.take() {
            Some(mut stdin) => stdin.write_all(input.as_bytes()),
            None => Ok(()),
        };
        let output = child.wait_with_output()?;
        ensure!(
            output.status.success(),
            "tmux failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        written?;
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn closing_a_session_that_is_gone_spares_one_with_a_longer_name() {
        let home = tempfile::tempdir().unwrap();
        let terminal = |name: &str| TmuxSession { home: home.path(), name: name.into() };
        let w10 = terminal("w10").open(&["sleep".as_ref(), "600".as_ref()]).unwrap();
        terminal("w1").close();
        let pasted = terminal("w1").paste("text");
        let survived = terminal("w10").look(w10, crate::host::for_workers().unwrap().1);
        terminal("w10").close();
        assert!(pasted.is_err() && survived.is_ok());
    }
}
