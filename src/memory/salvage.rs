//! Takes what still reads from a damaged store into a new one.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::Result;

use super::apply::{Merge, Source};
use crate::config::Config;
use crate::model::session::SessionId;
use crate::store::{DamagedStore, Scope, Store};

#[derive(Default)]
pub struct Salvaged {
    pub sessions: usize,
    pub learnings: usize,
    pub tombstones: usize,
    /// The tables of which some rows, or all, could not be read.
    pub unreadable: BTreeSet<&'static str>,
}

/// It is safe to repeat.
pub fn salvage(store: &Store, config: &Config, path: &Path) -> Result<Salvaged> {
    let damaged = DamagedStore::open(path, store)?;
    let merge = Merge { store, config, source: Source::DamagedStore };
    let salvaged = store.write(|store| {
        for tombstone in damaged.tombstones()? {
            if tombstone.id.parse::<SessionId>().is_ok() {
                merge.tombstone(tombstone)?;
            }
        }
        damaged.copy_plain_tables()?;
        Ok(Salvaged {
            sessions: salvage_sessions(merge, &damaged)?,
            learnings: salvage_learnings(merge, &damaged)?,
            tombstones: store.tombstones(&Scope::ALL)?.len(),
            unreadable: damaged.unreadable(),
        })
    })?;
    store.save_tombstones()?;
    store.update_index()?;
    Ok(salvaged)
}

fn salvage_sessions(merge: Merge, damaged: &DamagedStore) -> Result<usize> {
    let mut briefs = damaged.briefs()?;
    let mut taken = HashMap::<i64, SessionId>::new();
    damaged.each_session(|(number, session)| {
        let id = session.id.clone();
        let is_new = merge.store.session(&id)?.is_none();
        if merge.session(session, briefs.remove(&id))?.is_some() && is_new {
            taken.insert(number, id);
        }
        Ok(())
    })?;
    damaged.each_turn(|(session, turn)| match taken.get(&session) {
        Some(id) => merge.lines(id, &[turn], &[]),
        None => Ok(()),
    })?;
    damaged.each_evidence(|(session, item)| match taken.get(&session) {
        Some(id) => merge.lines(id, &[], &[item]),
        None => Ok(()),
    })?;
    Ok(taken.len())
}

fn salvage_learnings(merge: Merge, damaged: &DamagedStore) -> Result<usize> {
    let mut taken = 0;
    damaged.each_learning(|learning| {
        taken +=
            usize::from(merge.learning(learning, None)?.is_some_and(|merged| merged.is_changed));
        Ok(())
    })?;
    Ok(taken)
}
