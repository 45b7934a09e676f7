//! The first step of a search: a rough order of the documents, from the index alone.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use foldhash::fast::RandomState;

use super::query::Query;
use super::rank::{self, MAX_ADJACENT_GAP, QueryTerm};
use super::{DATE_WEIGHT, Filters};
use crate::history::sessions::{Lookup, touching};
use crate::memory;
use crate::store::{Pattern, SearchDocument, SearchItem, Store};
use crate::text;
use crate::time::Timestamp;

/// How many documents are scored for how often they have the terms, and not only whether.
const SHORTLIST: usize = 2000;
pub const MIN_PREFIX_BYTES: usize = 4;
/// In a longer query the other words find the session, and word starts would only add noise.
const MAX_TERMS_WITH_PREFIXES: usize = 3;
/// What a word counts for that only starts with a term, where the term itself occurs too.
const PREFIX_WEIGHT: f64 = 0.3;
/// What two terms side by side add, as a share of the pair's own rarity.
const PAIR_WEIGHT: f64 = 0.5;
const MAX_PAIRS: usize = 12;

pub struct Candidates {
    pub terms: Vec<QueryTerm>,
    /// How many sessions and learnings were searched.
    pub searched: usize,
    /// The most promising first.
    pub documents: Vec<SearchDocument>,
}

struct Scored {
    document: SearchDocument,
    score: f64,
}

struct Finder<'a> {
    store: &'a Store,
    /// What is searched, and when each was last active.
    items: HashMap<SearchItem, Timestamp, RandomState>,
    terms: Vec<QueryTerm>,
    scores: HashMap<SearchDocument, f64, RandomState>,
}

pub fn find(lookup: &Lookup, filters: &Filters, query: &Query, limit: usize) -> Result<Candidates> {
    let store = lookup.store;
    let items = searched_items(lookup, filters)?;
    let mut finder = Finder { store, items, terms: Vec::new(), scores: HashMap::default() };
    finder.add_terms(query)?;
    finder.add_pairs()?;
    let documents = finder.shortlist(query, SHORTLIST.max(limit.saturating_mul(2)))?;
    Ok(Candidates { terms: finder.terms, searched: finder.items.len(), documents })
}

pub fn searched_items(
    lookup: &Lookup,
    filters: &Filters,
) -> Result<HashMap<SearchItem, Timestamp, RandomState>> {
    let scope = memory::with_global(lookup.scope.clone(), lookup.config, lookup.project.clone());
    let mut items = lookup.store.search_items(&scope)?;
    if let Some(since) = filters.since {
        items.retain(|(_, at)| *at >= since);
    }
    if filters.only_sessions {
        items.retain(|(item, _)| matches!(item, SearchItem::Session(_)));
    }
    if let Some(file) = &filters.file {
        let mut wanted = HashSet::new();
        for id in touching(lookup, file)?.keys() {
            wanted.extend(lookup.store.session_number(id)?.map(SearchItem::Session));
        }
        items.retain(|(item, _)| wanted.contains(item));
    }
    Ok(items.into_iter().collect())
}

impl Finder<'_> {
    /// A term may be the start of a word. That counts in full if the term itself occurs nowhere.
    fn add_terms(&mut self, query: &Query) -> Result<()> {
        let (terms, mut prefixes) = (&query.terms, Vec::new());
        for term in terms {
            let whole = Pattern { term: term.clone(), is_prefix: false };
            let prefix = Pattern { term: term.clone(), is_prefix: true };
            let can_be_prefix =
                term.len() >= MIN_PREFIX_BYTES && !term.starts_with(text::is_unspaced);
            let documents = self.searched(self.store.documents_with(&whole)?);
            if let completions @ [_, ..] = query.completions_of(term) {
                self.add_unfinished(whole, &documents, completions)?;
                continue;
            }
            if documents.is_empty() && can_be_prefix {
                let documents = self.searched(self.store.documents_with(&prefix)?);
                self.add_term(prefix, 1.0, &documents);
                continue;
            }
            self.add_term(whole, 1.0, &documents);
            if can_be_prefix && terms.len() <= MAX_TERMS_WITH_PREFIXES {
                prefixes.push(prefix);
            }
        }
        for prefix in prefixes {
            let documents = self.searched(self.store.documents_with(&prefix)?);
            self.add_term(prefix, PREFIX_WEIGHT, &documents);
        }
        Ok(())
    }

    /// What a half-typed word may become counts in full, unless it is a word already.
    fn add_unfinished(
        &mut self,
        whole: Pattern,
        documents: &[SearchDocument],
        completions: &[Pattern],
    ) -> Result<()> {
        let weight = if documents.is_empty() { 1.0 } else { PREFIX_WEIGHT };
        if !documents.is_empty() {
            self.add_term(whole, 1.0, documents);
        }
        for pattern in completions {
            let documents = self.searched(self.store.documents_with(pattern)?);
            if !documents.is_empty() {
                self.add_term(pattern.clone(), weight, &documents);
            }
        }
        Ok(())
    }

    fn add_term(&mut self, pattern: Pattern, weight: f64, documents: &[SearchDocument]) {
        self.credit(documents, weight);
        let follows_previous = weight == 1.0 && !self.terms.is_empty();
        self.terms.push(QueryTerm { pattern, weight, follows_previous, found_in: documents.len() });
    }

    /// Thousands of sessions may have each word of an error message, and few have them in a row.
    fn add_pairs(&mut self) -> Result<()> {
        for at in 1..self.terms.len().min(MAX_PAIRS + 1) {
            let (first, second) = (&self.terms[at - 1], &self.terms[at]);
            if second.follows_previous {
                let between = MAX_ADJACENT_GAP - 1;
                let found =
                    self.store.documents_with_pair(&first.pattern, &second.pattern, between)?;
                self.credit(&self.searched(found), PAIR_WEIGHT);
            }
        }
        Ok(())
    }

    fn searched(&self, mut documents: Vec<SearchDocument>) -> Vec<SearchDocument> {
        documents.retain(|document| self.items.contains_key(&document.item()));
        documents
    }

    fn credit(&mut self, documents: &[SearchDocument], weight: f64) {
        let score = weight * rank::idf(documents.len() as f64, self.items.len() as f64);
        for document in documents {
            *self.scores.entry(*document).or_default() += score;
        }
    }

    fn shortlist(&self, query: &Query, length: usize) -> Result<Vec<SearchDocument>> {
        if self.scores.is_empty() {
            return Ok(Vec::new());
        }
        let all = self.scores.iter().map(|(&document, &score)| Scored { document, score });
        let shortlist = self.best(all.collect(), query, length);
        let mut patterns: Vec<&Pattern> = self.terms.iter().map(|term| &term.pattern).collect();
        // Counting every word with a short start is slow, and the next key would discard it.
        patterns.retain(|pattern| !(pattern.is_prefix && query.is_typing()));
        if patterns.is_empty() {
            return Ok(shortlist);
        }
        let bm25: HashMap<_, _> = self.store.bm25(&patterns, &shortlist)?.into_iter().collect();
        let rescored = shortlist.into_iter().map(|document| Scored {
            document,
            score: bm25.get(&document).unwrap_or(&0.0) + self.scores[&document],
        });
        Ok(self.best(rescored.collect(), query, length))
    }

    /// With what the query's date adds. Of equals, the one stored last comes first.
    fn best(&self, mut scored: Vec<Scored>, query: &Query, length: usize) -> Vec<SearchDocument> {
        if let Some(date) = &query.date {
            let top = scored.iter().map(|each| each.score).fold(0.0, f64::max);
            for Scored { document, score } in &mut scored {
                let at = self.items[&document.item()];
                *score += date.fit(at, at) * DATE_WEIGHT * top;
            }
        }
        scored
            .sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then(b.document.cmp(&a.document)));
        scored.iter().take(length).map(|each| each.document).collect()
    }
}
