//! What a text in the user's place really is. The host wraps its own notices in tags.

use std::borrow::Cow;

use crate::host::wire::prompt::{is_task_command, opens_with, spoken, without_blocks};
use crate::model::session::entry::{Entry, Speaker};
use crate::text::{self, tags};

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
const LOCAL_OUTPUT: &[&str] =
    &["<local-command-", "<bash-", "<user-memory-input>", "Caveat: The messages below"];
const WAKE_UPS: &[&str] = &["<task-notification>", "<agent-notification>", "<tick>"];
const COMPACTION: &str = "This session is being continued from a previous conversation";
const BEFORE_PEER: &str = "Another Claude session sent a message:";
const AFTER_PEER: &str = "another Claude session";
const PASTE: &str = "<pasted_content";
/// Opens what we paste into a worker's terminal, or give to the person to paste.
const OUR_MARK: &str = "[orion-hook ";
pub const PLAN: &str = "Implement the following plan:";

/// None for text that asks nothing of the model.
pub fn classify(text: &str, speaker: Speaker) -> Option<Entry> {
    let text = with_fenced_pastes(text);
    let text = without_blocks(&text, ADDED_BLOCKS);
    let text = without_peer_notices(text.trim());
    if text.starts_with("[Request interrupted by user") {
        return Some(Entry::Interrupt);
    }
    if opens_with(text, WAKE_UPS) {
        return Some(Entry::Wake);
    }
    if opens_with(text, &["<command-message>", "<command-name>"]) {
        let name = tags::content_of(text, "command-name").unwrap_or_default();
        let arguments = tags::content_of(text, "command-args").unwrap_or_default();
        // The name comes first for the host's own commands, few of which reach the model.
        if text.starts_with("<command-name>") && !is_task_command(name) {
            return None;
        }
        return spoken(&format!("{name} {arguments}"), speaker);
    }
    if opens_with(text, LOCAL_OUTPUT) || text.starts_with(COMPACTION) {
        return None;
    }
    // An approved plan comes back as a prompt, but in the agent's words.
    spoken(text, if text.starts_with(PLAN) { Speaker::Script } else { speaker })
}

/// The host warns the agent below another session's message, and may do so without announcing it.
fn without_peer_notices(text: &str) -> &str {
    let message = text.strip_prefix(BEFORE_PEER).unwrap_or(text).trim_start();
    let (blocks, below) = tags::leading_blocks(message);
    if !blocks.is_empty() && (text.starts_with(BEFORE_PEER) || below.contains(AFTER_PEER)) {
        return &message[..message.len() - below.len()];
    }
    text
}

/// Puts each paste between fences, which tell it from what was typed. The closing tag repeats the
/// opening one's id.
fn with_fenced_pastes(text: &str) -> Cow<'_, str> {
    let mut parts = Vec::new();
    let mut rest = text;
    while let Some((typed, tag)) = rest.split_once(PASTE)
        && let Some((id, inside)) = tag.split_once('>')
        && let Some((paste, after)) = inside.split_once(&format!("</pasted_content{id}>"))
    {
        let is_ours =
            parts.is_empty() && typed.trim().is_empty() && paste.trim().starts_with(OUR_MARK);
        let paste = paste.trim_matches('\n');
        parts.push(typed.trim().to_owned());
        parts.push(if is_ours { paste.to_owned() } else { text::fenced(paste) });
        rest = after;
    }
    if parts.is_empty() {
        return text.into();
    }
    parts.push(rest.trim().to_owned());
    parts.join("\n").into()
}
