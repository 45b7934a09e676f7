//! BM25 over whole sessions, over single turns and over a turn with its neighbours. No I/O.

use std::collections::HashMap;

const K1: f64 = 1.2;
const SESSION_LENGTH_NORM: f64 = 0.75;
/// A long turn is more often a full answer than padding, so length costs it less.
const TURN_LENGTH_NORM: f64 = 0.5;
/// What a term in the turn before or after counts for: a question and its answer share a subject.
const NEIGHBOUR_WEIGHT: f64 = 0.4;
/// What two query terms side by side add, as a share of the rarer one's weight.
const ADJACENCY_WEIGHT: f64 = 0.4;
const MAX_ADJACENT_GAP: u32 = 3;

/// A passage: a turn, a session's heading, or a learning. Those of one item are listed together, in order.
pub struct Passage {
    pub item: usize,
    pub length: u32,
}

/// A query term's places, as a passage's index and a position in it.
pub type Places = Vec<(usize, u32)>;

pub struct Ranked {
    pub item: usize,
    pub best_passage: usize,
    pub score: f64,
}

/// Every item that has a term, in no order.
pub fn rank(passages: &[Passage], terms: &[Places]) -> Vec<Ranked> {
    let mut item_lengths: HashMap<usize, f64> = HashMap::new();
    for passage in passages {
        *item_lengths.entry(passage.item).or_default() += f64::from(passage.length);
    }
    let total: f64 = item_lengths.values().sum::<f64>().max(1.0);
    let (mean_item, mean_passage) =
        (total / item_lengths.len() as f64, total / passages.len() as f64);

    let mut item_scores: HashMap<usize, f64> = HashMap::new();
    let mut passage_scores: HashMap<usize, f64> = HashMap::new();
    let mut weights = Vec::new();
    for places in terms {
        let in_passages = tally(places.iter().map(|(passage, _)| (*passage, 1.0)));
        let in_items =
            tally(in_passages.iter().map(|(passage, count)| (passages[*passage].item, *count)));
        let item_rarity = idf(in_items.len(), item_lengths.len());
        for (item, count) in &in_items {
            *item_scores.entry(*item).or_default() +=
                item_rarity * tf_norm(*count, item_lengths[item] / mean_item, SESSION_LENGTH_NORM);
        }
        // A word that every session has says little, even if few turns have it.
        let weight = (idf(in_passages.len(), passages.len()) * item_rarity).sqrt();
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
        best.into_iter()
            .for_each(|(passage, score)| *passage_scores.entry(passage).or_default() += score);
        weights.push(weight);
    }
    for (pair, weights) in terms.windows(2).zip(weights.windows(2)) {
        for passage in adjacent(&pair[0], &pair[1]) {
            *passage_scores.entry(passage).or_default() +=
                ADJACENCY_WEIGHT * weights[0].min(weights[1]);
        }
    }

    let mut ranked: HashMap<usize, (f64, usize)> = HashMap::new();
    for (passage, score) in passage_scores {
        let best = ranked.entry(passages[passage].item).or_insert((score, passage));
        if (score, best.1) > (best.0, passage) {
            *best = (score, passage);
        }
    }
    ranked
        .into_iter()
        .map(|(item, (best, best_passage))| Ranked {
            item,
            best_passage,
            score: item_scores[&item] + best,
        })
        .collect()
}

fn tally(counts: impl Iterator<Item = (usize, f64)>) -> HashMap<usize, f64> {
    let mut totals = HashMap::new();
    counts.for_each(|(key, count)| *totals.entry(key).or_default() += count);
    totals
}

/// Never negative, unlike SQLite's own, which makes any word of half the documents worthless.
fn idf(with_term: usize, all: usize) -> f64 {
    (1.0 + ((all - with_term) as f64 + 0.5) / (with_term as f64 + 0.5)).ln()
}

fn tf_norm(count: f64, relative_length: f64, norm: f64) -> f64 {
    count * (K1 + 1.0) / (count + K1 * (1.0 - norm + norm * relative_length))
}

/// The passages in which the second term closely follows the first.
fn adjacent(first: &Places, second: &Places) -> Vec<usize> {
    let firsts: std::collections::HashSet<&(usize, u32)> = first.iter().collect();
    let follows = |(passage, at): &&(usize, u32)| {
        (1..=MAX_ADJACENT_GAP.min(*at)).any(|gap| firsts.contains(&(*passage, at - gap)))
    };
    let mut passages: Vec<usize> =
        second.iter().filter(follows).map(|(passage, _)| *passage).collect();
    passages.sort_unstable();
    passages.dedup();
    passages
}
