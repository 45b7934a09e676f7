//! What a running session is told at a prompt or before a tool call.

use super::briefing::{learning_line, title};
use crate::model::learning::Learning;
use crate::model::session::Session;
use crate::text::block::Block;

const MAX_TOKENS: usize = 1000;
const MAX_LEARNING: usize = 500;

/// A file that another live session has edited.
pub struct Clash {
    pub file: String,
    pub peer: Session,
}

#[derive(Default)]
pub struct Reminder {
    pub clashes: Vec<Clash>,
    pub learnings: Vec<Learning>,
}

impl Reminder {
    pub fn is_empty(&self) -> bool {
        self.clashes.is_empty() && self.learnings.is_empty()
    }

    /// Drops the learnings that did not fit.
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
        block.finish()
    }
}
