//! Claude Code's transcript lines, as versions 1.0 to 2.1 write them.

use std::borrow::Cow;

use super::{prompt, tools};
use crate::host::wire::call;
use crate::host::wire::json::{Object, Value};
use crate::model::session::entry::{CallResult, Entry, Record, Speaker};
use crate::model::session::shell;
use crate::text::redact::Redacted;

const REFUSALS: &[&str] =
    &["The user doesn't want to", "[Request interrupted by user", "User rejected"];
const BEFORE_REFUSAL_WORDS: &[&str] = &["the user said:", "reason for the rejection:"];

pub fn record(line: &Object) -> Option<Record> {
    if line.flag("isSidechain") {
        return None;
    }
    let stated = |key, entry: fn(Redacted) -> Entry| {
        line.text(key).and_then(|text| Redacted::non_empty(&text)).map(entry)
    };
    let entries = match &*line.text("type")? {
        "user" if line.flag("isMeta") || line.flag("isCompactSummary") => Vec::new(),
        "user" => user(line),
        "assistant" => assistant(line),
        "attachment" => aside(&line.object("attachment")).into_iter().collect(),
        "ai-title" => vec![stated("aiTitle", Entry::Title)?],
        "custom-title" => vec![stated("customTitle", Entry::Title)?],
        "summary" => vec![stated("summary", Entry::Synopsis)?],
        "pr-link" => vec![stated("prUrl", Entry::PullRequest)?],
        "system" if line.is("subtype", "away_summary") => {
            let recap = line.text("content")?.replace("(disable recaps in /config)", "");
            vec![Entry::Recap(Redacted::non_empty(&recap)?)]
        }
        _ => return None,
    };
    Some(Record {
        uid: line.owned("uuid"),
        at: line.time("timestamp"),
        session_id: line.owned("sessionId"),
        cwd: line.owned("cwd"),
        branch: line.owned("gitBranch").filter(|branch| branch != "HEAD"),
        entries,
    })
}

fn user(line: &Object) -> Vec<Entry> {
    let message = line.object("message");
    let blocks = message.objects("content");
    let results = blocks.iter().filter(|block| block.is("type", "tool_result"));
    let mut entries: Vec<Entry> = results.filter_map(|block| result(line, block)).collect();
    let text = message.text("content").unwrap_or_else(|| texts(&blocks).into());
    let origin = line.object("origin").text("kind");
    let speaker = match (origin.as_deref(), line.text("promptSource").as_deref()) {
        (Some("task-notification"), _) => return vec![Entry::Wake],
        (Some("human"), _) | (None, Some("typed" | "queued")) => Speaker::Person,
        (None, None) if !line.is("entrypoint", "sdk-cli") => Speaker::Person,
        _ => Speaker::Script,
    };
    let only_image = || blocks.iter().any(|block| block.is("type", "image")).then_some(Entry::Wake);
    match prompt::classify(&text, speaker).or_else(only_image) {
        // Words beside a result came with the approval of that call.
        Some(Entry::Prompt { text, speaker: Speaker::Person }) if !entries.is_empty() => {
            entries.push(Entry::Aside(text))
        }
        Some(entry) if entries.is_empty() || entry == Entry::Interrupt => entries.push(entry),
        _ => {}
    }
    entries
}

fn result(line: &Object, block: &Object) -> Option<Entry> {
    let id = block.text("tool_use_id")?.into_owned();
    if !block.flag("is_error") {
        // Results can be huge, so only one that may name a task is opened.
        let details =
            line.get("toolUseResult").filter(|details| details.mentions_early("\"task\""));
        let task_id = details.and_then(|details| {
            Some(details.object()?.object("task").get("id")?.scalar()?.into_owned())
        });
        let shows_pass = block.get("content").and_then(|output| shell::shows_pass(output.raw()));
        return Some(Entry::Result { id, result: CallResult::Done { task_id, shows_pass } });
    }
    let output = content(block.get("content"));
    let refused = REFUSALS.iter().any(|refusal| output.starts_with(refusal));
    let result = if refused
        || line.is("toolDenialKind", "user-rejected")
        || line.is("toolDenialKind", "interrupted")
    {
        let words = BEFORE_REFUSAL_WORDS
            .iter()
            .find_map(|lead| output.split_once(lead))
            .filter(|_| refused);
        let words = words.and_then(|(_, words)| words.split("\n\nNote: ").next());
        CallResult::Refused { words: words.and_then(typed) }
    } else {
        call::failed(&output)
    };
    Some(Entry::Result { id, result })
}

fn assistant(line: &Object) -> Vec<Entry> {
    let message = line.object("message");
    let blocks = message.objects("content");
    let text =
        Redacted::non_empty(&message.text("content").unwrap_or_else(|| texts(&blocks).into()));
    let synthetic = message.is("model", "<synthetic>");
    if line.flag("isApiErrorMessage")
        || (synthetic && text.as_ref().is_some_and(|text| text.starts_with("API Error")))
    {
        return vec![Entry::Failure(text.unwrap_or_default())];
    }
    if synthetic || line.is("madeBy", "other") {
        return Vec::new();
    }
    let more_follows =
        message.is("stop_reason", "tool_use") || message.is("stop_reason", "max_tokens");
    let calls = blocks.iter().filter(|block| block.is("type", "tool_use")).filter_map(|block| {
        Some(Entry::Call {
            id: block.text("id")?.into(),
            action: tools::action(&block.text("name")?, block.get("input")),
        })
    });
    text.map(|text| Entry::Say { text, more_follows }).into_iter().chain(calls).collect()
}

fn aside(attachment: &Object) -> Option<Entry> {
    let by_person = attachment.object("origin").text("kind").is_none_or(|kind| kind == "human");
    let is_prompt = attachment.text("commandMode").is_none_or(|mode| mode == "prompt")
        && !attachment.flag("isMeta");
    (attachment.is("type", "queued_command") && by_person && is_prompt).then_some(())?;
    typed(&content(attachment.get("prompt"))).map(Entry::Aside)
}

fn typed(text: &str) -> Option<Redacted> {
    match prompt::classify(text, Speaker::Person)? {
        Entry::Prompt { text, speaker: Speaker::Person } => Some(text),
        _ => None,
    }
}

/// A string, or the text of a list of blocks.
fn content<'a>(value: Option<Value<'a>>) -> Cow<'a, str> {
    let blocks = || {
        value
            .and_then(Value::list)
            .into_iter()
            .flatten()
            .filter_map(Value::object)
            .collect::<Vec<_>>()
    };
    value.and_then(Value::text).unwrap_or_else(|| texts(&blocks()).into())
}

fn texts(blocks: &[Object]) -> String {
    let texts: Vec<_> = blocks
        .iter()
        .filter(|block| block.is("type", "text"))
        .filter_map(|block| block.text("text"))
        .collect();
    texts.join("\n")
}
