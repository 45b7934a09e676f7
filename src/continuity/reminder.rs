//! What a running session is told at a prompt or before a tool call.

use super::briefing::{learning_line, title};
use super::past_session::PastSession;
use crate::config::Config;
use crate::model::learning::Learning;
use crate::model::session::Session;
use crate::store::Item;
use crate::text::block::Block;
use crate::time::Timestamp;

const MAX_TOKENS: usize = 1000;
const MAX_LEARNING: usize = 500;

const HOW_TO_READ_MORE: &str =
    "If one bears on this request, `brief` (the MCP tool, or `orion-hook brief ID`) has more.";

/// A file that another live session has edited.
pub struct Clash {
    pub file: String,
    pub peer: Session,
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
    pub fn render(&mut self, config: &Config, now: Timestamp) -> Option<String> {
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
        self.learnings
            .retain(|learning| block.item(&learning_line(learning, config, MAX_LEARNING, now)));
        block.section("Earlier Sessions On This Subject");
        self.sessions.retain(|past| block.item(&past.line));
        if !self.sessions.is_empty() {
            block.line(HOW_TO_READ_MORE);
        }
        block.finish()
    }
}
