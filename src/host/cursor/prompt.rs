//! What a text in the user's place really is. Cursor puts the person's words in `<user_query>`,
//! among blocks of its own.

use chrono::NaiveDateTime;

use crate::host::wire::prompt::{opens_with, spoken};
use crate::model::session::entry::{Entry, Speaker};
use crate::text::tags;
use crate::time::Timestamp;

const OPENING: &str = "<user_query>";
const CLOSING: &str = "</user_query>";
/// What Cursor asks for when a background task has ended.
const WAKE_UPS: &[&str] =
    &["Briefly inform the user about the task", "Perform any necessary follow-up actions"];
/// What the Build button sends, below the plan's name.
const BUILD: &str = "Implement the plan as specified, it is attached";

/// None for text that asks nothing of the model.
pub fn classify(text: &str) -> Option<Entry> {
    let query = query(text);
    if opens_with(query, WAKE_UPS) || plan_to_build(text).is_some() {
        return Some(Entry::Wake);
    }
    spoken(query, Speaker::Person)
}

/// The name of the plan, which may be empty, if the text comes from the Build button.
pub fn plan_to_build(text: &str) -> Option<&str> {
    let (name, _) = query(text).split_once(BUILD)?;
    (name.is_empty() || name.ends_with('\n')).then(|| name.trim())
}

fn query(text: &str) -> &str {
    // Attached files come first and may quote the tag, and so may the person.
    let (blocks, rest) = tags::leading_blocks(text.trim());
    match blocks.iter().find(|block| block.tag == "user_query") {
        Some(block) => block.content,
        None => between_tags(rest).unwrap_or(rest).trim(),
    }
}

fn between_tags(text: &str) -> Option<&str> {
    Some(text.split_once(OPENING)?.1.rsplit_once(CLOSING)?.0)
}

/// A prompt's time, which is written as `Monday, Aug 24, 2026, 3:01 PM (UTC-5)`.
pub fn time(text: &str) -> Option<Timestamp> {
    let (local, zone) = tags::content_of(text, "timestamp")?.trim().split_once(" (UTC")?;
    let local = NaiveDateTime::parse_from_str(local, "%A, %b %d, %Y, %I:%M %p").ok()?;
    Timestamp::parse(&format!("{}{}", local.format("%Y-%m-%dT%H:%M:%S"), offset(zone)?))
}

/// `-5)` becomes `-05:00`, and `+5:30)` becomes `+05:30`.
fn offset(zone: &str) -> Option<String> {
    let zone = zone.strip_suffix(')')?;
    if zone.is_empty() {
        return Some("Z".into());
    }
    let (sign, amount) = zone.split_at_checked(1)?;
    let (hours, minutes) = amount.split_once(':').unwrap_or((amount, "00"));
    Some(format!("{sign}{hours:0>2}:{minutes}"))
}
