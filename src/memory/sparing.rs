//! Which learnings outlive the session in which they were first seen, and which may be learned again
//! after they were erased.

use anyhow::Result;

use super::{forget, learnings};
use crate::model::learning::{Learning, LearningId, LearningScope, Origin};
use crate::model::session::SessionId;
use crate::store::{Item, Store};
use crate::text;
use crate::time::Timestamp;

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum SparedBecause {
    Pinned,
    Global,
    #[strum(serialize = "seen elsewhere")]
    SeenElsewhere,
}

/// What becomes of a learning when its session is forgotten.
pub enum Fate {
    Erased,
    Spared {
        because: SparedBecause,
        /// One that a database has needs a new id. Release 0.1.0 erases its copy of each learning of
        /// a forgotten session, whatever the shared row says by then, and sends that id's tombstone.
        new_id: Option<LearningId>,
    },
}

pub fn fate_without_session(store: &Store, learning: &Learning) -> Result<Fate> {
    let because = if learning.pinned {
        SparedBecause::Pinned
    } else if learning.scope() == LearningScope::Global {
        SparedBecause::Global
    } else if was_seen_elsewhere(store, learning)? {
        SparedBecause::SeenElsewhere
    } else {
        return Ok(Fate::Erased);
    };
    let is_shared = store.is_shared(Item::Learning, learning.id.as_str())?;
    let new_id = if is_shared { Some(learning.id.successor()) } else { None };
    Ok(Fate::Spared { because, new_id })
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

pub(super) fn forget_learnings_of(store: &Store, id: &SessionId, at: Timestamp) -> Result<()> {
    for learning in store.learnings_of_session(id)? {
        match fate_without_session(store, &learning)? {
            Fate::Spared { new_id: None, .. } => {
                learnings::write(store, &detached(learning))?;
                store.owe_scrub()?;
                continue;
            }
            Fate::Spared { new_id: Some(new_id), .. } => reissue(store, &learning, new_id)?,
            Fate::Erased => {}
        }
        note_unnamed(store, &learning.id)?;
        forget::item(store, Item::Learning, learning.id.as_str(), &learning.project_key, at)?;
    }
    Ok(())
}

/// Keeps a learning that was added after its id was forgotten, under the next free id.
pub fn outlive_forget(store: &Store, learning: &Learning, is_own: bool) -> Result<()> {
    let mut id = learning.id.successor();
    while store.is_forgotten(Item::Learning, id.as_str())? {
        id = id.successor();
    }
    if !is_own {
        store.mark_pulled(&id)?;
    }
    reissue(store, learning, id.clone())?;
    learnings::note_added(store, &id)
}

/// Saves a copy that has the same owner and goes to the same databases.
fn reissue(store: &Store, old: &Learning, id: LearningId) -> Result<()> {
    if store.learning(&id)?.is_some() || store.is_forgotten(Item::Learning, id.as_str())? {
        return Ok(());
    }
    if store.learning(&old.id)?.is_some() && !store.is_own(Item::Learning, old.id.as_str())? {
        store.mark_pulled(&id)?;
    }
    store.copy_destinations(&old.id, &id)?;
    learnings::write(store, &Learning { id: id.clone(), ..detached(old.clone()) })?;
    for reversed in store.learnings_replaced_by(&old.id)? {
        learnings::write(store, &Learning { replaced_by: Some(id.clone()), ..reversed })?;
    }
    Ok(())
}

/// Records that a learning is erased with a session, a project or a period. Nobody has objected
/// to its words.
pub fn note_unnamed(store: &Store, id: &LearningId) -> Result<()> {
    store.sight(&unnamed(id)).map(drop)
}

/// Whether a forgotten learning's words, said at that time, teach it again.
pub fn may_be_relearned(store: &Store, id: &LearningId, said_at: Timestamp) -> Result<bool> {
    let forgotten_at = store.forgotten_at(Item::Learning, id.as_str())?;
    Ok(forgotten_at <= Some(said_at) && store.was_sighted(&unnamed(id))?)
}

pub fn note_accepted(store: &Store, id: &LearningId) -> Result<()> {
    store.sight(&accepted(id)).map(drop)
}

pub fn was_accepted(store: &Store, id: &LearningId) -> Result<bool> {
    store.was_sighted(&accepted(id))
}

/// Whether it was forgotten, by itself or with its session.
pub fn is_learning_forgotten(store: &Store, learning: &Learning) -> Result<bool> {
    if store.is_forgotten(Item::Learning, learning.id.as_str())? {
        return Ok(true);
    }
    match &learning.session {
        Some(session) => store.is_forgotten(Item::Session, session.as_str()),
        None => Ok(false),
    }
}

/// Without its session, and without a context that quotes the session's task.
fn detached(learning: Learning) -> Learning {
    let context = if learning.origin == Origin::Manual { learning.context.clone() } else { None };
    let updated_at = Timestamp::now().max(learning.updated_at);
    Learning { session: None, line: None, context, updated_at, ..learning }
}

fn repeated(id: &LearningId, count: u32) -> String {
    text::fingerprint(format!("repeated\n{id}\n{count}"))
}

fn unnamed(id: &LearningId) -> String {
    text::fingerprint(format!("unnamed\n{id}"))
}

fn accepted(id: &LearningId) -> String {
    text::fingerprint(format!("accepted\n{id}"))
}
