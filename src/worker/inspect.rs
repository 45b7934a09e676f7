//! Listing sessions and reading one.

use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};

use super::keeper::has_reported;
use super::request::{Answer, Listed, Read};
use super::screen::{Input, Screen};
use super::serve::Found;
use super::tmux::Terminal;
use super::workspace::Workspace;
use super::{Caller, Workers};
use crate::ingest::catch_up;
use crate::log;
use crate::model::session::entry::Speaker;
use crate::model::session::transcript_state::abridged;
use crate::model::session::{Session, State};
use crate::text;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

const DEFAULT_TAIL_CHARS: usize = 5000;
const MAX_TAIL_CHARS: usize = 100_000;
const TRANSCRIPT_LAG_MS: u64 = 1000;

impl Workers<'_> {
    /// The workers that run, then the other sessions that do.
    pub(super) fn list(&self, caller: &Caller) -> Result<Answer> {
        let workers =
            self.store.live_workers()?.into_iter().map(|worker| self.found_worker(worker));
        let others =
            self.store.all_running_sessions()?.into_iter().filter(|session| !session.remote);
        let mut sessions: Vec<Listed> = Vec::new();
        for found in workers.chain(others.map(|session| self.found(session))) {
            let found = found?;
            if !found.is_over()
                && self.may_see(caller, &found)
                && sessions.iter().all(|listed| listed.session_id != *found.id())
            {
                sessions.push(Listed {
                    session_id: found.id().clone(),
                    computer: self.config.computer.clone(),
                    state: self.observe(&found).0,
                    worker: found.worker.is_some(),
                    started_at: found.session.started_at.to_string(),
                    last_heartbeat: found.session.last_heartbeat.to_string(),
                    project_dir: found.session.project,
                    title: found.session.working_on.text,
                });
            }
        }
        let message = format!("{} running.", text::count(sessions.len(), "session"));
        Ok(Answer { sessions: Some(sessions), ..Answer::new(message) })
    }

    pub(super) fn read(&self, caller: &Caller, found: &Found, read: &Read) -> Result<Answer> {
        let since =
            read.since_timestamp.as_deref().filter(|since| !since.trim().is_empty()).map(|since| {
                Timestamp::parse(since).with_context(|| {
                    format!("{since:?} is not a time; write it like 2026-03-01T10:00:00Z")
                })
            });
        let since = since.transpose()?.unwrap_or_default();
        if !found.is_over() && !found.session.remote {
            self.listen(caller, found.id(), read.listen)?;
        }
        let (state, screen) = self.observe(found);
        let session = &found.session;
        let conversation = self.conversation(session, since)?;
        let mut messages = text::tail(
            &conversation,
            read.tail_chars.unwrap_or(DEFAULT_TAIL_CHARS).min(MAX_TAIL_CHARS),
        )
        .to_owned();
        let mut message = format!("The session is {state}.");
        if let Some(screen) = screen.filter(|_| state == State::Waiting || !has_reported(session)) {
            messages = format!("{messages}\n\n[screen]\n{}", Redacted::new(&screen.text))
                .trim_start()
                .to_owned();
            message +=
                &format!(" A person can look in with `orion-hook workers attach {}`.", found.id());
        }
        let waiting = found
            .worker
            .as_ref()
            .map_or(0, |worker| Workspace::of(self.config, &worker.id).messages().len());
        if waiting > 0 {
            message += &format!(" It has yet to get {}.", text::count(waiting, "message"));
        }
        Ok(Answer {
            messages: Some(messages),
            state: Some(state),
            outcome: self.caught_up(session.clone()).outcome(),
            ..Answer::about(found.id(), message)
        })
    }

    /// Hooks say nothing when a dialog opens or is dismissed, so a worker's screen has the last word.
    pub(super) fn observe(&self, found: &Found) -> (State, Option<Screen>) {
        let worker = match &found.worker {
            _ if found.is_over() => return (State::Ended, None),
            None => return (found.session.state, None),
            Some(worker) => worker,
        };
        let has_messages = !Workspace::of(self.config, &worker.id).messages().is_empty();
        let screen =
            worker.process.and_then(|agent| Terminal::of(self.config, &worker.id).look(agent).ok());
        let state = match (screen.as_ref().map(|screen| &screen.input), found.session.state) {
            (Some(Input::Dialog), _) => State::Waiting,
            (Some(Input::Box { busy: true, .. }), State::Waiting) => State::Working,
            (Some(Input::Box { draft: Some(_), .. } | Input::Unknown), State::Idle)
                if has_messages && worker.typed_at.is_none() =>
            {
                State::Waiting
            }
            (Some(Input::Box { .. }), State::Waiting) if has_reported(&found.session) => {
                State::Idle
            }
            (_, State::Idle | State::Ended) if has_messages || worker.typed_at.is_some() => {
                State::Working
            }
            (_, State::Ended) => State::Idle,
            (_, state) => state,
        };
        (state, screen)
    }

    /// The session with all of its transcript read, as far as that can be done.
    pub(super) fn caught_up(&self, session: Session) -> Session {
        let read = || -> Result<Option<Session>> {
            catch_up::read_all(&self.store, self.config, &session)?;
            if self.store.worker(&session.id)?.is_none() {
                catch_up::end_if_dead(&self.store, &session)?;
            }
            self.store.session(&session.id)
        };
        read().map_err(log::warn).ok().flatten().unwrap_or(session)
    }

    /// The hook tells of an answer, abridged, a moment before the transcript holds it whole.
    fn conversation(&self, session: &Session, since: Timestamp) -> Result<String> {
        let (turns, unwritten) = loop {
            let session = self.caught_up(session.clone());
            let turns = self.store.turns(&session.id, 0, u32::MAX)?;
            let last = turns
                .last()
                .filter(|turn| turn.speaker == Speaker::Agent)
                .map(|turn| abridged(&turn.text).line(100));
            let unwritten = session
                .local
                .live
                .answer()
                .filter(|answer| last != Some(answer.line(100)))
                .cloned();
            if unwritten.is_none()
                || session.local.reported_at.0.abs_diff(Timestamp::now().0) > TRANSCRIPT_LAG_MS
            {
                break (turns, unwritten);
            }
            thread::sleep(Duration::from_millis(50));
        };
        let written = turns.into_iter().map(|turn| (turn.at, turn.speaker, turn.text));
        let said = written
            .chain(unwritten.map(|answer| (Some(session.last_heartbeat), Speaker::Agent, answer)));
        let entries =
            said.filter(|(at, ..)| at.is_none_or(|at| at >= since)).map(|(at, speaker, text)| {
                let role = if speaker == Speaker::Agent { "assistant" } else { "user" };
                format!("[{role}{}]\n{text}", at.map(|at| format!(" {at}")).unwrap_or_default())
            });
        Ok(entries.collect::<Vec<_>>().join("\n\n"))
    }
}
