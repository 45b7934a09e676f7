//! Whether two lessons say the same, the reverse, or different things.

use std::collections::BTreeSet;

use crate::text::terms::Terms;
use crate::text::{self, phrases::Words, phrases::is_among};

/// What follows these words is what not to do.
const NEGATIONS: &str = "not|dont|never|avoid|stop|without|instead|than|over|doesnt|shouldnt|mustnt|isnt|arent|cant|cannot|no";
/// Words that carry the tone of a lesson and not its matter.
const TONE: &str = "always|use|using|uses|used|prefer|rather|want|like|id|remember|actually|really|ever|must|need|make|sure|\
    going|forward|future|nope|repo|project|codebase|longer|anymore";
/// Small words that turn a lesson into another.
const PIVOTS: &str = "after|off|only|except|unless";
const PLACES: &str = "in|on|inside|under|when|during|if";
const MAX_COMPARED_CHARS: usize = 2000;

#[derive(Debug, PartialEq)]
pub enum Likeness {
    Same,
    Reverse,
    Different,
}

/// A lesson's terms, split into what it is for and what it is against.
#[derive(Default)]
pub struct Stance {
    favoured: BTreeSet<String>,
    opposed: BTreeSet<String>,
    /// The favoured terms in their order, which tells "A before B" from "B before A".
    order: Vec<String>,
    pivots: BTreeSet<String>,
    /// The terms that say where or when it holds, and those that say what for.
    places: BTreeSet<String>,
    purposes: BTreeSet<String>,
    /// How often it says "and" or "or".
    joins: usize,
}

impl Stance {
    pub fn of(content: &str) -> Self {
        let mut stance = Self::default();
        let content = text::cut(content, MAX_COMPARED_CHARS).replace("++", "pp");
        for sentence in content.lines().flat_map(text::sentences) {
            for clause in sentence.split([',', ';', '—', '(', ')']) {
                stance.add_clause(clause);
            }
        }
        stance
    }

    fn add_clause(&mut self, clause: &str) {
        let words = Words::new(clause);
        let words: Vec<&str> = words.iter().collect();
        self.places.extend(terms_from(&words, PLACES));
        self.purposes.extend(terms_from(&words, "for"));
        self.joins += words.iter().filter(|word| is_among(word, "and|or")).count();
        let mut against = false;
        for (at, word) in words.iter().enumerate() {
            match *word {
                "instead" if words.get(at + 1) != Some(&"of") => {}
                "but" => against = false,
                "use"
                    if at > 0
                        && !is_among(words[at - 1], NEGATIONS)
                        && !is_among(words[at - 1], "ever|to") =>
                {
                    against = false
                }
                word if is_among(word, NEGATIONS) => against = true,
                word if is_among(word, TONE) => {}
                word if is_among(word, PIVOTS) => {
                    self.pivots.insert(word.into());
                }
                word => self.add(word, against),
            }
        }
    }

    fn add(&mut self, word: &str, against: bool) {
        // A lone digit or letter, or a keyword, can be all that tells two lessons apart.
        let is_kept = (word.len() == 1 && !is_among(word, "a|i")) || word == "while";
        let terms = if is_kept { Terms::of(word) } else { Terms::without_stop_words(word) };
        for term in terms.iter().map(str::to_owned) {
            if against {
                self.opposed.insert(term);
            } else if self.favoured.insert(term.clone()) {
                self.order.push(term);
            }
        }
    }

    fn all(&self) -> BTreeSet<&String> {
        self.favoured.union(&self.opposed).collect()
    }

    pub fn compare(&self, other: &Self) -> Likeness {
        let (mine, theirs) = (self.all(), other.all());
        let shared = mine.intersection(&theirs).count() as f64;
        let overlap = shared / mine.union(&theirs).count().max(1) as f64;
        let nested = mine.is_subset(&theirs) || theirs.is_subset(&mine);
        if self.is_at_odds_with(other) {
            // "Use X here" and "do not use X there" can both hold.
            let same_matter = nested || overlap >= 0.75;
            let swapped =
                self.favours_what_is_opposed_by(other) && other.favours_what_is_opposed_by(self);
            let is_ousted = self.ousts(other) || other.ousts(self);
            // An exception leaves its rule standing.
            let is_exception = mine.symmetric_difference(&theirs).any(|term| {
                self.is_limited_by(term, swapped) || other.is_limited_by(term, swapped)
            });
            if !is_exception && (is_ousted || (same_matter && (overlap >= 0.5 || swapped))) {
                return Likeness::Reverse;
            }
            return Likeness::Different;
        }
        // With a word of its own on each side, as in "port 80" and "port 81", they may well differ.
        let lists_more = mine != theirs && self.joins != other.joins;
        if nested
            && !lists_more
            && overlap >= 0.66
            && self.pivots == other.pivots
            && !self.swaps_two_of(other)
        {
            Likeness::Same
        } else {
            Likeness::Different
        }
    }

    /// Whether one is for something that the other is against.
    pub fn is_at_odds_with(&self, other: &Self) -> bool {
        self.favours_what_is_opposed_by(other) || other.favours_what_is_opposed_by(self)
    }

    fn favours_what_is_opposed_by(&self, other: &Self) -> bool {
        let mut only_favoured = self.favoured.difference(&self.opposed);
        only_favoured.any(|term| other.opposed.contains(term) && !other.favoured.contains(term))
    }

    /// "Use yarn, not pnpm" leaves nothing of "use pnpm, not npm".
    fn ousts(&self, other: &Self) -> bool {
        !self.opposed.is_empty()
            && self.opposed == other.favoured
            && self.favoured.len() == other.favoured.len()
    }

    /// A choice that is `swapped` may say what it is for, and still be no exception.
    fn is_limited_by(&self, term: &str, swapped: bool) -> bool {
        self.places.contains(term) || (!swapped && self.purposes.contains(term))
    }

    /// Whether both only forbid, and this one more: "never push" says more than "never force push".
    pub fn forbids_more_than(&self, other: &Self) -> bool {
        self.favoured.is_empty()
            && other.favoured.is_empty()
            && self.opposed.len() < other.opposed.len()
    }

    /// Whether exactly two terms have changed places.
    fn swaps_two_of(&self, other: &Self) -> bool {
        let moved =
            self.order.iter().zip(&other.order).filter(|(mine, theirs)| mine != theirs).count();
        self.favoured == other.favoured && moved == 2
    }
}

/// The terms from the first of the `marks` to the end of the clause.
fn terms_from(clause: &[&str], marks: &str) -> Vec<String> {
    let Some(start) = clause.iter().position(|word| is_among(word, marks)) else {
        return Vec::new();
    };
    Terms::without_stop_words(&clause[start..].join(" ")).iter().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::Likeness::*;
    use super::*;

    #[test]
    fn lessons_are_compared_by_what_they_favour_and_oppose() {
        for (a, b, expected) in [
            ("No, use pnpm, not npm", "Always use pnpm instead of npm in this repo.", Same),
            ("Use pnpm, not npm", "Don't use npm, use pnpm instead", Same),
            ("Use pnpm, not npm", "Use npm, not pnpm", Reverse),
            ("I prefer tabs over spaces", "Use spaces rather than tabs for indentation", Reverse),
            ("Always squash commits", "Never squash commits", Reverse),
            ("Use mocks in unit tests", "Never use mocks in integration tests", Different),
            (
                "The staging database listens on port 5433",
                "The staging database listens on port 5434",
                Different,
            ),
            ("Run the linter before the tests", "Run the tests before the linter", Different),
            ("Use pnpm, not npm", "Use yarn, not pnpm", Reverse),
            ("Run the tests before merging", "Run the tests after merging", Different),
            ("Always turn caching on", "Always turn caching off", Different),
            ("Write drivers in C", "Write drivers in C++", Different),
            ("Use for loops, not while loops", "Use while loops, not for loops", Reverse),
            ("Run tests before committing", "Run tests and lint before committing", Different),
            ("Always use pnpm", "Don't use pnpm in Docker", Different),
            ("Always write tests", "Never write tests for generated code", Different),
            ("Use tabs, not spaces", "In YAML, use spaces, not tabs", Different),
            ("Use tabs in YAML", "Never use tabs in YAML", Reverse),
            ("Rule 1 holds", "Rule 2 holds", Different),
        ] {
            assert_eq!(Stance::of(a).compare(&Stance::of(b)), expected, "{a} / {b}");
        }
    }
}
