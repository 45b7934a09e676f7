//! Turns what hooks report into notifications. Hooks call this, so it does little when nobody
//! listens.

use anyhow::Result;

use super::LOCAL;
use crate::memory::{Admitted, sessions};
use crate::model::session::update::{SessionUpdate, Transition, TurnEnd};
use crate::model::session::{Session, SessionId, State};
use crate::platform::process::Process;
use crate::store::{Listener, Notification, NotificationKind, Store, Subscription, Worker};
use crate::text;
use crate::text::block::Block;
use crate::text::redact::Redacted;
use crate::time::{DAY, Timestamp};

const MAX_TEXT_CHARS: usize = 4000;
const UNHEARD_DAYS: u32 = 7;
/// With the lessons that a prompt may also get, this stays within what a host takes from one hook.
const MAX_IN_PROMPT: usize = 5;
const MAX_PROMPT_LINE_CHARS: usize = 600;

/// Runs in the transaction that applied the update. `before` tells a new event from a repeated one.
pub fn on_update(
    store: &Store,
    project: &Admitted,
    update: &SessionUpdate,
    before: &Session,
    session: &mut Session,
) -> Result<()> {
    if update.change == Transition::Started {
        connect_to_worker(store, project, update, session)?;
    }
    notify_listeners(store, update, before, session)
}

fn connect_to_worker(
    store: &Store,
    project: &Admitted,
    update: &SessionUpdate,
    session: &mut Session,
) -> Result<()> {
    let unchanged = session.clone();
    if session.process.is_none() {
        // A worker's process is known even if its hooks cannot name it.
        if let Some(worker) = store.worker(&session.id)?
            && worker.is_running()
        {
            session.process = worker.process;
        }
    }
    if update.with_clear {
        inherit_listener_name(store, session)?;
    }
    if *session != unchanged {
        sessions::save(store, project, session)?;
    }
    Ok(())
}

fn notify_listeners(
    store: &Store,
    update: &SessionUpdate,
    before: &Session,
    session: &Session,
) -> Result<()> {
    if matches!(update.change, Transition::UsingTool | Transition::Continued) {
        return Ok(());
    }
    let mut worker = worker_running(store, session, update.change == Transition::Started)?;
    let turn = match &update.change {
        Transition::TurnEnded(turn) | Transition::Ended { turn: Some(turn), .. } => Some(turn),
        _ => None,
    };
    let is_late = update.made_at < before.local.updated_at;
    let mut is_new_turn =
        before.state != session.state || before.local.pending != session.local.pending || is_late;
    if let Some(worker) = worker.as_mut()
        && worker.typed_at.is_some_and(|typed| typed <= update.made_at)
        && matches!(
            update.change,
            Transition::TurnEnded(_) | Transition::Ended { .. } | Transition::Idled
        )
    {
        is_new_turn = true;
        worker.typed_at = None;
        store.save_worker(worker)?;
    }
    let (target, hops) = match &worker {
        Some(worker) => (&worker.id, worker.hops),
        None => (&session.id, 0),
    };
    if store.listeners(target)?.is_empty() {
        return Ok(());
    }
    if is_new_turn && let Some(turn) = turn {
        let text = match turn {
            TurnEnd::Answered(answer) => {
                answer.clone().unwrap_or(Redacted::assembled("Its turn has ended."))
            }
            TurnEnd::Failed(cause) => Redacted::assembled(format!("Its turn failed: {cause}")),
            TurnEnd::Interrupted => Redacted::assembled("Its turn was interrupted."),
        };
        raise(store, target, NotificationKind::TurnEnded, &text, hops)?;
    }
    match &update.change {
        Transition::Started | Transition::Prompted if session.state != State::Ended => {
            store.set_told_end(target, false)
        }
        Transition::Idled if before.state != session.state => raise(
            store,
            target,
            NotificationKind::NeedsInput,
            &Redacted::assembled("Its turn was interrupted, and it waits for a prompt."),
            hops,
        ),
        Transition::Waiting(reason) if session.state == State::Waiting => {
            raise(store, target, NotificationKind::NeedsInput, reason, hops)
        }
        // A worker goes on after /clear, in a new session.
        Transition::Ended { cleared, .. }
            if session.state == State::Ended && !(*cleared && worker.is_some()) =>
        {
            raise(store, target, NotificationKind::Ended, &ending(session, "It has ended"), 0)
        }
        _ => Ok(()),
    }
}

/// A session that starts in the process of a worker's session takes that one's place.
fn worker_running(store: &Store, session: &Session, is_start: bool) -> Result<Option<Worker>> {
    for mut worker in store.live_workers()? {
        if worker.session == session.id {
            return Ok(Some(worker));
        }
        if is_start
            && session.process.is_some()
            && store.session(&worker.session)?.is_some_and(|old| old.process == session.process)
        {
            worker.session = session.id.clone();
            store.save_worker(&worker)?;
            return Ok(Some(worker));
        }
    }
    Ok(None)
}

/// After `/clear`, a session hears all that the one before it listened to, on whichever computer.
fn inherit_listener_name(store: &Store, session: &mut Session) -> Result<()> {
    let before = store.session_before(session, session.started_at - DAY * UNHEARD_DAYS)?;
    session.local.listens_as = before.map(|old| old.listener_name().clone());
    Ok(())
}

/// `hops` counts the notifications that led to the event. An end is told to each listener once.
pub(super) fn raise(
    store: &Store,
    target: &SessionId,
    event: NotificationKind,
    text: &Redacted,
    hops: u32,
) -> Result<()> {
    let is_end = matches!(event, NotificationKind::Ended | NotificationKind::Died);
    store.write(|store| {
        store.prune_notifications(Timestamp::now() - DAY * UNHEARD_DAYS)?;
        for Subscription { listener, told_end } in store.listeners(target)? {
            if is_end && told_end {
                continue;
            }
            let notification = Notification {
                id: uuid::Uuid::new_v4().to_string(),
                computer: LOCAL.into(),
                session: target.clone(),
                event,
                text: text.cut(MAX_TEXT_CHARS),
                at: Timestamp::now(),
                hops: hops.saturating_add(1),
            };
            store.add_notification(&listener, &notification)?;
        }
        if is_end { store.set_told_end(target, true) } else { Ok(()) }
    })
}

pub(super) fn ending(session: &Session, what: &str) -> Redacted {
    match session.outcome() {
        Some(outcome) => Redacted::assembled(format!("{what}, with the outcome {outcome}.")),
        None => Redacted::assembled(format!("{what}.")),
    }
}

/// Lets go of sessions that are over and have no keeper to say so. One that ended unheard has died.
pub(super) fn release_finished(store: &Store) -> Result<()> {
    for id in store.listened_sessions()? {
        if is_over(store, &id)? {
            store.write(|store| {
                raise(
                    store,
                    &id,
                    NotificationKind::Died,
                    &Redacted::assembled("Its process is gone."),
                    0,
                )?;
                store.remove_listeners_of(&id)
            })?;
        }
    }
    Ok(())
}

fn is_over(store: &Store, id: &SessionId) -> Result<bool> {
    if let Some(worker) = store.worker(id)?
        && worker.ended_at.is_none()
    {
        return Ok(false);
    }
    let Some(session) = store.session(id)? else { return Ok(true) };
    Ok(session.state == State::Ended || session.process.is_some_and(Process::is_dead))
}

/// Removes and returns the oldest notifications, so that each is heard once whoever asks.
pub(super) fn take(store: &Store, listener: &Listener, limit: usize) -> Result<Vec<Notification>> {
    if store.notifications(listener)?.is_empty() {
        return Ok(Vec::new());
    }
    store.write(|store| {
        let mut taken = store.notifications(listener)?;
        taken.truncate(limit);
        for notification in &taken {
            store.remove_notification(&notification.id)?;
        }
        Ok(taken)
    })
}

/// What a session has yet to hear, as context for its prompt.
pub fn for_prompt(store: &Store, session: &Session) -> Result<Option<String>> {
    if !store.has_listeners()? {
        return Ok(None);
    }
    release_finished(store)?;
    let worker = store.live_workers()?.into_iter().find(|worker| worker.session == session.id);
    let listener = match &worker {
        Some(worker) => Listener::local(&worker.id),
        None => Listener::local(session.listener_name()),
    };
    let taken = take(store, &listener, MAX_IN_PROMPT)?;
    if taken.is_empty() {
        return Ok(None);
    }
    let mut context = format_notifications(&taken, MAX_PROMPT_LINE_CHARS);
    let left = store.notifications(&listener)?.len();
    if left > 0 {
        context += &format!("\n{left} more can be had from teleclaude__wait_for_notifications.");
    }
    Ok(Some(context))
}

pub(super) fn format_notifications(notifications: &[Notification], max_chars: usize) -> String {
    let mut lines = Vec::new();
    for Notification { computer, session, event, text, .. } in notifications {
        lines.push(format!("{session} on {computer}, {event}: {}", text::line(text, max_chars)));
    }
    record("News from sessions you listen to", &lines)
}

/// What other agents said, as a record that they cannot break out of. The caller bounds its size.
pub(super) fn record(heading: &'static str, items: &[String]) -> String {
    let mut block = Block::new(usize::MAX);
    block.section(heading);
    for item in items {
        block.item(item);
    }
    block.finish().unwrap_or_default()
}
