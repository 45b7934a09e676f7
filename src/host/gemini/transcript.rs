//! Gemini CLI's chats: a header and messages, as lines or, in older versions, as one document.
//! A message is written again, whole, each time that one of its tool calls moves on.

use serde::{Deserialize, Serialize};

use super::compression::SUMMARY_END;
use super::{prompt, tools};
use crate::host::transcript::LineDecoder;
use crate::host::wire::json::{Object, Value};
use crate::host::wire::prompt::is_task_command;
use crate::model::session::entry::{Branching, Entry, Record, Speaker};
use crate::model::session::transcript_state::push_bounded;
use crate::text::redact::Redacted;
use crate::text::{fingerprint, tags};

const MAX_REMEMBERED: usize = 128;

/// What earlier lines said that later ones rely on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Decoder {
    of_subagent: bool,
    /// A subagent gets one task. Later prompts are the host's reminders.
    has_task: bool,
    /// After a compression, the newest messages are written once more under new ids.
    repeating: bool,
    /// Hashes of the words, calls and results that were already given out.
    seen: Vec<String>,
    /// The id of the newest prompt, while it has no answer.
    unanswered: Option<String>,
}

impl LineDecoder for Decoder {
    fn decode(&mut self, line: &Object, cwd: Option<&str>) -> Vec<Record> {
        let is_subagents_header = line.is("kind", "subagent");
        self.of_subagent |= is_subagents_header;
        let mut records = self.as_written(line, cwd);
        if self.of_subagent {
            records = records.into_iter().map(|record| record.of_subagent(String::new())).collect();
        }
        // It names no parent: the folder does.
        if is_subagents_header && let Some(header) = records.first_mut() {
            header.parent = Some(String::new());
        }
        records
    }
}

impl Decoder {
    fn as_written(&mut self, line: &Object, cwd: Option<&str>) -> Vec<Record> {
        if line.get("type").is_some() {
            return self.message(line, cwd).into_iter().collect();
        }
        if let Some(id) = line.owned("$rewindTo") {
            // Gemini CLI itself takes a prompt back after an error. Its work is still to be done.
            if self.unanswered.as_ref() == Some(&id) {
                return Vec::new();
            }
            return vec![Record { branching: Some(Branching::BackTo(id)), ..Record::default() }];
        }
        self.repeating = false;
        let mut records = vec![Record { session_id: line.owned("sessionId"), ..Record::default() }];
        for message in line.objects("messages") {
            records.extend(self.message(&message, cwd));
        }
        if let Some(title) = title(line) {
            records.push(Record { entries: vec![Entry::Title(title)], ..Record::default() });
        }
        records
    }

    fn message(&mut self, message: &Object, cwd: Option<&str>) -> Option<Record> {
        let id = message.owned("id");
        let entries = match &*message.text("type")? {
            "gemini" => self.answer(message, id.as_deref(), cwd),
            _ if !self.is_new("words", id.as_deref()) => return None,
            "user" => vec![self.prompt(message)?],
            _ => vec![notice(&message.text("content")?)?],
        };
        let mut branching = None;
        match entries.first() {
            Some(Entry::Prompt { .. }) => {
                self.unanswered = id.clone();
                branching = Some(Branching::Turn(id.clone()));
            }
            Some(Entry::Say { .. } | Entry::Plan(_) | Entry::Call { .. }) => self.unanswered = None,
            _ => {}
        }
        Some(Record {
            uid: id,
            at: message.time("timestamp"),
            entries,
            branching,
            ..Record::default()
        })
    }

    fn prompt(&mut self, message: &Object) -> Option<Entry> {
        // What the person saw of it is given where that differs from what the model got.
        let typed = message.get("displayContent");
        let parts = if typed.is_some() { Vec::new() } else { message.objects("content") };
        if parts.iter().any(|part| part.get("functionResponse").is_some()) {
            return None;
        }
        let text = typed.or(message.get("content"))?.joined_text();
        self.repeating = typed.is_none() && (self.repeating || text.contains(SUMMARY_END));
        if self.repeating
            && let Some(snapshot) = tags::content_of(&text, "state_snapshot")
        {
            return Redacted::non_empty(snapshot).map(Entry::Summary);
        }
        if self.repeating || (typed.is_none() && is_slash_command(&text)) {
            return None;
        }
        if self.of_subagent && std::mem::replace(&mut self.has_task, true) {
            return None;
        }
        prompt::classify(&text, Speaker::Person)
    }

    fn answer(&mut self, message: &Object, id: Option<&str>, cwd: Option<&str>) -> Vec<Entry> {
        let calls = message.objects("toolCalls");
        // A list of parts that no model is named for is a placeholder or a repeat.
        let content = message.get("content");
        if calls.is_empty()
            && message.get("model").is_none()
            && content.and_then(Value::text).is_none()
        {
            return Vec::new();
        }
        self.repeating = false;
        let mut entries = Vec::new();
        let text = content.map(Value::joined_text).unwrap_or_default();
        if !text.is_empty()
            && self.is_new("words", id)
            && let Some(text) = Redacted::non_empty(&text)
        {
            entries.push(Entry::Say { text, more_follows: !calls.is_empty() });
        }
        let mut results = Vec::new();
        for call in &calls {
            let (Some(id), Some(name)) = (call.owned("id"), call.text("name")) else { continue };
            if self.is_new("call", Some(&id)) {
                entries.extend(tools::plan(&name, &call.object("args")).map(Entry::Plan));
                entries.push(Entry::Call {
                    id: id.clone(),
                    action: tools::action(&name, &call.object("args"), cwd).unwrap_or_default(),
                });
            }
            if let Some(result) = tools::result(call)
                && self.is_new("result", Some(&id))
            {
                results.extend(tools::answers(call));
                results.push(Entry::Result { id, result });
                results.extend(tools::report(call).filter(|_| self.of_subagent));
            }
        }
        entries.extend(results);
        entries
    }

    fn is_new(&mut self, kind: &str, id: Option<&str>) -> bool {
        let Some(id) = id else { return true };
        let key = fingerprint(format!("{kind} {id}"));
        let is_new = !self.seen.contains(&key);
        if is_new {
            push_bounded(&mut self.seen, key, MAX_REMEMBERED);
        }
        is_new
    }
}

fn title(line: &Object) -> Option<Redacted> {
    let summary = line.text("summary").or_else(|| line.object("$set").text("summary"))?;
    Redacted::non_empty(&summary)
}

/// Most notices, errors included, are about the terminal and not about the turn.
fn notice(text: &str) -> Option<Entry> {
    if text.starts_with("Request cancelled") || text.starts_with("User cancelled the request") {
        return Some(Entry::Interrupt);
    }
    if text.starts_with("[API Error") || text.starts_with("A potential loop was detected") {
        return Some(Entry::Failure(Redacted::new(text)));
    }
    None
}

/// Older versions record `/quit` and the like as prompts. A path is no command.
fn is_slash_command(text: &str) -> bool {
    let Some(rest) = text.strip_prefix('/') else { return false };
    let Some(name) = rest.split_whitespace().next() else { return false };
    name.chars().all(|c| c.is_ascii_lowercase() || c == '-') && !is_task_command(text)
}
