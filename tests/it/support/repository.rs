//! A real repository in the project's folder, and sessions that leave work in it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use chrono::{TimeDelta, Utc};
use serde_json::json;

use super::agent::Agent;
use super::transcript::Transcript;
use super::{Home, Run};

pub const TASK: &str = "Add tax to the cart total";
pub const ME: &str = "dev@example.com";
pub const COLLEAGUE: &str = "colleague@example.com";

/// Runs git in the project as one person, some hours ago.
pub struct Committer<'a> {
    home: &'a Home,
    email: &'a str,
    hours_ago: i64,
}

impl Home {
    /// The project is a repository with one old commit on `main`.
    pub fn with_repository() -> Self {
        let home = Self::new();
        home.write(".gitconfig", format!("[user]\nname = dev\nemail = {ME}\n"));
        home.me(500).git("init -b main");
        home.write("shop/notes.txt", "notes\n");
        home.me(500).commit("cart.py", "one\ntwo\nthree\nfour\nfive\n", "Begin");
        home.me(500).git("add -A");
        home.me(500).git("commit --amend --no-edit");
        home
    }

    pub fn me(&self, hours_ago: i64) -> Committer<'_> {
        Committer { home: self, email: ME, hours_ago }
    }

    pub fn colleague(&self, hours_ago: i64) -> Committer<'_> {
        Committer { home: self, email: COLLEAGUE, hours_ago }
    }

    /// A transcript that was given [`TASK`] on a branch, some hours ago.
    pub fn past_session(&self, branch: &str, hours_ago: i64) -> Transcript {
        let transcript = Transcript { age: TimeDelta::hours(hours_ago), ..self.transcript() };
        let message = json!({"role": "user", "content": TASK});
        transcript.line(json!({"type": "user", "gitBranch": branch, "message": message}));
        transcript
    }

    /// A session with hooks that was given [`TASK`].
    pub fn live_session(&self) -> Agent<'_> {
        let agent = self.agent();
        agent.start();
        agent.prompt(TASK);
        agent
    }

    /// Whether a new session is offered the thread.
    pub fn offers(&self, id: &str) -> bool {
        let briefing = self.agent().start();
        briefing.lines().any(|line| line.contains(&id[..8]) && line.starts_with("- **"))
    }

    /// Writes an executable shell script below the home.
    pub fn script(&self, path: &str, body: &str) -> PathBuf {
        let path = self.write(path, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }
}

impl Committer<'_> {
    /// Takes its arguments as a shell would.
    #[track_caller]
    pub fn git(&self, args: &str) -> String {
        let date = (Utc::now() - TimeDelta::hours(self.hours_ago)).to_rfc2822();
        let mut command = self.home.program("git");
        command.args(shlex::split(args).unwrap());
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_DATE"), &date);
            command.env(format!("GIT_{role}_EMAIL"), self.email);
        }
        Run::of(&mut command, "").ok().stdout
    }

    /// Commits one file, and returns what git printed.
    #[track_caller]
    pub fn commit(&self, file: &str, content: &str, subject: &str) -> String {
        self.home.write(self.home.project.join(file), content);
        self.git(&format!("add {file}"));
        self.git(&format!("commit -m '{subject}' {file}"))
    }
}

impl Transcript {
    /// A call of `git commit` that printed this.
    pub fn commits(&self, subject: &str, output: &str) -> &Self {
        let command = format!("git commit -m '{subject}'");
        self.calls("Bash", json!({"command": command})).result(output, false)
    }

    /// Leaves it in the middle of a turn.
    pub fn is_cut_off(&self) -> &Self {
        self.calls("Bash", json!({"command": "pytest -q"}))
    }
}
