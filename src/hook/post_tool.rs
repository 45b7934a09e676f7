//! `post-tool`. It opens the store only for an error that says something, or for a command that
//! the person was asked about.

use anyhow::Result;

use super::context::HookContext;
use super::{notify, waiting};
use crate::host::reply::Reply;
use crate::model::session::entry::Action;
use crate::model::session::error_signature::ErrorSignature;
use crate::store::Item;
use crate::tell::{self, Message};

pub fn run(context: &HookContext) -> Result<Reply> {
    if context.event.session.as_ref().is_some_and(|id| waiting::unmark(context.config, id)) {
        context.warn_on_error(notify::end_wait(context));
    }
    Ok(match recall(context)? {
        Some(text) => Reply { context: Some(text), ..Reply::saying("Recalled a fix") },
        None => Reply::saying("Nothing to say"),
    })
}

fn recall(context: &HookContext) -> Result<Option<String>> {
    let Some(Action::Run { command }) = &context.event.tool else { return Ok(None) };
    let Some(error) = context.event.error_lines.as_deref().and_then(ErrorSignature::of) else {
        return Ok(None);
    };
    let (listener, mut message) = (context.listener()?, Message::default());
    if !listener.store.is_forgotten(Item::Session, context.session_id()?.as_str())? {
        listener.store.read(|_| tell::fixes::add(&mut message, &listener, command, &error))?;
    }
    Ok(context.say(&listener, message))
}
