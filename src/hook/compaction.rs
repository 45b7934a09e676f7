//! Some hosts take no context when they compact a conversation. What is due then is owed to the
//! session, and told at its next prompt or tool call.

use anyhow::Result;

use super::context::HookContext;
use super::{ask, register};
use crate::host::reply::Reply;
use crate::host::transcript;
use crate::ingest::catch_up;
use crate::model::session::SessionId;
use crate::store::Note;
use crate::tell::{self, Listener, Message};

/// Searching this much of a transcript again costs less than noting that it was searched.
const SEARCHED_AGAIN_BYTES: u64 = 64 << 10;

/// Answers the event by which such a host announces a compaction.
pub fn owe(context: &HookContext) -> Result<Reply> {
    if context.record(context.session_id()?, register::transition(context))?.is_some() {
        context.store()?.add_note(context.session_id()?, Note::Compacted, context.now)?;
    }
    Ok(Reply::saying("Compaction noted"))
}

pub fn add_if_owed(
    context: &HookContext,
    listener: &Listener,
    message: &mut Message,
) -> Result<()> {
    if listener.agent.is_some() || context.event.drops_context || context.is_locked_out() {
        return Ok(());
    }
    let (store, id) = (listener.store, context.session_id()?);
    search_transcript(context, id)?;
    if store.has_note(id, Note::Compacted)?
        && let Some(own) = store.session(id)?
    {
        context.warn_on_error(catch_up::read_or_queue(store, context.config, &own));
        ask::add(context, message);
        store.read(|_| tell::compaction::add(message, listener, id))?;
    }
    Ok(())
}

/// For a host whose events do not show a compaction.
fn search_transcript(context: &HookContext, id: &SessionId) -> Result<()> {
    let (Some(last_summary), Some(path)) =
        (context.event.host.summary_finder, &context.event.transcript)
    else {
        return Ok(());
    };
    let Some(size) = transcript::size(path) else { return Ok(()) };
    let store = context.store()?;
    let searched = store.searched_bytes(id)?.filter(|bytes| *bytes <= size);
    let from = searched.unwrap_or(store.cursor(id)?.bytes.min(size));
    let summary = last_summary(path, from)?;
    if summary.is_none() && searched.is_some() && size - from < SEARCHED_AGAIN_BYTES {
        return Ok(());
    }
    store.write(|store| {
        // A host may write its whole conversation again, with a summary that is no news.
        if let Some(summary) = &summary
            && !store.has_note(id, Note::Summary(summary))?
        {
            store.add_note(id, Note::Summary(summary), context.now)?;
            store.add_note(id, Note::Compacted, context.now)?;
        }
        store.set_searched_bytes(id, size, context.now)
    })
}
