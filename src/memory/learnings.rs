//! Writes learnings. One stays replaced only by one that counts: not by a guess, nor by a forgotten
//! one.

use anyhow::Result;

use super::{Admitted, Reach, rivals};
use crate::model::learning::version::Part;
use crate::model::learning::{Learning, LearningId};
use crate::model::project::ProjectKey;
use crate::store::{Item, Scope, Store};
use crate::text;
use crate::time::Timestamp;

/// How much of a learning is quoted outside the store, and known again by [`had_words`].
pub const MAX_QUOTED: usize = 4000;

/// Of a change to a colleague's learning, only what is open to all takes effect. Returns what was saved.
pub fn save(store: &Store, project: &Admitted, learning: &Learning) -> Result<Learning> {
    save_within(store, project, learning, Reach::Own)
}

pub fn save_within(
    store: &Store,
    project: &Admitted,
    learning: &Learning,
    reach: Reach,
) -> Result<Learning> {
    project.check_row(&learning.project, &learning.project_key)?;
    let allowed = match store.learning(&learning.id)? {
        Some(old) if !reach.covers(project.config(), &old.person) => {
            old.changed_by_colleague(learning)
        }
        _ => learning.clone(),
    };
    write(store, &allowed)?;
    Ok(allowed)
}

/// For a pulled learning that the person has now `given` in the same words. It goes to our databases
/// too, without what its first author did and where, and stays if they forget it.
pub fn claim(store: &Store, project: &Admitted, pulled: &Learning, given: &Learning) -> Result<()> {
    if !pulled.remote {
        return Ok(());
    }
    let ours = Learning {
        project: given.project.clone(),
        context: given.context.clone(),
        session: given.session.clone(),
        line: given.line,
        remote: false,
        ..pulled.clone()
    };

    // Stored first, so that it counts as no edit in the database that it came from.
    put(store, &ours)?;
    save(store, project, &ours).map(drop)
}

/// The id that a text has in a project. A learning keeps its id when it moves, so that may be
/// the id of a former key, and the id of the present key may have left with another checkout.
pub fn id_in(store: &Store, project: &ProjectKey, content: &str) -> Result<LearningId> {
    let mut own = LearningId::of(project, content);
    while store.learning(&own)?.is_some_and(|known| known.project_key != *project) {
        own = LearningId::of(project, own.as_str());
    }
    let mut ids = vec![own.clone()];
    for former in store.former_keys(project)? {
        ids.push(LearningId::of(&former, content));
    }
    let mut forgotten = None;
    for id in ids {
        if store.learning(&id)?.is_some_and(|known| known.project_key == *project) {
            return Ok(id);
        }
        if forgotten.is_none() && store.tombstone(Item::Learning, id.as_str())?.is_some() {
            forgotten = Some(id);
        }
    }
    Ok(forgotten.unwrap_or(own))
}

/// For a text that a person or an agent has just given outright.
pub fn note_added(store: &Store, id: &LearningId) -> Result<()> {
    store.change_learning_version(id, |version| {
        version.edited.insert(Part::Added, Timestamp::now());
        version.is_unsent_addition = true;
    })?;
    store.owe_folder(Item::Learning, id.as_str())
}

/// Saves the row as an edit made here, and queues it for the folder and the databases that get it.
pub(super) fn write(store: &Store, learning: &Learning) -> Result<()> {
    store.write(|store| {
        if let Some(old) = store.learning(&learning.id)? {
            note_edits(store, &old, learning)?;
        }
        put(store, learning)?;
        store.owe_folder(Item::Learning, learning.id.as_str())?;
        queue(store, learning)
    })
}

pub(super) fn queue(store: &Store, learning: &Learning) -> Result<()> {
    if learning.suggested {
        return Ok(());
    }
    if learning.is_personal() {
        return store.note_personal_change(&learning.id);
    }
    let own_project = (!learning.remote).then_some(&learning.project_key);
    store.note_change(Item::Learning, learning.id.as_str(), own_project)
}

fn note_edits(store: &Store, old: &Learning, new: &Learning) -> Result<()> {
    let parts = Part::edited(old, new);
    if parts.is_empty() {
        return Ok(());
    }
    let at = Timestamp::now();
    store.change_learning_version(&new.id, |version| {
        version.edited.extend(parts.into_iter().map(|part| (part, at)));
    })
}

/// Saves the row without queuing it for any database.
pub(super) fn put(store: &Store, learning: &Learning) -> Result<()> {
    store.write(|store| {
        if let Some(old) = store.learning(&learning.id)?
            && old.content != learning.content
        {
            note_former_words(store, &old)?;
        }
        store.put_learning(&without_void_rival(store, learning.clone())?)?;
        if learning.suggested {
            for replaced in store.learnings_replaced_by(&learning.id)? {
                store.put_learning(&without_void_rival(store, replaced)?)?;
            }
        }
        if learning.is_active() { Ok(()) } else { release_disputed_by(store, &learning.id) }
    })
}

fn without_void_rival(store: &Store, mut learning: Learning) -> Result<Learning> {
    let Some(id) = &learning.replaced_by else { return Ok(learning) };
    let is_void = match store.learning(id)? {
        Some(rival) => rival.suggested && rival.replaced_by.is_none(),
        None => store.tombstone(Item::Learning, id.as_str())?.is_some(),
    };
    if is_void {
        learning.replaced_by = None;
    }
    Ok(learning)
}

/// Brings back the rules that a learning replaced. For one that is retired, or about to be deleted.
pub fn restore_replaced_by(store: &Store, id: &LearningId) -> Result<()> {
    for mut learning in store.learnings_replaced_by(id)? {
        learning.replaced_by = match store.learning(id)? {
            Some(rival) => rival.replaced_by.filter(|later| *later != learning.id),
            None => None,
        };
        learning.updated_at = Timestamp::now();
        write(store, &learning)?;
    }
    Ok(())
}

/// Whether one of the project's learnings for the team has, or once had, these words.
pub fn had_words(store: &Store, scope: &Scope, words: &str) -> Result<bool> {
    for key in scope.keys() {
        for key in store.former_keys(key)?.iter().chain([key]) {
            let id = LearningId::of(key, words);
            if store.learning(&id)?.is_some_and(|learning| learning.is_for_team())
                || store.tombstone(Item::Learning, id.as_str())?.is_some()
                || store.was_sighted(&former_words(key, words))?
            {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Keeps a hash of the words that a learning is about to lose.
pub(super) fn note_former_words(store: &Store, learning: &Learning) -> Result<()> {
    if learning.is_for_team() {
        store.sight(&former_words(&learning.project_key, &learning.content.line(MAX_QUOTED)))?;
    }
    Ok(())
}

/// Escapes, spaces and controls may differ in a quotation.
fn former_words(project: &ProjectKey, words: &str) -> String {
    let words = text::without_controls(words).replace(|c: char| c == '\\' || c.is_whitespace(), "");
    text::fingerprint(format!("former words\n{}\n{words}", project.0))
}

/// For a learning that is no longer in use, or no longer there.
pub(super) fn release_disputed_by(store: &Store, id: &LearningId) -> Result<()> {
    store
        .learnings_disputed_by(id)?
        .iter()
        .try_for_each(|disputed| rivals::meet(store, &disputed.id))
}

/// Gives the pulled learnings that name no project that of their session, once it has arrived.
pub fn rehome(store: &Store) -> Result<()> {
    for learning in store.learnings_to_rehome(&ProjectKey::unknown())? {
        if let Some(id) = &learning.session
            && let Some(session) = store.session(id)?
        {
            put(
                store,
                &Learning {
                    project: session.project,
                    project_key: session.project_key,
                    ..learning
                },
            )?;
        }
    }
    Ok(())
}
