//! `learnings review`: goes through the suggestions at a terminal, with one key for each.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, ensure};
use console::{Key, Term};

use super::output;
use crate::config::Config;
use crate::lessons::{curate, suggestions};
use crate::memory::Reach;
use crate::model::learning::{Learning, LearningScope};
use crate::store::{Scope, Store};
use crate::text::count;
use crate::time::Timestamp;

const MAX_TEXT: usize = 600;

enum Choice {
    Accept,
    Reject,
    Skip,
    Quit,
}

/// Each choice is saved at once, so an interrupt loses none.
pub fn run(store: &Store, config: &Config, scope: &Scope, when_empty: &str) -> Result<()> {
    ensure!(
        io::stdin().is_terminal() && io::stdout().is_terminal(),
        "`learnings review` needs a terminal; without one, use `orion-hook learnings --suggested` \
         and `orion-hook learnings accept ID`"
    );
    let waiting = suggestions::waiting(store, scope)?;
    if waiting.is_empty() {
        return output::say(when_empty);
    }
    let (mut accepted, mut rejected) = (0, 0);
    for (index, suggestion) in waiting.iter().enumerate() {
        output::say(format_args!("Suggestion {} of {}", index + 1, waiting.len()))?;
        output::fields(&describe(store, config, suggestion)?)?;
        let done = match ask()? {
            Choice::Accept => {
                curate::accept(store, config, suggestion.id.as_str())?;
                accepted += 1;
                "Accepted"
            }
            Choice::Reject => {
                curate::retire(store, config, Reach::Own, suggestion.id.as_str())?;
                rejected += 1;
                "Rejected"
            }
            Choice::Skip => "Skipped",
            Choice::Quit => break,
        };
        output::say(format_args!("{done} {}\n", suggestion.id.short()))?;
    }
    let left = waiting.len() - accepted - rejected;
    output::say(format_args!("{accepted} accepted, {rejected} rejected, {left} still waiting."))
}

/// What a person needs to judge it by, as labels and values. The text comes first.
pub fn describe(
    store: &Store,
    config: &Config,
    suggestion: &Learning,
) -> Result<Vec<(&'static str, Option<String>)>> {
    let place = match suggestion.scope() {
        LearningScope::Project => suggestion.project_key.label(),
        LearningScope::Global => "all your projects",
    };
    let said = format!(
        "{}, first {}",
        count(suggestion.times_seen as usize, "time"),
        suggestion.created_at.age(Timestamp::now())
    );
    let mut fields = vec![
        ("  lesson", Some(suggestion.content.line(MAX_TEXT).to_string())),
        ("  for", Some(place.to_owned())),
        ("  said", Some(said)),
        ("  in session", session_of(store, suggestion)?),
        ("  message", message_of(store, suggestion)?),
    ];
    if suggestion.is_active() {
        return Ok(fields);
    }
    for rival in curate::rivals(store, config, suggestion)? {
        let pinned = if rival.pinned { " (pinned)" } else { "" };
        fields.push(("  replaces", Some(format!("{}{pinned}", rival.content.line(MAX_TEXT)))));
    }
    Ok(fields)
}

fn session_of(store: &Store, suggestion: &Learning) -> Result<Option<String>> {
    let Some(id) = &suggestion.session else { return Ok(None) };
    let mut place = id.short().to_owned();
    if let Some(line) = suggestion.line {
        place.push_str(&format!(", line {line}"));
    }
    if let Some(title) = store.session(id)?.and_then(|session| session.working_on.text) {
        place.push_str(&format!(": {}", title.line(MAX_TEXT / 6)));
    }
    Ok(Some(place))
}

fn message_of(store: &Store, suggestion: &Learning) -> Result<Option<String>> {
    let (Some(id), Some(line)) = (&suggestion.session, suggestion.line) else { return Ok(None) };
    let turns = store.messages(id, line.saturating_sub(1), line)?;
    Ok(turns.first().map(|turn| turn.text.line(MAX_TEXT).to_string()))
}

fn ask() -> Result<Choice> {
    output::say("Use it? [y] accept  [n] reject  [s] skip  [q] quit")?;
    loop {
        match Term::stdout().read_key_raw().context("cannot read a key from the terminal")? {
            Key::Char('y' | 'Y' | 'a' | 'A') => return Ok(Choice::Accept),
            Key::Char('n' | 'N' | 'r' | 'R') => return Ok(Choice::Reject),
            Key::Char('s' | 'S' | ' ') => return Ok(Choice::Skip),
            Key::Char('q' | 'Q' | '\u{4}') | Key::Escape | Key::CtrlC => return Ok(Choice::Quit),
            _ => {}
        }
    }
}
