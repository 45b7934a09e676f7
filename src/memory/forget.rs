//! Erases sessions and learnings for good.

use anyhow::Result;

use super::{learnings, sessions, sparing};
use crate::model::learning::{Learning, LearningId, Origin};
use crate::model::project::ProjectKey;
use crate::model::session::{Field, SessionId};
use crate::platform::files::Lock;
use crate::store::{Item, ItemId, PAUSE_BETWEEN_BATCHES, Store, Tombstone, Why};
use crate::time::{Rfc3339, Timestamp};

/// Bounds how long one transaction keeps hooks waiting.
const MAX_BATCH_ITEMS: usize = 20;

/// This person's tombstone for an item, as of now.
pub(super) fn tombstone(
    store: &Store,
    kind: Item,
    id: &str,
    project: &ProjectKey,
    why: Why,
) -> Tombstone {
    let (at, person) = (Rfc3339(Timestamp::now()), Some(store.person().to_owned()));
    Tombstone { kind, id: id.into(), project_key: project.clone(), at, why, person }
}

/// Deletes the item, a session with its turns, and leaves the tombstone. The bytes stay in the file
/// until [`finish`].
pub(super) fn item(store: &Store, tombstone: &Tombstone) -> Result<()> {
    let Tombstone { kind, id, .. } = tombstone;
    store.write(|store| {
        let was_stored = match kind {
            Item::Session => delete_session(store, &id.parse()?)?,
            Item::Learning => delete_learning(store, &id.parse()?)?,
        };
        if was_stored {
            store.owe_scrub()?;
        }
        store.note_change(*kind, id, None)?;
        if *kind == Item::Learning && was_stored {
            store.change_learning_version(&id.parse()?, |version| {
                *version = version.when_forgotten()
            })?;
        } else {
            store.delete_version(*kind, id)?;
        }
        note(store, tombstone)
    })
}

/// Keeps the tombstone, unless the item has one that says as much.
pub(super) fn note(store: &Store, new: &Tombstone) -> Result<()> {
    let says_more =
        |old: Tombstone| new.person.is_some() && (old.person.is_none() || new.why > old.why);
    if store.tombstone(new.kind, &new.id)?.is_none_or(says_more) {
        store.put_tombstone(new)?;
        store.owe_folder(new.kind, &new.id)?;
    }
    Ok(())
}

/// For a learning whose turn was taken back. It stays if somebody has taken it up, or if it was
/// seen elsewhere too.
pub fn taken_back(store: &Store, learning: &Learning) -> Result<()> {
    let is_derived = matches!(learning.origin, Origin::Rule | Origin::Model | Origin::Agent);
    let is_untouched = learning.rating == 0 && store.is_user(&learning.person);
    if !is_derived || !is_untouched || sparing::reason_to_spare(store, learning)?.is_some() {
        return Ok(());
    }
    let gone =
        tombstone(store, Item::Learning, learning.id.as_str(), &learning.project_key, Why::Along);
    // As of when it was said, so that any later turn can teach it again.
    item(store, &Tombstone { at: Rfc3339(learning.seen_at), ..gone })
}

fn delete_learning(store: &Store, id: &LearningId) -> Result<bool> {
    if let Some(learning) = store.learning(id)? {
        learnings::note_former_words(store, &learning)?;
    }
    learnings::restore_replaced_by(store, id)?;
    let was_stored = store.delete_learning(id)?;
    learnings::release_disputed_by(store, id)?;
    Ok(was_stored)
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
            store.transcript_state(&next)?.and_then(|state| state.subject.request());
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
            for (order, why) in orders {
                carry_out(store, &order, why)?;
            }
            Ok(None)
        })?;
        match last {
            Some(last) => return Ok(last),
            None => std::thread::sleep(PAUSE_BETWEEN_BATCHES),
        }
    }
}

fn carry_out(store: &Store, ItemId { kind, id }: &ItemId, why: Why) -> Result<()> {
    let Some(project) = store.project_of_item(*kind, id)? else { return Ok(()) };
    let mut gone = tombstone(store, *kind, id, &project, why);
    if why != Why::Withdrawn {
        // Others know the row by the name that it was made under.
        gone.person = store.person_of_item(*kind, id)?.or(gone.person);
    }
    item(store, &gone)?;
    if *kind == Item::Session {
        for learning in store.learnings_of_session(&id.parse()?)? {
            sparing::survives_its_session(store, &learning)?;
        }
    }
    Ok(())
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
