//! Gives a hook's one answer: the real one, or a failure's when it panics or runs out of time.

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::{Hook, failure};
use crate::config::Config;
use crate::host::event::Dialect;
use crate::host::reply::Reply;
use crate::ingest::{missed, queue, spool};
use crate::log;
use crate::model::session::update::SessionUpdate;
use crate::store;
use crate::text::redact::Redacted;

pub struct Responder {
    hook: Hook,
    strict: bool,
    state: Mutex<ResponderState>,
}

#[derive(Default)]
struct ResponderState {
    config: Option<Arc<Config>>,
    dialect: Option<Dialect>,
    /// An update that the store has not taken. It is spooled if the hook ends that way.
    unsaved: Option<SessionUpdate>,
    /// Something that went wrong without stopping the hook.
    warning: Option<anyhow::Error>,
    /// Only a migration makes that take long.
    is_opening_store: bool,
    answered: Option<u8>,
}

impl Responder {
    pub fn new(hook: Hook, strict: bool) -> Self {
        Self { hook, strict, state: Mutex::default() }
    }

    pub fn set_config(&self, config: &Arc<Config>) {
        self.state().config = Some(config.clone());
    }

    pub fn set_dialect(&self, dialect: Dialect) {
        self.state().dialect = Some(dialect);
    }

    pub fn set_unsaved(&self, update: Option<SessionUpdate>) {
        self.state().unsaved = update;
    }

    pub fn set_warning(&self, error: anyhow::Error) {
        self.state().warning.get_or_insert(error);
    }

    pub fn while_opening_store<T>(&self, open: impl FnOnce() -> T) -> T {
        self.state().is_opening_store = true;
        let opened = open();
        self.state().is_opening_store = false;
        opened
    }

    pub fn answer_panics(self: &Arc<Self>) {
        let responder = self.clone();
        std::panic::set_hook(Box::new(move |panic| {
            // A panic while answering holds the lock, and has nothing more to say.
            let can_answer = responder.state.try_lock().is_ok();
            let code = if can_answer {
                responder.answer(Err(anyhow!("{panic}; please report this bug")))
            } else {
                0
            };
            std::process::exit(code.into());
        }));
    }

    /// Answers a little before the deadline, which is to hold for the whole process.
    pub fn answer_by(self: &Arc<Self>, started: Instant, span: Duration) {
        let responder = self.clone();
        let watchdog = move || {
            std::thread::sleep(span.mul_f64(0.92).saturating_sub(started.elapsed()));
            let advice = if responder.hand_over_migration() {
                "the store is being upgraded in the background"
            } else {
                "ORION_DEADLINE_MS raises that"
            };
            let error = anyhow!("it reached its deadline of {} ms; {advice}", span.as_millis());
            std::process::exit(responder.answer(Err(error)).into());
        };
        if let Err(error) = std::thread::Builder::new().stack_size(256 << 10).spawn(watchdog) {
            log::warn(format_args!("running without a deadline: {error}"));
        }
    }

    /// A migration is rolled back when the hook ends, so the drainer, which has no deadline, does it
    /// again. Returns whether one was under way.
    fn hand_over_migration(&self) -> bool {
        let state = self.state();
        let Some(config) = state.config.as_ref().filter(|_| state.is_opening_store) else {
            return false;
        };
        queue::wake(config).map_err(log::warn).is_ok()
    }

    pub fn finish(&self, result: Result<Reply>) -> ExitCode {
        self.answer(result).into()
    }

    fn answer(&self, result: Result<Reply>) -> u8 {
        let mut state = self.state();
        if let Some(code) = state.answered {
            return code;
        }
        let (mut reply, error) = match result {
            Ok(reply) => (reply, state.warning.take()),
            Err(error) => (Reply::default(), Some(state.warning.take().unwrap_or(error))),
        };
        let mut cause =
            error.as_ref().map(|error| Redacted::new(&format!("{error:#}")).to_string());
        if let (Some(config), Some(update)) = (&state.config, &state.unsaved) {
            let fate = match spool::keep(config, update) {
                Ok(()) => "the event is kept for later".into(),
                Err(error) => {
                    missed::note(config, &update.session);
                    format!("{error:#}")
                }
            };
            cause = cause.map(|cause| format!("{cause}; {fate}"));
            reply.registered = if self.hook == Hook::SessionRegister {
                Some(update.session.clone())
            } else {
                None
            };
        }
        if let Some(cause) = &cause {
            log::warn(format_args!("{}: {cause}", self.hook));
            if reply.message.is_empty() {
                reply.message = format!("{} failed: {cause}", self.hook);
            }
        }
        if let Some(config) = &state.config {
            self.track_store_failure(config, error.as_ref(), &mut reply);
        } else if self.hook == Hook::SessionStartContinuity {
            // Without settings there is no log, so the person is told at each start.
            reply.notice = cause.as_ref().map(|why| format!("orion-hook is not recording: {why}."));
        }
        reply.error = cause;
        let unknown = Dialect::without_payload("", None, self.hook);
        if let Some(text) = reply.render(state.dialect.as_ref().unwrap_or(&unknown)) {
            // A host that has gone away cannot be told so.
            let _ = io::stdout().write_all(format!("{text}\n").as_bytes());
        }
        *state.answered.insert(u8::from(self.strict && error.is_some()))
    }

    /// The start hook tells the person of a failing store. The others leave a note for it.
    fn track_store_failure(
        &self,
        config: &Config,
        error: Option<&anyhow::Error>,
        reply: &mut Reply,
    ) {
        let cause = match error {
            Some(error) if store::is_failing(error) => Some(error.to_string()),
            _ => None,
        };
        if self.hook == Hook::SessionStartContinuity {
            reply.continuation.get_or_insert(None);
            if let Some(failure) = failure::announce(config, cause) {
                reply.notice = Some(match reply.notice.take() {
                    Some(notice) => format!("{notice} {failure}"),
                    None => failure,
                });
            }
        } else if let Some(cause) = cause {
            failure::note(config, &cause);
        }
    }

    fn state(&self) -> MutexGuard<'_, ResponderState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
