//! What holds for a prompt in every host.

use std::borrow::Cow;

use crate::model::session::entry::{AGENT_PREFIX, Entry, Speaker};
use crate::text::redact::Redacted;

/// None for a blank text. What another agent sent is a script's, whoever the host says spoke.
pub fn spoken(text: &str, speaker: Speaker) -> Option<Entry> {
    let speaker =
        if text.trim_start().starts_with(AGENT_PREFIX) { Speaker::Script } else { speaker };
    Some(Entry::Prompt { text: Redacted::non_empty(text)?, speaker })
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
