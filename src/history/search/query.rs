//! What a search asks for.

use super::dates::QueryDate;
use super::unfinished::Unfinished;
use crate::store::Pattern;
use crate::text::{self, terms::Terms};

pub const MAX_QUERY_CHARS: usize = 2000;
const MAX_TERMS: usize = 48;

pub struct Query {
    /// Each once, in order.
    pub terms: Vec<String>,
    pub date: Option<QueryDate>,
    unfinished: Option<Unfinished>,
}

impl Query {
    /// `is_typing` says that the last word may be half typed.
    pub fn parse(query: &str, is_typing: bool) -> Self {
        let query = text::cut(query, MAX_QUERY_CHARS);
        let date = QueryDate::named_in(&query);
        let mut all = Terms::of_query(&query);
        if all.count() == 0 {
            all = Terms::for_search(&query);
        }
        let mut terms = all.distinct();
        for word in query.split(|c: char| !c.is_alphanumeric()) {
            if is_lone_term(word, date.is_some()) && !terms.contains(&word) {
                terms.push(word);
            }
        }
        let terms = terms.into_iter().take(MAX_TERMS).map(str::to_owned).collect();
        Self { terms, date, unfinished: is_typing.then(|| Unfinished::at_end_of(&query)).flatten() }
    }

    pub fn is_typing(&self) -> bool {
        self.unfinished.is_some()
    }

    /// What the term may yet become. Empty unless its word is still being typed.
    pub fn completions_of(&self, term: &str) -> &[Pattern] {
        match &self.unfinished {
            Some(unfinished) if unfinished.term == term => &unfinished.completions,
            _ => &[],
        }
    }
}

/// A lone digit or character may be all that tells "model 3" from "model 4", unless it is part of a
/// date.
fn is_lone_term(word: &str, query_has_date: bool) -> bool {
    let Ok(character) = word.parse::<char>() else { return false };
    text::is_unspaced(character) || (character.is_ascii_digit() && !query_has_date)
}
