//! How another session is named.

use std::path::Path;

use anyhow::Result;

use super::Listener;
use super::closing::closing_words;
use crate::model::project::Project;
use crate::model::session::Session;
use crate::text;
use crate::text::ending::{Length, ending};

pub const MAX_NAME: usize = 80;
pub const MAX_DETAIL: usize = 300;
const MAX_TITLE: usize = 160;

pub fn title(session: &Session) -> String {
    match &session.working_on.text {
        Some(title) => title.line(MAX_TITLE).to_string(),
        None => "no task yet".into(),
    }
}

/// Its age and id, with whatever sets it apart from the listener's own session.
pub fn whereabouts(listener: &Listener, session: &Session) -> String {
    let mut parts = vec![session.last_heartbeat.age(listener.now)];
    if let Some(branch) =
        session.branch.as_ref().filter(|_| session.branch != listener.project.branch)
    {
        parts.push(format!("branch {}", branch.line(MAX_NAME)));
    }
    if let Some(folder) = subfolder(session, listener.project) {
        parts.push(format!("in {}/", text::line(&folder, MAX_NAME)));
    }
    if let Some(computer) =
        session.computer.as_ref().filter(|name| **name != listener.config.computer)
    {
        parts.push(format!("on {}", text::line(computer, MAX_NAME)));
    }
    if let Some(person) = session.other_person(listener.config) {
        parts.push(format!("by {}", text::line(person, MAX_NAME)));
    }
    if session.is_scripted() {
        parts.push("run by a script".into());
    }
    parts.push(format!("id: {}", session.id.short()));
    parts.join(", ")
}

pub fn quote(listener: &Listener, session: &Session, length: Length) -> Result<Option<String>> {
    Ok(closing_words(listener.store, session)?.map(|closing| {
        let when = if closing.precedes_prompt { ", before the last prompt" } else { "" };
        format!("The agent's closing words{when}: \"{}\"", ending(&closing.words, length))
    }))
}

/// Where in this work tree it ran, unless that is the top or the folder of the start.
fn subfolder(session: &Session, project: &Project) -> Option<String> {
    let relative = Path::new(&session.project).strip_prefix(&project.root).ok()?.to_str()?;
    if relative.is_empty() || session.project == project.dir {
        return None;
    }
    Some(relative.to_owned())
}

/// What is left often only repeats the task, or the agent's last sentence.
pub fn left_unless_repeated(session: &Session, quote: Option<&str>) -> Option<String> {
    let left = session.left()?.line(MAX_DETAIL);
    if left.strip_prefix("answer the request: ")
        == session.working_on.text.as_ref().map(|title| title.line(MAX_DETAIL)).as_deref()
    {
        return None;
    }
    let words = left.strip_prefix("answer: ").unwrap_or(&left).trim_end_matches('…');
    if quote.is_some_and(|quote| quote.contains(words)) {
        return None;
    }
    Some(format!("Left: {left}"))
}

/// The quotation comes last, so that nothing after it can be taken for part of it.
pub fn joined(heading: String, details: Vec<String>, quote: Option<String>) -> String {
    let mut line = text::join_sentences(&[vec![heading], details].concat());
    if let Some(quote) = quote {
        line = format!("{line} {quote}");
    }
    line
}
