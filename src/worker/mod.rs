//! Worker sessions: real agents in a private tmux server, which other agents start, hear and end.
//!
//! A tool call writes to the store and the worker's folder, and returns. One keeper process a worker
//! does whatever takes time, so that no step depends on the caller staying alive.

mod ending;
pub mod events;
mod inspect;
mod keeper;
mod prompt;
pub mod relay;
pub mod request;
mod screen;
mod serve;
mod start;
mod tmux;
mod typist;
mod wait;
mod workspace;

use std::convert::Infallible;

use anyhow::{Context, Result, ensure};

use crate::config::Config;
use crate::ingest::caller::calling_session;
use crate::log;
use crate::model::session::SessionId;
use crate::platform::process::Process;
use crate::platform::programs;
use crate::store::{Listener, Store};
use crate::time::Timestamp;
use relay::Endpoint;
use request::{Answer, Computer, Request};
use tmux::Terminal;
use workspace::Workspace;

/// What every computer calls itself.
pub const LOCAL: &str = "local";

pub struct Workers<'a> {
    config: &'a Config,
    store: Store,
}

#[derive(Clone, Debug)]
pub struct Caller {
    listener: Listener,
    /// How many workers deep it runs: 0 for a session that a person started.
    depth: u32,
}

/// Who calls, when no session does.
#[derive(Clone, Copy)]
pub enum Outsider {
    /// A person or a script. All of them share one set of notifications.
    Shell,
    /// An MCP client whose hooks have not run.
    Client,
}

impl<'a> Workers<'a> {
    pub fn open(config: &'a Config) -> Result<Self> {
        Ok(Self { config, store: Store::open(config)? })
    }

    pub fn caller(&self, outsider: Outsider) -> Result<Caller> {
        let settings = &self.config.workers;
        let session = calling_session(&self.store)?;
        let worker = |id: Option<SessionId>| id.map_or(Ok(None), |id| self.store.worker(&id));
        let own = worker(session.as_ref().map(|session| session.id.clone()))?;
        let session = session.map(|session| session.listener_name().clone());
        let around = worker(settings.inside.as_ref().and_then(|id| id.parse().ok()))?;
        let depth = own.iter().chain(&around).map(|worker| worker.depth).max().unwrap_or(0);
        let known = own.map(|worker| worker.id).or(session).or(around.map(|worker| worker.id));
        let id =
            known.map(|id| id.to_string()).or(settings.host_session.clone()).unwrap_or_else(|| {
                match outsider {
                    Outsider::Shell => "shell".into(),
                    Outsider::Client => {
                        let Process { pid, started } = Process::parent();
                        format!("client-{pid}-{started}")
                    }
                }
            });
        Ok(Caller { listener: Listener::local(id), depth })
    }

    /// Carries out a request here or on another computer.
    pub fn call(&self, caller: &Caller, computer: &str, request: Request) -> Result<Answer> {
        let computer = computer.trim();
        if self.is_local(computer) {
            return self.serve(caller, request);
        }
        let endpoint = Endpoint::new(self.config)
            .with_context(|| format!("{computer:?} is not this computer"))?;
        self.check_message(&request)?;
        let silences = matches!(request, Request::StopNotifications(_) | Request::EndSession(_));
        let answer = relay::ask(&endpoint, computer, caller, request)?;
        if let Some(session) = answer.session_id.as_ref().filter(|_| silences) {
            // What was already on its way must not turn up later.
            endpoint
                .connect()
                .and_then(|mut link| relay::collect(&mut link, &self.store, None))
                .unwrap_or_else(log::warn);
            self.store.drop_notifications(&caller.listener, computer, session)?;
        }
        Ok(answer)
    }

    fn is_local(&self, computer: &str) -> bool {
        [LOCAL, "", &self.config.computer].contains(&computer)
    }

    pub fn list_computers(&self) -> Result<Answer> {
        let own = Computer {
            name: self.config.computer.clone(),
            last_seen: Timestamp::now().to_string(),
            local: true,
        };
        let (mut computers, mut message) =
            (vec![own], "Only this computer; set ORION_REDIS_URL to reach others.".into());
        if self.config.relay.url.is_some() {
            let online = relay::computers(&Endpoint::new(self.config)?)?;
            computers.extend(
                online.into_iter().filter(|computer| computer.name != self.config.computer),
            );
            message = format!("{} online.", crate::text::count(computers.len(), "computer"));
        }
        Ok(Answer { computers: Some(computers), ..Answer::new(message) })
    }

    /// Replaces this process with a tmux client that shows the worker.
    pub fn attach(self, computer: &str, id: &str) -> Result<Infallible> {
        ensure!(
            self.is_local(computer),
            "a worker can be attached to only on its own computer; run this on {computer}"
        );
        let worker = self.find(None, id)?.running_worker()?;
        let mut tmux = Terminal::of(self.config, &worker.id).attach();
        drop(self);
        Err(programs::exec(&mut tmux)).context("cannot run tmux")
    }
}

/// Replaces this process, which tmux started, with the worker's agent.
pub fn launch(config: &Config, worker: &SessionId) -> Result<Infallible> {
    Workspace::of(config, worker).launch()
}
