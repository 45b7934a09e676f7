//! Carries out a request on this computer, within what its caller may do.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::prompt::Prompt;
use super::request::{SendParams, StartParams, WorkerRequest, WorkerResponse};
use super::workspace::Workspace;
use super::{Caller, LOCAL, Workers};
use crate::git;
use crate::model::session::{Session, SessionId, State};
use crate::platform::process::Process;
use crate::store::{Item, Worker};
use crate::text;

/// A session, and the worker that runs it if one does.
pub(super) struct FoundSession {
    pub session: Session,
    pub worker: Option<Worker>,
}

impl FoundSession {
    /// The name under which it is listened to.
    pub fn id(&self) -> &SessionId {
        match &self.worker {
            Some(worker) => &worker.id,
            None => &self.session.id,
        }
    }

    pub fn is_over(&self) -> bool {
        match &self.worker {
            Some(worker) => !worker.is_running(),
            None => {
                self.session.state == State::Ended
                    || self.session.process.is_some_and(Process::is_dead)
            }
        }
    }

    pub fn worker(self) -> Result<Worker> {
        let id = self.session.id;
        self.worker.with_context(|| {
            format!(
                "session {id} is not a worker: orion-hook did not start it, so it leaves it alone"
            )
        })
    }

    pub fn running_worker(self) -> Result<Worker> {
        let worker = self.worker()?;
        let id = &worker.id;
        ensure!(
            worker.is_running() && worker.end_by.is_none(),
            "worker {id} has ended; start another with continue_from"
        );
        Ok(worker)
    }
}

impl Workers<'_> {
    pub(super) fn serve(&self, caller: &Caller, request: WorkerRequest) -> Result<WorkerResponse> {
        self.check_message(&request)?;
        self.supervise()?;
        match &request {
            WorkerRequest::ListSessions => self.list(caller),
            WorkerRequest::StartSession(start) => self.start(caller, start),
            WorkerRequest::SendMessage(message) => {
                self.send(caller, self.find(Some(caller), &message.session_id)?, message)
            }
            WorkerRequest::GetSessionData(read) => {
                self.read(caller, &self.find(Some(caller), &read.session_id)?, read)
            }
            WorkerRequest::StopNotifications(target) => {
                self.mute(caller, &self.find(Some(caller), &target.session_id)?)
            }
            WorkerRequest::EndSession(target) => {
                self.end(caller, &self.find(Some(caller), &target.session_id)?.worker()?)
            }
        }
    }

    pub(super) fn check_message(&self, request: &WorkerRequest) -> Result<()> {
        let (WorkerRequest::StartSession(StartParams { message, .. })
        | WorkerRequest::SendMessage(SendParams { message, .. })) = request
        else {
            return Ok(());
        };
        let bytes = message.len();
        let limit = self.config.workers.max_message_bytes;
        ensure!(
            bytes <= limit,
            "the message has {bytes} bytes and the limit is {limit}; put the text in a file and \
             name that, or raise ORION_WORKER_MESSAGE_BYTES"
        );
        ensure!(!text::without_controls(message).trim().is_empty(), "the message is empty");
        Ok(())
    }

    /// Takes an id or the start of one. Another computer is told nothing of what it may not see.
    pub(super) fn find(&self, caller: Option<&Caller>, id: &str) -> Result<FoundSession> {
        let id = id.trim();
        let found = self.find_by_id(id);
        let Some(caller) = caller else { return found };
        if caller.listener.computer.is_none() {
            return found;
        }
        match found {
            Ok(found) if self.may_see(caller, &found) => Ok(found),
            _ => bail!("no worker under ORION_RELAY_ROOTS has the id {id:?}; see list_sessions"),
        }
    }

    fn find_by_id(&self, id: &str) -> Result<FoundSession> {
        let found = self.store.find_session(id).and_then(|session| self.found(session));
        if found.is_err() {
            for worker in self.store.live_workers()?.into_iter().rev() {
                if worker.id.as_str() == id || worker.id.short() == id {
                    return self.found_worker(worker);
                }
            }
        }
        found
    }

    pub(super) fn found(&self, session: Session) -> Result<FoundSession> {
        match self.store.worker(&session.id)? {
            Some(worker) => self.found_worker(worker),
            None => Ok(FoundSession { session, worker: None }),
        }
    }

    /// A worker whose session was forgotten can still be listed and ended.
    pub(super) fn found_worker(&self, worker: Worker) -> Result<FoundSession> {
        let session = match self.store.session(&worker.session)? {
            Some(session) => session,
            None => {
                let project = git::project_at(self.config, &worker.dir);
                let id = worker.session.clone();
                Session::new(id, self.host, &project, &self.config.computer, worker.started_at)
            }
        };
        Ok(FoundSession { session, worker: Some(worker) })
    }

    pub(super) fn may_see(&self, caller: &Caller, found: &FoundSession) -> bool {
        caller.listener.computer.is_none()
            || found.worker.as_ref().is_some_and(|worker| self.is_shared(&worker.dir))
    }

    /// Whether a folder, with its links resolved, is open to other computers.
    pub(super) fn is_shared(&self, dir: &Path) -> bool {
        for root in &self.config.relay.roots {
            if let Ok(root) = dunce::canonicalize(root)
                && dir.starts_with(root)
            {
                return true;
            }
        }
        false
    }

    pub(super) fn sender(&self, caller: &Caller) -> String {
        format!(
            "{} on {}",
            caller.listener.id,
            caller.listener.computer.as_ref().unwrap_or(&self.config.computer)
        )
    }

    /// `listen` is the tool's argument of that name.
    pub(super) fn listen(
        &self,
        caller: &Caller,
        target: &SessionId,
        listen: Option<bool>,
    ) -> Result<()> {
        let is_itself = caller.listener.computer.is_none() && caller.listener.id == target.as_str();
        match listen {
            _ if is_itself => Ok(()),
            None => self.store.add_listener(target, &caller.listener),
            Some(true) => self.store.set_muted(target, &caller.listener, false),
            Some(false) => Ok(()),
        }
    }

    fn send(
        &self,
        caller: &Caller,
        found: FoundSession,
        message: &SendParams,
    ) -> Result<WorkerResponse> {
        let state = self.observe(&found).state;
        let worker = found.running_worker()?;
        ensure!(
            !self.store.is_forgotten(Item::Session, worker.session.as_str())?,
            "worker {}'s session was forgotten, so it cannot be heard; end it, and start another",
            worker.id
        );
        self.listen(caller, &worker.id, message.listen)?;
        Workspace::of(self.config, &worker.id)
            .add_message(&Prompt::message(&self.sender(caller), &message.message))?;
        let when = match state {
            State::Working => "Queued: the worker is busy, and gets it when its turn ends.",
            State::Waiting => {
                "Queued: the worker waits for a person, and gets it after that. get_session_data \
                 shows its screen."
            }
            State::Idle | State::Ended | State::Other(_) => "Sent.",
        };
        Ok(WorkerResponse::about(&worker.id, when))
    }

    pub(super) fn mute(&self, caller: &Caller, found: &FoundSession) -> Result<WorkerResponse> {
        self.store.write(|store| {
            if !found.is_over() {
                store.set_muted(found.id(), &caller.listener, true)?;
            }
            store.drop_notifications(&caller.listener, LOCAL, found.id())
        })?;
        Ok(WorkerResponse::about(
            found.id(),
            "You will hear no more from this session. It is otherwise unaffected.",
        ))
    }
}
