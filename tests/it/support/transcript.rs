//! Writes transcripts as Claude Code does.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};

use super::Home;

pub struct Transcript {
    pub id: String,
    pub path: PathBuf,
    pub cwd: PathBuf,
    /// Lines get the present time, less this.
    pub age: TimeDelta,
    /// The id of the subagent whose transcript it is.
    pub agent: Option<String>,
}

/// A transcript that the real Claude Code wrote.
pub fn captured(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/claude/{name}.jsonl"))
}

impl Home {
    /// A new session's transcript in the host's own folder. The file comes with its first line.
    pub fn transcript(&self) -> Transcript {
        self.transcript_named(&uuid::Uuid::new_v4().to_string())
    }

    pub fn transcript_named(&self, id: &str) -> Transcript {
        let id = id.to_owned();
        let folder = self.root.join(".claude/projects/shop");
        fs::create_dir_all(&folder).unwrap();
        Transcript {
            path: folder.join(format!("{id}.jsonl")),
            id,
            cwd: self.project.clone(),
            age: TimeDelta::zero(),
            agent: None,
        }
    }

    /// Imports a transcript, and returns its session.
    #[track_caller]
    pub fn import(&self, transcript: &Transcript) -> Value {
        self.ok(&["import", transcript.path.to_str().unwrap()]);
        self.show(&transcript.id)
    }
}

impl Transcript {
    /// Gives a subagent a task, and returns its transcript.
    pub fn delegates(&self, agent: &str, task: &str) -> Transcript {
        self.calls("Agent", json!({"prompt": task}));
        let folder = self.path.with_extension("").join("subagents");
        fs::create_dir_all(&folder).unwrap();
        let subagent = Transcript {
            id: self.id.clone(),
            path: folder.join(format!("agent-{agent}.jsonl")),
            cwd: self.cwd.clone(),
            age: self.age,
            agent: Some(agent.into()),
        };
        subagent.line(json!({"type": "user", "message": {"role": "user", "content": task}}));
        subagent
    }

    pub fn append(&self, bytes: impl AsRef<[u8]>) -> &Self {
        OpenOptions::new()
            .create(true)
            .append(true)
            .open(&self.path)
            .unwrap()
            .write_all(bytes.as_ref())
            .unwrap();
        self
    }

    /// Adds the fields that every line has.
    pub fn line(&self, mut line: Value) -> &Self {
        let at: DateTime<Utc> = Utc::now() - self.age;
        line["uuid"] = json!(uuid::Uuid::new_v4().to_string());
        line["timestamp"] = json!(at.to_rfc3339());
        line["sessionId"] = json!(self.id);
        line["cwd"] = json!(self.cwd);
        if let Some(agent) = &self.agent {
            line["isSidechain"] = json!(true);
            line["agentId"] = json!(agent);
        }
        self.append(format!("{line}\n"))
    }

    pub fn user(&self, text: &str) -> &Self {
        self.line(json!({"type": "user", "message": {"role": "user", "content": text}, "origin": {"kind": "human"}}))
    }

    pub fn says(&self, text: &str) -> &Self {
        self.assistant(json!({"type": "text", "text": text}), "end_turn")
    }

    /// A tool call that has no result yet.
    pub fn calls(&self, tool: &str, input: Value) -> &Self {
        self.assistant(
            json!({"type": "tool_use", "id": "call", "name": tool, "input": input}),
            "tool_use",
        )
    }

    pub fn result(&self, text: &str, is_error: bool) -> &Self {
        let block = json!({"type": "tool_result", "tool_use_id": "call", "content": text, "is_error": is_error});
        self.line(json!({"type": "user", "message": {"role": "user", "content": [block]}}))
    }

    pub fn edits(&self, file: impl AsRef<Path>) -> &Self {
        self.calls("Edit", json!({"file_path": self.cwd.join(file)})).result("Updated.", false)
    }

    pub fn runs(&self, command: &str) -> &Self {
        self.calls("Bash", json!({"command": command})).result("ok", false)
    }

    pub fn fails(&self, command: &str, output: &str) -> &Self {
        self.calls("Bash", json!({"command": command}))
            .result(&format!("Exit code 1\n{output}"), true)
    }

    fn assistant(&self, block: Value, stop_reason: &str) -> &Self {
        self.line(json!({"type": "assistant", "message": {"role": "assistant", "content": [block], "stop_reason": stop_reason}}))
    }
}
