//! What a text in the user's place really is. Gemini CLI records its own additions as the user's.

use crate::host::wire::prompt::{opens_with, spoken, without_blocks};
use crate::model::session::entry::{Entry, Speaker};
use crate::text::block::RECORD_TAG;

const ADDED_BLOCKS: &[&str] = &["hook_context", "session_context", "loaded_context", RECORD_TAG];
/// All that follows is the content of the files named with `@`.
const BEFORE_FILES: &str = "--- Content from referenced files ---";
const LOCAL_OUTPUT: &[&str] = &[
    "I ran the following shell command:",
    "This is the Gemini CLI. We are setting up the context",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
];
const NUDGES: &[&str] = &["System: Potential loop", "System: Please continue", "[System] "];
const CONTINUE: &str = "Please continue.";

/// None for text that asks nothing of the model.
pub fn classify(whole: &str, speaker: Speaker) -> Option<Entry> {
    let text = without_blocks(whole.split(BEFORE_FILES).next().unwrap_or_default(), ADDED_BLOCKS);
    let text = text.trim();
    if text == CONTINUE || opens_with(text, NUDGES) {
        return Some(Entry::Wake);
    }
    let is_cut_off_context =
        whole.starts_with("<session_context>") && !whole.contains("</session_context>");
    if opens_with(text, LOCAL_OUTPUT) || is_cut_off_context {
        return None;
    }
    // Only a run without a terminal gets the start's context in front of its prompt.
    spoken(text, if whole.starts_with("<hook_context>") { Speaker::Script } else { speaker })
}
