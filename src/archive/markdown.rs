//! An export for people. Stored text in it can make no heading, link, image or tag.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::Result;

use crate::continuity::threads;
use crate::history::snapshot::Snapshot;
use crate::model::learning::Learning;
use crate::model::session::Session;
use crate::store::Store;
use crate::text;

pub fn write(out: &mut dyn Write, store: &Store, snapshot: &Snapshot) -> Result<()> {
    let learnings = || snapshot.learnings.iter().filter(|learning| learning.is_active());
    let keys = snapshot.sessions.iter().map(|session| &session.project_key);
    let projects: BTreeSet<&str> = keys
        .chain(learnings().map(|learning| &learning.project_key))
        .map(|key| key.label())
        .collect();
    writeln!(out, "# orion-hook export")?;
    for project in projects {
        writeln!(out, "\n## {}", inline(project))?;
        let sessions: Vec<&Session> = snapshot
            .sessions
            .iter()
            .filter(|session| session.project_key.label() == project)
            .collect();
        list(
            out,
            "Open threads",
            sessions
                .iter()
                .filter(|session| threads::is_open(session))
                .map(|session| thread(session)),
        )?;
        list(
            out,
            "Learnings",
            learnings().filter(|learning| learning.project_key.label() == project).map(learning),
        )?;
        if !sessions.is_empty() {
            writeln!(out, "\n### Sessions")?;
        }
        sessions.iter().try_for_each(|one| session(out, store, one))?;
    }
    Ok(())
}

fn list(out: &mut dyn Write, heading: &str, items: impl Iterator<Item = String>) -> Result<()> {
    for (index, item) in items.enumerate() {
        if index == 0 {
            writeln!(out, "\n### {heading}\n")?;
        }
        writeln!(out, "- {item}")?;
    }
    Ok(())
}

fn title(session: &Session) -> String {
    inline(session.working_on.text.as_deref().unwrap_or("No task"))
}

fn thread(session: &Session) -> String {
    let left = session.left().map(|left| format!(" Left: {}", inline(left))).unwrap_or_default();
    format!(
        "{}: {} ({}).{left}",
        session.last_heartbeat.utc().date_naive(),
        title(session),
        inline(session.id.short())
    )
}

fn learning(learning: &Learning) -> String {
    let pinned = if learning.pinned { ", pinned" } else { "" };
    let seen = text::count(learning.times_seen as usize, "time");
    format!(
        "**{}**: {} (seen {seen}{pinned}, {})",
        learning.kind,
        inline(&learning.content),
        inline(learning.id.short())
    )
}

fn session(out: &mut dyn Write, store: &Store, session: &Session) -> Result<()> {
    writeln!(out, "\n#### {}\n", title(session))?;
    let status = session.outcome().map_or(session.state.as_str(), |outcome| outcome.as_str());
    let facts = [
        ("Session", Some(session.id.to_string())),
        ("Last active", Some(session.last_heartbeat.to_string())),
        ("Branch", session.branch.as_ref().map(ToString::to_string)),
        (
            "Status",
            Some(session.reason().map_or(status.into(), |reason| format!("{status} ({reason})"))),
        ),
        ("Summary", session.summary.text.as_ref().map(ToString::to_string)),
    ];
    for (name, value) in facts {
        value.map_or(Ok(()), |value| writeln!(out, "- {name}: {}", inline(&value)))?;
    }
    for turn in store.turns(&session.id, 0, u32::MAX)? {
        let longest_run = turn.text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(3.max(longest_run + 1));
        writeln!(out, "\n**{}**\n\n{fence}text\n{}\n{fence}", turn.speaker, turn.text)?;
    }
    Ok(())
}

/// One line, in which only code between a pair of backticks keeps its meaning.
fn inline(text: &str) -> String {
    let line = text::line(&text::without_controls(text), usize::MAX);
    let keeps_code = text::has_paired_backticks(&line);
    let chars: Vec<char> = line.chars().collect();
    let is_in_word = |at: usize| {
        [at.wrapping_sub(1), at + 1]
            .iter()
            .all(|at| chars.get(*at).is_some_and(|c| c.is_alphanumeric()))
    };
    let (mut escaped, mut in_code) = (String::new(), false);
    for (at, &c) in chars.iter().enumerate() {
        match c {
            '`' if keeps_code => in_code = !in_code,
            _ if in_code => {}
            '_' if is_in_word(at) => {}
            '\\' | '`' | '*' | '_' | '[' | '<' | '#' | '&' | '~' => escaped.push('\\'),
            _ => {}
        }
        escaped.push(c);
    }
    escaped
}
