//! Stands in for Claude Code: a live process, a transcript, and the hooks of each event.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::transcript::Transcript;
use super::{Home, Run};

pub struct Agent<'a> {
    home: &'a Home,
    pub transcript: Transcript,
    /// Where the host was started. It stays when the transcript's folder moves.
    project: PathBuf,
    process: Child,
}

impl Home {
    /// A session in the project that has fired no hook yet.
    pub fn agent(&self) -> Agent<'_> {
        self.agent_in(&self.project)
    }

    pub fn agent_in(&self, dir: impl AsRef<Path>) -> Agent<'_> {
        self.agent_of(Transcript { cwd: self.root.join(dir), ..self.transcript() })
    }

    /// A new process for a transcript, as a resume has.
    pub fn agent_of(&self, transcript: Transcript) -> Agent<'_> {
        // It lives until it is killed, or until this program ends and closes its input.
        let mut host = Command::new(if cfg!(windows) { "cmd" } else { "cat" });
        Agent {
            home: self,
            project: transcript.cwd.clone(),
            transcript,
            process: host.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap(),
        }
    }
}

/// What a reply gives the model; empty if nothing.
pub fn context(reply: &Value) -> String {
    let nested = reply["hookSpecificOutput"]["additionalContext"].as_str();
    nested.or(reply["additionalContext"].as_str()).unwrap_or_default().to_owned()
}

impl Agent<'_> {
    pub fn command(&self, hook: &str) -> Command {
        let mut command = self.home.command(&[hook, "--strict"]);
        command
            .env("CLAUDE_PID", self.process.id().to_string())
            .env("CLAUDE_PROJECT_DIR", &self.project);
        command
    }

    pub fn payload(&self, event: &str, mut fields: Value) -> String {
        fields["hook_event_name"] = json!(event);
        fields["session_id"] = json!(self.id);
        fields["transcript_path"] = json!(self.path);
        fields["cwd"] = json!(self.cwd);
        fields.to_string()
    }

    /// The reply of a hook that must meet no error.
    #[track_caller]
    pub fn fire(&self, hook: &str, event: &str, fields: Value) -> Value {
        Run::of(&mut self.command(hook), self.payload(event, fields)).ok().json()
    }

    /// Returns the briefing.
    #[track_caller]
    pub fn start(&self) -> String {
        self.start_by("startup")
    }

    #[track_caller]
    pub fn start_by(&self, source: &str) -> String {
        self.fire("session-register", "SessionStart", json!({"source": source}));
        context(&self.fire("session-start-continuity", "SessionStart", json!({"source": source})))
    }

    /// Returns what was recalled.
    #[track_caller]
    pub fn prompt(&self, text: &str) -> String {
        let reply = self.fire("prompt-submit", "UserPromptSubmit", json!({"prompt": text}));
        self.user(text);
        context(&reply)
    }

    /// Ends the turn, and waits until its lines have been read.
    #[track_caller]
    pub fn answer(&self, text: &str) {
        self.says(text);
        self.fire("stop-turn", "Stop", json!({"last_assistant_message": text}));
        self.home.ok(&["process-turn"]);
    }

    #[track_caller]
    pub fn end(&self, reason: &str) {
        self.fire("end-cleanup", "SessionEnd", json!({"reason": reason}));
        self.fire("outcome", "SessionEnd", json!({"reason": reason}));
    }

    pub fn kill(&mut self) {
        let _ = self.process.kill();
        self.process.wait().unwrap();
    }
}

impl Deref for Agent<'_> {
    type Target = Transcript;

    fn deref(&self) -> &Transcript {
        &self.transcript
    }
}

impl Drop for Agent<'_> {
    fn drop(&mut self) {
        self.kill();
    }
}
