//! Takes what still reads from a damaged store into a new one.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::Result;

use super::{forget, learnings, sessions, sparing};
use crate::model::session::SessionId;
use crate::store::{DamagedStore, Item, Scope, Store, Tombstone};

#[derive(Default)]
pub struct Salvaged {
    pub sessions: usize,
    pub learnings: usize,
    pub tombstones: usize,
    /// The tables of which some rows, or all, could not be read.
    pub unreadable: BTreeSet<&'static str>,
}

/// Adds only what the store lacks. It is safe to repeat.
pub fn salvage(store: &Store, path: &Path) -> Result<Salvaged> {
    let damaged = DamagedStore::open(path, store)?;
    let salvaged = store.write(|store| {
        for Tombstone { kind, id, project_key, at } in damaged.tombstones()? {
            if id.parse::<SessionId>().is_ok() {
                forget::item(store, kind, &id, &project_key, at.0)?;
            }
        }
        damaged.copy_plain_tables()?;
        Ok(Salvaged {
            sessions: salvage_sessions(store, &damaged)?,
            learnings: salvage_learnings(store, &damaged)?,
            tombstones: store.tombstones(&Scope::ALL)?.len(),
            unreadable: damaged.unreadable(),
        })
    })?;
    store.save_tombstones()?;
    store.update_index()?;
    Ok(salvaged)
}

fn salvage_sessions(store: &Store, damaged: &DamagedStore) -> Result<usize> {
    let mut taken = HashMap::<i64, SessionId>::new();
    damaged.each_session(|(number, session)| {
        if store.session(&session.id)?.is_none()
            && !store.is_forgotten(Item::Session, session.id.as_str())?
        {
            sessions::write(store, &session)?;
            taken.insert(number, session.id);
        }
        Ok(())
    })?;
    damaged.each_turn(|(session, turn)| match taken.get(&session) {
        Some(id) => store.add_turns(id, &[turn]),
        None => Ok(()),
    })?;
    damaged.each_evidence(|(session, item)| match taken.get(&session) {
        Some(id) => store.add_evidence(id, &[item]),
        None => Ok(()),
    })?;
    for (id, brief) in damaged.briefs()? {
        if store.session(&id)?.is_some() && store.brief(&id)?.is_none() {
            store.save_brief(&id, &brief)?;
        }
    }
    Ok(taken.len())
}

fn salvage_learnings(store: &Store, damaged: &DamagedStore) -> Result<usize> {
    let mut taken = 0;
    damaged.each_learning(|learning| {
        if store.learning(&learning.id)?.is_none()
            && !sparing::is_learning_forgotten(store, &learning)?
        {
            learnings::write(store, &learning)?;
            taken += 1;
        }
        Ok(())
    })?;
    Ok(taken)
}
