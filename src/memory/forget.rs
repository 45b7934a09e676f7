//! Erases sessions and learnings for good.

use anyhow::Result;

use super::{learnings, sessions, sparing};
use crate::model::project::ProjectKey;
use crate::model::session::{Field, SessionId};
use crate::platform::files::Lock;
use crate::store::{Item, ItemId, PAUSE_BETWEEN_BATCHES, Store, Tombstone};
use crate::time::{Rfc3339, Timestamp};

/// Bounds how long one transaction keeps hooks waiting.
const MAX_BATCH_ITEMS: usize = 20;

/// Deletes the item and leaves a tombstone. A session takes its turns with it, and the learnings
/// that there is no reason to spare. The bytes stay in the file until [`finish`].
pub fn item(
    store: &Store,
    kind: Item,
    id: &str,
    project: &ProjectKey,
    at: Timestamp,
) -> Result<()> {
    store.write(|store| {
        let was_stored = match kind {
            Item::Session => delete_session(store, &id.parse()?)?,
            Item::Learning => {
                if let Some(learning) = store.learning(&id.parse()?)? {
                    learnings::note_former_words(store, &learning)?;
                }
                learnings::restore_replaced_by(store, &id.parse()?)?;
                store.delete_learning(&id.parse()?)?
            }
        };
        if was_stored {
            store.owe_scrub()?;
        }
        store.note_change(kind, id, None)?;
        store.delete_version(kind, id)?;
        store.put_tombstone(&Tombstone {
            kind,
            id: id.into(),
            project_key: project.clone(),
            at: Rfc3339(at),
        })?;
        // Last, since the outbox sends the newest change first: other computers then hear what
        // became of the learnings before they would decide that for themselves.
        if kind == Item::Session {
            sparing::forget_learnings_of(store, &id.parse()?, at)?;
        }
        Ok(())
    })
}

fn delete_session(store: &Store, id: &SessionId) -> Result<bool> {
    if let Some(session) = store.session(id)? {
        if session.working_on.text.is_some() {
            store.forget_reviews(&session.project_key)?;
        }
        take_back_title(store, id)?;
        // The brief of the session that took it up has its task and plan.
        if let Some(successor) = session.closure.and_then(|closure| closure.successor) {
            store.owe_brief(&successor)?;
        }
    }
    store.delete_session(id)
}

/// A session that only said "continue" has the title of the one that it took up.
fn take_back_title(store: &Store, id: &SessionId) -> Result<()> {
    let Some(mut earlier) = store.session(id)? else { return Ok(()) };
    let title = earlier.working_on.text.take();
    while let Some(next) = earlier.closure.and_then(|closure| closure.successor)
        && let Some(mut later) = store.session(&next)?
        && title.is_some()
        && later.working_on == (Field { text: title.clone(), stated: false })
    {
        later.working_on.text =
            store.transcript_state(&next)?.and_then(|state| state.subject.title());
        if later.working_on.text == title {
            break;
        }
        sessions::write(store, &later)?;
        earlier = later;
    }
    Ok(())
}

/// Forgets all that was ordered. Returns the number of the last erasure that now lacks only its
/// scrub, or 0.
pub fn ordered(store: &Store) -> Result<i64> {
    if !store.has_unfinished_erasure()? {
        return Ok(0);
    }
    loop {
        let last = store.write(|store| {
            let orders = store.take_erasure_orders(MAX_BATCH_ITEMS)?;
            if orders.is_empty() {
                return store.last_erasure().map(Some);
            }
            for ItemId { kind, id } in orders {
                if let Some(project) = store.project_of_item(kind, &id)? {
                    item(store, kind, &id, &project, Timestamp::now())?;
                }
            }
            Ok(None)
        })?;
        match last {
            Some(last) => return Ok(last),
            None => std::thread::sleep(PAUSE_BETWEEN_BATCHES),
        }
    }
}

/// Leaves no deleted text in any of the store's files. If it fails, the drainer tries again.
pub fn scrub(store: &Store) -> Result<()> {
    store.write(Store::owe_scrub)?;
    finish(store, true)
}

/// Does what is owed, if anything. Unless `wait` is set, it leaves that to a process that is
/// already doing so.
pub fn finish(store: &Store, wait: bool) -> Result<()> {
    if !store.has_unfinished_erasure()? {
        return Ok(());
    }
    let file = store.erasure_lock_file();
    let lock = if wait { Some(Lock::wait(&file)?) } else { Lock::try_take(&file)? };
    let Some(_lock) = lock else { return Ok(()) };
    while store.has_unfinished_erasure()? {
        let last = ordered(store)?;
        store.save_tombstones()?;
        store.scrub_up_to(last)?;
    }
    Ok(())
}
