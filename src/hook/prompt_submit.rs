//! `prompt-submit`.

use anyhow::Result;

use super::context::Call;
use super::start_continuity;
use crate::continuity::reminder::Reminder;
use crate::host::reply::Reply;
use crate::model::session::update::Change;
use crate::worker::events;

pub fn run(call: &Call) -> Result<Reply> {
    let session = call.record(call.session_id()?, Change::Prompted)?;
    // A laptop that is shut in the middle of this turn fires no other hook.
    if call.write_behind(session.as_ref())? {
        call.carry_on(call.wake_worker());
    }
    let briefing = call.carry_on(start_continuity::put_off(call));
    let store = call.store()?;
    let news = session.as_ref().and_then(|session| call.carry_on(events::for_prompt(store, session)));
    let recalled = session.and_then(|_| call.carry_on(recall(call)));
    let parts: Vec<String> = [briefing, news, recalled].into_iter().flatten().flatten().collect();
    Ok(Reply { context: (!parts.is_empty()).then(|| parts.join("\n")), ..Reply::saying("Prompt noted") })
}

fn recall(call: &Call) -> Result<Option<String>> {
    let Some(prompt) = &call.event.prompt else { return Ok(None) };
    let learnings = call
        .store()?
        .read(|store| call.recall()?.for_prompt(prompt, &store.in_context(call.session_id()?)?))?;
    call.remind(Reminder { learnings, ..Reminder::default() })
}
