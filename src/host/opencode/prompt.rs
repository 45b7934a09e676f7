//! What the parts of a message in the user's place really are. opencode marks what it or a plugin
//! added as `synthetic`. A message of version 2 is its own only part.

use std::path::Path;

use super::commands;
use crate::host::wire::json::{Object, Value};
use crate::host::wire::prompt::spoken;
use crate::model::session::entry::{Entry, Speaker};

/// Under this key our plugin notes the command that a template stands for.
const TYPED_KEY: &str = "orionHookTyped";
const SCRIPTED_KEY: &str = "orionHookScripted";
const OURS_KEY: &str = "orionHook";
const TASK_LEAD: &str = "You are a subagent spawned by another session.\n";
const OWN_COMMAND: &str = "The following tool was executed by the user";

/// None for a message that asks nothing of the agent. `dir` is the session's folder.
pub fn classify(parts: &[Object], mut speaker: Speaker, dir: Option<&str>) -> Option<Entry> {
    let mut typed = Vec::new();
    for part in parts {
        if part.is("type", "user") && is_scripted(part) {
            speaker = Speaker::Script;
        }
        if let Some(goal) =
            part.text("description").filter(|_| part.object("metadata").is("source", "goal"))
            && let Some(objective) = goal.strip_prefix("Goal: ")
        {
            return spoken(objective, speaker);
        }
        if part.is("type", "compaction") {
            return None;
        }
        if let Some(command) = part.object("metadata").text(TYPED_KEY) {
            return spoken(&command, speaker);
        }
        // A command that hands its template to a subagent.
        if part.is("type", "subtask") {
            return spoken(&part.text("prompt")?, Speaker::Script);
        }
        let is_text = part.is("type", "text") || part.is("type", "user");
        if is_text && !part.flag("synthetic") && !part.flag("ignored") {
            typed
                .extend(part.text("text").map(|text| unquoted(text.trim_start_matches(TASK_LEAD))));
        }
    }
    if !typed.is_empty() {
        let typed = typed.join("\n");
        let command = dir.and_then(|dir| commands::typed_for(&typed, Path::new(dir)));
        return spoken(&command.unwrap_or(typed), speaker);
    }
    // An ignored part is shown to the person alone, and our own context starts no turn.
    let is_silent = |part: &Object| part.flag("ignored") || part.object("metadata").flag(OURS_KEY);
    if parts.iter().all(is_silent) { None } else { Some(Entry::Wake) }
}

/// Where our plugin has not noted it, `opencode run` shows by listing files but no agents.
fn is_scripted(message: &Object) -> bool {
    let notes = message.object("metadata");
    let is_run = message.get("files").is_some() && message.get("agents").is_none();
    notes.get("schedule").is_some()
        || notes.get(SCRIPTED_KEY).and_then(Value::boolean).unwrap_or(is_run)
}

/// Whether the message stands for a `!` command.
pub fn is_own_command(parts: &[Object]) -> bool {
    parts.iter().any(|part| part.flag("synthetic") && part.is("text", OWN_COMMAND))
}

/// `opencode run` puts quotes around an argument with a space in it. What was piped in follows on
/// a new line.
fn unquoted(text: &str) -> String {
    if let Some(opened) = text.strip_prefix('"')
        && let Some((argument, rest)) = split_at_closing_quote(opened)
        && (rest.is_empty() || rest.starts_with('\n'))
    {
        return argument.replace("\\\"", "\"") + rest;
    }
    text.to_owned()
}

fn split_at_closing_quote(text: &str) -> Option<(&str, &str)> {
    let (at, _) = text.match_indices('"').find(|(at, _)| !text[..*at].ends_with('\\'))?;
    Some((&text[..at], &text[at + 1..]))
}
