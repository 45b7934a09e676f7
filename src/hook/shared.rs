//! How hooks reach the shared database: start and end hooks directly, the others through the
//! drainer. A start also reads the sync folder, which only the drainer writes to.

use std::time::Instant;

use anyhow::{Result, anyhow};

use super::Hook;
use super::context::HookContext;
use crate::config::DatabaseKind;
use crate::folder;
use crate::host::reply::Reply;
use crate::ingest::queue;
use crate::model::project::Project;
use crate::model::session::{Session, SessionId};
use crate::store::Store;
use crate::sync::{self, Consent, InlineSync, project_url};

/// The network's share of the time that is left. The rest is for answering from the store.
const NETWORK_SHARE: f64 = 0.7;
/// The sync folder gets one part in this many.
const FOLDER_SHARE: u32 = 4;

impl HookContext<'_> {
    /// Brings in what others wrote. None if no database is configured, or the store failed.
    pub fn read_through(&self, session: Option<&SessionId>) -> Option<InlineSync<'_>> {
        let database = self.config.database.as_ref()?;
        let until = Instant::now() + self.time_left().mul_f64(NETWORK_SHARE);
        let may_set_up = self.event.host.is_app;
        let consent = if may_set_up { Consent::IfEmpty } else { Consent::IfRecognised };
        let caller = (consent, session, &*self.project);
        self.warn_on_error(
            self.store()
                .and_then(|store| InlineSync::begin(self.config, store, database, caller, until)),
        )
    }

    /// Reads what is new in the sync folder, and returns what the person must know of it. A folder
    /// that is not there is no failure of the hook.
    pub fn read_folder(&self) -> Option<String> {
        let glance =
            folder::glance(self.config, self.store().ok()?, self.time_left() / FOLDER_SHARE);
        let glance = glance.map_err(|error| tracing::info!("{error:#}")).ok()?;
        if glance.needs_drainer {
            self.warn_on_error(self.wake_drainer());
        }
        glance.notice.map(|notice| format!("orion-hook: {notice}"))
    }

    /// Sends what the hook recorded, and has the reply say if that was not possible.
    pub fn write_through(&self, sync: Option<InlineSync>, mut reply: Reply) -> Reply {
        let has_synced = sync.is_some();
        let outcome = match sync {
            Some(sync) => self.warn_on_error(sync.end()).unwrap_or_default(),
            None => Default::default(),
        };
        if has_synced && let Some(Some(line)) = self.warn_on_error(self.stays_home_notice()) {
            reply.notice = Some(match reply.notice.take() {
                Some(first) => format!("{first}\n{line}"),
                None => line,
            });
        }
        if outcome.needs_drainer {
            self.warn_on_error(self.wake_drainer());
        }
        if let Some(notice) = outcome.notice.as_ref().or(self.config.database_problem.as_ref()) {
            reply.message = format!("{}. {notice}", reply.message);
            if outcome.failed || self.config.database_problem.is_some() {
                self.warn_on_error::<()>(Err(anyhow!("{notice}")));
            }
        }
        reply
    }

    /// It is said once, so it is kept for a start at which a person will see it.
    fn stays_home_notice(&self) -> Result<Option<String>> {
        let is_seen = self.hook == Hook::SessionStartContinuity
            && self.event.host.shows_notices()
            && self.event.scripted != Some(true);
        let Some(database) = self.config.database.as_ref().filter(|_| is_seen) else {
            return Ok(None);
        };
        let (store, project) = (self.store()?, Some(&self.project.key));
        Ok(sync::take_news(self.config, store, &store.remote(database)?, project)?.pop())
    }

    /// An application that names the database reads its sessions from there, so those go whichever
    /// projects were chosen.
    pub(super) fn note_for_app(&self, store: &Store, session: &SessionId) -> Result<()> {
        match &self.config.database {
            Some(database)
                if database.is_named_by_app
                    && database.kind == DatabaseKind::Dedicated
                    && self.event.host.is_app =>
            {
                store.mark_for_app(&store.remote(database)?, session)
            }
            _ => Ok(()),
        }
    }

    /// Leaves the sending to the drainer, and returns whether one is needed.
    pub fn write_behind(&self) -> Result<bool> {
        queue::has_changes_to_send(self.store()?, self.config)
    }

    /// Notes which `DATABASE_URL` this hook runs with, if any. That decides where its rows go, so
    /// it comes before any is saved.
    pub(super) fn note_database_url(&self, store: &Store) -> Result<()> {
        let database = self.config.database.as_ref();
        let database = database.filter(|database| database.kind == DatabaseKind::Ambient);
        if database.is_none() && !store.has_project_databases()? {
            return Ok(());
        }
        // The URL is that of the folder which the hook names, wherever its session was begun.
        let session = match (&self.event.session, &self.event.dir) {
            (Some(id), None) => store.session(id)?,
            _ => None,
        };
        let project = self.project_of(session.as_ref());
        let Some(database) = database else { return project_url::stop(store, &project) };
        // The project of a session that was begun elsewhere is known only after the pull.
        let is_end = matches!(self.hook, Hook::EndCleanup | Hook::Outcome);
        let is_unknown = self.event.session.is_some() && session.is_none();
        if is_end && is_unknown && self.event.dir.is_none() {
            return Ok(());
        }
        project_url::start(store, &store.remote(database)?, &project)
    }

    /// Completes [`Self::note_database_url`] for an end hook, once it has pulled its session.
    pub(super) fn note_pulled_project(&self, id: &SessionId) -> Result<()> {
        let (Some(database), None) = (&self.config.database, &self.event.dir) else {
            return Ok(());
        };
        let store = self.store()?;
        let project = self.project_of(store.session(id)?.as_ref());
        project_url::start(store, &store.remote(database)?, &project)
    }

    /// A payload need not name the project of a session that is already known.
    fn project_of(&self, session: Option<&Session>) -> Project {
        match session {
            Some(session) => {
                Project::or_that_of(&self.project, &session.project, &session.project_key)
            }
            None => Project::clone(&self.project),
        }
    }
}
