//! Search over learnings and over what was asked and answered. A query is only ever words, never
//! syntax.

mod dates;
mod rank;
mod snippet;

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use serde::Serialize;

use crate::model::learning::{Learning, relevance};
use crate::store::{Heading, Item, Posting, Scope, SearchDocument, Store, TurnLength};
use crate::text::redact::Redacted;
use crate::text::{self, terms::Terms};
use crate::time::Timestamp;
use dates::QueryDate;
use rank::{Passage, Place, Places};
use snippet::snippet;

const MAX_QUERY_CHARS: usize = 2000;
const MAX_TERMS: usize = 48;
const MAX_COMPLETIONS: usize = 8;
const SNIPPET_CHARS: usize = 240;
const MAX_LEARNING_CHARS: usize = 1000;
/// What a session on the very day that a query names gains, as a share of the best score.
const DATE_WEIGHT: f64 = 0.6;

#[derive(Serialize)]
pub struct Hit {
    pub kind: Item,
    pub id: String,
    /// A learning's content, or the best part of a session's best turn.
    pub text: String,
    pub score: f64,
    pub title: Option<Redacted>,
    #[serde(serialize_with = "crate::time::as_rfc3339")]
    pub at: Timestamp,
}

enum Candidate {
    Session(Heading),
    Learning(Box<Learning>),
}

/// The passages in scope, with where the query's terms occur in them.
#[derive(Default)]
struct Collection {
    items: Vec<Candidate>,
    passages: Vec<Passage>,
    /// For each passage that is a turn, its number.
    turns: Vec<Option<i64>>,
    places: Vec<Places>,
}

/// Best first, one hit a session.
pub fn search(store: &Store, scope: &Scope, query: &str, limit: usize) -> Result<Vec<Hit>> {
    let query = text::cut(query, MAX_QUERY_CHARS);
    let without_stop_words = Terms::without_stop_words(&query);
    let terms = if without_stop_words.count() > 0 { without_stop_words } else { Terms::of(&query) };
    let date = QueryDate::named_in(&query);

    let mut terms = terms.distinct();
    for word in query.split(|c: char| !c.is_alphanumeric()) {
        if is_lone_term(word, date.is_some()) && !terms.contains(&word) {
            terms.push(word);
        }
    }
    terms.truncate(MAX_TERMS);
    store.read(|store| {
        let collection = Collection::gather(store, scope, &terms)?;
        let mut ranked = rank::rank(&collection.passages, &collection.places);
        let top = ranked.iter().map(|hit| hit.score).fold(0.0, f64::max);
        for hit in &mut ranked {
            match &collection.items[hit.item] {
                Candidate::Session(heading) => {
                    if let Some(date) = &date {
                        hit.score += date.fit(heading.started_at, heading.last_heartbeat)
                            * DATE_WEIGHT
                            * top;
                    }
                }
                Candidate::Learning(learning) => hit.score *= relevance::standing(learning),
            }
        }
        ranked.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.item.cmp(&a.item)));
        ranked.iter().take(limit).map(|hit| collection.hit(store, hit, &terms)).collect()
    })
}

/// A lone digit or character may be all that tells "model 3" from "model 4", unless it is part of a
/// date.
fn is_lone_term(word: &str, query_has_date: bool) -> bool {
    let Ok(character) = word.parse::<char>() else { return false };
    text::is_unspaced(character) || (character.is_ascii_digit() && !query_has_date)
}

impl Collection {
    fn gather(store: &Store, scope: &Scope, terms: &[&str]) -> Result<Self> {
        let mut all = Self { places: vec![Places::new(); terms.len()], ..Self::default() };
        let headings = store.headings(scope)?;
        let lengths = store
            .turn_lengths(&headings.iter().map(|heading| heading.number).collect::<Vec<_>>())?;
        let by_session: HashMap<i64, &[TurnLength]> = lengths
            .chunk_by(|a, b| a.session == b.session)
            .map(|turns| (turns[0].session, turns))
            .collect();
        let mut index: HashMap<SearchDocument, usize> = HashMap::new();
        for heading in headings {
            let turns = by_session.get(&heading.number).copied().unwrap_or_default();
            let text = heading_text(&heading);
            all.items.push(Candidate::Session(heading));
            for TurnLength { number, terms: length, .. } in turns {
                index.insert(SearchDocument::Turn(*number), all.add(*length, Some(*number)));
            }
            all.add_heading(&text, terms);
        }
        for (which, term) in terms.iter().enumerate() {
            for Posting { document, position } in postings(store, term)? {
                if let SearchDocument::Learning(number) = document
                    && !index.contains_key(&document)
                    && let Some(learning) = store.learning_by_number(number)?
                    && scope.contains(&learning.project_key)
                {
                    let length = Terms::of(&learning.full_text()).count();
                    all.items.push(Candidate::Learning(Box::new(learning)));
                    index.insert(document, all.add(length, None));
                }
                if let Some(&passage) = index.get(&document) {
                    all.places[which].push(Place { passage, position });
                }
            }
        }
        all.drop_repeated_headings();
        Ok(all)
    }

    fn add(&mut self, length: u32, turn: Option<i64>) -> usize {
        self.passages.push(Passage { item: self.items.len() - 1, length });
        self.turns.push(turn);
        self.passages.len() - 1
    }

    /// A title and summary are all that is known of a session from another computer or program.
    fn add_heading(&mut self, text: &str, terms: &[&str]) {
        let own = Terms::of(text);
        let passage = self.add(own.count(), None);
        for (at, term) in own.iter().enumerate() {
            if let Some(which) = terms.iter().position(|wanted| *wanted == term) {
                self.places[which].push(Place { passage, position: at as u32 });
            }
        }
    }

    /// A heading mostly repeats the turns, and must not make their words count twice.
    fn drop_repeated_headings(&mut self) {
        for places in &mut self.places {
            let mut items = HashSet::new();
            for place in places.iter() {
                if self.turns[place.passage].is_some() {
                    items.insert(self.passages[place.passage].item);
                }
            }
            places.retain(|place| {
                self.turns[place.passage].is_some()
                    || !items.contains(&self.passages[place.passage].item)
            });
        }
    }

    fn hit(&self, store: &Store, ranked: &rank::Ranked, terms: &[&str]) -> Result<Hit> {
        let score = (ranked.score * 1000.0).round() / 1000.0;
        Ok(match &self.items[ranked.item] {
            Candidate::Learning(learning) => {
                let text = snippet(&learning.content, terms, MAX_LEARNING_CHARS);
                Hit {
                    kind: Item::Learning,
                    id: learning.id.to_string(),
                    text,
                    score,
                    title: None,
                    at: learning.seen_at,
                }
            }
            Candidate::Session(heading) => {
                let turn = match self.turns[ranked.best_passage] {
                    Some(number) => store.turn_text(number)?,
                    None => None,
                };
                let passage = match turn {
                    Some(turn) => turn.to_string(),
                    None => heading_text(heading),
                };
                let text = snippet(&passage, terms, SNIPPET_CHARS);
                let title = heading.title.as_ref().map(|title| title.line(SNIPPET_CHARS));
                Hit {
                    kind: Item::Session,
                    id: heading.id.to_string(),
                    text,
                    score,
                    title,
                    at: heading.last_heartbeat,
                }
            }
        })
    }
}

/// A word that occurs nowhere may be the start of one that does.
fn postings(store: &Store, term: &str) -> Result<Vec<Posting>> {
    let mut found = store.postings(term)?;
    if found.is_empty() && term.len() >= 4 {
        for completion in store.completions(term, MAX_COMPLETIONS)? {
            found.extend(store.postings(&completion)?);
        }
    }
    Ok(found)
}

fn heading_text(heading: &Heading) -> String {
    text::join_sentences(
        &[&heading.title, &heading.summary]
            .into_iter()
            .flatten()
            .map(ToString::to_string)
            .collect::<Vec<_>>(),
    )
}
