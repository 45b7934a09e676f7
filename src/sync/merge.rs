//! Hands pulled rows to the merge, and notes what the database has and lacks.

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::admission::admits;
use super::pull::Rows;
use super::wire::Row;
use super::{learning_row, session_row};
use crate::config::Config;
use crate::memory::apply::{Buried, Merge, Merged, SharedRow, Source};
use crate::memory::{Admitted, learnings, rivals};
use crate::model::learning::Learning;
use crate::model::project::ProjectKey;
use crate::model::session::SessionId;
use crate::model::version::{ServerClock, Stamp};
use crate::store::{Item, Remote, Store, Tombstone};
use crate::time::Timestamp;

impl Rows {
    pub fn is_empty(&self) -> bool {
        [&self.sessions, &self.learnings, &self.forgotten, &self.personal]
            .iter()
            .all(|rows| rows.is_empty())
    }

    /// Whether the merge will pass any over for the `exclude` setting.
    pub fn has_excluded(&self, config: &Config) -> bool {
        self.sessions.iter().chain(&self.learnings).chain(&self.personal).any(|row| {
            let folder = row.text("project").unwrap_or_default();
            let key = row
                .text("project_key")
                .map_or(ProjectKey::of_dir(folder), |key| ProjectKey(key.into()).canonical());
            Admitted::of_row(config, folder, &key).is_none()
        })
    }
}

pub struct Merger<'a> {
    pub store: &'a Store,
    pub config: &'a Config,
    pub remote: &'a Remote,
    pub clock: ServerClock,
    /// The session whose hook this is.
    pub running: Option<&'a SessionId>,
}

impl Merger<'_> {
    /// Returns how many items that changed.
    pub fn merge(&self, rows: &Rows) -> Result<usize> {
        // A learning that was erased along with its session must not be spared here.
        let mut forgotten: Vec<_> = rows.forgotten.iter().collect();
        forgotten.sort_by_key(|row| row.text("kind") == Some(Item::Session.as_str()));
        let mut merged = Vec::new();
        for row in forgotten {
            merged.extend(self.team_tombstone(row)?);
        }
        for row in &rows.sessions {
            merged.extend(self.session(row)?);
        }
        if merged.iter().any(|item| item.is_changed) {
            learnings::rehome(self.store)?;
        }
        for row in &rows.learnings {
            merged.extend(self.team_learning(row)?);
        }
        for row in &rows.personal {
            merged.extend(self.personal_learning(row)?);
        }
        for id in merged.iter().filter_map(|item| item.contender.as_ref()) {
            rivals::meet(self.store, id)?;
        }
        Ok(merged.iter().filter(|item| item.is_changed).count())
    }

    fn merge_of(&self, kind: Item, row: &Row) -> Result<Merge<'_>> {
        let shared = SharedRow {
            clock: self.clock,
            author: row.author(&self.remote.writer),
            stamp: Stamp::deserialize(&row.orion["stamp"]).unwrap_or_default(),
            is_outdated: self.store.outbox_entry(self.remote, kind, &row.id)?.is_some(),
            is_running: self.running.is_some_and(|id| id.as_str() == row.id),
        };
        Ok(Merge { store: self.store, config: self.config, source: Source::Database(shared) })
    }

    fn team_tombstone(&self, row: &Row) -> Result<Option<Merged>> {
        let Some(Ok(kind)) = row.text("kind").map(str::parse) else { return Ok(None) };
        let (Ok(_), Ok(id)) = (row.id.parse::<SessionId>(), row.id.parse()) else {
            return Ok(None);
        };
        let is_personal = kind == Item::Learning
            && self.store.learning(&id)?.is_some_and(|ours| ours.is_personal());
        let project = self.store.project_of_item(kind, &row.id)?;
        if is_personal || !admits(self.store, self.remote, None, project.as_ref())? {
            return Ok(None);
        }
        self.tombstone(kind, row)
    }

    fn tombstone(&self, kind: Item, row: &Row) -> Result<Option<Merged>> {
        let defaults = json!({"at": self.clock.to_server(Timestamp::now()).to_string()});
        let overrides = json!({"kind": kind, "project_key": ProjectKey::unknown()});
        let Some(mut tombstone) = row.record::<Tombstone>(defaults, overrides) else {
            return Ok(None);
        };
        tombstone.at.0 = self.clock.to_local(tombstone.at.0);
        let is_changed = self.merge_of(kind, row)?.tombstone(tombstone)? == Buried::Erased;
        Ok(Some(Merged { is_changed, ..Merged::default() }))
    }

    fn session(&self, row: &Row) -> Result<Option<Merged>> {
        let Some((session, brief)) = session_row::incoming(row, self.config) else {
            return Ok(None);
        };
        let stored = self.store.project_of_item(Item::Session, &row.id)?;
        // A hook may name a session and not its project, which it then learns from this row.
        let named = (self.running != Some(&session.id)).then_some(&session.project_key);
        if !admits(self.store, self.remote, named, stored.as_ref())? {
            return Ok(None);
        }
        let merged = self.merge_of(Item::Session, row)?.session(session, brief)?;
        self.note(Item::Session, row, merged)
    }

    fn team_learning(&self, row: &Row) -> Result<Option<Merged>> {
        let Some((learning, stamps)) = learning_row::incoming(row, self.config) else {
            return Ok(None);
        };
        let stored = self.store.learning(&learning.id)?;
        let stored_key = stored.as_ref().map(|ours| &ours.project_key);
        // Anybody can write to the team's table, so it has no say in what is personal.
        if stored.iter().chain([&learning]).any(Learning::is_personal)
            || !admits(self.store, self.remote, Some(&learning.project_key), stored_key)?
        {
            return Ok(None);
        }
        let merge = self.merge_of(Item::Learning, row)?;
        // First, so that a learning which the merge erases or renames is known to be there.
        self.store.note_held(self.remote, Item::Learning, &row.id)?;
        self.note(Item::Learning, row, merge.learning(learning, stamps)?)
    }

    fn personal_learning(&self, row: &Row) -> Result<Option<Merged>> {
        let Ok(id) = row.id.parse() else { return Ok(None) };
        let theirs = learning_row::incoming(row, self.config);
        let stored = self.store.learning(&id)?;
        if !stored
            .iter()
            .chain(theirs.iter().map(|(learning, _)| learning))
            .all(Learning::is_personal)
        {
            return Ok(None);
        }
        self.store.note_held_as_personal(self.remote, &id)?;
        match theirs {
            Some((learning, stamps)) => {
                let merged = self.merge_of(Item::Learning, row)?.learning(learning, stamps)?;
                self.note(Item::Learning, row, merged)
            }
            None if row.text("content").is_none() => self.tombstone(Item::Learning, row),
            None => Ok(None),
        }
    }

    /// The database is owed what our copy has beyond its row, or else the tombstone.
    fn note(&self, kind: Item, row: &Row, merged: Option<Merged>) -> Result<Option<Merged>> {
        let is_owed = match &merged {
            Some(merged) => merged.is_ahead,
            None => self.store.tombstone(kind, &row.id)?.is_some(),
        };
        if is_owed {
            self.store.queue_for(self.remote, kind, &row.id)?;
        } else if merged.is_some() {
            self.store.note_held(self.remote, kind, &row.id)?;
        }
        Ok(merged)
    }
}
