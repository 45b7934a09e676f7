//! Listing sessions and reading one.

use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};

use super::keeper::has_reported;
use super::request::{ListedSession, ReadParams, WorkerResponse};
use super::serve::FoundSession;
use super::tmux::TmuxSession;
use super::workspace::Workspace;
use super::{Caller, Workers};
use crate::host::terminal::{InputArea, Screen};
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

/// A session's state, and its screen if it is a worker.
pub(super) struct Observation {
    pub state: State,
    screen: Option<Screen>,
}

impl Workers<'_> {
    /// The workers that run, then the other sessions that do.
    pub(super) fn list(&self, caller: &Caller) -> Result<WorkerResponse> {
        let mut candidates = Vec::new();
        for worker in self.store.live_workers()? {
            candidates.push(self.found_worker(worker)?);
        }
        for session in self.store.all_running_sessions()? {
            if !session.remote {
                candidates.push(self.found(session)?);
            }
        }
        let mut sessions: Vec<ListedSession> = Vec::new();
        for found in candidates {
            if !found.is_over()
                && self.may_see(caller, &found)
                && sessions.iter().all(|listed| listed.session_id != *found.id())
            {
                sessions.push(ListedSession {
                    session_id: found.id().clone(),
                    computer: self.config.computer.clone(),
                    state: self.observe(&found).state,
                    worker: found.worker.is_some(),
                    started_at: found.session.started_at.to_string(),
                    last_heartbeat: found.session.last_heartbeat.to_string(),
                    project_dir: found.session.project,
                    title: found.session.working_on.text,
                });
            }
        }
        let message = format!("{} running.", text::count(sessions.len(), "session"));
        Ok(WorkerResponse { sessions: Some(sessions), ..WorkerResponse::new(message) })
    }

    pub(super) fn read(
        &self,
        caller: &Caller,
        found: &FoundSession,
        read: &ReadParams,
    ) -> Result<WorkerResponse> {
        let since = match &read.since_timestamp {
            Some(since) if !since.trim().is_empty() => Timestamp::parse_typed(since)
                .ok()
                .or_else(|| Timestamp::parse(since))
                .with_context(|| {
                    format!("{since:?} is not a time; write it like 2026-03-01T10:00:00Z")
                })?,
            _ => Timestamp::default(),
        };
        if !found.is_over() && !found.session.remote {
            self.listen(caller, found.id(), read.listen)?;
        }
        let Observation { state, screen } = self.observe(found);
        let session = &found.session;
        let conversation = self.conversation(session, since)?;
        let mut messages = text::tail(
            &conversation,
            read.tail_chars.unwrap_or(DEFAULT_TAIL_CHARS).min(MAX_TAIL_CHARS),
        )
        .to_owned();
        let mut message = format!("The session is {state}.");
        if let Some(screen) = screen
            && (state == State::Waiting || !has_reported(session))
        {
            messages = format!("{messages}\n\n[screen]\n{}", Redacted::new(&screen.text))
                .trim_start()
                .to_owned();
            message +=
                &format!(" A person can look in with `orion-hook workers attach {}`.", found.id());
        }
        let waiting = match &found.worker {
            Some(worker) => Workspace::of(self.config, &worker.id).messages().len(),
            None => 0,
        };
        if waiting > 0 {
            message += &format!(" It has yet to get {}.", text::count(waiting, "message"));
        }
        Ok(WorkerResponse {
            messages: Some(messages),
            state: Some(state),
            outcome: self.caught_up(session.clone()).outcome(),
            ..WorkerResponse::about(found.id(), message)
        })
    }

    /// Hooks say nothing when a dialog opens or is dismissed, so a worker's screen has the last
    /// word.
    pub(super) fn observe(&self, found: &FoundSession) -> Observation {
        if found.is_over() {
            return Observation { state: State::Ended, screen: None };
        }
        let Some(worker) = &found.worker else {
            return Observation { state: found.session.state, screen: None };
        };
        let has_messages = !Workspace::of(self.config, &worker.id).messages().is_empty();
        let screen = match worker.process {
            Some(agent) => TmuxSession::of(self.config, &worker.id).look(agent, self.terminal).ok(),
            None => None,
        };
        let state = match (screen.as_ref().map(|screen| &screen.input), found.session.state) {
            (Some(InputArea::Dialog), _) => State::Waiting,
            (Some(InputArea::Box { busy: true, .. }), State::Waiting) => State::Working,
            (Some(InputArea::Box { draft: Some(_), .. } | InputArea::Unknown), State::Idle)
                if has_messages && worker.typed_at.is_none() =>
            {
                State::Waiting
            }
            (Some(InputArea::Box { .. }), State::Waiting) if has_reported(&found.session) => {
                State::Idle
            }
            (_, State::Idle | State::Ended) if has_messages || worker.typed_at.is_some() => {
                State::Working
            }
            (_, State::Ended) => State::Idle,
            (_, state) => state,
        };
        Observation { state, screen }
    }

    /// The session with all of its transcript read, as far as that can be done.
    pub(super) fn caught_up(&self, session: Session) -> Session {
        match self.read_transcript(&session) {
            Ok(current) => current.unwrap_or(session),
            Err(error) => {
                log::warn(error);
                session
            }
        }
    }

    fn read_transcript(&self, session: &Session) -> Result<Option<Session>> {
        catch_up::read_all(&self.store, self.config, session)?;
        if self.store.worker(&session.id)?.is_none() {
            catch_up::end_if_dead(&self.store, session)?;
        }
        self.store.session(&session.id)
    }

    /// The hook tells of an answer, abridged, a moment before the transcript holds it whole.
    fn conversation(&self, session: &Session, since: Timestamp) -> Result<String> {
        let (turns, unwritten) = loop {
            let session = self.caught_up(session.clone());
            let turns = self.store.messages(&session.id, 0, u32::MAX)?;
            let last = turns
                .last()
                .filter(|turn| turn.speaker == Speaker::Agent)
                .map(|turn| abridged(&turn.text).line(100));
            let unwritten = session
                .local
                .pending
                .answer()
                .filter(|answer| last != Some(answer.line(100)))
                .cloned();
            if unwritten.is_none()
                || session.local.updated_at.0.abs_diff(Timestamp::now().0) > TRANSCRIPT_LAG_MS
            {
                break (turns, unwritten);
            }
            thread::sleep(Duration::from_millis(50));
        };
        let mut messages = Vec::new();
        for turn in turns {
            if turn.at.is_none_or(|at| at >= since) {
                messages.push(format_message(turn.speaker, turn.at, &turn.text));
            }
        }
        if let Some(answer) = unwritten
            && session.last_heartbeat >= since
        {
            messages.push(format_message(Speaker::Agent, Some(session.last_heartbeat), &answer));
        }
        Ok(messages.join("\n\n"))
    }
}

fn format_message(speaker: Speaker, at: Option<Timestamp>, text: &str) -> String {
    let role = if speaker == Speaker::Agent { "assistant" } else { "user" };
    match at {
        Some(at) => format!("[{role} {at}]\n{text}"),
        None => format!("[{role}]\n{text}"),
    }
}
