//! `prompt-submit`.

use anyhow::Result;

use super::context::HookContext;
use super::{ask, compaction, start_continuity};
use crate::host::reply::Reply;
use crate::model::session::Session;
use crate::model::session::update::Transition;
use crate::store;
use crate::tell::{self, Listener, Message};
use crate::worker::events;

pub fn run(context: &HookContext) -> Result<Reply> {
    let update = context.update(context.session_id()?, Transition::Prompted);
    let session = match context.save(&update) {
        // The update is spooled, and reading needs no lock.
        Err(error) if store::is_locked(&error) => {
            context.warn_on_error::<()>(Err(error));
            let new = Session::new(
                update.session.clone(),
                update.host,
                &update.project,
                &update.computer,
                update.at,
            );
            let mut session = context.store()?.session(context.session_id()?)?.unwrap_or(new);
            session.apply(&update);
            Some(session)
        }
        saved => saved?,
    };
    let (listener, mut message) = (context.listener()?, Message::default());
    let mut notifications = None;
    if !context.is_locked_out() {
        // A laptop that is shut in the middle of this turn fires no other hook.
        if context.write_behind()? {
            context.warn_on_error(context.wake_drainer());
        }
        if let Some(session) = &session {
            notifications =
                context.warn_on_error(events::for_prompt(listener.store, session)).flatten();
        }
        if let Some(text) = &notifications {
            message.add_outside(text.clone());
        }
        context.warn_on_error(start_continuity::add_deferred(context, &listener, &mut message));
        context.warn_on_error(compaction::add_if_owed(context, &listener, &mut message));
    }
    if let Some(session) = &session {
        context.warn_on_error(recall(context, &listener, session, &mut message));
    }
    // Notifications are taken once, so they are given even if another entry answers too.
    let text = context.say(&listener, message).or(notifications);
    Ok(Reply { context: text, notice: ask::notice(context), ..Reply::saying("Prompt noted") })
}

fn recall(
    context: &HookContext,
    listener: &Listener,
    own: &Session,
    message: &mut Message,
) -> Result<()> {
    let Some(prompt) = &context.event.prompt else { return Ok(()) };
    listener.store.read(|_| {
        tell::learnings::add_for_prompt(message, listener, own, prompt)?;
        tell::recall::add(message, listener, own, prompt)
    })
}
