//! How hooks reach the shared database: start and end hooks directly, the others through the
//! drainer.

use std::time::Instant;

use anyhow::{Result, anyhow};

use super::context::HookContext;
use crate::host::reply::Reply;
use crate::model::project::Project;
use crate::model::session::{Session, SessionId};
use crate::sync::Consent;
use crate::sync::{InlineSync, pending};

/// The network's share of the time that is left. The rest is for answering from the store.
const NETWORK_SHARE: f64 = 0.7;

impl HookContext<'_> {
    /// Brings in what others wrote. None if no database is configured, or the store failed.
    pub fn read_through(&self, session: Option<&SessionId>) -> Option<InlineSync<'_>> {
        let database = self.config.database.as_ref()?;
        let until = Instant::now() + self.time_left().mul_f64(NETWORK_SHARE);
        let may_set_up = self.event.host.description().sets_up_empty_database;
        let consent = if may_set_up { Consent::IfEmpty } else { Consent::IfRecognised };
        let caller = (consent, session, &self.project);
        self.warn_on_error(
            self.store()
                .and_then(|store| InlineSync::begin(self.config, store, database, caller, until)),
        )
    }

    /// Sends what the hook recorded, and has the reply say if that was not possible.
    pub fn write_through(
        &self,
        sync: Option<InlineSync>,
        session: Option<&Session>,
        mut reply: Reply,
    ) -> Reply {
        let outcome = match sync {
            Some(sync) => {
                self.warn_on_error(sync.end(&self.project_of(session))).unwrap_or_default()
            }
            None => Default::default(),
        };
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

    /// Leaves the sending to the drainer, and returns whether one is needed.
    pub fn write_behind(&self, session: Option<&Session>) -> Result<bool> {
        pending::leave(self.config, self.store()?, Some(&self.project_of(session)))
    }

    /// A payload need not name the project of a session that is already known.
    fn project_of(&self, session: Option<&Session>) -> Project {
        match session {
            Some(session) => self.project.or_that_of(&session.project, &session.project_key),
            None => self.project.clone(),
        }
    }
}
