//! Gives a hook's one answer: the real one, or a failure's when it panics or runs out of time.

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::{Hook, failure};
use crate::config::Config;
use crate::host::reply::{Dialect, Reply};
use crate::ingest::spool;
use crate::log;
use crate::model::session::update::SessionUpdate;
use crate::store;
use crate::text::redact::Redacted;

pub struct Responder {
    hook: Hook,
    strict: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    config: Option<Arc<Config>>,
    dialect: Option<Dialect>,
    /// A report that the store has not taken. It is spooled if the hook ends that way.
    unsaved: Option<SessionUpdate>,
    /// Something that went wrong without stopping the hook.
    setback: Option<anyhow::Error>,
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

    pub fn set_back(&self, error: anyhow::Error) {
        self.state().setback.get_or_insert(error);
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
        let watch = move || {
            std::thread::sleep(span.mul_f64(0.92).saturating_sub(started.elapsed()));
            let error = anyhow!(
                "it reached its deadline of {} ms; ORION_DEADLINE_MS raises that",
                span.as_millis()
            );
            std::process::exit(responder.answer(Err(error)).into());
        };
        if let Err(error) = std::thread::Builder::new().stack_size(256 << 10).spawn(watch) {
            log::warn(format_args!("running without a deadline: {error}"));
        }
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
            Ok(reply) => (reply, state.setback.take()),
            Err(error) => (Reply::default(), Some(state.setback.take().unwrap_or(error))),
        };
        let mut cause =
            error.as_ref().map(|error| Redacted::new(&format!("{error:#}")).to_string());
        if let (Some(config), Some(update)) = (&state.config, &state.unsaved) {
            let fate = spool::keep(config, update).map_or_else(
                |error| format!("{error:#}"),
                |()| "the event is kept for later".into(),
            );
            cause = cause.map(|cause| format!("{cause}; {fate}"));
            reply.registered =
                Some(update.session.clone()).filter(|_| self.hook == Hook::SessionRegister);
        }
        if let Some(cause) = &cause {
            log::warn(format_args!("{}: {cause}", self.hook));
            if reply.message.is_empty() {
                reply.message = format!("{} failed: {cause}", self.hook);
            }
        }
        if let Some(config) = &state.config {
            let of_store =
                error.as_ref().filter(|error| store::is_failing(error)).map(ToString::to_string);
            if self.hook == Hook::SessionStartContinuity {
                reply.continuation.get_or_insert(None);
                let notices: Vec<String> =
                    [reply.notice.take(), failure::announce(config, of_store)]
                        .into_iter()
                        .flatten()
                        .collect();
                reply.notice = Some(notices.join(" ")).filter(|notice| !notice.is_empty());
            } else if let Some(of_store) = of_store {
                failure::note(config, &of_store);
            }
        }
        reply.error = cause;
        let unknown = Dialect::without_payload("", None, self.hook.event());
        if let Some(text) =
            reply.render(state.dialect.as_ref().unwrap_or(&unknown), self.hook.is_lifecycle())
        {
            // A host that has gone away cannot be told so.
            let _ = io::stdout().write_all(format!("{text}\n").as_bytes());
        }
        *state.answered.insert(u8::from(self.strict && error.is_some()))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
