//! What a text in the user's place really is. The host wraps its own notices in tags.

use crate::host::wire::prompt::{opens_with, spoken, without_blocks};
use crate::model::session::entry::{Entry, Speaker};
use crate::text::redact::Redacted;

/// Blocks that a host, an editor or a hook adds to what was typed.
const ADDED_BLOCKS: &[&str] = &[
    "system-reminder",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
    "user-prompt-submit-hook",
    "session-start-hook",
    crate::text::block::RECORD_TAG,
];
const LOCAL_OUTPUT: &[&str] = &[
    "<command-name>",
    "<local-command-",
    "<bash-",
    "<user-memory-input>",
    "Caveat: The messages below",
];
const WAKE_UPS: &[&str] =
    &["<task-notification>", "<agent-notification>", "<teammate-message", "<tick>"];
const COMPACTION: &str = "This session is being continued from a previous conversation";
pub const PLAN: &str = "Implement the following plan:";

/// None for text that asks nothing of the model.
pub fn classify(text: &str, speaker: Speaker) -> Option<Entry> {
    let text = without_blocks(text, ADDED_BLOCKS);
    let text = text.trim();
    if text.starts_with("[Request interrupted by user") {
        return Some(Entry::Interrupt);
    }
    if opens_with(text, WAKE_UPS) {
        return Some(Entry::Wake);
    }
    if text.starts_with("<command-message>") {
        let name = between(text, "command-name").unwrap_or_default();
        let arguments = between(text, "command-args").unwrap_or_default();
        let text = Redacted::non_empty(&format!("{name} {arguments}"))?;
        return Some(Entry::Prompt { text, speaker });
    }
    if opens_with(text, LOCAL_OUTPUT) || text.starts_with(COMPACTION) {
        return None;
    }
    // An approved plan comes back as a prompt, but in the agent's words.
    spoken(text, if text.starts_with(PLAN) { Speaker::Script } else { speaker })
}

fn between<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    let (inside, _) = rest.split_once(&format!("</{tag}>"))?;
    Some(inside.trim())
}
