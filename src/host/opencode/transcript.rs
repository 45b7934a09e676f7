//! What the lines that `rows` makes of a session say.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::rows::STEP_KEY;
use super::{prompt, tools};
use crate::host::transcript::LineDecoder;
use crate::host::wire::json::Object;
use crate::model::session::entry::{Entry, Record, Speaker};
use crate::text::fingerprint;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

/// Opens a session's title until a model has written one.
const PLACEHOLDER_TITLE: &str = "New session - ";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Decoder {
    /// The person ran a `!` command, which is recorded as if the agent had.
    in_own_command: bool,
}

impl LineDecoder for Decoder {
    fn decode(&mut self, line: &Object, project_dir: Option<&str>) -> Vec<Record> {
        let (message, parts) = (line.object("message"), line.objects("parts"));
        let step = line.text(STEP_KEY).unwrap_or_default();
        if step == "opening" {
            self.in_own_command = prompt::is_own_command(&parts);
        }
        if message.flag("summary") || message.is("type", "compaction") {
            let part = parts.first().filter(|part| step == "part-start" && part.is("type", "text"));
            let summary = message.text("summary").or_else(|| part?.text("text"));
            let summary = summary.and_then(|text| Redacted::non_empty(&text));
            let entries = Vec::from_iter(summary.map(Entry::Summary));
            let at = message.object("time").time("created");
            return vec![Record { at, entries, ..Record::default() }];
        }
        if self.in_own_command {
            return Vec::new();
        }
        let cwd = line.owned("directory");
        let (mut entries, at) = match (&*step, parts.last()) {
            ("opening", _) if message.is("type", "idle") => (Vec::from_iter(error(&message)), None),
            ("opening", _) => {
                (Vec::from_iter(prompt::classify(&parts, speaker(line), cwd.as_deref())), None)
            }
            ("part-start", Some(last)) => {
                let cwd = cwd.as_deref().or(project_dir);
                let entries = parts.iter().filter_map(|part| begun(line, &message, part, cwd));
                (entries.collect(), part_time(last, ["start", "created"]))
            }
            ("part-end", Some(last)) => (
                parts.iter().flat_map(tools::results).collect(),
                part_time(last, ["end", "completed"]),
            ),
            ("closing", _) => {
                (Vec::from_iter(error(&message)), message.object("time").time("completed"))
            }
            _ => return Vec::new(),
        };
        let at = at.or(message.object("time").time("created"));
        let uid = uid(&entries, at);
        if matches!(&*step, "opening" | "closing") {
            entries.extend(title(line));
        }
        vec![Record {
            uid,
            at,
            session_id: line.owned("session_id"),
            cwd,
            entries,
            ..Record::default()
        }]
    }
}

/// A fork's copies get new ids, but keep their times and words.
fn uid(entries: &[Entry], at: Option<Timestamp>) -> Option<String> {
    match entries.first()? {
        Entry::Prompt { text, .. } | Entry::Say { text, .. } => {
            Some(fingerprint(format!("{} {text}", at?.0)))
        }
        _ => None,
    }
}

/// `opencode run` forbids its sessions to ask questions, since nobody would answer.
fn speaker(line: &Object) -> Speaker {
    let rules = line.text("permission").unwrap_or_default();
    let rules: Vec<Value> = serde_json::from_str(&rules).unwrap_or_default();
    if rules.iter().any(|rule| rule["permission"] == "question" && rule["action"] == "deny") {
        Speaker::Script
    } else {
        Speaker::Person
    }
}

/// The words or the call in a part of an answer.
fn begun(line: &Object, message: &Object, part: &Object, cwd: Option<&str>) -> Option<Entry> {
    match &*part.text("type")? {
        "text" if !part.flag("synthetic") => {
            let is_final = message.object("time").get("completed").is_some()
                && !matches!(message.text("finish").as_deref(), Some("tool-calls" | "length"));
            Some(Entry::Say {
                text: Redacted::non_empty(&part.text("text")?)?,
                more_follows: line.flag("call_follows") || !is_final,
            })
        }
        "tool" => {
            let input = part.object("state").object("input");
            let action = tools::action(&tools::name(part)?, &input, cwd).unwrap_or_default();
            Some(Entry::Call { id: tools::call_id(part)?, action })
        }
        _ => None,
    }
}

/// `keys` are its names in the two versions.
fn part_time(part: &Object, keys: [&str; 2]) -> Option<Timestamp> {
    let times = [part.object("time"), part.object("state").object("time")];
    times.iter().find_map(|time| keys.iter().find_map(|key| time.time(key)))
}

fn error(message: &Object) -> Option<Entry> {
    let error = message.get("error")?.object()?;
    if error.is("name", "MessageAbortedError") || error.is("type", "aborted") {
        return Some(Entry::Interrupt);
    }
    // Version 2 may try again. If it gives up, the `idle` message has the error too.
    if message.is("type", "assistant") {
        return None;
    }
    let cause =
        error.object("data").text("message").or_else(|| error.any(&["message", "name"])?.text());
    Some(Entry::Failure(Redacted::new(&cause.unwrap_or_default())))
}

/// The model that writes it also reads our briefing, and may name another session's work.
fn title(line: &Object) -> Option<Entry> {
    let title = line.text("title")?;
    if title.starts_with(PLACEHOLDER_TITLE) {
        return None;
    }
    Redacted::non_empty(&title).map(Entry::Synopsis)
}
