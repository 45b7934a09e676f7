//! What a running session is told at a prompt or before a tool call.

use anyhow::Result;

use super::briefing::{learning_line, title};
use super::closing::closing_words;
use crate::model::learning::Learning;
use crate::model::session::Session;
use crate::model::session::summary::what_was_done;
use crate::store::{Item, Store};
use crate::text;
use crate::text::block::Block;
use crate::text::ending::{Length, ending};
use crate::time::Timestamp;

const MAX_TOKENS: usize = 1000;
const MAX_LEARNING: usize = 500;
const MAX_DONE: usize = 260;
const CLOSING_WORDS: Length = Length { chars: 360, tokens: 130 };

const HOW_TO_READ_MORE: &str =
    "If one bears on this request, `brief` (the MCP tool, or `orion-hook brief ID`) has more.";

/// A file that another live session has edited.
pub struct Clash {
    pub file: String,
    pub peer: Session,
}

/// An earlier session that dealt with what is now asked.
pub struct PastSession {
    session: Session,
    age: String,
    closing_words: Option<String>,
}

impl PastSession {
    pub fn new(store: &Store, session: Session, now: Timestamp) -> Result<Self> {
        let closing = closing_words(store, &session)?;
        Ok(Self {
            age: session.last_heartbeat.age(now),
            closing_words: closing.map(|closing| ending(&closing.words, CLOSING_WORDS)),
            session,
        })
    }

    /// Its task, and what came of it. The quotation comes last, so that its end is clear.
    fn line(&self) -> String {
        let Self { session, age, closing_words } = self;
        let unfinished = if session.has_open_work() { ", unfinished" } else { "" };
        let id = session.id.short();
        let mut parts = vec![format!("{} ({age}{unfinished}, id: {id})", title(session))];
        if let Some(summary) = &session.summary.text {
            let done = if session.summary.stated { summary } else { what_was_done(summary) };
            if !done.is_empty() {
                parts.push(text::line(done, MAX_DONE));
            }
        }
        let line = text::join_sentences(&parts);
        match closing_words {
            Some(words) => format!("{line} The agent's closing words: \"{words}\""),
            None => line,
        }
    }
}

#[derive(Default)]
pub struct Reminder {
    pub clashes: Vec<Clash>,
    pub learnings: Vec<Learning>,
    pub sessions: Vec<PastSession>,
}

impl Reminder {
    pub fn is_empty(&self) -> bool {
        self.clashes.is_empty() && self.learnings.is_empty() && self.sessions.is_empty()
    }

    /// The learnings and the earlier sessions that it names.
    pub fn items(&self) -> Vec<(Item, &str)> {
        let mut items = Vec::new();
        for learning in &self.learnings {
            items.push((Item::Learning, learning.id.as_str()));
        }
        for past in &self.sessions {
            items.push((Item::Session, past.session.id.as_str()));
        }
        items
    }

    /// Drops the learnings and sessions that did not fit.
    pub fn render(&mut self) -> Option<String> {
        let mut block = Block::new(MAX_TOKENS);
        block.section("Also Edited By A Running Session");
        for Clash { file, peer } in &self.clashes {
            block.item(&format!(
                "{file} was edited by session {}, which is working on: {}",
                peer.id.short(),
                title(peer)
            ));
        }
        if !self.clashes.is_empty() {
            block.line(
                "Read the file again before relying on what you saw of it, \
                 and keep that session's changes.",
            );
        }
        block.section("Relevant Learnings");
        self.learnings.retain(|learning| block.item(&learning_line(learning, MAX_LEARNING)));
        block.section("Earlier Sessions On This Subject");
        self.sessions.retain(|past| block.item(&past.line()));
        if !self.sessions.is_empty() {
            block.line(HOW_TO_READ_MORE);
        }
        block.finish()
    }
}
