//! `prompt-submit`.

use anyhow::Result;

use super::context::HookContext;
use super::start_continuity;
use crate::continuity::reminder::Reminder;
use crate::host::reply::Reply;
use crate::model::session::update::Transition;
use crate::worker::events;

pub fn run(context: &HookContext) -> Result<Reply> {
    let session = context.record(context.session_id()?, Transition::Prompted)?;
    // A laptop that is shut in the middle of this turn fires no other hook.
    if context.write_behind(session.as_ref())? {
        context.warn_on_error(context.wake_drainer());
    }
    let briefing = context.warn_on_error(start_continuity::deferred_briefing(context));
    let store = context.store()?;
    let news = session
        .as_ref()
        .and_then(|session| context.warn_on_error(events::for_prompt(store, session)));
    let recalled = session.and_then(|_| context.warn_on_error(recall(context)));
    let parts: Vec<String> = [briefing, news, recalled].into_iter().flatten().flatten().collect();
    Ok(Reply {
        context: (!parts.is_empty()).then(|| parts.join("\n")),
        ..Reply::saying("Prompt noted")
    })
}

fn recall(context: &HookContext) -> Result<Option<String>> {
    let Some(prompt) = &context.event.prompt else { return Ok(None) };
    let learnings = context.store()?.read(|store| {
        context.recall()?.for_prompt(prompt, &store.in_context(context.session_id()?)?)
    })?;
    context.remind(Reminder { learnings, ..Reminder::default() })
}
