//! Which words of a text a query matches, so that they can be marked.

use std::ops::Range;

use super::candidates::MIN_PREFIX_BYTES;
use super::query::Query;
use crate::store::Pattern;
use crate::text::{self, terms::Terms};

/// For each term of a query, the patterns that stand for it.
#[derive(Clone, Default)]
pub struct Marks(Vec<Vec<Pattern>>);

impl Marks {
    /// `is_typing` says that the last word may be half typed.
    pub fn of(query: &str, is_typing: bool) -> Self {
        let parsed = Query::parse(query, is_typing);
        let patterns = |term: &String| {
            let is_start =
                term.len() >= MIN_PREFIX_BYTES || (is_typing && Self::is_too_short(query));
            let is_prefix = is_start && !term.starts_with(text::is_unspaced);
            let mut patterns = vec![Pattern { term: term.clone(), is_prefix }];
            patterns.extend_from_slice(parsed.completions_of(term));
            patterns
        };
        Self(parsed.terms.iter().map(patterns).collect())
    }

    /// Whether a search takes the query only for a whole word, even while it is typed.
    pub fn is_too_short(query: &str) -> bool {
        query.chars().count() < super::unfinished::MIN_START_CHARS
    }

    /// How many of the query's terms the text has.
    pub fn count_in(&self, text: &str) -> usize {
        if self.0.is_empty() {
            return 0;
        }
        let own = Terms::for_search(text);
        let occurs = |pattern: &Pattern| own.iter().any(|term| pattern.matches(term));
        self.0.iter().filter(|patterns| patterns.iter().any(occurs)).count()
    }

    pub fn are_all_in(&self, text: &str) -> bool {
        self.count_in(text) == self.0.len()
    }

    /// In order, and apart from each other.
    pub fn ranges(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for piece in runs(text, 0..text.len(), |c| !c.is_whitespace() && !text::is_unspaced(c)) {
            if self.count_in(&text[piece.clone()]) == 0 {
                continue;
            }
            let mut words = runs(text, piece.clone(), char::is_alphanumeric);
            words.retain(|word| self.count_in(&text[word.clone()]) > 0);
            // "C++" and "e-mail" match only as a whole.
            found.extend(if words.is_empty() { vec![piece] } else { words });
        }
        for Pattern { term, .. } in self.0.iter().flatten() {
            if term.starts_with(text::is_unspaced) {
                found.extend(text.match_indices(term).map(|(at, _)| at..at + term.len()));
            }
        }
        found.sort_by_key(|range| range.start);
        found.dedup_by(|next, kept| {
            let overlaps = next.start <= kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
        found
    }

    /// The whole text in pieces, and whether each is a match.
    pub fn split<'a>(&self, text: &'a str) -> Vec<(&'a str, bool)> {
        let (mut pieces, mut done) = (Vec::new(), 0);
        for range in self.ranges(text) {
            pieces.extend([(&text[done..range.start], false), (&text[range.clone()], true)]);
            done = range.end;
        }
        pieces.push((&text[done..], false));
        pieces
    }
}

/// The stretches within a part of the text that have only such characters.
fn runs(text: &str, within: Range<usize>, belongs: fn(char) -> bool) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (at, c) in text[within.clone()].char_indices().filter(|(_, c)| belongs(*c)) {
        let at = within.start + at;
        match runs.last_mut() {
            Some(run) if run.end == at => run.end += c.len_utf8(),
            _ => runs.push(at..at + c.len_utf8()),
        }
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked<'a>(query: &str, text: &'a str) -> Vec<&'a str> {
        Marks::of(query, true).ranges(text).into_iter().map(|range| &text[range]).collect()
    }

    #[test]
    fn the_words_that_search_matches_are_marked() {
        assert_eq!(marked("the writing ", "She wrote (the) `writes`."), ["wrote", "writes"]);
        assert_eq!(marked("cafe migrati", "Café: migrations/01.sql"), ["Café", "migrations"]);
        assert_eq!(marked("email c++", "An e-mail on C++ or C"), ["e-mail", "C++"]);
        assert_eq!(marked("請求書", "この請求書のPDF"), ["請求書"]);
        assert_eq!(marked("ca", "a cart, a scar"), ["cart"]);
        assert_eq!(marked("", "anything"), [""; 0]);
    }
}
