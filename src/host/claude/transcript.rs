//! Claude Code's transcript lines, as versions 1.0 to 2.1 write them.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{prompt, subagents, tools};
use crate::host::wire::call;
use crate::host::wire::json::{Object, Value};
use crate::host::wire::prompt::{opens_with, with_approved_plan};
use crate::model::session::entry::{self, Action, Branching, CallResult, Entry, Record, Speaker};
use crate::model::session::output::Output;
use crate::model::session::{commit, shell};
use crate::text::redact::Redacted;

const REFUSALS: &[&str] =
    &["The user doesn't want to", "[Request interrupted by user", "User rejected"];
const CANCELLED_WITH_ANOTHER: &[&str] =
    &["<tool_use_error>Sibling tool call", "<tool_use_error>Cancelled"];
const BEFORE_REFUSAL_WORDS: &[&str] = &["the user said:", "reason for the rejection:"];

/// The place of a turn that follows no line.
const TOP: &str = "top";

/// What earlier lines said that later ones rely on.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Decoder {
    has_turns: bool,
    /// The newest answer names the line before it.
    has_parents: bool,
    was_compacted: bool,
}

impl Decoder {
    pub fn record(&mut self, line: &Object) -> Option<Record> {
        if line.flag("isSidechain") {
            // The oldest versions name no agent, and write these in the parent's transcript.
            let agent = line.owned("agentId");
            let parent = agent.as_ref().and(line.owned("sessionId"));
            return Some(Record { parent, ..record(line)?.of_subagent(agent.unwrap_or_default()) });
        }
        if line.is("type", "progress") {
            let (agent, inner) = subagents::progress(line)?;
            return Some(Record { cwd: line.owned("cwd"), ..record(&inner)? }.of_subagent(agent));
        }
        self.was_compacted |=
            line.is("subtype", "compact_boundary") || line.flag("isCompactSummary");
        let mut record = record(line)?;
        let parent = line.owned("parentUuid");
        if line.is("type", "user") && begins_a_turn(line, &record) {
            // Where lines name no parents at all, a prompt without one is no rewind.
            let may_be_at_top = (self.has_parents || !self.has_turns) && !self.was_compacted;
            let is_at_top = may_be_at_top && line.keys().any(|key| key == "parentUuid");
            let top = if is_at_top { Some(TOP.to_owned()) } else { None };
            record.branching = Some(Branching::Turn(parent.clone().or(top)));
            self.has_turns = true;
        }
        if line.is("type", "assistant") {
            self.has_parents = parent.is_some();
        }
        Some(record)
    }
}

/// A command such as `/model` has no entry, but the person can go back to it too. The results of
/// parallel calls share a parent, and so does a notification with the prompt that overtakes it.
fn begins_a_turn(line: &Object, record: &Record) -> bool {
    match &record.entries[..] {
        [] => !line.flag("isMeta") && !line.flag("isCompactSummary"),
        entries => entries.iter().any(|entry| matches!(entry, Entry::Prompt { .. })),
    }
}

fn record(line: &Object) -> Option<Record> {
    let entries = match &*line.text("type")? {
        "user" if line.flag("isCompactSummary") => {
            let text = content(line.object("message").get("content"));
            Vec::from_iter(Redacted::non_empty(&text).map(Entry::Summary))
        }
        "user" if line.flag("isMeta") => Vec::new(),
        "user" => user(line),
        "assistant" => assistant(line),
        "attachment" => aside(&line.object("attachment")).into_iter().collect(),
        "call-started" => vec![Entry::Decided(line.time("timestamp"))],
        "ai-title" => vec![Entry::Title(redacted(line, "aiTitle")?)],
        "custom-title" => vec![Entry::Renamed(redacted(line, "customTitle")?)],
        "summary" => vec![Entry::Synopsis(redacted(line, "summary")?)],
        "pr-link" => vec![Entry::PullRequest(redacted(line, "prUrl")?)],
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
        ..Record::default()
    })
}

fn redacted(line: &Object, key: &str) -> Option<Redacted> {
    Redacted::non_empty(&line.text(key)?)
}

fn user(line: &Object) -> Vec<Entry> {
    let message = line.object("message");
    let blocks = message.objects("content");
    let mut entries = Vec::new();
    for block in &blocks {
        if block.is("type", "tool_result") {
            entries.extend(line.get("toolUseResult").and_then(decision));
            entries.extend(result(line, block));
            entries.extend(line.get("toolUseResult").and_then(subagents::report));
        }
    }
    let text = message_text(&message, &blocks);
    if !text.is_empty() && blocks.iter().any(loads_a_tool) {
        return entries;
    }
    if let Some(report) = subagents::notified(&text).filter(|_| entries.is_empty()) {
        return vec![Entry::Wake, report];
    }
    let origin = line.object("origin").text("kind");
    let entrypoint = line.text("entrypoint").unwrap_or_default();
    let speaker = match (origin.as_deref(), line.text("promptSource").as_deref()) {
        (Some("task-notification"), _) => return vec![Entry::Wake],
        (Some("human"), _) | (None, Some("typed" | "queued")) => Speaker::Person,
        (None, None) if !entrypoint.starts_with("sdk") => Speaker::Person,
        // These front ends pass on what a person types through the SDK.
        (None, Some("sdk")) if matches!(&*entrypoint, "claude-vscode" | "claude-desktop") => {
            Speaker::Person
        }
        _ => Speaker::Script,
    };
    let mut prompt = prompt::classify(&text, speaker);
    if prompt.is_none() && blocks.iter().any(|block| block.is("type", "image")) {
        prompt = Some(Entry::Wake);
    }
    match prompt {
        // Words beside a result came with the approval of that call.
        Some(Entry::Prompt { text, speaker: Speaker::Person }) if !entries.is_empty() => {
            entries.push(Entry::Aside(text))
        }
        Some(entry) if entries.is_empty() || entry == Entry::Interrupt => {
            entries.extend(with_approved_plan(entry, prompt::PLAN))
        }
        _ => {}
    }
    entries
}

/// Nobody approves a search for tools, so the words beside its result are the host's.
fn loads_a_tool(block: &Object) -> bool {
    block.is("type", "tool_result")
        && block.objects("content").iter().any(|part| part.is("type", "tool_reference"))
}

fn result(line: &Object, block: &Object) -> Option<Entry> {
    let id = block.text("tool_use_id")?.into_owned();
    let result = if block.flag("is_error") {
        failure(line, block)
    } else {
        let shows_pass = block.get("content").and_then(|output| shell::shows_pass(output.raw()));
        let mut error = None;
        if shows_pass == Some(false) {
            error = Some(call::error(&content(block.get("content"))));
        }
        let commits = block.get("content").map(|output| commit::announced(output.raw()));
        CallResult::Done {
            task_id: task_id(line),
            shows_pass,
            error,
            commits: commits.unwrap_or_default(),
            output: output(block.get("content")),
            added: line.get("toolUseResult").and_then(tools::added_lines),
        }
    };
    Some(Entry::Result { id, result })
}

fn output(value: Option<Value>) -> Output {
    let raw = value.map(Value::raw).unwrap_or_default();
    if raw.starts_with("\"Command running in background") {
        Output::TO_COME
    } else if raw.starts_with('"') {
        Output::json_string(raw)
    } else {
        Output::plain(&content(value))
    }
}

/// The plan as the person approved it, perhaps after editing it, or their answers to questions.
fn decision(details: Value) -> Option<Entry> {
    if details.mentions_early("\"plan\"") {
        // Another tool's result may have a `plan` too.
        let details = details.object()?;
        details.get("isAgent")?;
        return redacted(&details, "plan").map(Entry::Plan);
    }
    if !details.mentions_early("\"questions\"") {
        return None;
    }
    let answers = details.object()?.object("answers");
    let mut answered = Vec::new();
    for question in answers.keys() {
        let answer = answers.text(question).unwrap_or_default();
        answered.push((question, answer));
    }
    (!answered.is_empty()).then(|| Entry::Choice(entry::choice(&answered)))
}

fn task_id(line: &Object) -> Option<String> {
    let details = line.get("toolUseResult")?;
    // Results can be huge, so only one that may name a task is opened.
    if !details.mentions_early("\"task\"") {
        return None;
    }
    Some(details.object()?.object("task").get("id")?.scalar()?.into_owned())
}

fn failure(line: &Object, block: &Object) -> CallResult {
    let output = content(block.get("content"));
    if opens_with(&output, REFUSALS) {
        return CallResult::Refused { words: refusal_reason(&output) };
    }
    if line.is("toolDenialKind", "user-rejected") || line.is("toolDenialKind", "interrupted") {
        return CallResult::Refused { words: None };
    }
    if line.get("toolDenialKind").is_some() {
        return call::denied(&output);
    }
    let mut result = call::failed(&output);
    // It never ran, so these words are no error of its own.
    if let CallResult::Failed { error_lines, .. } = &mut result
        && opens_with(&output, CANCELLED_WITH_ANOTHER)
    {
        *error_lines = None;
    }
    result
}

/// What the person typed when they refused a call.
fn refusal_reason(output: &str) -> Option<Redacted> {
    let (_, reason) = BEFORE_REFUSAL_WORDS.iter().find_map(|lead| output.split_once(lead))?;
    typed(reason.split("\n\nNote: ").next()?)
}

fn assistant(line: &Object) -> Vec<Entry> {
    let message = line.object("message");
    let blocks = message.objects("content");
    let text = Redacted::non_empty(&message_text(&message, &blocks));
    let synthetic = message.is("model", "<synthetic>");
    let names_error = text.as_deref().unwrap_or_default().starts_with("API Error");
    if line.flag("isApiErrorMessage") || (synthetic && names_error) {
        return vec![Entry::Failure(text.unwrap_or_default())];
    }
    if synthetic || line.is("madeBy", "other") {
        return Vec::new();
    }
    let more_follows =
        message.is("stop_reason", "tool_use") || message.is("stop_reason", "max_tokens");
    let mut entries = Vec::new();
    if let Some(text) = text {
        entries.push(Entry::Say { text, more_follows });
    }
    for block in &blocks {
        if block.is("type", "tool_use")
            && let Some(id) = block.text("id")
            && let Some(name) = block.text("name")
        {
            let action = tools::action(&name, block.get("input")).unwrap_or_default();
            if action == Action::ProposePlan {
                entries.extend(redacted(&block.object("input"), "plan").map(Entry::Plan));
            }
            entries.push(Entry::Call { id: id.into(), action });
            entries.extend(subagents::task(&name, block.get("input")));
        }
    }
    entries
}

fn aside(attachment: &Object) -> Option<Entry> {
    if !attachment.is("type", "queued_command") || attachment.flag("isMeta") {
        return None;
    }
    if let Some(report) = subagents::notified(&content(attachment.get("prompt"))) {
        return Some(report);
    }
    let origin = attachment.object("origin").text("kind");
    let by_person = matches!(origin.as_deref(), None | Some("human"));
    let is_prompt = matches!(attachment.text("commandMode").as_deref(), None | Some("prompt"));
    if !by_person || !is_prompt {
        return None;
    }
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
    let Some(value) = value else { return Cow::default() };
    match value.text() {
        Some(text) => text,
        None => texts(&value.objects()).into(),
    }
}

/// Like [`content`], for a message whose blocks are parsed already.
fn message_text<'a>(message: &Object<'a>, blocks: &[Object]) -> Cow<'a, str> {
    match message.text("content") {
        Some(text) => text,
        None => texts(blocks).into(),
    }
}

fn texts(blocks: &[Object]) -> String {
    let mut texts = Vec::new();
    for block in blocks {
        if block.is("type", "text") {
            texts.extend(block.text("text"));
        }
    }
    texts.join("\n")
}
