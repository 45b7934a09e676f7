//! Hands each session update to all that act on it, and drains the queue of slow work.

mod drain;

use anyhow::Result;

use crate::config::Config;
use crate::ingest::record::{Recorded, record};
use crate::ingest::{catch_up, spool};
use crate::memory::redaction;
use crate::model::session::Session;
use crate::model::session::update::SessionUpdate;
use crate::store::Store;
use crate::{host, log, worker};
pub use drain::{drain_in_background, drain_now, sync_folder_now};

/// The one way in which a hook's update takes effect. Returns the session as it now is; none if
/// it was forgotten or its project is excluded.
pub fn publish(store: &Store, config: &Config, update: &SessionUpdate) -> Result<Option<Session>> {
    store.write(|store| {
        // It may have been made while the store could not be read.
        let mut update = update.clone();
        update.remove(&store.secrets(&update.session)?);
        let update = &update;
        let Some(Recorded { project, before, mut session }) = record(store, config, update)? else {
            return Ok(None);
        };
        worker::events::on_update(store, &project, update, &before, &mut session)?;
        if redaction::remember(store, &session.id, &update.secrets)? {
            return store.session(&session.id);
        }
        Ok(Some(session))
    })
}

/// Publishes up to `limit` of the updates that the store could not take when they were made.
pub fn replay_spool(store: &Store, config: &Config, limit: usize) -> Result<()> {
    spool::replay(config, limit, |update| {
        store.write(|store| {
            if let Some(session) = publish(store, config, update)?
                && session.local.transcript.is_some()
            {
                store.queue(&session.id)?;
            }
            Ok(())
        })
    })
}

/// For commands that list sessions. A store that cannot be written to is listed as it is.
pub fn settle_running(store: &Store, config: &Config) -> Result<()> {
    replay_spool(store, config, usize::MAX)?;
    for session in store.all_running_sessions()?.iter().filter(|session| !host::is_alive(session)) {
        if let Err(error) = catch_up::read_all(store, config, session) {
            log::warn(error);
        }
        catch_up::end_if_dead(store, session)?;
    }
    Ok(())
}
