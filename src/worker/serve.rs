//! Carries out a request on this computer, within what its caller may do.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::prompt::Prompt;
use super::request::{Answer, Message, Request, Start};
use super::workspace::Workspace;
use super::{Caller, LOCAL, Workers};
use crate::git;
use crate::model::session::{Session, SessionId, State};
use crate::store::{Item, Worker};
use crate::text;

/// A session, and the worker that runs it if one does.
pub(super) struct Found {
    pub session: Session,
    pub worker: Option<Worker>,
}

impl Found {
    /// The name under which it is listened to.
    pub fn id(&self) -> &SessionId {
        self.worker.as_ref().map_or(&self.session.id, |worker| &worker.id)
    }

    pub fn is_over(&self) -> bool {
        match &self.worker {
            Some(worker) => !worker.is_running(),
            None => {
                self.session.state == State::Ended
                    || self.session.process.is_some_and(|host| !host.is_alive())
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
    pub(super) fn serve(&self, caller: &Caller, request: Request) -> Result<Answer> {
        self.check_message(&request)?;
        self.tend()?;
        let find = |id| self.find(Some(caller), id);
        match &request {
            Request::ListSessions => self.list(caller),
            Request::StartSession(start) => self.start(caller, start),
            Request::SendMessage(message) => self.send(caller, find(&message.session_id)?, message),
            Request::GetSessionData(read) => self.read(caller, &find(&read.session_id)?, read),
            Request::StopNotifications(target) => self.mute(caller, &find(&target.session_id)?),
            Request::EndSession(target) => self.end(caller, &find(&target.session_id)?.worker()?),
        }
    }

    pub(super) fn check_message(&self, request: &Request) -> Result<()> {
        let (Request::StartSession(Start { message, .. })
        | Request::SendMessage(Message { message, .. })) = request
        else {
            return Ok(());
        };
        let (bytes, limit) = (message.len(), self.config.workers.max_message_bytes);
        ensure!(
            bytes <= limit,
            "the message has {bytes} bytes and the limit is {limit}; put the text in a file and name that, \
             or raise ORION_WORKER_MESSAGE_BYTES"
        );
        ensure!(!text::without_controls(message).trim().is_empty(), "the message is empty");
        Ok(())
    }

    /// Takes an id or the start of one. Another computer is told nothing of what it may not see.
    pub(super) fn find(&self, caller: Option<&Caller>, id: &str) -> Result<Found> {
        let id = id.trim();
        let found =
            self.store.find_session(id).and_then(|session| self.found(session)).or_else(|error| {
                let mut named = self.store.live_workers()?;
                named.retain(|worker| worker.id.as_str() == id || worker.id.short() == id);
                named.pop().map_or(Err(error), |worker| self.found_worker(worker))
            });
        match caller {
            Some(caller) if caller.listener.computer.is_some() => match found {
                Ok(found) if self.may_see(caller, &found) => Ok(found),
                _ => {
                    bail!("no worker under ORION_RELAY_ROOTS has the id {id:?}; see list_sessions")
                }
            },
            _ => found,
        }
    }

    pub(super) fn found(&self, session: Session) -> Result<Found> {
        self.store
            .worker(&session.id)?
            .map_or(Ok(Found { session, worker: None }), |worker| self.found_worker(worker))
    }

    /// A worker whose session was forgotten can still be listed and ended.
    pub(super) fn found_worker(&self, worker: Worker) -> Result<Found> {
        let blank = || {
            let project = git::project_at(self.config, &worker.dir);
            Session::new(
                worker.session.clone(),
                crate::host::DEFAULT.name(),
                &project,
                &self.config.computer,
                worker.started_at,
            )
        };
        Ok(Found {
            session: self.store.session(&worker.session)?.unwrap_or_else(blank),
            worker: Some(worker),
        })
    }

    pub(super) fn may_see(&self, caller: &Caller, found: &Found) -> bool {
        caller.listener.computer.is_none()
            || found.worker.as_ref().is_some_and(|worker| self.is_shared(&worker.dir))
    }

    /// Whether a folder, with its links resolved, is open to other computers.
    pub(super) fn is_shared(&self, dir: &Path) -> bool {
        self.config
            .relay
            .roots
            .iter()
            .filter_map(|root| root.canonicalize().ok())
            .any(|root| dir.starts_with(root))
    }

    pub(super) fn sender(&self, caller: &Caller) -> String {
        format!(
            "{} on {}",
            caller.listener.id,
            caller.listener.computer.as_ref().unwrap_or(&self.config.computer)
        )
    }

    /// `wish` is the caller's `listen` argument.
    pub(super) fn listen(
        &self,
        caller: &Caller,
        target: &SessionId,
        wish: Option<bool>,
    ) -> Result<()> {
        let is_itself = caller.listener.computer.is_none() && caller.listener.id == target.as_str();
        match wish {
            _ if is_itself => Ok(()),
            None => self.store.add_listener(target, &caller.listener),
            Some(true) => self.store.set_muted(target, &caller.listener, false),
            Some(false) => Ok(()),
        }
    }

    fn send(&self, caller: &Caller, found: Found, message: &Message) -> Result<Answer> {
        let state = self.observe(&found).0;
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
                "Queued: the worker waits for a person, and gets it after that. get_session_data shows its screen."
            }
            State::Idle | State::Ended => "Sent.",
        };
        Ok(Answer::about(&worker.id, when))
    }

    pub(super) fn mute(&self, caller: &Caller, found: &Found) -> Result<Answer> {
        self.store.write(|store| {
            if !found.is_over() {
                store.set_muted(found.id(), &caller.listener, true)?;
            }
            store.drop_notifications(&caller.listener, LOCAL, found.id())
        })?;
        Ok(Answer::about(
            found.id(),
            "You will hear no more from this session. It is otherwise unaffected.",
        ))
    }
}
