//! Chooses what a briefing holds.

use std::path::Path;

use anyhow::Result;

use super::briefing::{Briefing, Mention};
use super::closing::closing_words;
use super::offer;
use crate::config::Config;
use crate::history::commands;
use crate::host::event::Cause;
use crate::host::{self, resume_command};
use crate::lessons::recall::{Recall, drop_overruled};
use crate::memory;
use crate::model::project::Project;
use crate::model::session::{Session, SessionId, State};
use crate::store::Store;
use crate::time::{HOUR, Timestamp};

pub const MAX_THREADS: usize = 3;
pub const MAX_RUNNING: usize = 32;
pub const THREAD_DAYS: u32 = 14;
/// How many sessions are searched for the last one, and for those running on other computers.
const MAX_RECENT: usize = 10;
const MAX_PEERS: usize = 5;

/// The session that is to be briefed, and why it starts.
pub struct SessionStart<'a> {
    pub config: &'a Config,
    pub project: &'a Project,
    pub host: &'static dyn host::Host,
    pub session: Option<&'a SessionId>,
    pub cause: Cause,
}

impl SessionStart<'_> {
    fn is_other(&self, session: &Session) -> bool {
        Some(&session.id) != self.session
    }
}

/// Fills the briefing section by section, so that what was read before an error is still shown.
pub fn fill(store: &Store, start: &SessionStart, briefing: &mut Briefing) -> Result<()> {
    let scope = memory::scope(store, start.project)?;
    let now = briefing.now;
    let mut at_work = store.running_sessions(&scope, MAX_RUNNING)?;
    at_work.retain(host::is_alive);
    let mut past = Vec::new();
    for session in store.recent_sessions(&scope, at_work.len() + MAX_RECENT)? {
        if at_work.iter().any(|known| known.id == session.id) {
            continue;
        }
        if !start.is_other(&session) || is_colleague_at_work(&session, start.config, now) {
            at_work.push(session);
        } else {
            past.push(session);
        }
    }
    for peer in at_work.iter().filter(|session| start.is_other(session)).take(MAX_PEERS) {
        briefing.peers.push(mention(peer.clone(), start, now));
    }
    if let Some(id) = start.session
        && start.cause == Cause::Compaction
    {
        briefing.own = store.session(id)?;
    } else {
        let offer = offer::choose(store, start, &scope, &at_work, now)?;
        briefing.more_threads = offer.more;
        for thread in offer.threads {
            briefing.threads.push(quoted(store, thread, start, now)?);
        }
        if let Some(last) = last_session(past, start.config)
            && briefing.threads.iter().all(|thread| thread.session.id != last.id)
        {
            briefing.last = Some(quoted(store, last, start, now)?);
        }
    }
    add_learnings(store, start, briefing)?;
    briefing.checks = commands::usual(store, &scope)?;
    Ok(())
}

/// Another computer's process cannot be seen, and nothing is heard from it during a turn.
fn is_colleague_at_work(session: &Session, config: &Config, now: Timestamp) -> bool {
    let is_in_turn = session.state == State::Working && session.last_heartbeat > now - HOUR;
    session.other_person(config).is_some()
        && session.closure.is_none()
        && (host::may_be_running(session, now) || (session.remote && is_in_turn))
}

/// The person's own newest, in preference to a colleague's or a script's.
fn last_session(newest_first: Vec<Session>, config: &Config) -> Option<Session> {
    newest_first
        .into_iter()
        .min_by_key(|session| (session.local.unattended, !session.is_own(config)))
}

fn mention(session: Session, start: &SessionStart, now: Timestamp) -> Mention {
    Mention {
        by: session.other_person(start.config).map(str::to_owned),
        folder: subfolder(&session, start.project),
        may_be_running: host::may_be_running(&session, now),
        resume: None,
        closing: None,
        session,
    }
}

fn quoted(
    store: &Store,
    session: Session,
    start: &SessionStart,
    now: Timestamp,
) -> Result<Mention> {
    Ok(Mention {
        resume: resume_command(&session, &start.project.dir),
        closing: closing_words(store, &session)?,
        ..mention(session, start, now)
    })
}

/// Where in this work tree it ran, unless that is the top or the folder of the start.
fn subfolder(session: &Session, project: &Project) -> Option<String> {
    let relative = Path::new(&session.project).strip_prefix(&project.root).ok()?.to_str()?;
    if relative.is_empty() || session.project == project.dir {
        return None;
    }
    Some(relative.to_owned())
}

fn add_learnings(store: &Store, start: &SessionStart, briefing: &mut Briefing) -> Result<()> {
    let recall = Recall::new(store, start.config, start.project, start.host)?;
    let pinned = recall.pinned()?;
    briefing.recent = recall.recent(briefing.now)?;
    briefing.pinned = pinned;
    drop_overruled(&mut [&mut briefing.pinned, &mut briefing.recent]);
    // A resumed session still has what it was shown before.
    if let Some(id) = start.session
        && start.cause == Cause::Resume
    {
        let shown = store.in_context(id)?;
        for learnings in [&mut briefing.pinned, &mut briefing.recent] {
            learnings.retain(|learning| !shown.iter().any(|id| id == learning.id.as_str()));
        }
    }
    Ok(())
}
