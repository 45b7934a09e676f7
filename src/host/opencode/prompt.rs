//! What the parts of a message in the user's place really are. opencode marks what it or a plugin
//! added as `synthetic`.

use std::path::Path;

use super::commands;
use crate::host::wire::json::Object;
use crate::host::wire::prompt::spoken;
use crate::model::session::entry::{Entry, Speaker};

/// Under this key our plugin notes the command that a template stands for.
const TYPED_KEY: &str = "orionHookTyped";
const OWN_COMMAND: &str = "The following tool was executed by the user";

/// None for a message that asks nothing of the agent. `dir` is the session's folder.
pub fn classify(parts: &[Object], speaker: Speaker, dir: Option<&str>) -> Option<Entry> {
    let mut typed = Vec::new();
    for part in parts {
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
        if part.is("type", "text") && !part.flag("synthetic") && !part.flag("ignored") {
            typed.extend(part.text("text").map(|text| unquoted(&text)));
        }
    }
    if !typed.is_empty() {
        let typed = typed.join("\n");
        let command = dir.and_then(|dir| commands::typed_for(&typed, Path::new(dir)));
        return spoken(&command.unwrap_or(typed), speaker);
    }
    // An ignored part is shown to the person alone.
    if parts.iter().all(|part| part.flag("ignored")) { None } else { Some(Entry::Wake) }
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
