//! `session-register`.

use anyhow::Result;

use super::context::HookContext;
use crate::host::event::Cause;
use crate::host::reply::Reply;
use crate::model::session::SessionId;
use crate::model::session::update::Transition;

pub fn run(context: &HookContext) -> Result<Reply> {
    let id = context.event.session.clone().unwrap_or_else(SessionId::random);
    context.record(&id, transition(context))?;
    let sync = context.read_through(Some(&id));
    Ok(context
        .write_through(sync, Reply { registered: Some(id), ..Reply::saying("Session registered") }))
}

pub fn transition(context: &HookContext) -> Transition {
    if context.event.cause == Cause::Compaction {
        Transition::Continued
    } else {
        Transition::Started
    }
}
