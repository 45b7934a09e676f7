//! `notify`.

use anyhow::Result;

use super::context::HookContext;
use crate::host::protocol::Notice;
use crate::host::reply::Reply;
use crate::model::session::update::Transition;

pub fn run(context: &HookContext) -> Result<Reply> {
    let transition = match &context.event.notice {
        Notice::NeedsInput(reason) => Transition::Waiting(reason.clone()),
        Notice::Idle => Transition::Idled,
        Notice::Unrelated => return Ok(Reply::saying("Nothing to note")),
    };
    context.record(context.session_id()?, transition)?;
    Ok(Reply::saying("Notification noted"))
}
