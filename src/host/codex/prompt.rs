//! What a text in the user's place really is. Editors put what is open or attached before it.

use crate::host::wire::prompt::{opens_with, spoken, without_blocks};
use crate::model::session::entry::{Entry, Speaker};
use crate::text::block::RECORD_TAG;

const ADDED_BLOCKS: &[&str] = &["environment_context", "user_instructions", "skill", RECORD_TAG];
const BEFORE_REQUEST: &str = "## My request for Codex:";
const LOCAL_OUTPUT: &[&str] =
    &["<user_shell_command>", "<turn_aborted>", "# AGENTS.md instructions"];
const WAKE_UPS: &[&str] = &[
    "<subagent_notification>",
    "<agent_message_board_notification>",
    "<codex_internal_context",
    "<hook_prompt",
    "<user_action>",
];
/// What Codex sends when the person approves a plan: the task stays the same.
pub const APPROVAL: &str = "Implement the plan.";
pub const PLAN: &str = "PLEASE IMPLEMENT THIS PLAN";
/// These come with a plan or a task in an agent's words.
const RELAYED: &[&str] = &[PLAN, "<codex_delegation>"];

/// None for text that asks nothing of the model.
pub fn classify(text: &str, speaker: Speaker) -> Option<Entry> {
    let text = without_blocks(text, ADDED_BLOCKS);
    let text = text.rsplit(BEFORE_REQUEST).next().unwrap_or_default().trim();
    if text == APPROVAL || opens_with(text, WAKE_UPS) {
        return Some(Entry::Wake);
    }
    if opens_with(text, LOCAL_OUTPUT) {
        return None;
    }
    spoken(text, if opens_with(text, RELAYED) { Speaker::Script } else { speaker })
}
