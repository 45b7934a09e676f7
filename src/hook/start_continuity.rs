//! `session-start-continuity`: the briefing.

use anyhow::Result;

use super::context::HookContext;
use super::register;
use crate::continuity::briefing::Briefing;
use crate::continuity::compose::{self, SessionStart};
use crate::continuity::review::{self, Status};
use crate::host;
use crate::host::event::Cause;
use crate::host::reply::Reply;
use crate::ingest::catch_up;
use crate::ingest::queue;
use crate::lessons::{host_memory, suggestions};
use crate::store::Note;
use crate::text::count;

pub fn run(context: &HookContext) -> Result<Reply> {
    // A store that cannot be written to can still brief, and an app's file needs no store at all.
    let recorded = context.warn_on_error(register_and_catch_up(context)).is_some();
    let sync = if recorded { context.read_through(context.session()) } else { None };
    if recorded {
        context.warn_on_error(compare_with_git(context));
        context.warn_on_error(read_other_hosts_memory(context));
    }
    let mut briefing = compose(context);
    let text = match context.session() {
        Some(id) if recorded && context.event.drops_context => {
            context.warn_on_error(context.store()?.add_note(id, Note::Unbriefed, context.now));
            None
        }
        _ => render(context, &mut briefing, recorded),
    };
    let message = format!(
        "Loaded {}, {}",
        count(briefing.threads.len(), "open thread"),
        count(briefing.pinned.len() + briefing.recent.len(), "learning")
    );
    let mut notice = briefing.notice();
    if recorded && let Some(Some(line)) = context.warn_on_error(suggestions_notice(context)) {
        notice = Some(match notice {
            Some(first) => format!("{first}\n{line}"),
            None => line,
        });
    }
    let first = briefing.threads.into_iter().next().map(|thread| Box::new(thread.session));
    Ok(context.write_through(
        sync,
        Reply { context: text, notice, continuation: Some(first), ..Reply::saying(message) },
    ))
}

/// The briefing for a prompt, if the host would have dropped it at the start.
pub fn deferred_briefing(context: &HookContext) -> Result<Option<String>> {
    let (store, id) = (context.store()?, context.session_id()?);
    if !store.has_note(id, Note::Unbriefed)? {
        return Ok(None);
    }
    store.remove_note(id, Note::Unbriefed)?;
    Ok(render(context, &mut compose(context), true))
}

fn compose(context: &HookContext) -> Briefing {
    let mut briefing = Briefing {
        now: context.now,
        computer: context.config.computer.clone(),
        ..Briefing::default()
    };
    context.warn_on_error(fill_from_store(context, &mut briefing));
    add_app_context(context, &mut briefing);
    briefing
}

fn fill_from_store(context: &HookContext, briefing: &mut Briefing) -> Result<()> {
    let start = SessionStart {
        config: context.config,
        project: &context.project,
        host: context.event.host,
        session: context.session(),
        cause: context.event.cause,
    };
    context.store()?.read(|store| compose::fill(store, &start, briefing))
}

fn render(context: &HookContext, briefing: &mut Briefing, audited: bool) -> Option<String> {
    let text = briefing.render(context.config)?;

    if audited && context.warn_on_error(audit(context, briefing, &text)) == Some(false) {
        *briefing = Briefing::default();
        return None;
    }
    Some(text)
}

/// False if another settings entry has just given the briefing.
fn audit(context: &HookContext, briefing: &Briefing, text: &str) -> Result<bool> {
    context.store()?.write(|store| {
        if !context.is_first_to_answer()? {
            return Ok(false);
        }
        context.audit(&briefing.items(), text)?;
        if let Some(id) = context.session() {
            for thread in &briefing.threads {
                store.mark_offered(id, &thread.session.id)?;
            }
        }
        Ok(true)
    })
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
        store.clear_context(&own.id)?;
    }
    // The other half of the time is for the briefing.
    let until = context.deadline - context.time_left() / 2;
    catch_up::read_project(store, context.config, &context.project, until)?;
    if queue::has_work(store, context.config)? { context.wake_drainer() } else { Ok(()) }
}

fn compare_with_git(context: &HookContext) -> Result<()> {
    // The other half of the time is for the briefing.
    let until = context.deadline - context.time_left() / 2;
    match review::at_start(context.store()?, context.config, &context.project, until)? {
        Status::Done => Ok(()),
        Status::LeftToDrainer => context.wake_drainer(),
    }
}

fn read_other_hosts_memory(context: &HookContext) -> Result<()> {
    let host = context.event.host.name();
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

fn add_app_context(context: &HookContext, briefing: &mut Briefing) {
    for host in host::ALL {
        if let Some(app) = host.app_context(context.config, context.now) {
            briefing.projects.extend(app.projects);
            briefing.contacts.extend(app.contacts);
        }
    }
}
