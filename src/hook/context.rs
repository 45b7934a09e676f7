//! One run of a hook, and the steps that hooks share.

use std::cell::{Cell, OnceCell};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::Hook;
use super::responder::Responder;
use crate::config::{Config, ModelExtractor};
use crate::dispatch;
use crate::git::refs;
use crate::host::event::{Cause, HookEvent};
use crate::host::protocol::Notice;
use crate::host::transcript;
use crate::ingest::{queue, secrets, spool};
use crate::memory::{Admitted, checkouts};
use crate::model::project::Project;
use crate::model::session::update::{SessionUpdate, Transition};
use crate::model::session::wait::Dialog;
use crate::model::session::{Session, SessionId};
use crate::platform::process::Process;
use crate::store::{self, Note, Store};
use crate::tell::guards::Breach;
use crate::tell::{Fact, Listener, Message, Told, ledger};
use crate::text::redact::Secrets;
use crate::time::Timestamp;

/// A hook replays this many spooled events itself, and leaves the rest to `process-turn`.
const MAX_REPLAYED: usize = 20;
/// The hooks of one event run within this time, even one after another.
const SAME_EVENT_WITHIN: Duration = Duration::from_secs(30);

pub struct HookContext<'a> {
    pub hook: Hook,
    pub config: &'a Config,
    pub event: HookEvent,
    pub project: Admitted<'a>,
    pub now: Timestamp,
    pub deadline: Instant,
    /// The guard that the event's tool call breaks.
    pub breach: Option<Breach>,
    responder: &'a Responder,
    store: OnceCell<Store>,
    is_store_prepared: Cell<bool>,
    /// Set when the store is opened, if the session has moved here from another project.
    part: OnceCell<SessionId>,
    woke_drainer: Cell<bool>,
    is_locked_out: Cell<bool>,
}

impl<'a> HookContext<'a> {
    pub fn new(
        hook: Hook,
        config: &'a Config,
        event: HookEvent,
        project: Admitted<'a>,
        now: Timestamp,
        deadline: Instant,
        responder: &'a Responder,
    ) -> Self {
        let (store, part, woke_drainer, is_locked_out) = Default::default();
        Self {
            hook,
            config,
            event,
            project,
            now,
            deadline,
            breach: None,
            responder,
            store,
            is_store_prepared: Cell::new(false),
            part,
            woke_drainer,
            is_locked_out,
        }
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub fn store(&self) -> Result<&Store> {
        let store = self.store_to_read()?;
        if !self.is_store_prepared.replace(true) {
            self.warn_on_error(checkouts::follow_if_quick(store, &self.project));
            self.warn_on_error(self.note_database_url(store));
            if let Some(Some(part)) = self.warn_on_error(self.find_part(store)) {
                self.part.get_or_init(|| part);
            }
        }
        Ok(store)
    }

    /// Without the first steps of [`Self::store`], which may wait for the write lock.
    pub fn store_to_read(&self) -> Result<&Store> {
        if let Some(store) = self.store.get() {
            return Ok(store);
        }
        let open = || Store::open_within(self.config, self.time_left() / 2);
        let store = self.responder.while_opening_store(open)?;
        Ok(self.store.get_or_init(|| store))
    }

    /// The session that the event counts for. Ask after the store is open.
    pub fn session(&self) -> Option<&SessionId> {
        self.part.get().or(self.event.session.as_ref())
    }

    pub fn session_id(&self) -> Result<&SessionId> {
        self.session().context(
            "no session id was given; pass sessionId in the payload, --session-id or SESSION_ID",
        )
    }

    /// The update for a transition. From here on it is spooled if the hook ends before it is saved.
    pub fn update(&self, session: &SessionId, transition: Transition) -> SessionUpdate {
        let event = &self.event;
        let default_tips = match transition {
            Transition::Prompted | Transition::TurnEnded(_) => {
                refs::default_tips(self.config, &self.project)
            }
            _ => Vec::new(),
        };
        let mut update = SessionUpdate {
            session: session.clone(),
            host: event.host.name,
            project: Project::clone(&self.project),
            computer: self.config.computer.clone(),
            person: Some(self.config.person.clone()),
            process: event.process,
            scripted: event.scripted,
            transcript: event.transcript.clone(),
            transcript_bytes: event.transcript.as_deref().and_then(transcript::size).unwrap_or(0),
            at: event.at,
            made_at: self.now,
            dialog: match (&transition, &event.notice) {
                (Transition::Waiting(_), Notice::NeedsInput(_, dialog)) => {
                    Dialog { hook: Some(Process::identify(std::process::id())), ..dialog.clone() }
                }
                _ => Dialog::default(),
            },
            by_subagent: event.agent.is_some(),
            change: transition,
            awaits_agent: event.awaits_agent,
            with_clear: event.cause == Cause::Clear,
            default_tips,
            prompt: event.prompt.clone(),
            stated: event.stated.clone(),
            extractor: self.config.extractor.as_ref().map(ModelExtractor::concealed),
            part_of: None,
            secrets: event.secrets.clone(),
        };
        let has_text = !update.texts().is_empty();
        update.remove(&event.secrets);
        self.responder.set_unsaved(Some(update.clone()));
        if has_text {
            let secrets = self.known_secrets(session);
            update.remove(&secrets);
            update.secrets = secrets;
            self.responder.set_unsaved(Some(update.clone()));
        }
        update
    }

    /// From every place that can be read, since the spool must not get a secret either.
    fn known_secrets(&self, session: &SessionId) -> Secrets {
        let stored = self.store().and_then(|store| {
            let id = self.part.get().unwrap_or(session);
            Ok((store.secrets(id)?, store.cursor(id)?.bytes))
        });
        let (mut known, read_bytes) = stored.unwrap_or_default();
        known.merge(&spool::secrets(self.config, session));
        known.merge(&self.event.secrets);
        if let Some(path) = &self.event.transcript {
            secrets::add_unread(&mut known, self.event.host, path, read_bytes);
        }
        known
    }

    /// Records a transition, or has it spooled. Returns the session; none if it was forgotten.
    pub fn record(&self, session: &SessionId, transition: Transition) -> Result<Option<Session>> {
        self.save(&self.update(session, transition))
    }

    pub fn save(&self, update: &SessionUpdate) -> Result<Option<Session>> {
        let store = self.store()?;
        let spooled = !spool::waiting(self.config).is_empty();
        if spooled {
            dispatch::replay_spool(store, self.config, MAX_REPLAYED)?;
        }
        let session = match self.part.get() {
            Some(part) => {
                let (session, part_of) = (part.clone(), self.event.session.clone());
                dispatch::publish(
                    store,
                    self.config,
                    &SessionUpdate { session, part_of, ..update.clone() },
                )?
            }
            None => dispatch::publish(store, self.config, update)?,
        };
        self.responder.set_unsaved(None);
        self.warn_on_error(self.note_for_app(store, &update.session));
        if spooled {
            self.warn_on_error(self.wake_drainer());
        }
        Ok(session)
    }

    pub fn wake_drainer(&self) -> Result<()> {
        queue::wake(self.config)?;
        self.woke_drainer.set(true);
        Ok(())
    }

    /// For a step whose failure is logged, but does not keep the hook from answering.
    pub fn warn_on_error<T>(&self, result: Result<T>) -> Option<T> {
        if result.as_ref().is_err_and(store::is_locked) {
            self.is_locked_out.set(true);
        }
        result.map_err(|error| self.responder.set_warning(error)).ok()
    }

    pub fn listener(&self) -> Result<Listener<'_>> {
        let anyone =
            Listener::new(self.store()?, self.config, &self.project, self.event.host, self.now)?;
        Ok(Listener { session: self.session(), agent: self.event.agent.as_deref(), ..anyone })
    }

    /// The message's text, if it has any and this hook is the one to say it. It is said even if the
    /// ledger cannot be written to.
    pub fn say(&self, listener: &Listener, message: Message) -> Option<String> {
        let told = message.finish()?;
        if self.is_locked_out.get() {
            return Some(told.text);
        }
        let is_first = listener.store.write(|_| {
            // Commands that run side by side often fail alike.
            for fact in told.facts.iter().filter(|fact| matches!(fact, Fact::Fix { .. })) {
                if listener.has_heard(fact)? {
                    return Ok(false);
                }
            }
            if self.was_told_meanwhile(listener, &told)? || !self.is_first_to_answer()? {
                return Ok(false);
            }
            ledger::enter(listener, self.hook, &told).map(|()| true)
        });
        (self.warn_on_error(is_first) != Some(false)).then_some(told.text)
    }

    /// Of hooks that run side by side, one tells what is owed after a compaction.
    fn was_told_meanwhile(&self, listener: &Listener, told: &Told) -> Result<bool> {
        let is_late = told.facts.contains(&Fact::Compaction) && !self.hook.is_at_start();
        Ok(is_late && !listener.store.has_note(self.session_id()?, Note::Compacted)?)
    }

    /// Whether a write has waited in vain. A second wait would use up the hook's time.
    pub fn is_locked_out(&self) -> bool {
        self.is_locked_out.get()
    }

    /// A host may run one hook from several settings files, and only one of them is to speak.
    fn is_first_to_answer(&self) -> Result<bool> {
        let HookEvent { session: Some(id), cause, prompt, tool, agent, entry, .. } = &self.event
        else {
            return Ok(true);
        };
        let event = format!("{} {cause:?} {prompt:?} {tool:?} {agent:?}", self.hook);
        let since = self.now - SAME_EVENT_WITHIN;
        self.store()?.claim_answer(id, &event, entry, since, self.now)
    }
}

impl Drop for HookContext<'_> {
    fn drop(&mut self) {
        if let Some(store) = self.store.take() {
            store.leave_open(self.woke_drainer.get());
        }
    }
}
