//! Which session a tool or command was called from.

use anyhow::Result;

use crate::model::session::{Session, SessionId};
use crate::platform::process::Process;
use crate::store::Store;

/// The session that the call names, since one process may run several. Else the latest session of
/// the nearest ancestor that runs one. The id that a host puts in a server's environment cannot
/// serve: it is stale after `/clear`, and wrong under `--continue`.
pub fn calling_session(store: &Store, named: Option<&SessionId>) -> Result<Option<Session>> {
    let running = store.all_running_sessions()?;
    if let Some(id) = named {
        if let Some(session) = running.iter().find(|session| session.host_id() == id) {
            return Ok(Some(session.clone()));
        }
        if let Some(session) = store.session(id)? {
            return Ok(Some(session));
        }
    }
    for ancestor in Process::ancestors() {
        if let Some(session) = running.iter().find(|session| session.process == Some(ancestor)) {
            return Ok(Some(session.clone()));
        }
    }
    Ok(None)
}
