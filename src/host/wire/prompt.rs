//! What holds for a prompt in every host.

use std::borrow::Cow;

use super::app;
use crate::model::session::entry::{AGENT_PREFIX, BRIEF_MARK, Entry, Speaker};
use crate::text::redact::Redacted;
use crate::text::tags::{self, Block};

/// Commands whose arguments are the task.
const TASK_COMMANDS: &[&str] = &["/goal", "/plan"];
const SCHEDULE_NOTICE: &str = "This is an automated run";

/// None for a text that asks nothing. A brief, and what another agent sent, are a script's, whoever
/// the host says spoke.
pub fn spoken(whole: &str, speaker: Speaker) -> Option<Entry> {
    let text = app::request(whole);
    let text = text.trim();
    if text.is_empty() && !whole.trim().is_empty() {
        return Some(Entry::Wake);
    }
    if let Some(entry) = automated(text) {
        return Some(entry);
    }
    let speaker =
        if opens_with(text, &[AGENT_PREFIX, BRIEF_MARK]) { Speaker::Script } else { speaker };
    Some(Entry::Prompt { text: Redacted::non_empty(without_task_command(text))?, speaker })
}

/// What a timer or a teammate sent.
fn automated(text: &str) -> Option<Entry> {
    let (blocks, rest) = tags::leading_blocks(text);
    let Block { tag, content } = *blocks.first()?;
    match tag {
        "heartbeat" => {
            let task = tags::content_of(content, "instructions").unwrap_or(content);
            Some(Entry::Scheduled(Redacted::new(task)))
        }
        "scheduled-task" if !rest.is_empty() => Some(Entry::Scheduled(Redacted::new(rest))),
        "scheduled-task" => Some(Entry::Scheduled(Redacted::new(without_notice(content)))),
        "teammate-message" if !rest.is_empty() => None,
        // JSON is a notice, for instance that the teammate is idle.
        "teammate-message" if content.starts_with('{') => Some(Entry::Wake),
        "teammate-message" => Some(Entry::Relayed(Redacted::new(content))),
        _ => None,
    }
}

fn without_notice(task: &str) -> &str {
    match task.split_once('\n') {
        Some((notice, rest)) if notice.starts_with(SCHEDULE_NOTICE) => rest.trim(),
        _ => task,
    }
}

pub fn is_task_command(text: &str) -> bool {
    text.split_whitespace().next().is_some_and(|name| TASK_COMMANDS.contains(&name))
}

/// Empty for `/plan` alone, and for a subcommand such as `/goal clear`.
fn without_task_command(text: &str) -> &str {
    if !is_task_command(text) {
        return text;
    }
    match text.split_once(char::is_whitespace) {
        Some((_, task)) if !task.trim().chars().all(|c| c.is_ascii_lowercase()) => task.trim(),
        _ => "",
    }
}

/// A prompt, followed by the plan that it hands over after `lead`, if it does.
pub fn with_approved_plan(prompt: Entry, lead: &str) -> Vec<Entry> {
    if let Entry::Prompt { text, .. } = &prompt
        && let Some(plan) = text.strip_prefix(lead)
    {
        let plan = Redacted::assembled(plan.trim_start_matches(':').trim());
        return vec![prompt, Entry::Plan(plan), Entry::PlanApproved];
    }
    vec![prompt]
}

pub fn opens_with(text: &str, openings: &[&str]) -> bool {
    openings.iter().any(|opening| text.starts_with(opening))
}

/// The text without each `<tag>…</tag>`.
pub fn without_blocks<'a>(text: &'a str, tags: &[&str]) -> Cow<'a, str> {
    let mut kept = Cow::Borrowed(text);
    for tag in tags {
        if !text.contains(tag) {
            continue;
        }
        let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
        let mut pieces = kept.split(&open);
        let mut outside = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece.split_once(&close) {
                Some((_, after)) => outside.push_str(after),
                None => outside.push_str(piece),
            }
        }
        kept = outside.into();
    }
    kept
}
