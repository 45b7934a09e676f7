//! Merges pulled rows into the store.

use anyhow::Result;

use super::admission::admits;
use super::learning_row::LearningRow;
use super::pull::{Rows, TombstoneRow};
use super::session_row::{OurCopy, SessionRow};
use crate::host;
use crate::model::project::ProjectKey;
use crate::model::session::SessionId;
use crate::store::{Edits, Item, Remote, Store};
use crate::time::Timestamp;

impl Rows {
    pub fn is_empty(&self) -> bool {
        self.sessions.is_empty() && self.learnings.is_empty() && self.forgotten.is_empty()
    }

    /// Returns how many items that changed. `running` is the session whose hook this is.
    pub fn merge_into(
        &self,
        store: &Store,
        remote: &Remote,
        running: Option<&SessionId>,
    ) -> Result<usize> {
        let mut changed = 0;
        // A learning that was erased along with its session must not be spared here.
        let mut forgotten: Vec<_> = self.forgotten.iter().collect();
        forgotten.sort_by_key(|row| row.kind == Some(Item::Session));
        for row in forgotten {
            changed += usize::from(merge_tombstone(store, remote, row)?);
        }
        for row in &self.sessions {
            changed += usize::from(merge_session(store, remote, row, running)?);
        }
        if changed > 0 {
            rehome_learnings(store, remote)?;
        }
        for row in &self.learnings {
            changed += usize::from(merge_learning(store, remote, row)?);
        }
        Ok(changed)
    }
}

fn merge_tombstone(store: &Store, remote: &Remote, row: &TombstoneRow) -> Result<bool> {
    let (kind, project) = match (row.kind, row.id.parse(), row.id.parse()) {
        (Some(kind @ Item::Session), Ok(id), _) => {
            (kind, store.session(&id)?.map(|found| found.project_key))
        }
        (Some(kind @ Item::Learning), _, Ok(id)) => {
            (kind, store.learning(&id)?.map(|found| found.project_key))
        }
        _ => return Ok(false),
    };
    if !admits(store, remote, None, project.as_ref())? {
        return Ok(false);
    }
    if !store.is_forgotten(kind, &row.id)? {
        // This queues the tombstone again, which deletes a copy that we pushed at the same moment.
        store.forget(
            kind,
            &row.id,
            project.as_ref().unwrap_or(&ProjectKey::unknown()),
            Timestamp::now(),
        )?;
    }
    Ok(project.is_some())
}

fn merge_session(
    store: &Store,
    remote: &Remote,
    row: &SessionRow,
    running: Option<&SessionId>,
) -> Result<bool> {
    let Ok(id) = row.id.parse() else { return Ok(false) };
    let stored = store.session(&id)?;
    // A hook may name a session and not its project, which it then learns from this row.
    let named = if running == Some(&id) { None } else { Some(row.project_key()) };
    if !admits(store, remote, named.as_ref(), stored.as_ref().map(|ours| &ours.project_key))? {
        return Ok(false);
    }
    if stored.is_none() && store.is_forgotten(Item::Session, &row.id)? {
        store.queue_tombstone(remote, Item::Session, &row.id)?;
        return Ok(false);
    }
    let has_unsent_changes = store.outbox_entry(remote, Item::Session, &row.id)?.is_some();
    let copy = stored.clone().map(|session| OurCopy {
        has_unsent_changes,
        is_running: running == Some(&id) || host::is_alive(&session),
        session,
    });
    let merged = row.merged(copy, &remote.writer);
    if merged.as_ref().is_some_and(|session| session.remote) {
        store.keep_pulled_brief(&id, row.brief().as_ref())?;
    }
    match merged {
        Some(merged) if stored.as_ref() != Some(&merged) => {
            store.keep_pulled_session(remote, &merged)?;
            Ok(true)
        }
        _ => {
            store.note_held(remote, Item::Session, &row.id)?;
            Ok(false)
        }
    }
}

fn merge_learning(store: &Store, remote: &Remote, row: &LearningRow) -> Result<bool> {
    let Ok(id) = row.id.parse() else { return Ok(false) };
    let stored = store.learning(&id)?;
    let stored_key = stored.as_ref().map(|ours| &ours.project_key);
    if !admits(store, remote, Some(&row.project_key()), stored_key)? {
        return Ok(false);
    }
    if stored.is_none() && is_forgotten(store, row)? {
        store.forget(Item::Learning, &row.id, &ProjectKey::unknown(), Timestamp::now())?;
        store.queue_tombstone(remote, Item::Learning, &row.id)?;
        return Ok(false);
    }
    let edits = match store.outbox_entry(remote, Item::Learning, &row.id)? {
        Some(entry) => entry.edits,
        None => Edits::NONE,
    };
    match row.merged(stored.as_ref(), edits) {
        Some(merged) if stored.as_ref() != Some(&merged) => {
            store.keep_pulled_learning(remote, &merged)?;
            Ok(true)
        }
        _ => {
            store.note_held(remote, Item::Learning, &row.id)?;
            Ok(false)
        }
    }
}

/// Whether it was forgotten here, by itself or with its session.
fn is_forgotten(store: &Store, row: &LearningRow) -> Result<bool> {
    if store.is_forgotten(Item::Learning, &row.id)? {
        return Ok(true);
    }
    match row.session_id() {
        Some(session) => store.is_forgotten(Item::Session, session.as_str()),
        None => Ok(false),
    }
}

fn rehome_learnings(store: &Store, remote: &Remote) -> Result<()> {
    for mut learning in store.learnings_to_rehome(&ProjectKey::unknown())? {
        if let Some(id) = &learning.session
            && let Some(session) = store.session(id)?
        {
            learning.project = session.project;
            learning.project_key = session.project_key;
            store.keep_pulled_learning(remote, &learning)?;
        }
    }
    Ok(())
}
