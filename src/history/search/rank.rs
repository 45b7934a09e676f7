//! BM25 over whole sessions, over single turns and over a turn with its neighbours. No I/O.

use std::collections::{HashMap, HashSet};

use crate::store::Pattern;

const K1: f64 = 1.2;
const SESSION_LENGTH_NORM: f64 = 0.75;
/// A long turn is more often a full answer than padding, so length costs it less.
const TURN_LENGTH_NORM: f64 = 0.5;
/// What a term in the turn before or after counts for: a question and its answer share a subject.
const NEIGHBOUR_WEIGHT: f64 = 0.4;
/// What two query terms side by side add, as a share of the rarer one's weight.
const ADJACENCY_WEIGHT: f64 = 0.4;
pub const MAX_ADJACENT_GAP: u32 = 3;

pub struct QueryTerm {
    pub pattern: Pattern,
    pub weight: f64,
    /// It comes right after the term before it in the query.
    pub follows_previous: bool,
    /// In how many of all the searched items it occurs.
    pub found_in: usize,
}

/// A turn, a piece of evidence, a session's heading, or a learning. Those of one item are listed
/// together, in order.
pub struct Passage {
    pub item: usize,
    pub length: u32,
    /// What one occurrence of a term in it counts for.
    pub weight: f64,
}

/// Where a term occurs: a passage's index, and a position in that passage.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub passage: usize,
    pub position: u32,
}

/// All the places of one query term.
pub type Places = Vec<Place>;

pub struct Ranked {
    pub item: usize,
    pub best_passage: usize,
    pub score: f64,
}

/// Every item that has a term, in no order. `places` has an entry for each term. The passages are a
/// sample of `searched` items, from which the counts of all their passages are estimated.
pub fn rank(
    passages: &[Passage],
    terms: &[QueryTerm],
    places: &[Places],
    searched: usize,
) -> Vec<Ranked> {
    let mut item_lengths: HashMap<usize, f64> = HashMap::new();
    for passage in passages {
        *item_lengths.entry(passage.item).or_default() += f64::from(passage.length);
    }
    let total: f64 = item_lengths.values().sum::<f64>().max(1.0);
    let mean_item = total / item_lengths.len() as f64;
    let mean_passage = total / passages.len() as f64;
    let all_passages = passages.len() as f64 * searched as f64 / item_lengths.len() as f64;

    let mut item_scores: HashMap<usize, f64> = HashMap::new();
    let mut passage_scores: HashMap<usize, f64> = HashMap::new();
    let mut weights = Vec::new();
    for (term, places) in terms.iter().zip(places) {
        let in_passages =
            tally(places.iter().map(|place| (place.passage, passages[place.passage].weight)));
        let in_items =
            tally(in_passages.iter().map(|(passage, count)| (passages[*passage].item, *count)));
        let item_idf = idf(term.found_in as f64, searched as f64);
        for (item, count) in &in_items {
            *item_scores.entry(*item).or_default() += term.weight
                * item_idf
                * tf_norm(*count, item_lengths[item] / mean_item, SESSION_LENGTH_NORM);
        }
        let passages_with_term =
            in_passages.len() as f64 * term.found_in as f64 / in_items.len().max(1) as f64;
        // A word that every session has says little, even if few turns have it.
        let weight = term.weight * (idf(passages_with_term, all_passages) * item_idf).sqrt();
        let mut best: HashMap<usize, f64> = HashMap::new();
        for (&at, count) in &in_passages {
            let own = weight
                * tf_norm(*count, f64::from(passages[at].length) / mean_passage, TURN_LENGTH_NORM);
            for (near, share) in
                [(at, 1.0), (at.wrapping_sub(1), NEIGHBOUR_WEIGHT), (at + 1, NEIGHBOUR_WEIGHT)]
            {
                if passages.get(near).is_some_and(|passage| passage.item == passages[at].item) {
                    let score = best.entry(near).or_default();
                    *score = score.max(own * share);
                }
            }
        }
        for (passage, score) in best {
            *passage_scores.entry(passage).or_default() += score;
        }
        weights.push(weight);
    }
    for at in (1..terms.len()).filter(|at| terms[*at].follows_previous) {
        for passage in adjacent(&places[at - 1], &places[at]) {
            *passage_scores.entry(passage).or_default() +=
                ADJACENCY_WEIGHT * weights[at - 1].min(weights[at]);
        }
    }

    let mut by_item: HashMap<usize, Ranked> = HashMap::new();
    for (passage, score) in passage_scores {
        let item = passages[passage].item;
        let best = by_item.entry(item).or_insert(Ranked { item, best_passage: passage, score });
        if score > best.score || (score == best.score && passage < best.best_passage) {
            *best = Ranked { item, best_passage: passage, score };
        }
    }
    let mut ranked: Vec<Ranked> = by_item.into_values().collect();
    for hit in &mut ranked {
        hit.score += item_scores[&hit.item];
    }
    ranked
}

fn tally(counts: impl Iterator<Item = (usize, f64)>) -> HashMap<usize, f64> {
    let mut totals = HashMap::new();
    for (key, count) in counts {
        *totals.entry(key).or_default() += count;
    }
    totals
}

/// Never negative, unlike SQLite's own, which makes any word of half the documents worthless.
pub fn idf(with_term: f64, all: f64) -> f64 {
    (1.0 + ((all - with_term).max(0.0) + 0.5) / (with_term + 0.5)).ln()
}

fn tf_norm(count: f64, relative_length: f64, norm: f64) -> f64 {
    count * (K1 + 1.0) / (count + K1 * (1.0 - norm + norm * relative_length))
}

/// The passages in which the second term closely follows the first.
fn adjacent(first: &Places, second: &Places) -> Vec<usize> {
    let firsts: HashSet<&Place> = first.iter().collect();
    let mut passages = Vec::new();
    for &Place { passage, position } in second {
        let mut gaps = 1..=MAX_ADJACENT_GAP.min(position);
        if gaps.any(|gap| firsts.contains(&Place { passage, position: position - gap })) {
            passages.push(passage);
        }
    }
    passages.sort_unstable();
    passages.dedup();
    passages
}
