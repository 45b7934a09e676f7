//! `notify`.

use anyhow::Result;

use super::context::Call;
use crate::host::reply::Reply;
use crate::model::session::update::Change;

pub fn run(call: &Call) -> Result<Reply> {
    let change = call.event.request_for_input.clone().map_or(Change::Idled, Change::Waiting);
    call.record(call.session_id()?, change)?;
    Ok(Reply::saying("Notification noted"))
}
