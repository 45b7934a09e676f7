//! `stop-turn`.

use anyhow::Result;

use super::context::Call;
use crate::host::reply::Reply;
use crate::model::session::update::{Change, TurnEnd};

pub fn run(call: &Call) -> Result<Reply> {
    let end = call.event.turn_end.clone().unwrap_or(TurnEnd::Answered(None));
    let session = call.record(call.session_id()?, Change::TurnEnded(end))?;
    if call.write_behind(session.as_ref())?
        || session.is_some_and(|session| session.local.transcript.is_some())
    {
        call.wake_worker()?;
    }
    Ok(Reply::saying("Turn recorded"))
}
