//! What holds for a prompt in every host.

use std::borrow::Cow;

use crate::model::session::entry::{AGENT_PREFIX, BRIEF_MARK, Entry, Speaker};
use crate::text::redact::Redacted;

/// None for a blank text. A brief, and what another agent sent, are a script's, whoever the host
/// says spoke.
pub fn spoken(text: &str, speaker: Speaker) -> Option<Entry> {
    let is_relayed = opens_with(text.trim_start(), &[AGENT_PREFIX, BRIEF_MARK]);
    let speaker = if is_relayed { Speaker::Script } else { speaker };
    Some(Entry::Prompt { text: Redacted::non_empty(text)?, speaker })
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
