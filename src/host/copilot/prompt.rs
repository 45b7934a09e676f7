//! What a text in the user's place really is.

use crate::host::wire::prompt::{spoken, without_blocks};
use crate::model::session::entry::{Entry, Speaker};
use crate::text::block::RECORD_TAG;

const ADDED_BLOCKS: &[&str] =
    &["system_reminder", "system_notification", "current_datetime", "reminder", RECORD_TAG];
/// What autopilot sends when the agent stops early. Only the transcript marks it as the host's own.
const NUDGE: &str = "You have not yet marked the task as complete";

/// None for text that asks nothing of the model.
pub fn classify(whole: &str) -> Option<Entry> {
    let text = without_blocks(whole, ADDED_BLOCKS);
    let is_notification = text.trim().is_empty() && whole.contains("<system_notification>");
    if is_notification || text.trim_start().starts_with(NUDGE) {
        return Some(Entry::Wake);
    }
    spoken(text.trim(), Speaker::Person)
}
