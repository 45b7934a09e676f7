//! Mends a typing mistake in a word that occurs nowhere. The index holds only stems, so each word
//! that is one slip away is stemmed and looked up.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;

use super::query::Query;
use crate::store::{Pattern, SearchDocument, SearchItem, Store};
use crate::text::{self, terms::Terms};

/// Nearly every shorter word is one slip away from another.
const MIN_LETTERS: usize = 4;
const MAX_LETTERS: usize = 32;
/// From this length on, a word is also mended to one that occurs only in another form.
const MIN_LETTERS_BY_STEM: usize = 7;
/// A query with more unknown words is about something else, or in another language.
const MAX_MISTAKES: usize = 3;
/// In a query of more terms the others find the session, and an unknown word is mostly a real one.
const MAX_TERMS_OF_SHORT_QUERY: u32 = 4;
/// How many documents are read to see how a stem is spelled there.
const DOCUMENTS_READ: usize = 3;
const ALPHABETS: [(char, char); 3] = [('a', 'z'), ('а', 'я'), ('α', 'ω')];

/// From how many letters on a word is tried for each kind of slip.
#[derive(Clone, Copy)]
struct Leniency {
    missing_or_swapped: usize,
    /// These turn many a real word into another, as "lanes" into "lines".
    added_or_wrong: usize,
}

const IN_SHORT_QUERY: Leniency = Leniency { missing_or_swapped: MIN_LETTERS, added_or_wrong: 5 };
const IN_LONG_QUERY: Leniency = Leniency { missing_or_swapped: 6, added_or_wrong: 9 };

pub struct Speller<'a> {
    pub store: &'a Store,
    /// A word is mended only to one that these have.
    pub searched: &'a dyn Fn() -> Result<HashSet<SearchItem>>,
    /// The session that asks, which may hold the very mistake.
    pub caller: Option<SearchItem>,
    pub as_typed: &'a Query,
}

impl Speller<'_> {
    /// None if there is nothing to mend.
    pub fn mended(&self, query: &str) -> Result<Option<String>> {
        let mut unknown = BTreeSet::new();
        for word in query.split(is_separator).filter(|word| may_be_mistyped(word)) {
            if unknown.len() <= MAX_MISTAKES && !self.occurs(word)? {
                unknown.insert(word);
            }
        }
        if unknown.is_empty() || unknown.len() > MAX_MISTAKES {
            return Ok(None);
        }
        let searched = (self.searched)()?;
        let is_short = Terms::of_query(query).count() <= MAX_TERMS_OF_SHORT_QUERY;
        let leniency = if is_short { IN_SHORT_QUERY } else { IN_LONG_QUERY };
        let mut mended = String::new();
        for piece in query.split_inclusive(is_separator) {
            let word = piece.trim_end_matches(is_separator);
            let meant =
                if unknown.contains(word) { self.meant(word, leniency, &searched)? } else { None };
            mended.extend([meant.as_deref().unwrap_or(word), &piece[word.len()..]]);
        }
        Ok(Some(mended).filter(|mended| mended != query))
    }

    /// A stop word counts as known, and so does the start of a longer word.
    fn occurs(&self, word: &str) -> Result<bool> {
        let Some(term) = term_of(&word.to_lowercase()) else { return Ok(true) };
        let mut forms = vec![(&term, false), (&term, true)];
        forms.extend(self.as_typed.completions_of(&term).iter().map(|it| (&it.term, it.is_prefix)));
        for (term, is_prefix) in forms {
            if !self.documents(term, is_prefix)?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn documents(&self, term: &str, is_prefix: bool) -> Result<Vec<SearchDocument>> {
        let mut found = self.store.documents_with(&Pattern { term: term.into(), is_prefix })?;
        found.retain(|document| Some(document.item()) != self.caller);
        Ok(found)
    }

    /// A word that was seen as it is comes first, and then the commonest.
    fn meant(
        &self,
        typed: &str,
        leniency: Leniency,
        searched: &HashSet<SearchItem>,
    ) -> Result<Option<String>> {
        let mut words_by_term = BTreeMap::<String, Vec<String>>::new();
        for word in one_slip_from(&typed.to_lowercase(), leniency) {
            if let Some(term) = term_of(&word) {
                words_by_term.entry(term).or_default().push(word);
            }
        }
        let mut choices = Vec::new();
        for (term, words) in words_by_term {
            let mut documents = self.documents(&term, false)?;
            documents.retain(|document| searched.contains(&document.item()));
            if let Some(word) = self.seen_in(&documents, &words)? {
                choices.push((true, documents.len(), word));
            } else if !documents.is_empty() && typed.chars().count() >= MIN_LETTERS_BY_STEM {
                let longest = words.into_iter().max_by_key(String::len);
                choices.extend(longest.map(|word| (false, documents.len(), word)));
            }
        }
        Ok(choices.into_iter().max().map(|(_, _, word)| word))
    }

    fn seen_in(&self, documents: &[SearchDocument], words: &[String]) -> Result<Option<String>> {
        for document in documents.iter().take(DOCUMENTS_READ) {
            let text = self.text_of(*document)?.to_lowercase();
            for seen in text.split(is_separator) {
                let singular = seen.strip_suffix('s').unwrap_or(seen);
                if let Some(word) = words.iter().find(|word| *word == seen || *word == singular) {
                    return Ok(Some(word.clone()));
                }
            }
        }
        Ok(None)
    }

    fn text_of(&self, document: SearchDocument) -> Result<String> {
        let mut texts = Vec::new();
        match document {
            SearchDocument::Learning(number) => {
                texts.extend(self.store.learning_by_number(number)?.map(|it| it.full_text()));
            }
            SearchDocument::Part(id) => {
                texts.extend(self.store.heading(id.session)?.map(|heading| heading.text()));
                texts.extend(self.store.part(id)?.passages.iter().map(|it| it.text.to_string()));
            }
        }
        Ok(texts.join("\n"))
    }
}

fn is_separator(c: char) -> bool {
    !c.is_alphanumeric() && !matches!(c, '\'' | '’')
}

/// A number, a hash or an error code that is one digit off is another one.
fn may_be_mistyped(word: &str) -> bool {
    (MIN_LETTERS..=MAX_LETTERS).contains(&word.chars().count())
        && word.chars().all(|c| c.is_alphabetic() && !text::is_unspaced(c))
}

fn term_of(word: &str) -> Option<String> {
    Terms::of_query(word).iter().last().map(str::to_owned)
}

/// With a letter dropped, added or changed, or two swapped.
fn one_slip_from(word: &str, leniency: Leniency) -> BTreeSet<String> {
    let letters: Vec<char> = word.chars().collect();
    if letters.len() < leniency.missing_or_swapped {
        return BTreeSet::new();
    }
    let alphabet = ALPHABETS.iter().map(|(first, last)| *first..=*last);
    let alphabet: Vec<char> =
        alphabet.filter(|range| letters.iter().any(|c| range.contains(c))).flatten().collect();
    let mut words = BTreeSet::new();
    let mut replace = |at: usize, length: usize, with: &[char]| {
        if let Some(rest) = letters.get(at + length..) {
            words.insert(letters[..at].iter().chain(with).chain(rest).collect());
        }
    };
    for at in 0..=letters.len() {
        alphabet.iter().for_each(|c| replace(at, 0, &[*c]));
        if let [first, second, ..] = letters[at..] {
            replace(at, 2, &[second, first]);
        }
        if letters.len() >= leniency.added_or_wrong {
            replace(at, 1, &[]);
            alphabet.iter().for_each(|c| replace(at, 1, &[*c]));
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_slip_is_undone_but_not_two() {
        for typed in ["timelne", "timeliine", "timelime", "itmeline", "imeline", "timelin"] {
            assert!(one_slip_from(typed, IN_SHORT_QUERY).contains("timeline"), "{typed}");
        }
        assert!(one_slip_from("ошбка", IN_SHORT_QUERY).contains("ошибка"));
        assert!(!one_slip_from("tmelne", IN_SHORT_QUERY).contains("timeline"));
        assert!(!one_slip_from("bold", IN_SHORT_QUERY).contains("hold"));
        assert!(one_slip_from("timelne", IN_LONG_QUERY).contains("timeline"));
        assert!(!one_slip_from("battery", IN_LONG_QUERY).contains("buttery"));
    }
}
