//! The rules, the agent, the extractor and a host's memory may each find the same lesson in one
//! turn, in words too different for [`Stance`] to take them for the same. The turn and a part of the
//! words are then evidence enough.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use crate::memory::related::nearest;
use crate::memory::{self, Admitted, forget, learnings};
use crate::model::learning::likeness::{Likeness, Stance};
use crate::model::learning::{Learning, Origin};
use crate::store::Store;
use crate::text::terms::Terms;

const MAX_COMPARED: usize = 8;
const MIN_OVERLAP: f64 = 0.5;
/// A note names no turn, so one that is written this soon after a message is taken to be of its turn.
const TURN: Duration = Duration::from_secs(20 * 60);
/// A file's time may be rounded down by this much.
const FILE_TIME_STEP: Duration = Duration::from_secs(1);

/// What the message that a model quotes for `new` has taught already. `was_seen_there` tells that of
/// a learning that began elsewhere.
pub fn in_message(
    store: &Store,
    project: &Admitted,
    new: &Learning,
    was_seen_there: impl Fn(&Learning) -> Result<bool>,
) -> Result<Option<Learning>> {
    let (Some(session), Some(quote)) = (&new.session, &new.context) else { return Ok(None) };
    let mut found = store.learnings_of_session(session)?;
    found.retain(|known| known.line == new.line && known.origin != new.origin);
    for known in near(store, project, new)? {
        if (&known.session, known.line) != (&new.session, new.line) && was_seen_there(&known)? {
            found.push(known);
        }
    }
    let likeness = |known: &Learning| {
        let in_words = overlap(&known.content, &new.content);
        match (known.origin, &known.context) {
            // A true quotation can stand behind any words, so it helps only to replace a guess.
            (Origin::Rule, _) if known.suggested && in_words > 0.0 => {
                in_words.max(overlap(&known.content, quote))
            }
            (Origin::Rule, _) => in_words,
            (_, Some(theirs)) if in_words > 0.0 => {
                in_words.midpoint(overlap(theirs, quote)).max(in_words)
            }
            _ => in_words,
        }
    };
    let stance = Stance::of(&new.content);
    found.retain(|known| !stance.is_at_odds_with(&Stance::of(&known.content)));
    found.retain(|known| known.origin.is_found() && likeness(known) >= MIN_OVERLAP);
    Ok(found.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))))
}

/// For a learning that has just been saved: if a host's note and a lesson from the transcript are
/// twins, only one stays in use. That is the lesson, which colleagues get too, unless it is a guess.
pub fn join_with_note(store: &Store, project: &Admitted, saved: &Learning) -> Result<()> {
    let mut others = near(store, project, saved)?;
    if saved.origin == Origin::Host {
        others.extend(super::suggestions::waiting(store, &memory::scope(store, project)?)?);
    }
    for other in others {
        let (note, said) =
            if saved.origin == Origin::Host { (saved, &other) } else { (&other, saved) };
        if !are_of_one_turn(note, said) || !store.is_user(&said.person) {
            continue;
        }
        if said.suggested {
            return forget::taken_back(store, said);
        }
        if said.origin == Origin::Rule && !said.curated && !said.is_held() {
            let (content, context) = (note.content.clone(), Some(said.content.clone()));
            let reworded = Learning { content, context, origin: Origin::Agent, ..said.clone() };
            learnings::save(store, project, &reworded)?;
            store.owe_announcement(&said.id, note.seen_at)?;
        }
        let replaced = Learning { replaced_by: Some(said.id.clone()), ..note.clone() };
        return learnings::save(store, project, &replaced).map(drop);
    }
    Ok(())
}

fn are_of_one_turn(note: &Learning, said: &Learning) -> bool {
    note.origin == Origin::Host
        && note.is_active()
        && !note.is_held()
        && said.origin.is_found()
        && said.origin != Origin::Host
        && note.seen_at - TURN <= said.seen_at
        && said.seen_at - FILE_TIME_STEP <= note.seen_at
        && overlap(&note.content, &said.content) > MIN_OVERLAP
        && Stance::of(&note.content).compare(&Stance::of(&said.content)) != Likeness::Reverse
}

fn near(store: &Store, project: &Admitted, learning: &Learning) -> Result<Vec<Learning>> {
    nearest(store, &memory::scope(store, project)?, &learning.index_terms(), MAX_COMPARED)
}

/// The share of the shorter text's words that the other has too.
fn overlap(one: &str, other: &str) -> f64 {
    let [one, other] = [one, other].map(Terms::without_filler);
    let [one, other] = [&one, &other].map(|terms| terms.iter().collect::<BTreeSet<_>>());
    one.intersection(&other).count() as f64 / one.len().min(other.len()).max(1) as f64
}
