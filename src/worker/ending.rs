//! Ending a worker, and clearing away all that it had.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::keeper::has_reported;
use super::request::WorkerResponse;
use super::tmux::TmuxSession;
use super::workspace::Workspace;
use super::{Caller, LOCAL, Workers, events};
use crate::config::WORKER_VARIABLE;
use crate::host;
use crate::memory::sessions;
use crate::model::session::{Session, State};
use crate::platform::process::Process;
use crate::store::{Listener, NotificationKind, Worker};
use crate::text;
use crate::text::redact::Redacted;
use crate::time::{MINUTE, Timestamp};

const POLL: Duration = Duration::from_millis(20);
/// How long processes get to act on each signal, once the grace period is over.
const SIGNAL_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_SCREEN_CHARS: usize = 1000;

impl Workers<'_> {
    /// The keeper does the work, so it gets done even if the caller dies or is the worker itself.
    pub(super) fn end(&self, caller: &Caller, worker: &Worker) -> Result<WorkerResponse> {
        let id = &worker.id;
        let grace = self.config.workers.grace;
        let workspace = Workspace::of(self.config, id);
        let unsent = workspace.messages().len();
        self.store.write(|store| {
            if store.worker(id)?.is_some_and(|worker| worker.ended_at.is_none()) {
                store.set_muted(id, &caller.listener, true)?;
                store.update_worker(id, |worker| {
                    worker.end_by = worker.end_by.or(Some(Timestamp::now() + grace))
                })?;
            }
            store.drop_notifications(&caller.listener, LOCAL, id)
        })?;
        let deadline = Instant::now() + grace + MINUTE;
        while self.store.worker(id)?.is_some_and(|worker| worker.ended_at.is_none()) {
            ensure!(
                Instant::now() < deadline,
                "worker {id} is still being ended; see {}",
                self.config.log_file().display()
            );
            thread::sleep(POLL);
            self.supervise()?;
        }
        workspace.remove()?;
        let session = self.store.session(&worker.session)?;
        let what = if worker.ended_at.is_none() {
            "The worker has ended"
        } else {
            "The worker had already ended"
        };
        let message = describe_end(session.as_ref(), what);
        let outcome = session.as_ref().and_then(Session::outcome);
        Ok(WorkerResponse {
            state: Some(State::Ended),
            outcome,
            ..WorkerResponse::about(id, message + &describe_unsent(unsent))
        })
    }

    /// For the holder of the worker's lock. Each step is safe to repeat after a crash.
    pub(super) fn clean_up(&self, worker: &Worker) -> Result<()> {
        let workspace = Workspace::of(self.config, &worker.id);
        let tmux = TmuxSession::of(self.config, &worker.id);
        if worker.ended_at.is_some() {
            return workspace.remove();
        }
        let session = self.store.session(&worker.session).ok().flatten();
        let screen_note = match &session {
            Some(session) if !has_reported(session) => describe_screen(&tmux),
            _ => String::new(),
        };
        stop_processes(worker, session.and_then(|session| session.process), &tmux);
        let ended = self.store.write(|store| {
            // It may have moved to a new session meanwhile, and a person may run that one
            // elsewhere.
            let id = match store.worker(&worker.id)? {
                Some(current) => current.session,
                None => worker.session.clone(),
            };
            let Some(session) = store.session(&id)? else { return Ok(None) };
            if host::is_alive(&session) {
                return Ok(None);
            }
            sessions::set_state(store, session, State::Ended).map(Some)
        })?;
        let ended = ended.map(|session| self.caught_up(session));
        let (event, what) = if worker.end_by.is_some() {
            (NotificationKind::Ended, "It was ended")
        } else {
            (NotificationKind::Died, "It has died")
        };
        let mut message = describe_end(ended.as_ref(), what);
        message += &describe_unsent(workspace.messages().len());
        message += &screen_note;
        self.store.write(|store| {
            events::raise(store, &worker.id, event, &Redacted::assembled(message), 0)?;
            store.remove_listeners_of(&worker.id)?;
            store.remove_listener(&Listener::local(&worker.id))?;
            store.update_worker(&worker.id, |worker| worker.ended_at = Some(Timestamp::now()))
        })?;
        workspace.remove()
    }
}

fn describe_end(session: Option<&Session>, what: &str) -> String {
    match session {
        Some(session) => events::ending(session, what).to_string(),
        None => format!("{what}."),
    }
}

/// The end of what the worker showed, which may say why it did not start.
fn describe_screen(tmux: &TmuxSession) -> String {
    let Ok(screen) = tmux.history() else { return String::new() };
    let lines: Vec<&str> =
        screen.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
    let shown = Redacted::new(&lines.join("\n"));
    format!(" Its screen showed:\n{}", text::tail(&shown, MAX_SCREEN_CHARS))
}

fn describe_unsent(messages: usize) -> String {
    if messages == 0 {
        String::new()
    } else {
        format!(" It never got {}.", text::count(messages, "message"))
    }
}

/// The agent is asked with SIGTERM, which unlike a typed command works mid-turn and answers no
/// dialog. `host` differs from the worker's process where a wrapper starts the agent.
fn stop_processes(worker: &Worker, host: Option<Process>, tmux: &TmuxSession) {
    let mut tree = ProcessTree {
        mark: format!("{WORKER_VARIABLE}={}", worker.id),
        members: worker.process.map(Process::with_its_session).unwrap_or_default(),
    };
    tree.refresh();
    // A session that a person has resumed elsewhere names a process that is not ours to end.
    if let Some(agent) = host.filter(|host| tree.members.contains(host)).or(worker.process) {
        agent.terminate();
        while agent.is_alive() && worker.end_by.is_some_and(|end| Timestamp::now() < end) {
            thread::sleep(POLL);
        }
    }
    tree.refresh();
    tmux.close();
    for stop in [Process::terminate, Process::kill, Process::kill] {
        let deadline = Instant::now() + SIGNAL_TIMEOUT;
        for process in &tree.members {
            stop(*process);
        }
        while tree.members.iter().any(|process| process.is_alive()) && Instant::now() < deadline {
            thread::sleep(POLL);
        }
        tree.refresh();
    }
}

/// A worker's living processes: those of its terminal, those that carry its mark in their
/// environment, and all descendants.
struct ProcessTree {
    mark: String,
    members: Vec<Process>,
}

impl ProcessTree {
    fn refresh(&mut self) {
        let all = Process::all();
        let mut members = Vec::new();
        for listed in &all {
            if self.members.contains(&listed.process) || listed.process.has_variable(&self.mark) {
                members.push(listed.process);
            }
        }
        let mut visited = 0;
        while let Some(parent) = members.get(visited).copied() {
            for listed in &all {
                if listed.parent_pid == parent.pid && !members.contains(&listed.process) {
                    members.push(listed.process);
                }
            }
            visited += 1;
        }
        members.retain(|process| process.pid != std::process::id());
        self.members = members;
    }
}
