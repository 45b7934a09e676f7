//! Keeps the changes of projects that stay home from a database. Every push goes through it.
//!
//! It decides when a change is about to be sent, not when it is queued, so that a change of the
//! setting holds for all that still waits.

use std::cell::OnceCell;

use anyhow::Result;

use super::choice::Choice;
use super::connection::Connection;
use crate::config::{Config, DatabaseKind};
use crate::host;
use crate::memory::Admitted;
use crate::model::learning::Learning;
use crate::model::project::ProjectKey;
use crate::store::{OutboxEntry, QueuedItem, Remote, Store};

pub struct Gate<'a> {
    config: &'a Config,
    store: &'a Store,
    remote: &'a Remote,
    connection: &'a Connection,
    choice: OnceCell<Choice>,
}

impl<'a> Gate<'a> {
    pub fn new(
        config: &'a Config,
        store: &'a Store,
        remote: &'a Remote,
        connection: &'a Connection,
    ) -> Self {
        Self { config, store, remote, connection, choice: OnceCell::new() }
    }

    /// Returns the entries that may be sent, and takes the others out of the outbox.
    pub fn pass(&self, entries: Vec<OutboxEntry>) -> Result<Vec<OutboxEntry>> {
        let (mut passed, mut withheld) = (Vec::new(), Vec::new());
        let mut decided: Vec<(ProjectKey, bool)> = Vec::new();
        for entry in entries {
            let item = self.store.queued_item(self.remote, &entry)?;
            let goes = match decided.iter().find(|(key, _)| *key == item.project_key) {
                _ if self.is_exempt(&item) => true,
                _ if self.is_apps_by_default(&item) && !self.goes(&item.project_key)? => true,
                Some((_, goes)) => *goes,
                None => {
                    let goes = self.decide(&item)?;
                    decided.extend(item.folder.map(|_| (item.project_key, goes)));
                    goes
                }
            };
            if goes { passed.push(entry) } else { withheld.push(entry) }
        }
        if !withheld.is_empty() {
            self.store.write(|store| {
                withheld.iter().try_for_each(|entry| store.withhold(self.remote, entry))
            })?;
        }
        Ok(passed)
    }

    /// Queues again what was withheld of the projects that go by now.
    pub fn reconsider(&self) -> Result<()> {
        for key in self.store.withheld_projects(self.remote)? {
            if self.goes(&key)? {
                self.store.release_withheld(self.remote, &key)?;
            }
        }
        Ok(())
    }

    /// A global learning does not say in which session it was learned, unless that project goes.
    pub fn outgoing(&self, learning: Learning) -> Result<Learning> {
        if learning.project_key.is_global()
            && let Some(id) = &learning.session
            && let Some(session) = self.store.session(id)?
            && !self.goes(&session.project_key)?
        {
            return Ok(Learning { session: None, line: None, ..learning });
        }
        Ok(learning)
    }

    fn is_exempt(&self, item: &QueuedItem) -> bool {
        // An erasure must follow what was sent, and a `DATABASE_URL` has rules of its own.
        let may_follow = item.folder.is_none()
            || item.project_key == ProjectKey::unknown()
            || self.remote.kind == DatabaseKind::Ambient;
        (item.was_sent && may_follow) || item.is_for_app || item.project_key.is_global()
    }

    /// An application cannot tell its person that a project stays home, so only a list keeps its
    /// sessions back.
    fn is_apps_by_default(&self, item: &QueuedItem) -> bool {
        self.config.share_projects.is_none()
            && self.remote.kind == DatabaseKind::Dedicated
            && item.host.and_then(host::named).is_some_and(|host| host.is_app)
    }

    /// Also notes the result, for the person to be told.
    fn decide(&self, item: &QueuedItem) -> Result<bool> {
        let Self { config, store, remote, .. } = *self;
        let key = &item.project_key;
        let goes = self.goes(key)?;
        if remote.kind == DatabaseKind::Dedicated
            && let Some(folder) = &item.folder
            && Admitted::of_row(config, folder, key).is_some()
            && store.note_project_goes(remote, key, goes)?
            && goes
        {
            store.release_withheld(remote, key)?;
        }
        Ok(goes)
    }

    fn goes(&self, key: &ProjectKey) -> Result<bool> {
        let Self { config, store, remote, connection, .. } = *self;
        if remote.kind == DatabaseKind::Ambient {
            return store.counts_for(remote, key);
        }
        if let Some(choice) = self.choice.get() {
            return choice.covers(store, config, key);
        }
        let choice = match &config.share_projects {
            Some(list) => Choice::of_list(store, config, list)?,
            // Spares most pushes a question to the database.
            None if store.projects_sent_to(remote)?.contains(key) => return Ok(true),
            None => Choice::by_default(store, config, remote, connection)?,
        };
        self.choice.get_or_init(|| choice).covers(store, config, key)
    }
}

/// What the person has not been told yet of which projects go, one line each. `only` limits that to
/// one project's staying home.
pub fn take_news(
    config: &Config,
    store: &Store,
    remote: &Remote,
    only: Option<&ProjectKey>,
) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for (key, goes) in store.untold_projects(remote)? {
        // Who has written a list knows that the rest stays home.
        let is_news = goes || config.share_projects.is_none();
        let is_wanted = only.is_none_or(|only| *only == key && !goes);
        if is_news && is_wanted && store.mark_project_told(remote, &key)? {
            let (project, database) = (key.label(), &remote.address);
            lines.push(if goes {
                format!("Now sharing {project}.")
            } else {
                format!(
                    "{project} stays on this computer, because other people use {database}. \
                     `orion-hook projects share` in its folder sends it there."
                )
            });
        }
    }
    Ok(lines)
}
