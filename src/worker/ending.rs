//! Ending a worker, and clearing away all that it had.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::keeper::has_reported;
use super::request::Answer;
use super::tmux::Terminal;
use super::workspace::Workspace;
use super::{Caller, LOCAL, Workers, events};
use crate::config::WORKER_VARIABLE;
use crate::host;
use crate::model::session::{Session, State};
use crate::platform::process::Process;
use crate::store::{Event, Listener, Worker};
use crate::text;
use crate::text::redact::Redacted;
use crate::time::{MINUTE, Timestamp};

const POLL: Duration = Duration::from_millis(20);
/// How long processes get to act on each signal, once the grace period is over.
const SIGNAL_PATIENCE: Duration = Duration::from_secs(1);
const MAX_LAST_WORDS: usize = 1000;

impl Workers<'_> {
    /// The keeper does the work, so it gets done even if the caller dies or is the worker itself.
    pub(super) fn end(&self, caller: &Caller, worker: &Worker) -> Result<Answer> {
        let (id, grace) = (&worker.id, self.config.workers.grace);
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
            self.tend()?;
        }
        workspace.remove()?;
        let session = self.store.session(&worker.session)?;
        let what = if worker.ended_at.is_none() {
            "The worker has ended"
        } else {
            "The worker had already ended"
        };
        let message = session
            .as_ref()
            .map_or(format!("{what}."), |session| events::ending(session, what).to_string());
        let outcome = session.as_ref().and_then(Session::outcome);
        Ok(Answer {
            state: Some(State::Ended),
            outcome,
            ..Answer::about(id, message + &never_got(unsent))
        })
    }

    /// For the holder of the worker's lock. Each step is safe to repeat after a crash.
    pub(super) fn clear_away(&self, worker: &Worker) -> Result<()> {
        let (workspace, terminal) =
            (Workspace::of(self.config, &worker.id), Terminal::of(self.config, &worker.id));
        if worker.ended_at.is_some() {
            return workspace.remove();
        }
        let session = self.store.session(&worker.session).ok().flatten();
        let unreported = session.as_ref().is_some_and(|session| !has_reported(session));
        let last_words = unreported.then(|| terminal.history().ok()).flatten().map(|screen| {
            let lines: Vec<&str> =
                screen.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
            format!(
                " Its screen showed:\n{}",
                text::tail(&Redacted::new(&lines.join("\n")), MAX_LAST_WORDS)
            )
        });
        stop_processes(worker, session.and_then(|session| session.process), &terminal);
        let ended = self.store.write(|store| {
            // It may have moved to a new session meanwhile, and a person may run that one elsewhere.
            let id =
                store.worker(&worker.id)?.map_or(worker.session.clone(), |worker| worker.session);
            let Some(session) = store.session(&id)?.filter(|session| !host::is_alive(&session))
            else {
                return Ok(None);
            };
            let session = Session { state: State::Ended, ..session };
            store.save_session(&session).map(|()| Some(session))
        })?;
        let ended = ended.map(|session| self.caught_up(session));
        let (event, what) = if worker.end_by.is_some() {
            (Event::Ended, "It was ended")
        } else {
            (Event::Died, "It has died")
        };
        let told =
            ended.map_or(format!("{what}."), |session| events::ending(&session, what).to_string());
        let told = told + &never_got(workspace.messages().len()) + &last_words.unwrap_or_default();
        self.store.write(|store| {
            events::raise(store, &worker.id, event, &Redacted::assembled(told), 0)?;
            store.remove_listeners_of(&worker.id)?;
            store.remove_listener(&Listener::local(&worker.id))?;
            store.update_worker(&worker.id, |worker| worker.ended_at = Some(Timestamp::now()))
        })?;
        workspace.remove()
    }
}

fn never_got(messages: usize) -> String {
    if messages == 0 {
        String::new()
    } else {
        format!(" It never got {}.", text::count(messages, "message"))
    }
}

/// The agent is asked with SIGTERM, which unlike a typed command works mid-turn and answers no dialog.
/// `host` differs from the worker's process where a wrapper starts the agent.
fn stop_processes(worker: &Worker, host: Option<Process>, terminal: &Terminal) {
    let mut family = Family {
        mark: format!("{WORKER_VARIABLE}={}", worker.id),
        members: worker.process.map(Process::with_its_session).unwrap_or_default(),
    };
    family.refresh();
    // A session that a person has resumed elsewhere names a process that is not ours to end.
    if let Some(agent) = host.filter(|host| family.members.contains(host)).or(worker.process) {
        agent.terminate();
        while agent.is_alive() && worker.end_by.is_some_and(|end| Timestamp::now() < end) {
            thread::sleep(POLL);
        }
    }
    family.refresh();
    terminal.close();
    for stop in [Process::terminate, Process::kill, Process::kill] {
        let deadline = Instant::now() + SIGNAL_PATIENCE;
        for process in &family.members {
            stop(*process);
        }
        while family.members.iter().any(|process| process.is_alive()) && Instant::now() < deadline {
            thread::sleep(POLL);
        }
        family.refresh();
    }
}

/// A worker's living processes: those of its terminal, those that carry its mark in their environment,
/// and all descendants.
struct Family {
    mark: String,
    members: Vec<Process>,
}

impl Family {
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
