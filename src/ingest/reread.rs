//! Reads a transcript again that an earlier release read, to find what that one passed over.
//!
//! It covers exactly the bytes that were read before, and only if they are unchanged. So it finds
//! no lessons and calls no model: those lines have had their turn. The old checkpoint stands until
//! the new one is whole, so the process may die at any point.

use anyhow::{Context, Result};

use super::batch::{Reading, read_batch};
use super::transcript::{Pass, Position, TranscriptSource, commit, is_unchanged};
use crate::config::Config;
use crate::continuity::supersede::supersede;
use crate::host::transcript::ReadOptions;
use crate::memory::{Admitted, checkouts};
use crate::model::session::SessionId;
use crate::model::session::rewind::Rewinds;
use crate::platform::files::Lock;
use crate::store::{self, Checkpoint, Store};
use crate::{host, log};

/// Rereads every outdated session. Unless `wait` is set, it leaves that to a process that is
/// already doing so. Returns whether there were any.
pub fn reread_all(store: &Store, config: &Config, wait: bool) -> Result<bool> {
    if !store.has_outdated_sessions()? {
        return Ok(false);
    }
    let file = config.home.join("reread.lock");
    let lock = if wait { Some(Lock::wait(&file)?) } else { Lock::try_take(&file)? };
    let Some(_lock) = lock else { return Ok(false) };
    // An upgrade may read a remote in another way.
    checkouts::follow_all(store, config)?;
    for id in store.outdated_sessions()? {
        match reread(store, config, &id) {
            Ok(()) => {}
            Err(error) if store::is_locked(&error) || store::is_failing(&error) => {
                return Err(error);
            }
            Err(error) => {
                log::warn(error);
                store.give_up_rereading(&id)?;
            }
        }
    }
    Ok(true)
}

/// Leaves a session as it is if its transcript is gone, or is no longer the one that was read.
pub fn reread(store: &Store, config: &Config, id: &SessionId) -> Result<()> {
    let Some(session) = store.session(id)? else { return store.give_up_rereading(id) };

    let (Some(path), Some(host)) = (&session.local.transcript, session.host.and_then(host::named))
    else {
        return store.give_up_rereading(id);
    };
    let Some(project) = Admitted::of_session(config, &session) else {
        return store.give_up_rereading(id);
    };
    let source = TranscriptSource {
        session: id,
        host: host.name,
        path,
        project: &project,
        extractor: None,
        config,
    };
    let options = ReadOptions { host, dir: Some(&project.dir), scripted: session.local.scripted };
    let cannot_read = || format!("cannot read the transcript {}", path.display());
    // A hook may move the cursor meanwhile, and then this starts over.
    loop {
        let stored = store.checkpoint(id)?;
        if !stored.is_outdated() {
            return Ok(());
        }
        if stored.splice.is_some()
            || !path.exists()
            || !is_unchanged(path, &stored.cursor).with_context(cannot_read)?
        {
            return store.give_up_rereading(id);
        }
        let mut checkpoint = Checkpoint::default();
        let last_line = stored.cursor.lines;
        checkpoint.course.rewinds = Rewinds::settled(Vec::new(), last_line);
        checkpoint.course.whereabouts.settled_to = last_line;
        loop {
            let batch = read_batch(store, &source, options, checkpoint, stored.cursor.bytes)
                .with_context(cannot_read)?;
            let Reading::Batch(batch) = batch else { return store.give_up_rereading(id) };
            if batch.at_end && batch.checkpoint.cursor.mark != stored.cursor.mark {
                return store.give_up_rereading(id);
            }
            let is_committed = store.write(|store| match store.session(id)? {
                Some(session) if Position::of(&stored).is_stored(store, id)? => {
                    commit(store, &source, session, &batch, Pass::Again)?;
                    Ok(true)
                }
                _ => Ok(false),
            })?;
            if !is_committed {
                break;
            }
            if batch.at_end {
                return supersede(store, config, id);
            }
            checkpoint = batch.checkpoint;
        }
    }
}
