//! Writes sessions, with their turns and evidence.

use anyhow::Result;

use super::Admitted;
use crate::model::session::evidence::Evidence;
use crate::model::session::{Closure, Session, SessionId, State};
use crate::store::{Item, Store, StoredTurn};
use crate::time::Timestamp;

pub fn save(store: &Store, project: &Admitted, session: &Session) -> Result<()> {
    project.check_row(&session.project, &session.project_key)?;
    write(store, session)
}

/// For a change to `local` alone, which no shared database is owed.
pub fn save_at_home(store: &Store, project: &Admitted, session: &Session) -> Result<()> {
    project.check_row(&session.project, &session.project_key)?;
    store.put_session(session)
}

pub fn set_state(store: &Store, session: Session, state: State) -> Result<Session> {
    let session = Session { state, ..session };
    write(store, &session)?;
    Ok(session)
}

pub fn close(store: &Store, mut session: Session, closure: Closure) -> Result<Session> {
    session.close(closure);
    write(store, &session)?;
    Ok(session)
}

pub fn reopen(store: &Store, mut session: Session, default_tips: Vec<String>) -> Result<Session> {
    session.reopen_thread(Timestamp::now(), default_tips);
    write(store, &session)?;
    Ok(session)
}

pub fn add_lines(
    store: &Store,
    _: &Admitted,
    id: &SessionId,
    turns: &[StoredTurn],
    evidence: &[Evidence],
) -> Result<()> {
    store.add_turns(id, turns)?;
    store.add_evidence(id, evidence)?;
    owe_lines(store, id, turns, evidence)
}

pub(super) fn owe_lines(
    store: &Store,
    id: &SessionId,
    turns: &[StoredTurn],
    evidence: &[Evidence],
) -> Result<()> {
    match turns.iter().map(|turn| turn.line).chain(evidence.iter().map(|item| item.line)).min() {
        Some(first) => store.owe_folder_lines(id, first.saturating_sub(1)),
        None => Ok(()),
    }
}

/// Drops the turns and evidence on the lines after `after`, up to and with `until`.
pub fn drop_lines(store: &Store, id: &SessionId, after: u32, until: u32) -> Result<()> {
    store.delete_turns_between(id, after, until)?;
    store.delete_evidence_between(id, after, until)?;
    store.owe_folder_lines(id, after)
}

/// Saves the row, and queues it for the folder and the databases that get it.
pub(super) fn write(store: &Store, session: &Session) -> Result<()> {
    store.write(|store| {
        write_for_databases(store, session)?;
        store.owe_folder(Item::Session, session.id.as_str())
    })
}

pub(super) fn write_for_databases(store: &Store, session: &Session) -> Result<()> {
    store.write(|store| {
        store.put_session(session)?;
        if session.remote && session.has_open_work() {
            store.expire_reviews(session)?;
        }
        let own_project = if session.remote { None } else { Some(&session.project_key) };
        store.note_change(Item::Session, session.id.as_str(), own_project)
    })
}
