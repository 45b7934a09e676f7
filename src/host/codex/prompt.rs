//! What a text in the user's place really is. Editors put what is open or attached before it.

use crate::host::wire::prompt::{opens_with, spoken, without_blocks};
use crate::model::session::entry::{Entry, Speaker};
use crate::text::block::RECORD_TAG;

const ADDED_BLOCKS: &[&str] = &["environment_context", "user_instructions", "skill", RECORD_TAG];
const BEFORE_REQUEST: &[&str] = &["## My request for Codex:", "## My request:"];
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
/// Opens a new session that carries out the plan below this paragraph.
const BEFORE_PLAN: &str = "A previous agent produced the plan below";

/// None for text that asks nothing of the model.
pub fn classify(text: &str, speaker: Speaker) -> Option<Entry> {
    let text = without_blocks(text, ADDED_BLOCKS);
    let mut text = text.trim();
    for heading in BEFORE_REQUEST {
        if let Some((_, request)) = text.rsplit_once(heading) {
            text = request.trim();
        }
    }
    if text.starts_with(BEFORE_PLAN)
        && let Some((_, plan)) = text.split_once("\n\n")
    {
        // It is put as Codex hands over any other approved plan.
        return spoken(&format!("{PLAN}:\n{plan}"), Speaker::Script);
    }
    if text == APPROVAL || opens_with(text, WAKE_UPS) {
        return Some(Entry::Wake);
    }
    if opens_with(text, LOCAL_OUTPUT) {
        return None;
    }
    spoken(text, if opens_with(text, RELAYED) { Speaker::Script } else { speaker })
}
