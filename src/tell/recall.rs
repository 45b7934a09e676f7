//! Finds the earlier sessions that clearly dealt with what a prompt asks. Most prompts have none.
//! It runs in a hook, so it reads a bounded number of rows.

use std::collections::HashMap;

use anyhow::Result;
use foldhash::fast::RandomState;

use super::past_session::PastSession;
use super::{Fact, Listener, Message};
use crate::model::session::{Session, title, topic};
use crate::store::{Scope, SessionNumber, Store};
use crate::text::redact::Redacted;

const MAX_RECALLED: usize = 2;
const ROWS_A_TERM: usize = 32;
/// A term's rarity is judged as if the project had at least, and at most, this many sessions.
const FEWEST_SESSIONS: u32 = 20;
const MOST_SESSIONS: usize = 200;
/// The rarity of a term that no topic has. It is often a typing error, or a word of no weight.
const UNKNOWN_RARITY: f64 = 0.6;

/// One term that a session alone has, and has in its title, scores 1.
const MIN_SCORE: f64 = 1.5;
const MIN_SHARED_TERMS: u32 = 3;
/// Two terms are enough where they are this share of all that is asked.
const NEAR_WHOLE: f64 = 0.75;
const MIN_FIT_OF_A_TASK: f64 = 0.62;
const MIN_FIT_OTHERWISE: f64 = 1.0;
/// A longer prompt is mostly pasted material, of which the terms are a poor sample.
const MAX_TASK_BYTES: usize = 7500;
/// The share of the best score that a second session needs.
const NEAR_BEST: f64 = 0.9;

/// What a session's topic shares with the prompt.
#[derive(Clone, Copy, Default)]
struct Overlap {
    /// The sum, over the shared terms, of rarity times weight in the topic.
    score: f64,
    terms: u32,
}

struct Overlaps {
    /// The best first, and of equals the one stored last.
    sessions: Vec<(SessionNumber, Overlap)>,
    /// The score of a session that is about all that was asked.
    full_score: f64,
}

pub fn add(
    message: &mut Message,
    listener: &Listener,
    own: &Session,
    prompt: &Redacted,
) -> Result<()> {
    let asked = topic::asked_about(prompt);
    let mut has_told = false;
    message.section("Earlier Sessions On This Subject");
    for session in for_prompt(listener.store, &listener.scope, own, prompt, &asked)? {
        let past = PastSession::new(listener.store, session, &asked, listener.now)?;
        has_told |= message.tell(Fact::Session(past.session.id), &past.line);
    }
    if has_told {
        message.line("If one bears on this request, `brief` (the MCP tool, or `orion-hook brief ID`) has more.");
    }
    Ok(())
}

/// `terms` are what the prompt asks about. Best first. Where the best are sessions that `own` knows
/// of, weaker ones do not take their place.
fn for_prompt(
    store: &Store,
    scope: &Scope,
    own: &Session,
    prompt: &Redacted,
    terms: &[String],
) -> Result<Vec<Session>> {
    if terms.len() < 2 {
        return Ok(Vec::new());
    }
    let Overlaps { sessions, full_score } = overlaps(store, scope, terms)?;
    let mut best: Vec<Session> = Vec::new();
    let mut least_score = MIN_SCORE;
    for (number, overlap) in sessions {
        // A long prompt shares more terms by chance, so it must share more.
        let fit = overlap.score / full_score.sqrt();
        if best.len() == MAX_RECALLED || overlap.score < least_score || fit < MIN_FIT_OF_A_TASK {
            break;
        }
        if fit < MIN_FIT_OTHERWISE && !sets_the_task(own, prompt) {
            break;
        }
        if overlap.terms < MIN_SHARED_TERMS && overlap.score < NEAR_WHOLE * full_score {
            break;
        }
        if let Some(session) = store.session_by_number(number)?
            && session.id != own.id
            && scope.contains(&session.project_key)
        {
            least_score = least_score.max(NEAR_BEST * overlap.score);
            best.push(session);
        }
    }
    if !best.is_empty() {
        let shown = store.shown(&own.id)?;
        best.retain(|session| !shown.iter().any(|item| item.id == session.id.as_str()));
    }
    Ok(best)
}

/// Later prompts mostly steer work that is under way, and a script repeats one form of words.
fn sets_the_task(own: &Session, prompt: &Redacted) -> bool {
    !own.local.scripted
        && prompt.len() <= MAX_TASK_BYTES
        && own.working_on.text == title::provisional(prompt)
}

fn overlaps(store: &Store, scope: &Scope, terms: &[String]) -> Result<Overlaps> {
    let all = f64::from(store.count_sessions(scope, MOST_SESSIONS)?.max(FEWEST_SESSIONS));
    let mut by_session = HashMap::<SessionNumber, Overlap, RandomState>::default();
    let mut full_score = 0.0;
    for term in terms {
        let matches = store.topics_with(scope, term, ROWS_A_TERM)?;
        let rarity = rarity(matches.len(), all);
        full_score += rarity;
        for found in matches {
            let overlap = by_session.entry(found.session).or_default();
            overlap.score += rarity * f64::from(found.percent) / 100.0;
            overlap.terms += 1;
        }
    }
    let mut sessions: Vec<_> =
        by_session.into_iter().filter(|(_, overlap)| overlap.score >= MIN_SCORE).collect();
    sessions.sort_by(|a, b| b.1.score.total_cmp(&a.1.score).then(b.0.cmp(&a.0)));
    Ok(Overlaps { sessions, full_score })
}

/// From 1 for a term of one session's topic, down to 0 for one that all have.
fn rarity(sessions_with_term: usize, all: f64) -> f64 {
    if sessions_with_term == 0 {
        return UNKNOWN_RARITY;
    }
    let idf = ((all + 1.0) / (sessions_with_term as f64 + 0.5)).ln();
    idf.max(0.0) / ((all + 1.0) / 1.5).ln()
}
