//! The second step of a search: reads the most promising documents, and finds the terms in them.

use std::collections::HashSet;

use anyhow::Result;

use super::candidates::Candidates;
use super::rank::{Passage, Place, Places, QueryTerm};
use crate::model::learning::Learning;
use crate::model::session::entry::Speaker;
use crate::model::session::passage::Source;
use crate::store::{Heading, PartId, SearchDocument, Store};
use crate::text::terms::Terms;

// Once there are enough results, reading stops at either of these.
const MAX_DOCUMENTS: usize = 60;
const MAX_BYTES: usize = 2 << 20;
/// Summaries and subagents go over much that the conversation has already, or that it left aside.
const SECOND_HAND_WEIGHT: f64 = 0.5;

pub enum Subject {
    Session(Heading),
    Learning(Box<Learning>),
}

pub struct Document {
    pub id: SearchDocument,
    pub subject: Subject,
}

pub struct PassageText {
    /// None for a learning, and for the heading of a session that has no turns here.
    pub line: Option<u32>,
    pub text: String,
}

#[derive(Default)]
pub struct Collection {
    pub documents: Vec<Document>,
    pub passages: Vec<Passage>,
    /// One for each passage.
    pub texts: Vec<PassageText>,
    /// One for each query term.
    pub places: Vec<Places>,
    bytes: usize,
}

impl Collection {
    /// It covers at least `limit` sessions and learnings, if there are so many.
    pub fn read(store: &Store, candidates: &Candidates, limit: usize) -> Result<Self> {
        let terms = &candidates.terms;
        let mut all = Self { places: vec![Places::new(); terms.len()], ..Self::default() };
        let mut items = HashSet::new();
        for &id in &candidates.documents {
            let is_full = all.documents.len() >= MAX_DOCUMENTS || all.bytes >= MAX_BYTES;
            if is_full && items.len() >= limit {
                break;
            }
            items.insert(id.item());
            match id {
                SearchDocument::Part(part) => all.add_part(store, part, terms)?,
                SearchDocument::Learning(number) => {
                    let Some(learning) = store.learning_by_number(number)? else { continue };
                    all.add(PassageText { line: None, text: learning.full_text() }, 1.0, terms);
                    let subject = Subject::Learning(Box::new(learning));
                    all.documents.push(Document { id, subject });
                }
            }
        }
        Ok(all)
    }

    fn add_part(&mut self, store: &Store, id: PartId, terms: &[QueryTerm]) -> Result<()> {
        let Some(heading) = store.heading(id.session)? else { return Ok(()) };
        let part = store.part(id)?;
        let first_passage = self.passages.len();
        // A heading leads to the session's start.
        let first_line = match id.first_line {
            0 => part.passages.first().map(|passage| passage.line),
            _ => Some(1),
        };
        for passage in part.passages {
            let weight = match passage.source {
                Source::Said(Speaker::Subagent | Speaker::Summary) => SECOND_HAND_WEIGHT,
                _ => 1.0,
            };
            let text = PassageText { line: Some(passage.line), text: passage.text.to_string() };
            self.add(text, weight, terms);
        }
        if part.next_line.is_none() {
            let heading_passage = self.passages.len();
            self.add(PassageText { line: first_line, text: heading.text() }, 1.0, terms);
            self.drop_repetitions(first_passage, heading_passage);
        }
        let subject = Subject::Session(heading);
        self.documents.push(Document { id: SearchDocument::Part(id), subject });
        Ok(())
    }

    /// Adds a passage of the document that is pushed next.
    fn add(&mut self, text: PassageText, weight: f64, terms: &[QueryTerm]) {
        let passage = self.passages.len();
        let own = Terms::for_search(&text.text);
        for (position, word) in (0..).zip(own.iter()) {
            for (term, places) in terms.iter().zip(&mut self.places) {
                if term.pattern.matches(word) {
                    places.push(Place { passage, position });
                }
            }
        }
        self.passages.push(Passage { item: self.documents.len(), length: own.count(), weight });
        self.bytes += text.text.len();
        self.texts.push(text);
    }

    /// A heading mostly repeats the turns, and must not make their words count twice.
    fn drop_repetitions(&mut self, first_passage: usize, heading_passage: usize) {
        for places in &mut self.places {
            let before = places.partition_point(|place| place.passage < heading_passage);
            if places[..before].last().is_some_and(|place| place.passage >= first_passage) {
                places.truncate(before);
            }
        }
    }
}
