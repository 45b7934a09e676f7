//! Worker sessions: real agents in a private tmux server, which other agents start, hear and end.
//!
//! A tool call writes to the store and the worker's folder, and returns. One keeper process a
//! worker does whatever takes time, so that no step depends on the caller staying alive.

mod ending;
pub mod events;
mod inspect;
mod keeper;
mod prompt;
pub mod relay;
pub mod request;
mod serve;
mod start;
mod tmux;
mod typist;
mod wait;
mod workspace;

use std::convert::Infallible;
use std::ffi::OsString;

use anyhow::{Context, Result, ensure};

use crate::config::{Config, inherited_environment, variable};
use crate::host::{self, terminal::Terminal};
use crate::ingest::caller::calling_session;
use crate::log;
use crate::model::session::{HostName, SessionId};
use crate::platform::process::Process;
use crate::platform::programs;
use crate::store::{Listener, Store};
use crate::text;
use crate::time::Timestamp;
use relay::Endpoint;
use request::{Computer, WorkerRequest, WorkerResponse};
use tmux::TmuxSession;
use workspace::Workspace;

/// What every computer calls itself.
pub const LOCAL: &str = "local";

/// The workers of this computer, and the way to those of others.
pub struct Workers<'a> {
    config: &'a Config,
    store: Store,
    /// The host that workers run.
    host: HostName,
    terminal: &'static Terminal,
}

#[derive(Clone, Debug)]
pub struct Caller {
    /// Its session on this computer, if it has one.
    pub session: Option<SessionId>,
    listener: Listener,
    /// How many workers deep it runs: 0 for a session that a person started.
    depth: u32,
}

impl Caller {
    pub fn name(&self) -> &str {
        &self.listener.id
    }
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
        let (host, terminal) = host::for_workers().context("no host can run as a worker")?;
        Ok(Self { config, store: Store::open(config)?, host, terminal })
    }

    /// Finds out which session, worker or outsider runs this process.
    pub fn caller(&self, outsider: Outsider, named: Option<&SessionId>) -> Result<Caller> {
        let mut id = None;
        let mut depth = 0;
        if let Some(inside) = &self.config.workers.inside
            && let Ok(inside) = inside.parse()
            && let Some(worker) = self.store.worker(&inside)?
        {
            id = Some(worker.id);
            depth = worker.depth;
        }
        let session = calling_session(&self.store, named)?;
        if let Some(session) = &session {
            id = Some(session.listener_name().clone());
            if let Some(worker) = self.store.worker(&session.id)? {
                id = Some(worker.id);
                depth = depth.max(worker.depth);
            }
        }
        let listener = match id {
            Some(id) => Listener::local(id),
            None => Listener::local(self.name_of_outsider(outsider)),
        };
        Ok(Caller { listener, depth, session: session.map(|session| session.id) })
    }

    fn name_of_outsider(&self, outsider: Outsider) -> String {
        if let Some(session) = variable(self.terminal.session_id_variable) {
            return session;
        }
        if let Some(session) = &self.config.workers.host_session {
            return session.clone();
        }
        match outsider {
            Outsider::Shell => "shell".into(),
            Outsider::Client => {
                let Process { pid, started, .. } = Process::parent();
                format!("client-{pid}-{started}")
            }
        }
    }

    /// The environment of a worker and of its keeper.
    fn environment(&self) -> Vec<(OsString, OsString)> {
        inherited_environment(&self.config.home, &host::session_variables())
    }

    /// Carries out a request here or on another computer.
    pub fn call(
        &self,
        caller: &Caller,
        computer: &str,
        request: WorkerRequest,
    ) -> Result<WorkerResponse> {
        let computer = computer.trim();
        if self.is_local(computer) {
            return self.serve(caller, request);
        }
        let endpoint = Endpoint::new(self.config)
            .with_context(|| format!("{computer:?} is not this computer"))?;
        self.check_message(&request)?;
        let silences =
            matches!(request, WorkerRequest::StopNotifications(_) | WorkerRequest::EndSession(_));
        let answer = relay::ask(&endpoint, computer, caller, request)?;
        if silences && let Some(session) = &answer.session_id {
            // What was already on its way must not turn up later.
            self.collect_notifications(&endpoint).unwrap_or_else(log::warn);
            self.store.drop_notifications(&caller.listener, computer, session)?;
        }
        Ok(answer)
    }

    fn collect_notifications(&self, endpoint: &Endpoint) -> Result<()> {
        relay::collect(&mut endpoint.connect()?, &self.store, None)
    }

    fn is_local(&self, computer: &str) -> bool {
        [LOCAL, "", &self.config.computer].contains(&computer)
    }

    pub fn list_computers(&self) -> Result<WorkerResponse> {
        let own = Computer {
            name: self.config.computer.clone(),
            last_seen: Timestamp::now().to_string(),
            local: true,
        };
        let mut computers = vec![own];
        let mut message = "Only this computer; set ORION_REDIS_URL to reach others.".into();
        if self.config.relay.url.is_some() {
            let online = relay::computers(&Endpoint::new(self.config)?)?;
            computers.extend(
                online.into_iter().filter(|computer| computer.name != self.config.computer),
            );
            message = format!("{} online.", text::count(computers.len(), "computer"));
        }
        Ok(WorkerResponse { computers: Some(computers), ..WorkerResponse::new(message) })
    }

    /// Replaces this process with a tmux client that shows the worker.
    pub fn attach(self, computer: &str, id: &str) -> Result<Infallible> {
        ensure!(
            self.is_local(computer),
            "a worker can be attached to only on its own computer; run this on {computer}"
        );
        let worker = self.find(None, id)?.running_worker()?;
        let mut tmux = TmuxSession::of(self.config, &worker.id).attach();
        drop(self);
        Err(programs::exec(&mut tmux)).context("cannot run tmux")
    }
}

/// Replaces this process, which tmux started, with the worker's agent.
pub fn launch(config: &Config, worker: &SessionId) -> Result<Infallible> {
    Workspace::of(config, worker).launch()
}
