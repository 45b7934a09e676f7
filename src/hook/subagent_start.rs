//! `subagent-start`. A subagent gets none of what its session was told.

use anyhow::Result;

use super::context::HookContext;
use crate::host::reply::Reply;
use crate::model::session::SessionId;
use crate::store::Item;
use crate::tell::{self, Listener, Message};

pub fn run(context: &HookContext) -> Result<Reply> {
    Ok(match learnings(context)? {
        Some(text) => Reply { context: Some(text), ..Reply::saying("Told the learnings") },
        None => Reply::saying("Nothing to say"),
    })
}

fn learnings(context: &HookContext) -> Result<Option<String>> {
    if !context.event.of_subagent || context.event.drops_context {
        return Ok(None);
    }
    let listener = context.listener()?;
    if let Some(id) = listener.session
        && listener.store.is_forgotten(Item::Session, id.as_str())?
    {
        return Ok(None);
    }
    // What a subagent with no id hears must not count as heard by the main agent.
    let stranger = SessionId::random();
    let listener = Listener { agent: listener.agent.or(Some(stranger.as_str())), ..listener };
    let mut message = Message::default();
    listener.store.read(|_| tell::learnings::add_for_subagent(&mut message, &listener))?;
    Ok(context.say(&listener, message))
}
