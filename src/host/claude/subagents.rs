//! Where Claude Code keeps its subagents' transcripts, and what the parent's own says of them.

use std::path::{Path, PathBuf};

use crate::host::wire::files::subagent_files;
use crate::host::wire::json::{Object, Value};
use crate::model::session::entry::Entry;
use crate::text::redact::Redacted;
use crate::text::tags;

/// The host's own agents, which get a copy of the conversation and do no work.
const HOUSEKEEPERS: &[&str] = &["acompact-", "aprompt_suggestion-", "aside_question-"];

/// They are `<session>/subagents/agent-<id>.jsonl`, or in a workflow's folder below.
pub fn files(parent: &Path) -> Vec<(String, PathBuf)> {
    let mut found = Vec::new();
    for (name, path) in subagent_files(&parent.with_extension("").join("subagents")) {
        if let Some(id) = name.strip_prefix("agent-")
            && !HOUSEKEEPERS.iter().any(|kind| id.starts_with(kind))
        {
            found.push((id.to_owned(), path));
        }
    }
    found
}

pub fn task(tool: &str, input: Option<Value>) -> Option<Entry> {
    if !matches!(tool, "Agent" | "Task") {
        return None;
    }
    Redacted::non_empty(&input?.object()?.text("prompt")?).map(Entry::Delegation)
}

/// The report in the details of a call's result.
pub fn report(details: Value) -> Option<Entry> {
    if !details.mentions_early("\"status\"") {
        return None;
    }
    let details = details.object().filter(|details| details.get("agentId").is_some())?;
    Redacted::non_empty(&details.get("content")?.joined_text()).map(Entry::Delegation)
}

/// The report of one that ran in the background.
pub fn notified(text: &str) -> Option<Entry> {
    let report =
        tags::content_of(text.trim_start().strip_prefix("<task-notification>")?, "result")?;
    let report = report.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
    Redacted::non_empty(&report).map(Entry::Delegation)
}

/// Some versions repeat a subagent's lines in its parent's transcript, as progress.
pub fn progress<'a>(line: &Object<'a>) -> Option<(String, Object<'a>)> {
    // Most progress is a command's output, and is not worth parsing.
    memchr::memmem::find(line.get("data")?.raw().as_bytes(), b"\"agent_progress\"")?;
    let data = line.object("data");
    if !data.is("type", "agent_progress") {
        return None;
    }
    Some((data.owned("agentId")?, data.object("message")))
}
