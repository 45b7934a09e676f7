//! `session-start-continuity`: the briefing.

use std::time::Instant;

use anyhow::Result;

use super::context::HookContext;
use super::{ask, compaction, register};
use crate::continuity::review::{self, Status};
use crate::host::event::Cause;
use crate::host::reply::Reply;
use crate::ingest::{catch_up, queue};
use crate::lessons::{host_memory, suggestions};
use crate::model::session::Session;
use crate::store::Note;
use crate::tell::{self, Fact, Listener, Message};
use crate::text::count;

pub fn run(context: &HookContext) -> Result<Reply> {
    if context.event.cause == Cause::Compaction && context.event.drops_context {
        return compaction::owe(context);
    }
    // A store that cannot be written to can still brief, and an app's file needs no store at all.
    let recorded = context.warn_on_error(register_and_catch_up(context)).is_some();
    let of_folder = if recorded { context.read_folder() } else { None };
    let sync = if recorded { context.read_through(context.session()) } else { None };
    let mut git_until = None;
    if recorded {
        git_until = context.warn_on_error(compare_with_git(context)).flatten();
        context.warn_on_error(read_other_hosts_memory(context));
    }
    let (mut briefing, mut threads) = (Message::default(), Vec::new());
    let listener = context.warn_on_error(context.listener());
    if let Some(listener) = &listener {
        context.warn_on_error(add_briefing(
            context,
            listener,
            git_until,
            &mut briefing,
            &mut threads,
        ));
    }
    tell::app::add(&mut briefing, context.config, context.now);
    let no_room = tell::learnings::notice(&briefing);
    let learnings =
        briefing.facts().iter().filter(|fact| matches!(fact, Fact::Learning(_))).count();
    let message =
        format!("Loaded {}, {}", count(threads.len(), "open thread"), count(learnings, "learning"));
    let text = match (listener.filter(|_| recorded), context.session()) {
        (Some(listener), Some(id)) if context.event.drops_context => {
            context.warn_on_error(listener.store.add_note(id, Note::Unbriefed, context.now));
            None
        }
        (Some(listener), id) => {
            let text = context.say(&listener, briefing);
            if let Some(id) = id.filter(|_| context.event.may_drop_start && text.is_some()) {
                context.warn_on_error(listener.store.add_note(id, Note::Unbriefed, context.now));
            }
            threads.retain(|_| text.is_some());
            text
        }
        (None, _) => briefing.finish().map(|told| told.text),
    };
    let mut notices = Vec::from_iter(tell::briefing::notice(&threads, context.config, context.now));
    notices.extend(no_room.filter(|_| text.is_some() || learnings == 0));
    notices.extend(of_folder);
    if recorded {
        notices.extend(context.warn_on_error(suggestions_notice(context)).flatten());
        notices.extend(ask::notice(context));
    }
    let notice = (!notices.is_empty()).then(|| notices.join("\n"));
    let first = threads.into_iter().next().map(Box::new);
    Ok(context.write_through(
        sync,
        Reply { context: text, notice, continuation: Some(first), ..Reply::saying(message) },
    ))
}

/// Adds the briefing to a later message, if the host may have dropped it at the start.
pub fn add_deferred(
    context: &HookContext,
    listener: &Listener,
    message: &mut Message,
) -> Result<()> {
    let (store, id) = (listener.store, context.session_id()?);
    if store.has_note(id, Note::Unbriefed)? {
        store.remove_note(id, Note::Unbriefed)?;
        store.clear_context(id)?;
        add_briefing(context, listener, None, message, &mut Vec::new())?;
        tell::app::add(message, context.config, context.now);
    }
    Ok(())
}

fn add_briefing(
    context: &HookContext,
    listener: &Listener,
    git_until: Option<Instant>,
    message: &mut Message,
    offered: &mut Vec<Session>,
) -> Result<()> {
    ask::add(context, message);
    match (context.session(), context.event.cause) {
        (Some(id), Cause::Compaction) => {
            listener.store.read(|_| tell::compaction::add(message, listener, id))
        }
        _ => tell::briefing::add(
            message,
            listener,
            git_until.unwrap_or(context.deadline - context.time_left() / 2),
            offered,
        ),
    }
}

/// Registers the session, since hooks run in any order, and reads what other sessions left unread.
fn register_and_catch_up(context: &HookContext) -> Result<()> {
    let own = match &context.event.session {
        Some(id) => context.record(id, register::transition(context))?,
        None => None,
    };
    let store = context.store()?;
    store.prune_scratch(context.now)?;
    if let Some(own) = own
        && context.event.cause == Cause::Compaction
    {
        catch_up::read_or_queue(store, context.config, &own)?;
    }
    // The other half of the time is for the briefing.
    let until = context.deadline - context.time_left() / 2;
    catch_up::read_project(store, context.config, &context.project, until)?;
    if queue::has_work(store, context.config)? { context.wake_drainer() } else { Ok(()) }
}

/// If git had to run, returns its deadline, which then holds for the whole start.
fn compare_with_git(context: &HookContext) -> Result<Option<Instant>> {
    // A person is waiting. What git cannot tell in this time is left to the drainer.
    let until = Instant::now() + context.time_left() / 8;
    match review::at_start(context.store()?, context.config, &context.project, until)? {
        Status::Unchanged => return Ok(None),
        Status::Done => {}
        Status::LeftToDrainer => context.wake_drainer()?,
    }
    Ok(Some(until))
}

fn read_other_hosts_memory(context: &HookContext) -> Result<()> {
    let host = context.event.host.name;
    host_memory::refresh_for(context.store()?, context.config, &context.project, host)
}

/// The week's one notice is kept for a start at which a person will see it.
fn suggestions_notice(context: &HookContext) -> Result<Option<String>> {
    let event = &context.event;
    if !event.host.shows_notices()
        || event.scripted == Some(true)
        || event.cause == Cause::Compaction
    {
        return Ok(None);
    }
    suggestions::notice(context.store()?, &context.project, context.now)
}
