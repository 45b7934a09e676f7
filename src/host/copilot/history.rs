//! Where Copilot CLI keeps its transcripts, and how they are told from others.

use std::path::{Path, PathBuf};

use super::{Copilot, HOST};
use crate::config::Config;
use crate::host::database::open_read_only;
use crate::host::transcript::Transcripts;
use crate::host::wire::json::{self, Object};
use crate::host::wire::lines::{Line, Lines};
use crate::model::session::SessionId;
use crate::model::session::entry::Task;
use crate::text::read_text;
use crate::text::redact::Redacted;

pub const SESSIONS: &str = "session-state";
const FILE: &str = "events.jsonl";

/// Whether it is `session-state/<id>/events.jsonl`.
pub fn is_transcript(path: &Path) -> bool {
    path.ends_with(FILE) && path.ancestors().nth(2).is_some_and(|folder| folder.ends_with(SESSIONS))
}

/// The open rows of the session's `todos` table.
pub fn tasks(transcript: &Path) -> anyhow::Result<Vec<Task>> {
    let file = transcript.with_file_name("session.db");
    anyhow::ensure!(file.is_file(), "it has no task list");
    let database = open_read_only(&file, std::time::Duration::from_millis(100))?;
    let mut rows = database.prepare("SELECT title FROM todos WHERE status <> 'done' LIMIT 50")?;
    let task = |title: String| Task { id: None, subject: Redacted::new(&title), open: true };
    Ok(rows.query_map([], |row| row.get(0).map(task))?.collect::<Result<_, _>>()?)
}

/// Only the model's instructions show a `-p` run. They follow a prompt, if they have changed.
pub fn instructs_for_script(transcript: &Path, offset: u64) -> Option<bool> {
    let mut lines = Lines::open(transcript).ok()?;
    lines.seek(offset, 0).ok()?;
    while let Line::Text(line) = lines.next().ok()?? {
        let line = read_text(line);
        let event = json::first(&line)?;
        match &*event.text("type")? {
            "system.message" if event.get("agentId").is_none() => {
                let text = event.object("data").text("content")?;
                return Some(text.lines().next()?.contains("running in non-interactive mode"));
            }
            "assistant.message" | "user.message" => break,
            _ => {}
        }
    }
    None
}

impl Transcripts for Copilot {
    fn locate(&self, session: &SessionId, _: Option<&str>, config: &Config) -> Option<PathBuf> {
        Some(HOST.folder(&config.hosts)?.join(SESSIONS).join(session.as_file_name()?).join(FILE))
    }

    fn begins_with(&self, first: &Object) -> bool {
        first.is("type", "session.start") && first.get("data").is_some()
    }
}
