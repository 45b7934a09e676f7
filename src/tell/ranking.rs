//! Ranks the project's sessions by what their topics share with a few terms.

use std::collections::HashMap;

use anyhow::Result;
use foldhash::fast::RandomState;

use super::Listener;
use crate::store::SessionNumber;

const ROWS_A_TERM: usize = 32;
/// A term's rarity is judged as if the project had at least, and at most, this many sessions.
const FEWEST_SESSIONS: u32 = 20;
const MOST_SESSIONS: usize = 200;
/// The rarity of a term that no topic has. It is often a typing error, or a word of no weight.
const UNKNOWN_RARITY: f64 = 0.6;

pub struct Match {
    pub session: SessionNumber,
    /// The sum, over the shared terms, of rarity times weight in the topic.
    pub score: f64,
    pub terms: u32,
}

#[derive(Default)]
pub struct Ranking {
    /// The terms, each with its rarity.
    pub subject: Vec<(String, f64)>,
    /// The best first, and of equals the one stored last.
    pub matches: Vec<Match>,
}

impl Ranking {
    pub fn new(listener: &Listener, terms: Vec<String>) -> Result<Self> {
        if terms.len() < 2 {
            return Ok(Self::default());
        }
        let Listener { store, scope, .. } = listener;
        let all = f64::from(store.count_sessions(scope, MOST_SESSIONS)?.max(FEWEST_SESSIONS));
        let mut by_session = HashMap::<SessionNumber, Match, RandomState>::default();
        let mut subject = Vec::new();
        for term in terms {
            let topics = store.topics_with(scope, &term, ROWS_A_TERM)?;
            let rarity = rarity(topics.len(), all);
            for topic in topics {
                let new = Match { session: topic.session, score: 0.0, terms: 0 };
                let found = by_session.entry(topic.session).or_insert(new);
                found.score += rarity * f64::from(topic.percent) / 100.0;
                found.terms += 1;
            }
            subject.push((term, rarity));
        }
        let mut matches: Vec<_> =
            by_session.into_values().filter(|found| found.terms > 1).collect();
        matches.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.session.cmp(&a.session)));
        Ok(Self { subject, matches })
    }

    /// The score of a session that is about all of the subject.
    pub fn whole(&self) -> f64 {
        self.subject.iter().map(|(_, rarity)| rarity).sum()
    }

    /// A long prompt shares more terms by chance, so it must share more.
    pub fn fit(&self, found: &Match) -> f64 {
        found.score / self.whole().sqrt()
    }
}

/// From 1 for a term of one session's topic, down to 0 for one that all have.
fn rarity(sessions_with_term: usize, all: f64) -> f64 {
    if sessions_with_term == 0 {
        return UNKNOWN_RARITY;
    }
    let idf = ((all + 1.0) / (sessions_with_term as f64 + 0.5)).ln();
    idf.max(0.0) / ((all + 1.0) / 1.5).ln()
}
