//! `stop-turn`.

use anyhow::Result;

use super::context::HookContext;
use crate::host::reply::Reply;
use crate::model::session::update::{Transition, TurnEnd};

pub fn run(context: &HookContext) -> Result<Reply> {
    let end = context.event.turn_end.clone().unwrap_or(TurnEnd::Answered(None));
    let session = context.record(context.session_id()?, Transition::TurnEnded(end))?;
    let needs_sync = context.write_behind()?;
    let has_transcript = session.is_some_and(|session| session.local.transcript.is_some());
    if needs_sync || has_transcript {
        context.wake_drainer()?;
    }
    Ok(Reply::saying("Turn recorded"))
}
