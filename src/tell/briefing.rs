//! What a starting session is told, most needed first.

use std::time::Instant;

use anyhow::Result;

use super::mention::{self, MAX_DETAIL, MAX_NAME, title, whereabouts};
use super::offer::{self, Offer};
use super::story::{self, Branch};
use super::{Fact, Listener, Message, commands, learnings};
use crate::config::Config;
use crate::continuity::resume::being_handed_over;
use crate::continuity::threads::{self, MAX_RUNNING, is_at_work};
use crate::host::{self, resume_command};
use crate::model::session::{Session, State};
use crate::text::{self, ending::Length};
use crate::time::{HOUR, Timestamp};

/// How many of the newest sessions are searched for those that run on other computers.
const MAX_RECENT: usize = 10;
const MAX_PEERS: usize = 5;
const FIRST_QUOTE: Length = Length { chars: 1000, tokens: 400 };
const LATER_QUOTE: Length = Length { chars: 300, tokens: 120 };

const OFFER: &str = "If the user's request does not settle it, offer to continue this work. \
                     Do not start on it unasked.";
const HAND_OVER: &str = "If the first prompt is its brief, carry it on. If not, only mention it.";
const TOOLS: &str =
    "To look back, use `search`, `blame` or `brief` (MCP tools, or `orion-hook` commands).";

/// Adds section by section, so that what was read before an error is still told. `offered` gets the
/// threads that were. Git may run until `deadline`.
pub fn add(
    message: &mut Message,
    listener: &Listener,
    deadline: Instant,
    offered: &mut Vec<Session>,
) -> Result<()> {
    let Listener { store, scope, .. } = listener;
    let recent = store.recent_sessions(scope, MAX_RECENT)?;
    let at_work = at_work(listener, &recent)?;
    let branch = Branch::of(listener.config, listener.project);
    let Offer { threads, more } = offer::choose(listener, branch, &at_work, deadline)?;
    store.read(|_| {
        message.section("Previous Session Context");
        let mut unshown = threads.len() + more;
        match if threads.is_empty() { None } else { add_hand_over(message, listener)? } {
            Some(thread) => unshown -= usize::from(threads::is_open(&thread)),
            None => add_threads(message, listener, branch, threads, offered)?,
        }
        story::add(message, listener, branch, &at_work)?;
        if unshown > offered.len() {
            let count = text::count(
                unshown - offered.len(),
                if offered.is_empty() { "open thread" } else { "more open thread" },
            );
            message.line(&format!("Not shown: {count} (`orion-hook threads`)."));
        }
        if recent.iter().any(|session| !listener.is(session)) {
            message.line(TOOLS);
        }
        add_peers(message, listener, &at_work);
        learnings::add_at_start(message, listener)?;
        commands::add(message, listener)
    })
}

/// The listener's own session, and those that are running. None of them is a thread.
pub(super) fn at_work(listener: &Listener, recent: &[Session]) -> Result<Vec<Session>> {
    let mut at_work = listener.store.running_sessions(&listener.scope, MAX_RUNNING)?;
    at_work.retain(|session| is_at_work(session) || listener.is(session));
    for session in recent {
        let is_known = at_work.iter().any(|known| known.id == session.id);
        if !is_known
            && (listener.is(session)
                || is_colleague_at_work(session, listener.config, listener.now))
        {
            at_work.push(session.clone());
        }
    }
    Ok(at_work)
}

/// Another computer's process cannot be seen, and nothing is heard from it during a turn.
fn is_colleague_at_work(session: &Session, config: &Config, now: Timestamp) -> bool {
    let is_in_turn = session.state == State::Working && session.last_heartbeat > now - HOUR;
    session.other_person(config).is_some()
        && session.closure.is_none()
        && (host::may_be_running(session, now) || (session.remote && is_in_turn))
}

pub(super) fn add_peers(message: &mut Message, listener: &Listener, at_work: &[Session]) {
    message.section("Sessions Running Now");
    let is_peer = |session: &&Session| !listener.is(session) && !session.is_hosts_helper();
    for peer in at_work.iter().filter(is_peer).take(MAX_PEERS) {
        let line = format!("{} ({}, {})", title(peer), peer.state, whereabouts(listener, peer));
        message.tell(Fact::Session(peer.id.clone()), &line);
    }
}

/// A session that `resume` starts has its task, and is offered no other.
fn add_hand_over(message: &mut Message, listener: &Listener) -> Result<Option<Session>> {
    let Listener { store, host, project, scope, now, .. } = listener;
    let thread = being_handed_over(store, host.name, project, *now)?;
    let thread = thread.filter(|thread| !listener.is(thread));
    if let Some(thread) = thread.as_ref().filter(|thread| scope.contains(&thread.project_key)) {
        message.line("Unfinished work that the user is handing over with `orion-hook resume`:");
        let line = format!("**{}** ({})", title(thread), whereabouts(listener, thread));
        message.tell(Fact::Thread(thread.id.clone()), &line);
        message.line(HAND_OVER);
    }
    Ok(thread)
}

fn add_threads(
    message: &mut Message,
    listener: &Listener,
    branch: Branch,
    threads: Vec<Session>,
    offered: &mut Vec<Session>,
) -> Result<()> {
    if threads.is_empty() {
        return Ok(());
    }
    message.line("Unfinished work from a previous session:");
    let mut is_first = true;
    for thread in threads {
        let running = threads::caveat(&thread, listener.now);
        let mut line =
            format!("**{}** ({}{running})", title(&thread), whereabouts(listener, &thread));
        if branch.has(&thread) || thread.branch.is_none() {
            message.note(Fact::Closing(thread.id.clone()));
            line = in_full(listener, &thread, line, std::mem::take(&mut is_first))?;
        }
        if message.tell(Fact::Thread(thread.id.clone()), &line) {
            offered.push(thread);
        }
    }
    message.line(OFFER);
    Ok(())
}

fn in_full(
    listener: &Listener,
    thread: &Session,
    heading: String,
    is_first: bool,
) -> Result<String> {
    let quote = mention::quote(listener, thread, if is_first { FIRST_QUOTE } else { LATER_QUOTE })?;
    let reason = thread.reason().unwrap_or_else(|| "it never recorded an outcome".into());
    let lead = if reason.starts_with("cut off") { "It was" } else { "Open because" };
    let mut details = vec![format!("{lead} {}", text::line(&reason, MAX_DETAIL))];
    if let Some(summary) = thread.summary.text.as_ref().filter(|_| thread.summary.stated) {
        details.push(format!("Summary: {}", summary.line(MAX_DETAIL)));
    }
    details.extend(mention::left_unless_repeated(thread, quote.as_deref()));
    if let Some(command) = resume_command(thread, &listener.project.dir) {
        details.push(format!("Resume: `{command}`"));
    }
    Ok(mention::joined(heading, details, quote))
}

/// One line for the person, if a thread was offered.
pub fn notice(offered: &[Session], config: &Config, now: Timestamp) -> Option<String> {
    let (first, rest) = offered.split_first()?;
    let (title, age) = (text::line(&title(first), MAX_NAME), first.last_heartbeat.age(now));
    let by =
        first.other_person(config).map(|person| format!(", by {}", text::line(person, MAX_NAME)));
    let more = if rest.is_empty() { "" } else { " and more; see `orion-hook threads`" };
    Some(format!(
        "Unfinished from a previous session: \"{title}\" ({age}{}){more}",
        by.unwrap_or_default()
    ))
}
