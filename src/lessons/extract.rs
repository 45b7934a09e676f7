//! Has the model read the turns that wait for it. Calls take a lock of their own, so there is one
//! at a time and none holds up the reading of transcripts.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use crate::config::{Config, ModelExtractor};
use crate::lessons::curate;
use crate::lessons::extractor;
use crate::lessons::extractor::answer::{self, ModelAnswer, QuotedLesson, Rating};
use crate::lessons::extractor::failure::Unavailable;
use crate::lessons::extractor::request::{self, Request};
use crate::lessons::learn::{self, Sighting};
use crate::log;
use crate::memory::{Admitted, sessions};
use crate::model::session::review::{Ending, TurnId};
use crate::model::session::{Session, SessionId, State};
use crate::platform::files::Lock;
use crate::store::{Counter, Extraction, Item, Scope, Store};
use crate::text::redact::Redacted;
use crate::time::Timestamp;

pub const MAX_ATTEMPTS: u32 = 5;
/// How long no call is made in the background after the model was unavailable.
pub const PAUSE: Duration = Duration::from_mins(15);
/// Smaller transcripts are scripts' and subagents'. Their turns wait, in case the session goes on.
const MIN_TRANSCRIPT_BYTES: u64 = 10 << 10;
const MIN_ID_PREFIX: usize = 8;

fn lock_file(config: &Config) -> PathBuf {
    config.home.join("extractor.lock")
}

/// Whether a call could be made now.
pub fn is_due(store: &Store, config: &Config) -> Result<bool> {
    Ok(ExtractionRun::new(store, config, true).next()?.is_some())
}

/// Makes every call that is due, trying a failing session once. Unless `wait` is set, it leaves
/// that to a process that is already doing so, which looks again after it lets go of the lock.
/// Returns whether it did anything.
pub fn extract(store: &Store, config: &Config, wait: bool) -> Result<bool> {
    let mut attempted = false;
    let mut run = ExtractionRun::new(store, config, !wait);
    while run.next()?.is_some() || (wait && Lock::try_take(&lock_file(config))?.is_none()) {
        let lock = if wait {
            Some(Lock::wait(&lock_file(config))?)
        } else {
            Lock::try_take(&lock_file(config))?
        };
        let Some(_lock) = lock else { break };
        while let Some(DueCall { extraction, settings }) = run.next()? {
            run.attempt(&extraction, &settings)?;
            attempted = true;
        }
    }
    Ok(attempted)
}

pub fn calls_today(store: &Store) -> Result<i64> {
    store.total(Counter::ModelCalls, &Scope::ALL, Timestamp::now())
}

/// A call to the model that could be made now.
struct DueCall {
    extraction: Extraction,
    settings: ModelExtractor,
}

struct ExtractionRun<'a> {
    store: &'a Store,
    config: &'a Config,
    /// It leaves a turn that is still running for later, so that one call covers all of it. It
    /// also waits out a pause.
    is_patient: bool,
    /// The sessions that failed in this run, or whose turn is still running.
    skipped: Vec<SessionId>,
    /// The model was unavailable in this run.
    is_refused: bool,
}

impl<'a> ExtractionRun<'a> {
    fn new(store: &'a Store, config: &'a Config, is_patient: bool) -> Self {
        Self { store, config, is_patient, skipped: Vec::new(), is_refused: false }
    }

    fn must_wait(&self) -> Result<bool> {
        let now = Timestamp::now();
        Ok(self.is_refused
            || (self.is_patient && self.store.was_model_unavailable(now - PAUSE, now)?))
    }

    fn next(&self) -> Result<Option<DueCall>> {
        let waiting = self.store.extractions()?;
        if waiting.is_empty() || self.must_wait()? {
            return Ok(None);
        }
        for extraction in waiting {
            let Some(settings) = extraction.settings.revealed(self.config) else { continue };
            let Some(session) = self.store.session(&extraction.session)? else { continue };
            let is_small = self.store.cursor(&session.id)?.bytes < MIN_TRANSCRIPT_BYTES;
            if is_small && session.state == State::Ended {
                self.store.advance_extraction(&session.id, extraction.due_line)?;
            } else if !is_small
                && !self.skipped.contains(&session.id)
                && calls_today(self.store)? < settings.daily_calls.into()
            {
                return Ok(Some(DueCall { extraction, settings }));
            }
        }
        Ok(None)
    }

    fn attempt(&mut self, extraction: &Extraction, settings: &ModelExtractor) -> Result<()> {
        let (store, id) = (self.store, &extraction.session);
        let request = store.read(|store| Request::of(store, extraction, self.is_patient))?;
        let Some(Request { session, excerpt, turn }) = request else {
            self.skipped.push(id.clone());
            return Ok(());
        };
        if excerpt.turns.is_empty() {
            return store.advance_extraction(id, excerpt.until);
        }
        let Some(project) = Admitted::of_session(self.config, &session) else {
            return store.advance_extraction(id, extraction.due_line);
        };
        let prompt = request::prompt(store, &project, &session, extraction, &excerpt)?;
        // Counted first, so that the cap holds even if this process is killed during each call.
        let called_at = Timestamp::now();
        store.count(Counter::ModelCalls, &project.key, 1, called_at)?;
        let output = extractor::ask(settings, &project, &prompt);
        match output.and_then(|output| answer::read(&output, &excerpt)) {
            Ok(answer) => store.write(|store| {
                if let Some(session) = store.session(id)? {
                    if let (Some(turn), Some(ending)) = (turn, answer.ending.clone()) {
                        save_ending(store, &project, session, turn, ending)?;
                    }
                    save_answer(store, &project, id, answer)?;
                }
                store.advance_extraction(id, excerpt.until)
            }),
            Err(error) if error.is::<Unavailable>() => {
                log::warn(format_args!("{error:#}; the turns wait"));
                self.is_refused = true;
                // It cost nothing, and must not use up the day's calls.
                store.uncount(Counter::ModelCalls, &project.key, called_at)?;
                store.postpone_extraction(id, &Redacted::new(&error.to_string()), Timestamp::now())
            }
            Err(error) if extraction.attempts + 1 >= MAX_ATTEMPTS => {
                log::warn(format_args!(
                    "gave up on some turns of session {} after {MAX_ATTEMPTS} tries: {error:#}",
                    id.short()
                ));
                self.skipped.push(id.clone());
                store.advance_extraction(id, excerpt.until)
            }
            Err(error) => {
                log::warn(format_args!("{error:#}; it will be tried again"));
                self.skipped.push(id.clone());
                store.fail_extraction(id, &Redacted::new(&format!("{error:#}")))
            }
        }
    }
}

fn save_ending(
    store: &Store,
    project: &Admitted,
    mut session: Session,
    turn: TurnId,
    ending: Ending,
) -> Result<()> {
    let state = store.transcript_state(&session.id)?.unwrap_or_default();
    session.take_review(turn, ending, &state, project);
    sessions::save(store, project, &session)
}

fn save_answer(
    store: &Store,
    project: &Admitted,
    session: &SessionId,
    answer: ModelAnswer,
) -> Result<()> {
    for QuotedLesson { lesson, turn } in answer.lessons {
        learn::learn(
            store,
            lesson,
            Sighting::in_turn(project, session, turn.line, turn.uid.as_deref(), turn.at),
        )?;
    }
    let shown = store.shown(session)?;
    for Rating { id_prefix, score } in answer.ratings {
        if id_prefix.len() < MIN_ID_PREFIX {
            continue;
        }
        let item = shown
            .iter()
            .find(|item| item.kind == Item::Learning && item.id.starts_with(&id_prefix));
        if let Some(item) = item
            && store.learning(&item.id.parse()?)?.is_some()
        {
            curate::rate(store, project.config(), Some(session), &item.id, score)?;
        }
    }
    Ok(())
}
