//! Which session a tool or command was called from.

use anyhow::Result;

use crate::model::session::Session;
use crate::platform::process::Process;
use crate::store::Store;

/// The latest session of the nearest ancestor that runs one. The id that a host puts in a server's
/// environment cannot serve: it is stale after `/clear`, and wrong under `--continue`.
pub fn calling_session(store: &Store) -> Result<Option<Session>> {
    let running = store.all_running_sessions()?;
    for ancestor in Process::ancestors() {
        if let Some(session) = running.iter().find(|session| session.process == Some(ancestor)) {
            return Ok(Some(session.clone()));
        }
    }
    Ok(None)
}
