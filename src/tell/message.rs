//! One reply to a model, within one budget.

use crate::model::learning::{Learning, LearningId};
use crate::model::session::SessionId;
use crate::text::{self, block::Block, redact::Redacted};

/// Hosts cut a hook's context at 10,000 characters.
const MAX_TOKENS: usize = 2400;

/// Something that is told once.
#[derive(Clone, PartialEq)]
pub enum Fact {
    Session(SessionId),
    /// It was offered as work to take up.
    Thread(SessionId),
    /// A briefing quoted its closing words.
    Closing(SessionId),
    /// Its last word on a prompt's subject was quoted.
    Recalled(SessionId),
    Learning(LearningId),
    /// A learning that it knew is out of use.
    Withdrawn(LearningId),
    /// A learning may be told once more, before a call that it is tied to.
    LearningAtCall(LearningId),
    /// How a session overcame the error with this fingerprint.
    Fix {
        error: String,
        by: SessionId,
    },
    /// Another session edits the file.
    Clash(String),
    /// What a compaction took. All that was told before it is gone.
    Compaction,
}

pub struct Message {
    block: Block,
    /// It follows the block, since it is no record of the past.
    outside: Vec<String>,
    facts: Vec<Fact>,
    wordings: Vec<(LearningId, Redacted)>,
    pub(super) learnings_left_out: usize,
}

/// A finished message.
pub struct Told {
    pub text: String,
    pub facts: Vec<Fact>,
    /// The words of each learning in it.
    pub(super) wordings: Vec<(LearningId, Redacted)>,
}

impl Default for Message {
    fn default() -> Self {
        Self {
            block: Block::new(MAX_TOKENS),
            outside: Vec::new(),
            facts: Vec::new(),
            wordings: Vec::new(),
            learnings_left_out: 0,
        }
    }
}

impl Message {
    /// The heading is written with its first line, so that an empty section is left out.
    pub(super) fn section(&mut self, heading: &'static str) {
        self.block.section(heading);
    }

    /// Adds a line of our own words, if it fits.
    pub(super) fn line(&mut self, line: &str) -> bool {
        self.block.line(line)
    }

    /// Adds a list item that may hold stored text, if it fits.
    pub(super) fn item(&mut self, item: &str) -> bool {
        self.block.item(item)
    }

    /// As [`Self::item`], for one that the ledger is to keep.
    pub(super) fn tell(&mut self, fact: Fact, item: &str) -> bool {
        let fits = self.item(item);
        if fits {
            self.facts.push(fact);
        }
        fits
    }

    /// As [`Self::tell`]. The ledger also keeps the learning's words, to notice an edit.
    pub(super) fn tell_learning(&mut self, fact: Fact, learning: &Learning, item: &str) -> bool {
        let fits = self.tell(fact, item);
        if fits {
            self.wordings.push((learning.id.clone(), learning.content.clone()));
        }
        fits
    }

    /// For a fact that is part of an item.
    pub(super) fn note(&mut self, fact: Fact) {
        self.facts.push(fact);
    }

    /// Adds a text that is always given, and leaves the rest less room.
    pub fn add_outside(&mut self, text: String) {
        self.block.spend(text::tokens(&text));
        self.outside.push(text);
    }

    pub fn facts(&self) -> &[Fact] {
        &self.facts
    }

    /// None if there is nothing to say.
    pub fn finish(self) -> Option<Told> {
        let parts: Vec<String> = self.block.finish().into_iter().chain(self.outside).collect();
        (!parts.is_empty()).then(|| Told {
            text: parts.join("\n"),
            facts: self.facts,
            wordings: self.wordings,
        })
    }
}
