//! Merges pulled rows into the store.

use anyhow::Result;

use super::admission::admits;
use super::learning_row::LearningRow;
use super::pull::{Rows, TombstoneRow};
use super::session_row::{OurCopy, SessionRow};
use crate::host;
use crate::memory::{forget, learnings, sparing};
use crate::model::learning::version::Part;
use crate::model::learning::{Learning, LearningId};
use crate::model::project::ProjectKey;
use crate::model::session::SessionId;
use crate::model::version::ServerClock;
use crate::store::{Item, Remote, Store};
use crate::time::Timestamp;

impl Rows {
    pub fn is_empty(&self) -> bool {
        self.sessions.is_empty()
            && self.learnings.is_empty()
            && self.forgotten.is_empty()
            && self.personal.is_empty()
    }
}

pub struct Merger<'a> {
    pub store: &'a Store,
    pub remote: &'a Remote,
    pub clock: ServerClock,
    /// The session whose hook this is.
    pub running: Option<&'a SessionId>,
}

impl Merger<'_> {
    /// Returns how many items that changed.
    pub fn merge(&self, rows: &Rows) -> Result<usize> {
        let mut changed = 0;
        // A learning that was erased along with its session must not be spared here.
        let mut forgotten: Vec<_> = rows.forgotten.iter().collect();
        forgotten.sort_by_key(|row| row.kind == Some(Item::Session));
        for row in forgotten {
            changed += usize::from(self.tombstone(row)?);
        }
        for row in &rows.sessions {
            changed += usize::from(self.session(row)?);
        }
        if changed > 0 {
            self.rehome_learnings()?;
        }
        for row in &rows.learnings {
            changed += usize::from(self.team_learning(row)?);
        }
        for row in &rows.personal {
            changed += usize::from(self.personal_learning(row)?);
        }
        Ok(changed)
    }

    fn tombstone(&self, row: &TombstoneRow) -> Result<bool> {
        let Self { store, remote, .. } = *self;
        match (row.kind, row.id.parse(), row.id.parse()) {
            (Some(Item::Session), Ok(id), _) => {
                let project = store.session(&id)?.map(|session| session.project_key);
                Ok(admits(store, remote, None, project.as_ref())?
                    && self.forget(Item::Session, &row.id, project.as_ref())?)
            }
            (Some(Item::Learning), _, Ok(id)) => {
                let stored = store.learning(&id)?;
                let project = stored.as_ref().map(|learning| &learning.project_key);
                Ok(!stored.as_ref().is_some_and(Learning::is_personal)
                    && admits(store, remote, None, project)?
                    && self.forget_learning(&id, stored.as_ref())?)
            }
            _ => Ok(false),
        }
    }

    fn forget_learning(&self, id: &LearningId, stored: Option<&Learning>) -> Result<bool> {
        if let Some(learning) = stored
            && self.store.learning_version(id)?.is_unsent_addition
        {
            sparing::outlive_forget(self.store, learning, true)?;
        }
        self.forget(Item::Learning, id.as_str(), stored.map(|learning| &learning.project_key))
    }

    /// `project` is that of our copy. Returns whether there was one.
    fn forget(&self, kind: Item, id: &str, project: Option<&ProjectKey>) -> Result<bool> {
        if !self.store.is_forgotten(kind, id)? {
            // This queues the tombstone again, which deletes a copy that we pushed at the same moment.
            let unknown = ProjectKey::unknown();
            forget::item(self.store, kind, id, project.unwrap_or(&unknown), Timestamp::now())?;
        }
        Ok(project.is_some())
    }

    fn session(&self, row: &SessionRow) -> Result<bool> {
        let Self { store, remote, clock, running } = *self;
        let Ok(id) = row.id.parse() else { return Ok(false) };
        let stored = store.session(&id)?;
        // A hook may name a session and not its project, which it then learns from this row.
        let named = if running == Some(&id) { None } else { Some(row.project_key()) };
        if !admits(store, remote, named.as_ref(), stored.as_ref().map(|ours| &ours.project_key))? {
            return Ok(false);
        }
        if stored.is_none() && store.is_forgotten(Item::Session, &row.id)? {
            store.queue_for(remote, Item::Session, &row.id)?;
            return Ok(false);
        }
        let stamp = store.change_session_version(&id, |version| {
            if let Some(session) = &stored {
                version.stamp_work(session, clock, Timestamp::now());
            }
            let ours = version.stamp;
            version.stamp = ours.max(row.stamp().unwrap_or_default());
            ours
        })?;
        let has_unsent_changes = store.outbox_entry(remote, Item::Session, &row.id)?.is_some();
        let copy = stored.clone().map(|session| OurCopy {
            stamp,
            has_unsent_changes,
            is_running: running == Some(&id) || host::is_alive(&session),
            session,
        });
        let Some(merged) = row.merged(copy, &remote.writer) else { return Ok(false) };
        let is_behind = row.stamp().is_some_and(|theirs| theirs < stamp);
        if merged.remote && !is_behind {
            store.keep_pulled_brief(&id, row.brief().as_ref())?;
        }
        let is_changed = stored.as_ref() != Some(&merged);
        if is_changed {
            store.put_session(&merged)?;
        }
        if (is_behind && !merged.remote) || row.lacks_closure_of(&merged) {
            store.queue_for(remote, Item::Session, &row.id)?;
        } else {
            store.note_held(remote, Item::Session, &row.id)?;
        }
        Ok(is_changed)
    }

    fn team_learning(&self, row: &LearningRow) -> Result<bool> {
        let Ok(id) = row.id.parse() else { return Ok(false) };
        let stored = self.store.learning(&id)?;
        let stored_key = stored.as_ref().map(|ours| &ours.project_key);
        // Anybody can write to the team's table, so it has no say in what is personal.
        if stored.iter().chain(&row.learning()).any(Learning::is_personal)
            || !admits(self.store, self.remote, Some(&row.project_key()), stored_key)?
        {
            return Ok(false);
        }
        self.learning(&id, row, stored)
    }

    fn personal_learning(&self, row: &LearningRow) -> Result<bool> {
        let Ok(id) = row.id.parse() else { return Ok(false) };
        let stored = self.store.learning(&id)?;
        if !stored.iter().chain(&row.learning()).all(Learning::is_personal) {
            return Ok(false);
        }
        self.store.note_held_as_personal(self.remote, &id)?;
        if row.is_tombstone() {
            return self.forget_learning(&id, stored.as_ref());
        }
        self.learning(&id, row, stored)
    }

    fn learning(
        &self,
        id: &LearningId,
        row: &LearningRow,
        stored: Option<Learning>,
    ) -> Result<bool> {
        let Self { store, remote, clock, .. } = *self;
        if stored.is_none() && self.was_forgotten(row)? {
            return self.forgotten_learning(row);
        }
        let (merged, is_behind) = store.change_learning_version(id, |version| {
            version.stamp_edits(clock, Timestamp::now());
            (row.merged(stored.as_ref(), version), version.stamps != row.stamps())
        })?;
        let Some(merged) = merged else { return Ok(false) };
        let is_changed = stored.as_ref() != Some(&merged);
        if is_changed {
            // A personal one comes from the same person's other computer.
            if !merged.is_personal() {
                store.mark_pulled(&merged.id)?;
            }
            learnings::put(store, &merged)?;
        }
        if is_behind && !merged.suggested {
            store.queue_for(remote, Item::Learning, &row.id)?;
        } else {
            store.note_held(remote, Item::Learning, &row.id)?;
        }
        Ok(is_changed)
    }

    /// Whether it was forgotten here, by itself or with its session.
    fn was_forgotten(&self, row: &LearningRow) -> Result<bool> {
        if self.store.is_forgotten(Item::Learning, &row.id)? {
            return Ok(true);
        }
        match row.session_id() {
            Some(session) => self.store.is_forgotten(Item::Session, session.as_str()),
            None => Ok(false),
        }
    }

    /// The row is to go, but a text that somebody added after the forget stays under another id.
    fn forgotten_learning(&self, row: &LearningRow) -> Result<bool> {
        let Self { store, remote, clock, .. } = *self;
        let forgotten_at = store.forgotten_at(Item::Learning, &row.id)?;
        let added = row.stamps().remove(&Part::Added);
        forget::item(store, Item::Learning, &row.id, &ProjectKey::unknown(), Timestamp::now())?;
        store.queue_for(remote, Item::Learning, &row.id)?;
        match (row.learning(), added, forgotten_at) {
            (Some(learning), Some(added), Some(at)) if added > clock.stamp_at(at) => {
                sparing::outlive_forget(store, &learning, learning.is_personal())?;
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    fn rehome_learnings(&self) -> Result<()> {
        for mut learning in self.store.learnings_to_rehome(&ProjectKey::unknown())? {
            if let Some(id) = &learning.session
                && let Some(session) = self.store.session(id)?
            {
                learning.project = session.project;
                learning.project_key = session.project_key;
                learnings::put(self.store, &learning)?;
            }
        }
        Ok(())
    }
}
