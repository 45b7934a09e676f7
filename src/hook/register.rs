//! `session-register`.

use anyhow::Result;

use super::context::Call;
use crate::host::event::Cause;
use crate::host::reply::Reply;
use crate::model::session::SessionId;
use crate::model::session::update::Change;

pub fn run(call: &Call) -> Result<Reply> {
    let id = call.event.session.clone().unwrap_or_else(SessionId::random);
    let session = call.record(&id, change(call))?;
    let visit = call.read_through(Some(&id));
    Ok(call.write_through(
        visit,
        session.as_ref(),
        Reply { registered: Some(id), ..Reply::saying("Session registered") },
    ))
}

pub fn change(call: &Call) -> Change {
    if call.event.cause == Cause::Compaction { Change::Continued } else { Change::Started }
}
