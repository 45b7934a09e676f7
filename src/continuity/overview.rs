//! Sessions in the order in which they matter to the person.

use std::collections::HashSet;

use anyhow::Result;

use super::status::LiveSession;
use super::threads;
use crate::memory;
use crate::model::project::Project;
use crate::model::session::Session;
use crate::store::{Scope, Store};
use crate::time::Timestamp;

/// Those that need the person, the open threads that are not stale, those of the branch that `here`
/// is on, and then the rest. It reads a bounded number of rows.
pub fn sessions(
    store: &Store,
    scope: &Scope,
    here: &Project,
    live: &[LiveSession],
    limit: usize,
) -> Result<Vec<Session>> {
    let waiting = live.iter().filter(|row| row.need().is_some()).map(|row| &row.session);
    let mut sessions: Vec<Session> =
        waiting.filter(|session| scope.contains(&session.project_key)).cloned().collect();
    let mut open = store.latest_not_stale(scope, limit)?;
    open.extend(store.open_visitors(scope, &(Timestamp(i64::MIN)..=Timestamp(i64::MAX)), limit)?);
    open.retain(|thread| thread.local.stale.is_none() && threads::is_open(thread));
    open.sort_by_key(|thread| std::cmp::Reverse(thread.last_heartbeat));
    sessions.append(&mut open);
    if let Some(branch) = &here.branch {
        sessions.extend(store.latest_on_branch(&memory::scope(store, here)?, branch, limit)?);
    }
    sessions.extend(store.latest_titled(scope, limit)?);
    let mut seen = HashSet::new();
    sessions.retain(|session| seen.insert(session.id.clone()));
    sessions.truncate(limit);
    Ok(sessions)
}
