//! What a session is told of an earlier one that dealt with its prompt.

use std::path::Path;

use anyhow::Result;

use super::closing::closing_words;
use super::mention::title;
use crate::model::session::Session;
use crate::model::session::brief::Brief;
use crate::model::session::entry::Speaker;
use crate::model::session::summary::what_was_done;
use crate::store::Store;
use crate::text;
use crate::text::ending::flowed;
use crate::text::terms::Terms;
use crate::time::Timestamp;

const MAX_MESSAGES: usize = 120;
/// An answer is judged by its start, where agents put what came of their work.
const JUDGED_CHARS: usize = 800;
const QUOTED_CHARS: usize = 420;
const MAX_SUMMARY: usize = 260;
const MAX_ITEM: usize = 90;
const FILES_NAMED: usize = 3;
const COMMITS_NAMED: usize = 2;

pub struct PastSession {
    pub session: Session,
    /// Its task, its age, its id and what came of it.
    pub line: String,
}

impl PastSession {
    /// `asked` are the prompt's terms. The quotation comes last, so that its end is clear.
    pub fn new(store: &Store, session: Session, asked: &[String], now: Timestamp) -> Result<Self> {
        let (age, id) = (session.last_heartbeat.age(now), session.id.short());
        let unfinished = if session.has_open_work() { ", unfinished" } else { "" };
        let mut parts = vec![format!("{} ({age}{unfinished}, id: {id})", title(&session))];
        parts.extend(what_it_did(store, &session)?);
        let mut line = text::join_sentences(&parts);
        if let Some(answer) = answer_about(store, &session, asked)? {
            let quotation = text::line(&flowed(&answer), QUOTED_CHARS);
            line = format!("{line} The agent said: \"{quotation}\"");
        }
        Ok(Self { session, line })
    }
}

fn what_it_did(store: &Store, session: &Session) -> Result<Vec<String>> {
    let summary = session.summary.text.as_deref().unwrap_or_default();
    if session.summary.stated {
        return Ok(vec![text::line(summary, MAX_SUMMARY)]);
    }
    Ok(match (store.brief(&session.id)?, what_was_done(summary)) {
        (Some(brief), _) => changes(&brief),
        (None, "") => Vec::new(),
        (None, done) => vec![text::line(done, MAX_SUMMARY)],
    })
}

/// Files outside the project are mostly the agent's own notes.
fn changes(brief: &Brief) -> Vec<String> {
    let mut parts = Vec::new();
    let files: Vec<_> = brief.files.iter().filter(|file| !Path::new(&***file).has_root()).collect();
    if !files.is_empty() {
        let named: Vec<_> =
            files.iter().take(FILES_NAMED).map(|file| text::line(file, MAX_ITEM)).collect();
        parts.push(match files.len() - named.len() {
            0 => format!("Changed {}", named.join(", ")),
            _ => format!("Changed {} and more", named.join(", ")),
        });
    }
    for subject in brief.commits.iter().filter(|subject| !subject.is_empty()).take(COMMITS_NAMED) {
        parts.push(format!("Committed \"{}\"", text::line(subject, MAX_ITEM)));
    }
    parts
}

/// A session often ends on something else, such as a commit. So this is the last of its answers
/// that has nearly as many of the terms as any.
fn answer_about(store: &Store, session: &Session, asked: &[String]) -> Result<Option<String>> {
    let mut answers = Vec::new();
    let mut ends_a_turn = true;
    for message in store.last_messages(&session.id, MAX_MESSAGES)? {
        let is_agents = message.speaker == Speaker::Agent;
        if is_agents && ends_a_turn {
            answers.push((shared_terms(&message.text, asked), message.text));
        }
        ends_a_turn = !is_agents;
    }
    let most = answers.iter().map(|(shared, _)| *shared).max().unwrap_or(0);
    match answers.iter().find(|(shared, _)| *shared > 0 && 4 * shared >= 3 * most) {
        Some((_, answer)) => Ok(Some(answer.to_string())),
        None => Ok(closing_words(store, session)?.map(|closing| closing.words)),
    }
}

fn shared_terms(answer: &str, asked: &[String]) -> usize {
    let terms = Terms::for_search(&text::cut(answer, JUDGED_CHARS));
    asked.iter().filter(|wanted| terms.iter().any(|term| term == *wanted)).count()
}
