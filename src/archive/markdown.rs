//! An export for people. Stored text in it can make no heading, link, image or tag.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;

use crate::continuity::threads;
use crate::history::snapshot::Snapshot;
use crate::model::learning::Learning;
use crate::model::session::Session;
use crate::store::Store;
use crate::text;

/// What is listed under one project's heading.
#[derive(Default)]
struct ProjectSection<'a> {
    thread_items: Vec<String>,
    learning_items: Vec<String>,
    sessions: Vec<&'a Session>,
}

pub fn write(out: &mut dyn Write, store: &Store, snapshot: &Snapshot) -> Result<()> {
    let mut projects = BTreeMap::<&str, ProjectSection>::new();
    for session in &snapshot.sessions {
        let section = projects.entry(session.project_key.label()).or_default();
        section.sessions.push(session);
        if threads::is_open(session) {
            section.thread_items.push(thread_item(session));
        }
    }
    for learning in &snapshot.learnings {
        if learning.is_active() {
            let section = projects.entry(learning.project_key.label()).or_default();
            section.learning_items.push(learning_item(learning));
        }
    }
    writeln!(out, "# orion-hook export")?;
    for (project, section) in projects {
        writeln!(out, "\n## {}", inline(project))?;
        write_list(out, "Open threads", &section.thread_items)?;
        write_list(out, "Learnings", &section.learning_items)?;
        if !section.sessions.is_empty() {
            writeln!(out, "\n### Sessions")?;
        }
        for session in section.sessions {
            write_session(out, store, session)?;
        }
    }
    Ok(())
}

fn write_list(out: &mut dyn Write, heading: &str, items: &[String]) -> Result<()> {
    if !items.is_empty() {
        writeln!(out, "\n### {heading}\n")?;
    }
    for item in items {
        writeln!(out, "- {item}")?;
    }
    Ok(())
}

fn title(session: &Session) -> String {
    inline(session.working_on.text.as_deref().unwrap_or("No task"))
}

fn thread_item(session: &Session) -> String {
    let left = session.left().map(|left| format!(" Left: {}", inline(left))).unwrap_or_default();
    format!(
        "{}: {} ({}).{left}",
        session.last_heartbeat.utc().date_naive(),
        title(session),
        inline(session.id.short())
    )
}

fn learning_item(learning: &Learning) -> String {
    let pinned = if learning.pinned { ", pinned" } else { "" };
    let seen = text::count(learning.times_seen as usize, "time");
    format!(
        "**{}**: {} (seen {seen}{pinned}, {})",
        learning.kind,
        inline(&learning.content),
        inline(learning.id.short())
    )
}

fn write_session(out: &mut dyn Write, store: &Store, session: &Session) -> Result<()> {
    writeln!(out, "\n#### {}\n", title(session))?;
    let status = session.outcome().map_or(session.state.as_str(), |outcome| outcome.as_str());
    writeln!(out, "- Session: {}", inline(session.id.as_str()))?;
    writeln!(out, "- Last active: {}", inline(&session.last_heartbeat.to_string()))?;
    if let Some(branch) = &session.branch {
        writeln!(out, "- Branch: {}", inline(branch))?;
    }
    let status = match session.reason() {
        Some(reason) => format!("{status} ({reason})"),
        None => status.to_owned(),
    };
    writeln!(out, "- Status: {}", inline(&status))?;
    if let Some(summary) = &session.summary.text {
        writeln!(out, "- Summary: {}", inline(summary))?;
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
    let mut escaped = String::new();
    let mut in_code = false;
    for (at, &c) in chars.iter().enumerate() {
        match c {
            '`' if keeps_code => in_code = !in_code,
            _ if in_code => {}
            '_' if is_in_word(&chars, at) => {}
            '\\' | '`' | '*' | '_' | '[' | '<' | '#' | '&' | '~' => escaped.push('\\'),
            _ => {}
        }
        escaped.push(c);
    }
    escaped
}

fn is_in_word(chars: &[char], at: usize) -> bool {
    at > 0
        && at + 1 < chars.len()
        && chars[at - 1].is_alphanumeric()
        && chars[at + 1].is_alphanumeric()
}
