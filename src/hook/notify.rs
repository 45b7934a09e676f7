//! `notify`.

use anyhow::Result;

use super::context::HookContext;
use crate::host::reply::Reply;
use crate::model::session::update::Transition;

pub fn run(context: &HookContext) -> Result<Reply> {
    let change =
        context.event.request_for_input.clone().map_or(Transition::Idled, Transition::Waiting);
    context.record(context.session_id()?, change)?;
    Ok(Reply::saying("Notification noted"))
}
