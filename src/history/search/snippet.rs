//! The part of a text that a hit shows.

use super::query::Query;
use crate::text::{self, terms::Terms};

const LEAD_CHARS: usize = 40;

/// A query term, by its index, in the word at a byte offset.
struct Occurrence {
    offset: usize,
    term: usize,
}

/// One line, from a little before the stretch that has the most different terms.
pub fn snippet(text: &str, query: &Query, max_chars: usize) -> String {
    let line = text::line(text, usize::MAX);
    if line.chars().count() <= max_chars {
        return line;
    }
    let best = best_start(&occurrences(&line, query), max_chars - LEAD_CHARS);
    let lead = text::tail(&line[..best], LEAD_CHARS);
    if lead.len() == best {
        return text::cut(&line, max_chars).into_owned();
    }
    let start = match lead.split_once(' ') {
        Some((_, whole_words)) => best - whole_words.len(),
        None => best,
    };
    format!("…{}", text::cut(&line[start..], max_chars))
}

fn occurrences(line: &str, query: &Query) -> Vec<Occurrence> {
    let mut found = Vec::new();
    let mut offset = 0;
    for piece in line.split_inclusive([' ', '，', '。', '、']) {
        let own = Terms::for_search(piece);
        for (term, wanted) in query.terms.iter().enumerate() {
            let completes = |word| query.completions_of(wanted).iter().any(|it| it.matches(word));
            if own.iter().any(|word| word.starts_with(wanted) || completes(word)) {
                found.push(Occurrence { offset, term });
            }
        }
        offset += piece.len();
    }
    found
}

/// The offset of the first stretch of `width` bytes that has the most different terms.
fn best_start(occurrences: &[Occurrence], width: usize) -> usize {
    let mut best = 0;
    let mut most_terms = 0;
    for (at, first) in occurrences.iter().enumerate() {
        let mut seen = 0_u64;
        for near in occurrences[at..].iter().take_while(|near| near.offset < first.offset + width) {
            seen |= 1 << near.term;
        }
        if seen.count_ones() > most_terms {
            most_terms = seen.count_ones();
            best = first.offset;
        }
    }
    best
}
