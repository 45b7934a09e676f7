//! Which learnings outlive the session in which they were first seen, and which may be learned again
//! after they were erased.

use anyhow::Result;

use super::{forget, learnings};
use crate::config::Config;
use crate::model::learning::{Learning, LearningId, LearningScope, Origin};
use crate::store::{Item, Store, Tombstone, Why};
use crate::text;
use crate::time::Timestamp;

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum SparedBecause {
    Pinned,
    Global,
    #[strum(serialize = "added, accepted or edited by a person")]
    Curated,
    #[strum(serialize = "seen elsewhere")]
    SeenElsewhere,
    #[strum(serialize = "a colleague's")]
    OfColleague,
}

/// Why a learning stays when its session goes.
pub fn reason_to_spare(store: &Store, learning: &Learning) -> Result<Option<SparedBecause>> {
    Ok(if learning.pinned {
        Some(SparedBecause::Pinned)
    } else if learning.scope() == LearningScope::Global {
        Some(SparedBecause::Global)
    } else if was_seen_elsewhere(store, learning)? {
        Some(SparedBecause::SeenElsewhere)
    } else {
        (learning.curated || learning.is_guarded()).then_some(SparedBecause::Curated)
    })
}

/// A sighting that is not known to be its own session's may have been anywhere.
fn was_seen_elsewhere(store: &Store, learning: &Learning) -> Result<bool> {
    for count in 2..=learning.times_seen {
        if !store.was_sighted(&repeated(&learning.id, count))? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Records that the latest sighting was in the learning's own session.
pub fn note_repeated(store: &Store, learning: &Learning) -> Result<()> {
    store.sight(&repeated(&learning.id, learning.times_seen)).map(drop)
}

/// If its person has forgotten its session, the learning is erased too, or else parted from it.
/// Returns whether it is still there.
pub(super) fn survives_its_session(store: &Store, learning: &Learning) -> Result<bool> {
    let Some(session) = &learning.session else { return Ok(true) };
    let Some(gone) = store.tombstone(Item::Session, session.as_str())? else { return Ok(true) };
    let is_theirs = gone.person.is_none()
        || learning.person.is_none()
        || learning.is_by(gone.person.as_deref());
    if gone.why == Why::Withdrawn || (!is_theirs && learning.remote) {
        return Ok(true);
    }
    if !is_theirs && !store.is_user(&learning.person) {
        // It is a colleague's, and was said here too.
        learnings::put(store, &detached(learning.clone()))?;
        return store.owe_scrub().map(|()| true);
    }
    if reason_to_spare(store, learning)?.is_some() {
        learnings::write(store, &detached(learning.clone()))?;
        store.owe_scrub()?;
        return Ok(true);
    }
    let (id, project_key) = (learning.id.to_string(), learning.project_key.clone());
    forget::item(
        store,
        &Tombstone { kind: Item::Learning, id, project_key, why: Why::Along, ..gone },
    )?;
    Ok(false)
}

/// Keeps a learning that was added at a time when its id was forgotten. It gets the next free id,
/// and goes to the same databases. None if it has been forgotten since.
pub(super) fn outlive_forget(
    store: &Store,
    old: &Learning,
    added_at: Timestamp,
) -> Result<Option<LearningId>> {
    let mut id = old.id.clone();
    loop {
        match store.tombstone(Item::Learning, id.as_str())? {
            Some(tombstone) if tombstone.at.0 >= added_at => return Ok(None),
            None if id != old.id => break,
            _ => id = id.successor(),
        }
    }
    if store.learning(&id)?.is_none() {
        store.copy_destinations(&old.id, &id)?;
        learnings::write(store, &Learning { id: id.clone(), ..detached(old.clone()) })?;
        learnings::note_added(store, &id)?;
        for reversed in store.learnings_replaced_by(&old.id)? {
            learnings::write(store, &Learning { replaced_by: Some(id.clone()), ..reversed })?;
        }
    }
    Ok(Some(id))
}

/// The id for a lesson, which is a later one if its own was forgotten. None if this person objected
/// to its words, or has not said them since. What is added outright is always kept.
pub fn id_to_learn(
    store: &Store,
    config: &Config,
    lesson: &Learning,
) -> Result<Option<LearningId>> {
    let mut id = lesson.id.clone();
    while let Some(gone) = store.tombstone(Item::Learning, id.as_str())? {
        let has_objected = gone.why == Why::Named && config.colleague(&gone.person).is_none();
        if lesson.origin != Origin::Manual && (has_objected || lesson.seen_at < gone.at.0) {
            return Ok(None);
        }
        id = id.successor();
    }
    Ok(Some(id))
}

/// Without its session, and without a context that quotes the session's task.
fn detached(learning: Learning) -> Learning {
    let context = learning
        .context
        .clone()
        .filter(|_| learning.session.is_none() && learning.origin == Origin::Manual);
    let updated_at = Timestamp::now().max(learning.updated_at);
    Learning { session: None, line: None, context, updated_at, ..learning }
}

fn repeated(id: &LearningId, count: u32) -> String {
    text::fingerprint(format!("repeated\n{id}\n{count}"))
}
