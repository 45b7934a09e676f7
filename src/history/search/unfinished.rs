//! A word that is still being typed. The index holds stems, and "migrati" is not the start of
//! "migrat", so the word is also completed with each English ending and stemmed.

use crate::store::Pattern;
use crate::text::{self, terms::Terms};

/// A shorter start has so many words that looking it up would read most of the index.
pub const MIN_START_CHARS: usize = 3;
const ENDINGS: [&str; 29] = [
    "ability", "able", "al", "ally", "ance", "ant", "ate", "ation", "ator", "ed", "en", "ence",
    "ency", "ent", "er", "ful", "ibility", "ible", "ical", "ies", "ing", "ion", "ity", "ive",
    "ization", "ly", "ment", "ness", "ous",
];

#[derive(Clone)]
pub struct Unfinished {
    /// Its term, were it whole.
    pub term: String,
    /// The other terms that it may come to have.
    pub completions: Vec<Pattern>,
}

impl Unfinished {
    /// The query's last word, unless something follows it.
    pub fn at_end_of(query: &str) -> Option<Self> {
        let word = query.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next()?;
        if word.chars().count() < MIN_START_CHARS || word.contains(text::is_unspaced) {
            return None;
        }
        let term = term_of(word)?;
        let start =
            if word.is_ascii() { word.replace('_', "").to_ascii_lowercase() } else { term.clone() };
        let mut stems = Vec::new();
        for ending in ENDINGS {
            for typed in (0..ending.len()).filter(|typed| start.ends_with(&ending[..*typed])) {
                stems.extend(term_of(&format!("{start}{}", &ending[typed..])));
            }
        }
        stems.retain(|stem| *stem != term && !stem.starts_with(&start));
        stems.sort();
        stems.dedup();
        let mut completions = vec![Pattern { term: start, is_prefix: true }];
        completions.extend(stems.into_iter().map(|term| Pattern { term, is_prefix: false }));
        Some(Self { term, completions })
    }
}

fn term_of(word: &str) -> Option<String> {
    Terms::for_search(word).iter().last().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_start_of_a_word_finds_it() {
        let words = "migration running authentication analysis queries configuration stopped \
                     deployment automatically dependencies availability written organization \
                     parseConfig retry_limit performance happiness ошибка";
        for word in words.split_whitespace() {
            let wanted = term_of(word).expect(word);
            for length in MIN_START_CHARS..=word.chars().count() {
                let typed: String = word.chars().take(length).collect();
                let half = Unfinished::at_end_of(&format!("fix {typed}")).expect(word);
                let is_found = half.completions.iter().any(|pattern| pattern.matches(&wanted));
                assert!(is_found || half.term == wanted, "{typed} misses {word}");
            }
        }
    }

    #[test]
    fn a_word_is_finished_by_what_follows_it() {
        assert!(Unfinished::at_end_of("cart ").is_none());
        assert!(Unfinished::at_end_of("cart,").is_none());
    }
}
