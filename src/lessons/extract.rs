//! Has the model read the turns that wait for it. Calls take a lock of their own, so there is one
//! at a time and none holds up the reading of transcripts.

use std::path::PathBuf;

use anyhow::Result;

use crate::config::{Config, ModelExtractor};
use crate::git;
use crate::lessons::extractor::answer::{self, ModelAnswer, QuotedLesson, Rating};
use crate::lessons::extractor::excerpt::{self, Excerpt};
use crate::lessons::extractor::{self, prompt};
use crate::lessons::learn::{self, Sighting};
use crate::log;
use crate::model::learning::Learning;
use crate::model::project::Project;
use crate::model::session::entry::Speaker;
use crate::model::session::{Session, SessionId, State};
use crate::platform::files::Lock;
use crate::store::{Counter, Extraction, Item, Scope, Store, StoredTurn};
use crate::text::redact::Redacted;
use crate::text::terms::Terms;
use crate::time::Timestamp;

pub const MAX_ATTEMPTS: u32 = 5;
/// Smaller transcripts are scripts' and subagents'. Their turns wait, in case the session goes on.
const MIN_TRANSCRIPT_BYTES: u64 = 10 << 10;
const MAX_KNOWN: usize = 10;
const MAX_SHOWN: usize = 20;
const MIN_ID_PREFIX: usize = 8;
/// Enough lines to hold the earlier context.
const CONTEXT_LINES: u32 = 400;

fn lock_file(config: &Config) -> PathBuf {
    config.home.join("extractor.lock")
}

/// Whether a call could be made now.
pub fn is_due(store: &Store, config: &Config) -> Result<bool> {
    Ok(ExtractionRun { store, config, failed: Vec::new() }.next()?.is_some())
}

/// Makes every call that is due, trying a failing session once. Unless `wait` is set, it leaves
/// that to a process that is already doing so, which looks again after it lets go of the lock.
/// Returns whether it did anything.
pub fn extract(store: &Store, config: &Config, wait: bool) -> Result<bool> {
    let mut attempted = false;
    let mut run = ExtractionRun { store, config, failed: Vec::new() };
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
    failed: Vec<SessionId>,
}

impl ExtractionRun<'_> {
    fn next(&self) -> Result<Option<DueCall>> {
        for extraction in self.store.extractions()? {
            let Some(settings) = extraction.settings.revealed(self.config) else { continue };
            let Some(session) = self.store.session(&extraction.session)? else { continue };
            let is_small = self.store.cursor(&session.id)?.bytes < MIN_TRANSCRIPT_BYTES;
            if is_small && session.state == State::Ended {
                self.store.advance_extraction(&session.id, extraction.due_line)?;
            } else if !is_small
                && !self.failed.contains(&session.id)
                && calls_today(self.store)? < settings.daily_calls.into()
            {
                return Ok(Some(DueCall { extraction, settings }));
            }
        }
        Ok(None)
    }

    fn attempt(&mut self, extraction: &Extraction, settings: &ModelExtractor) -> Result<()> {
        let (store, id) = (self.store, &extraction.session);
        let Some(session) = store.session(id)? else { return Ok(()) };
        let excerpt = self.excerpt(&session, extraction)?;
        if excerpt.turns.is_empty() {
            return store.advance_extraction(id, excerpt.until);
        }
        let project = git::project_of(self.config, &session);
        let prompt = self.prompt(&project, extraction, &excerpt)?;
        // Counted first, so that the cap holds even if this process is killed during each call.
        store.count(Counter::ModelCalls, &project.key, 1, Timestamp::now())?;
        let output = extractor::ask(settings, &prompt, &self.config.home);
        match output.and_then(|output| answer::read(&output, &excerpt)) {
            Ok(answer) => store.write(|store| {
                if store.session(id)?.is_some() {
                    save_answer(store, &project, id, answer)?;
                }
                store.advance_extraction(id, excerpt.until)
            }),
            Err(error) if extraction.attempts + 1 >= MAX_ATTEMPTS => {
                log::warn(format_args!(
                    "gave up on some turns of session {} after {MAX_ATTEMPTS} tries: {error:#}",
                    id.short()
                ));
                self.failed.push(id.clone());
                store.advance_extraction(id, excerpt.until)
            }
            Err(error) => {
                log::warn(format_args!("{error:#}; it will be tried again"));
                self.failed.push(id.clone());
                store.fail_extraction(id, &Redacted::new(&format!("{error:#}")))
            }
        }
    }

    fn excerpt(&self, session: &Session, extraction: &Extraction) -> Result<Excerpt> {
        let mut turns = self.store.turns(&session.id, extraction.read_line, extraction.due_line)?;
        // Stop often fires before the answer is in the transcript.
        if let Some(text) = session.local.pending.answer()
            && let Some(last) =
                turns.last().filter(|last| !last.text.ends_with(crate::text::tail(text, 40)))
            && extraction.due_line == self.store.cursor(&session.id)?.lines
        {
            turns.push(StoredTurn { speaker: Speaker::Agent, text: text.clone(), ..last.clone() });
        }
        Ok(Excerpt::first_of(turns, extraction.due_line))
    }

    fn prompt(
        &self,
        project: &Project,
        extraction: &Extraction,
        excerpt: &Excerpt,
    ) -> Result<String> {
        let (store, id) = (self.store, &extraction.session);
        let earlier = store.turns(
            id,
            extraction.read_line.saturating_sub(CONTEXT_LINES),
            extraction.read_line,
        )?;
        let typed: Vec<&str> = excerpt
            .turns
            .iter()
            .filter(|turn| turn.speaker == Speaker::Person)
            .map(|turn| &*turn.text)
            .collect();
        let known = learn::nearest(
            store,
            &store.scope(project)?,
            &Terms::without_stop_words(&typed.join("\n")).distinct(),
            MAX_KNOWN,
        )?;
        let mut shown: Vec<Learning> = Vec::new();
        let unrated = store
            .shown(id)?
            .into_iter()
            .rev()
            .filter(|item| item.kind == Item::Learning && item.rating.is_none());
        for item in unrated.take(MAX_SHOWN) {
            shown.extend(store.learning(&item.id.parse()?)?);
        }
        Ok(prompt::build(excerpt, &excerpt::context(&earlier), &known, &shown))
    }
}

fn save_answer(
    store: &Store,
    project: &Project,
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
            learn::rate(store, Some(session), &item.id, score)?;
        }
    }
    Ok(())
}
