//! What one `forget` takes and what it spares, worked out before anything is erased.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::forget;
use super::sparing::{self, Fate, SparedBecause};
use crate::model::learning::{Learning, LearningId};
use crate::model::session::{Session, SessionId};
use crate::store::{Item, ItemId, Scope, Store};
use crate::time::Timestamp;

/// One's own rows, chosen by project and age.
pub struct Selection {
    pub scope: Scope,
    /// Only those that were stored from this folder, or from one below it.
    pub folder: Option<PathBuf>,
    pub before: Option<Timestamp>,
}

pub struct SparedLearning {
    pub learning: Learning,
    pub because: SparedBecause,
    pub new_id: Option<LearningId>,
}

#[derive(Default)]
pub struct Erasure {
    pub sessions: Vec<Session>,
    pub learnings: Vec<Learning>,
    pub spared: Vec<SparedLearning>,
    /// They were named, and an earlier `forget` has taken them.
    pub gone: Vec<ItemId>,
    /// The ids that the person gave.
    named: HashSet<String>,
}

impl Erasure {
    pub fn of_items(store: &Store, items: &[ItemId]) -> Result<Self> {
        let mut erasure = Self::default();
        for item in items {
            let Some(ItemId { kind, id }) = stored_as(store, item)? else {
                erasure.gone.push(item.clone());
                continue;
            };
            if !erasure.named.insert(id.clone()) {
                continue;
            }
            match kind {
                Item::Session => erasure.sessions.push(store.find_session(&id)?),
                Item::Learning => erasure.learnings.push(store.find_learning(&id)?),
            }
        }
        erasure.add_learnings_of_sessions(store)?;
        Ok(erasure)
    }

    pub fn of_selection(store: &Store, selection: &Selection) -> Result<Self> {
        let mut erasure = Self::default();
        for session in store.sessions(&selection.scope, Timestamp(i64::MIN))? {
            if selection.covers(&session.project, session.last_heartbeat)
                && store.is_own(Item::Session, session.id.as_str())?
            {
                erasure.sessions.push(session);
            }
        }
        for learning in store.learnings(&selection.scope)? {
            // A pin says that age does not matter.
            let is_timeless = learning.pinned && selection.before.is_some();
            if !is_timeless
                && selection.covers(&learning.project, learning.seen_at)
                && store.is_own(Item::Learning, learning.id.as_str())?
            {
                erasure.learnings.push(learning);
            }
        }
        erasure.add_learnings_of_sessions(store)?;
        Ok(erasure)
    }

    fn add_learnings_of_sessions(&mut self, store: &Store) -> Result<()> {
        let taken: HashSet<String> =
            self.learnings.iter().map(|learning| learning.id.to_string()).collect();
        for session in &self.sessions {
            for learning in store.learnings_of_session(&session.id)? {
                if taken.contains(learning.id.as_str()) {
                    continue;
                }
                match sparing::fate_without_session(store, &learning)? {
                    Fate::Erased => self.learnings.push(learning),
                    Fate::Spared { because, new_id } => {
                        self.spared.push(SparedLearning { learning, because, new_id });
                    }
                }
            }
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.sessions.is_empty() && self.learnings.is_empty()
    }

    pub fn names(&self, id: &str) -> bool {
        self.named.contains(id)
    }

    /// The sessions that stay, and in whose turns a named learning was said.
    pub fn sessions_that_keep_words(&self, store: &Store) -> Result<Vec<SessionId>> {
        let mut keeping = Vec::new();
        for learning in &self.learnings {
            if let Some(id) = &learning.session
                && learning.line.is_some()
                && self.names(learning.id.as_str())
                && !self.names(id.as_str())
                && !keeping.contains(id)
                && store.session(id)?.is_some()
            {
                keeping.push(id.clone());
            }
        }
        Ok(keeping)
    }

    /// Deletes the rows. Their bytes stay in the file until [`forget::finish`]. Once the first
    /// transaction is through, the drainer finishes both if this process dies.
    pub fn carry_out(&self, store: &Store) -> Result<()> {
        store.write(|store| {
            // Learnings go first, so that a session spares none of those that were chosen.
            for learning in &self.learnings {
                if !self.names(learning.id.as_str()) {
                    sparing::note_unnamed(store, &learning.id)?;
                }
                store.order_erasure(Item::Learning, learning.id.as_str())?;
            }
            for session in &self.sessions {
                store.order_erasure(Item::Session, session.id.as_str())?;
            }
            Ok(())
        })?;
        forget::ordered(store)?;
        store.save_tombstones()
    }
}

impl Selection {
    fn covers(&self, folder: &str, last_active: Timestamp) -> bool {
        self.before.is_none_or(|before| last_active < before)
            && self.folder.as_ref().is_none_or(|top| Path::new(folder).starts_with(top))
    }
}

/// The item, or the learning that was spared in its place. None if neither is stored.
fn stored_as(store: &Store, item: &ItemId) -> Result<Option<ItemId>> {
    if store.project_of_item(item.kind, &item.id)?.is_some() {
        return Ok(Some(item.clone()));
    }
    if item.kind == Item::Session {
        return Ok(None);
    }
    let successor = store.learning(&item.id.parse::<LearningId>()?.successor())?;
    Ok(successor.map(|learning| ItemId { kind: Item::Learning, id: learning.id.to_string() }))
}
