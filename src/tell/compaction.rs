//! What a session is told after a compaction. The host's summary keeps the files and commits, but
//! puts the person's instructions in its own words, or drops them.

use anyhow::Result;

use super::{Fact, Listener, Message, briefing, learnings};
use crate::model::session::SessionId;
use crate::model::session::entry::Speaker;
use crate::text::{self, redact::Redacted};

const MAX_TOKENS_OF_PROMPTS: usize = 1000;
/// The more prompts there are, the shorter each is cut.
const PROMPT_CHARS: std::ops::RangeInclusive<usize> = 240..=1200;
const MAX_CHECKS: usize = 5;
const MAX_COMMAND: usize = 120;

pub fn add(message: &mut Message, listener: &Listener, id: &SessionId) -> Result<()> {
    let store = listener.store;
    message.section("This Session Before Compaction");
    let short = id.short();
    message.tell(
        Fact::Compaction,
        &format!(
            "Its id is {short}: `orion-hook read {short}`, or the MCP tool `read`, gives all of it."
        ),
    );
    let checks: Vec<String> = store
        .checks_of(id, MAX_CHECKS)?
        .iter()
        .map(|check| format!("`{}`", check.line(MAX_COMMAND)))
        .collect();
    if !checks.is_empty() {
        message.item(&format!("Checks that passed earlier: {}", checks.join(", ")));
    }

    let mut turns = store.turns(id, 0, u32::MAX)?;
    turns.retain(|turn| matches!(turn.speaker, Speaker::Person | Speaker::Choice));
    let mut prompts: Vec<Redacted> = turns.into_iter().map(|turn| turn.text).collect();
    if prompts.is_empty() {
        if let Some(title) = store.session(id)?.and_then(|session| session.working_on.text) {
            message.item(&format!("Working on: {}", title.line(*PROMPT_CHARS.end())));
        }
    } else {
        prompts.dedup();
        message.line("What the user said and chose, in order:");
        for line in fitted(&prompts) {
            message.item(&line);
        }
    }
    briefing::add_peers(message, listener, &briefing::at_work(listener, &[])?);
    learnings::add_after_compaction(message, listener)
}

/// The first prompt, which set the task, and as many of the last as fit.
fn fitted(prompts: &[Redacted]) -> Vec<String> {
    let chars = (4 * MAX_TOKENS_OF_PROMPTS / prompts.len())
        .clamp(*PROMPT_CHARS.start(), *PROMPT_CHARS.end());
    let mut lines: Vec<String> =
        prompts.iter().map(|prompt| format!("\"{}\"", prompt.excerpt(chars))).collect();
    let mut tokens: usize = lines.iter().map(|line| text::tokens(line)).sum();
    let mut left_out = 0;
    while tokens > MAX_TOKENS_OF_PROMPTS && left_out + 2 < lines.len() {
        left_out += 1;
        tokens -= text::tokens(&lines[left_out]);
    }
    if left_out > 0 {
        lines.splice(1..=left_out, [format!("({} left out)", text::count(left_out, "message"))]);
    }
    lines
}
