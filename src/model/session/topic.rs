//! What a session is about, as a few terms.

use std::collections::HashMap;

use foldhash::fast::RandomState;

use super::entry::Speaker;
use super::evidence::EvidenceKind;
use super::passage::{Passage, Source};
use crate::text::terms::{Terms, names_a_subject};

const MAX_TOPIC_TERMS: usize = 64;

// What a mention counts for, where one by the agent or in an error counts for 1.
const IN_FIRST_REQUEST: f64 = 2.0;
/// Later prompts mostly steer, in words that their writer uses in every session.
const IN_LATER_PROMPT: f64 = 0.5;
const IN_WRITTEN_FILE: f64 = 2.0;

/// The weight of the term that is mentioned most.
const TOP_WEIGHT: f64 = 0.8;
/// What a term of the title gains, and the least that it starts from.
const TITLE_WEIGHT: f64 = 0.3;

pub struct TopicTerm {
    pub term: String,
    /// How far the session is about it, from 0 to 100.
    pub percent: u8,
}

#[derive(Default)]
struct Mentions {
    total: f64,
    last_passage: usize,
    in_last_passage: u32,
}

/// Counts the terms of a session's passages, in their order.
#[derive(Default)]
pub struct TopicCounter {
    mentions: HashMap<String, Mentions, RandomState>,
    passages: usize,
    has_request: bool,
}

impl TopicCounter {
    /// `terms` are the passage's.
    pub fn add(&mut self, passage: &Passage, terms: &Terms) {
        match passage.source {
            Source::Said(Speaker::Agent) | Source::Errors => self.count(terms, 1.0),
            // These are long, and name much that the session only looked at.
            Source::Said(Speaker::Subagent | Speaker::Summary) => {}
            Source::Said(Speaker::Plan | Speaker::Choice) => self.count(terms, IN_LATER_PROMPT),
            Source::Said(_) if self.has_request => self.count(terms, IN_LATER_PROMPT),
            Source::Said(_) => {
                self.has_request = terms.iter().filter(|term| names_a_subject(term)).count() >= 2;
                self.count(terms, IN_FIRST_REQUEST);
            }
            Source::Evidence(EvidenceKind::Write) => {
                let name = std::path::Path::new(&*passage.text).file_stem().unwrap_or_default();
                self.count(&Terms::for_search(&name.to_string_lossy()), IN_WRITTEN_FILE);
            }
            Source::Evidence(_) => {}
        }
    }

    /// For a session of which no passage is known.
    pub fn add_summary(&mut self, summary: &str) {
        self.count(&Terms::for_search(summary), 1.0);
    }

    /// Each repetition within a passage counts for less than the one before.
    fn count(&mut self, terms: &Terms, weight: f64) {
        self.passages += 1;
        for term in terms.iter() {
            let mentions = match self.mentions.get_mut(term) {
                Some(mentions) => mentions,
                None => self.mentions.entry(term.to_owned()).or_default(),
            };
            if mentions.last_passage != self.passages {
                mentions.last_passage = self.passages;
                mentions.in_last_passage = 0;
            }
            mentions.in_last_passage += 1;
            mentions.total += weight / f64::from(mentions.in_last_passage);
        }
    }

    /// The weightiest terms first.
    pub fn finish(mut self, title: &str) -> Vec<TopicTerm> {
        let title = Terms::of_query(title);
        let title = title.distinct();
        for term in &title {
            self.mentions.entry((*term).to_owned()).or_default();
        }
        self.mentions.retain(|term, _| names_a_subject(term));
        let most = self.mentions.values().map(|mentions| mentions.total).fold(1.0, f64::max);
        let mut topic = Vec::new();
        for (term, mentions) in self.mentions {
            let mut weight = TOP_WEIGHT * (mentions.total / most).sqrt();
            if title.contains(&term.as_str()) {
                weight = (weight.max(TITLE_WEIGHT) + TITLE_WEIGHT).min(1.0);
            }
            topic.push(TopicTerm { term, percent: (weight * 100.0).round() as u8 });
        }
        topic.sort_unstable_by(|a, b| b.percent.cmp(&a.percent).then(a.term.cmp(&b.term)));
        topic.truncate(MAX_TOPIC_TERMS);
        topic
    }
}
