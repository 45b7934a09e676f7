//! Adding, saying and listing learnings, and seeing which of them a host is told.

use serde_json::{Value, json};

use super::Home;
use super::agent::context;

impl Home {
    /// `learnings add`. Returns the id.
    #[track_caller]
    pub fn add_learning(&self, text: &str, flags: &[&str]) -> String {
        let args = [&["learnings", "add", "--json", text], flags].concat();
        self.run(&args).ok().json()["id"].as_str().unwrap().to_owned()
    }

    /// Imports a new session in which the person types this. Returns the session's id.
    #[track_caller]
    pub fn say(&self, text: &str) -> String {
        let transcript = self.transcript();
        self.import(transcript.user("Set up the web app").says("Done.").user(text));
        transcript.id
    }

    #[track_caller]
    pub fn in_use(&self) -> Vec<Value> {
        self.column(&["learnings"], "content")
    }

    #[track_caller]
    pub fn suggested(&self) -> Vec<Value> {
        self.column(&["learnings", "--suggested"], "content")
    }

    /// The id of the suggestion that is first in the list.
    #[track_caller]
    pub fn first_suggestion(&self) -> String {
        self.column(&["learnings", "--suggested"], "id")[0].as_str().unwrap().to_owned()
    }

    /// What a new Claude Code session is told at its start and at this prompt.
    #[track_caller]
    pub fn told_to_claude(&self, prompt: &str) -> String {
        let agent = self.agent();
        agent.start() + &agent.prompt(prompt)
    }

    /// The briefing of a new Codex session.
    #[track_caller]
    pub fn told_to_codex(&self) -> String {
        let id = uuid::Uuid::new_v4().to_string();
        let rollout = format!(".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-{id}.jsonl");
        let payload = json!({
            "hook_event_name": "SessionStart",
            "source": "startup",
            "session_id": id,
            "transcript_path": self.write(rollout, ""),
            "cwd": self.project,
        });
        context(&self.hook("session-start-continuity", payload))
    }
}

/// For comparing with an empty listing.
pub const NONE: [&str; 0] = [];

/// An operating system on which the tests are not running.
pub const OTHER_OS: &str = if cfg!(windows) { "linux" } else { "windows" };
