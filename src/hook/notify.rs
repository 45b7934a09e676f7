//! `notify`.

use anyhow::Result;

use super::context::HookContext;
use crate::host::reply::Reply;
use crate::model::session::update::Transition;

pub fn run(context: &HookContext) -> Result<Reply> {
    let transition = match &context.event.request_for_input {
        Some(request) => Transition::Waiting(request.clone()),
        None => Transition::Idled,
    };
    context.record(context.session_id()?, transition)?;
    Ok(Reply::saying("Notification noted"))
}
