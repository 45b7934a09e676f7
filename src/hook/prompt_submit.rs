//! `prompt-submit`.

use anyhow::Result;

use super::context::HookContext;
use super::start_continuity;
use crate::continuity::past_session::PastSession;
use crate::continuity::reminder::Reminder;
use crate::history;
use crate::host::reply::Reply;
use crate::model::session::update::Transition;
use crate::model::session::{Session, topic};
use crate::worker::events;

pub fn run(context: &HookContext) -> Result<Reply> {
    let session = context.record(context.session_id()?, Transition::Prompted)?;
    // A laptop that is shut in the middle of this turn fires no other hook.
    if context.write_behind()? {
        context.warn_on_error(context.wake_drainer());
    }
    let mut parts = Vec::new();
    parts.extend(context.warn_on_error(start_continuity::deferred_briefing(context)).flatten());
    let store = context.store()?;
    if let Some(session) = &session {
        parts.extend(context.warn_on_error(events::for_prompt(store, session)).flatten());
        parts.extend(context.warn_on_error(recall(context, session)).flatten());
    }
    let mut reply = Reply::saying("Prompt noted");
    if !parts.is_empty() {
        reply.context = Some(parts.join("\n"));
    }
    Ok(reply)
}

fn recall(context: &HookContext, own: &Session) -> Result<Option<String>> {
    let Some(prompt) = &context.event.prompt else { return Ok(None) };
    let reminder = context.store()?.read(|store| {
        let lessons = context.recall()?;
        let learnings = lessons.for_prompt(prompt, &store.in_context(&own.id)?)?;
        let asked = topic::asked_about(prompt);
        let mut sessions = Vec::new();
        for session in history::recall::for_prompt(store, lessons.scope(), own, prompt, &asked)? {
            sessions.push(PastSession::new(store, session, &asked, context.now)?);
        }
        Ok(Reminder { learnings, sessions, ..Reminder::default() })
    })?;
    if reminder.is_empty() || !context.is_first_to_answer()? {
        return Ok(None);
    }
    context.remind(reminder)
}
