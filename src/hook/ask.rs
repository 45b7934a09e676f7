//! Whose agent is asked to word the person's rules, and who hears what came of it.

use super::context::HookContext;
use crate::host::event::Cause;
use crate::lessons::worded;
use crate::tell::{self, Message};

/// A resumed session still has the request in its context.
pub fn add(context: &HookContext, message: &mut Message) {
    if context.config.ask_agent && context.event.cause != Cause::Resume && has_person(context) {
        tell::ask::add(message);
    }
}

/// Each rule is announced once, so that is kept for a moment at which a person will see it.
pub fn notice(context: &HookContext) -> Option<String> {
    if context.is_locked_out() || !context.event.host.shows_notices() {
        return None;
    }
    let store = context.store().ok()?;
    let is_due = context.warn_on_error(store.unannounced_learnings())?;
    if is_due.is_empty() || !has_person(context) {
        return None;
    }
    context.warn_on_error(worded::take_notice(store, &context.project))?
}

fn has_person(context: &HookContext) -> bool {
    let event = &context.event;
    event.scripted != Some(true)
        && !event.of_subagent
        && !event.host.is_app
        && context.config.workers.inside.is_none()
        && !event.host.protocol.seems_scripted(event.process, event.transcript.as_deref())
}
