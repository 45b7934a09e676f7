//! `notify`.

use anyhow::Result;

use super::context::HookContext;
use super::waiting;
use crate::host::protocol::Notice;
use crate::host::reply::Reply;
use crate::model::session::update::Transition;

pub fn run(context: &HookContext) -> Result<Reply> {
    let transition = match &context.event.notice {
        Notice::NeedsInput(reason, _) => {
            waiting::mark(context.config, context.session_id()?);
            Transition::Waiting(reason.clone())
        }
        Notice::Answered => return end_wait(context).map(|()| Reply::saying("Answer noted")),
        Notice::Idle => Transition::Idled,
        Notice::Unrelated => return Ok(Reply::saying("Nothing to note")),
    };
    context.record(context.session_id()?, transition)?;
    Ok(Reply::saying("Notification noted"))
}

/// Records that the session is at work again, if it was waiting.
pub fn end_wait(context: &HookContext) -> Result<()> {
    let (store, id) = (context.store()?, context.session_id()?);
    if store.session(id)?.is_some_and(|session| session.local.wait.is_some()) {
        context.record(id, Transition::UsingTool)?;
    }
    Ok(())
}
