//! Has a model read what a person typed in a project, in batches, and suggests the rules it finds.

mod messages;
mod prompt;

use anyhow::{Context, Result};

use super::extractor::{self, answer, failure::Unavailable};
use super::learn::{self, Sighting};
use crate::config::ModelExtractor;
use crate::log;
use crate::memory::related::Related;
use crate::memory::{self, Admitted, learnings};
use crate::model::learning::{LearningId, Lesson};
use crate::platform::files::Lock;
use crate::store::{Counter, Store};
use crate::text;
use crate::time::Timestamp;
use messages::{Message, Place};

const BATCH_TOKENS: usize = 6000;
/// A guess at what a call costs beside its task and messages: the schema, the rules found so far
/// and the answer.
const TOKENS_BESIDE: usize = 1000;
/// A batch takes the model longer than a turn does.
const TIMEOUTS_A_BATCH: u32 = 3;

/// The work that is left in a project. There is one at a time, so that nothing is paid for twice.
pub struct Discovery<'a> {
    store: &'a Store,
    project: &'a Admitted<'a>,
    batches: Vec<Vec<Message>>,
    _lock: Lock,
}

impl<'a> Discovery<'a> {
    /// Calls no model.
    pub fn plan(store: &'a Store, project: &'a Admitted<'a>) -> Result<Self> {
        let _lock = Lock::try_take(&project.config().home.join("discover.lock"))?
            .context("another `learnings discover` is running; wait for it to end")?;
        let batches = in_batches(store.read(|store| messages::unread(store, project))?);
        Ok(Self { store, project, batches, _lock })
    }

    pub fn calls(&self) -> usize {
        self.batches.len()
    }

    pub fn messages(&self) -> usize {
        self.batches.iter().map(Vec::len).sum()
    }

    pub fn tokens(&self) -> usize {
        let prompts = self.batches.iter().map(|batch| prompt::build(batch, &[]));
        prompts.map(|prompt| text::tokens(&prompt) + TOKENS_BESIDE).sum()
    }

    /// Each batch is saved as it is answered, and `progress` is told how many messages are read.
    /// One that fails stays unread. It does not hold up the others, unless the next fails too.
    pub fn run(self, model: &ModelExtractor, mut progress: impl FnMut(usize)) -> Result<()> {
        let model = ModelExtractor { timeout: model.timeout * TIMEOUTS_A_BATCH, ..model.clone() };
        let (mut found, mut read) = (Vec::new(), 0);
        let (mut result, mut has_just_failed) = (Ok(()), false);
        for batch in &self.batches {
            match self.read(&model, batch, &mut found) {
                Ok(()) => {
                    has_just_failed = false;
                    read += batch.len();
                    progress(read);
                }
                Err(error) if has_just_failed || error.is::<Unavailable>() => return Err(error),
                Err(error) => {
                    has_just_failed = true;
                    std::mem::replace(&mut result, Err(error)).unwrap_or_else(log::warn);
                }
            }
        }
        result
    }

    fn read(
        &self,
        model: &ModelExtractor,
        batch: &[Message],
        found: &mut Vec<String>,
    ) -> Result<()> {
        self.store.count(Counter::ModelCalls, &self.project.key, 1, Timestamp::now())?;
        let output = extractor::ask(model, self.project, &prompt::build(batch, found))?;
        let lessons = answer::lessons(&output)?;
        self.store.write(|store| {
            for (lesson, quote) in lessons {
                let sources = messages::quoted(batch, &quote);
                for place in sources.iter().flat_map(|message| &message.places) {
                    self.suggest(Lesson { suggested: true, ..lesson.clone() }, place)?;
                }
                let rule = lesson.content.to_string();
                if !sources.is_empty() && !found.contains(&rule) {
                    found.push(rule);
                }
            }
            for place in batch.iter().flat_map(|message| &message.places) {
                store.sight(&place.mark)?;
            }
            Ok(())
        })
    }

    /// A session counts once for a rule, however often it was said there.
    fn suggest(&self, lesson: Lesson, Place { session, turn, .. }: &Place) -> Result<()> {
        let (store, project) = (self.store, self.project);
        // It may have been forgotten during the call.
        if store.session(session)?.is_none() {
            return Ok(());
        }
        let said_here = |id: &LearningId| text::fingerprint(format!("said in\n{session}\n{id}"));
        let seen = Sighting::in_turn(project, session, turn.line, turn.uid.as_deref(), turn.at);
        let new = learn::new_learning(lesson.clone(), seen);
        let same = Related::to(store, &memory::scope(store, project)?, &new)?.same;
        let mut ids: Vec<_> = same.into_iter().map(|known| known.id).collect();
        ids.push(learnings::id_in(store, &new.project_key, &new.content)?);
        let mut is_first = true;
        for id in &ids {
            is_first &= store.sight(&said_here(id))?;
        }
        if is_first {
            learn::learn(store, lesson, seen)?;
        }
        Ok(())
    }
}

/// Whether `discover` has yet to be mentioned to the person. It is true once.
pub fn claim_mention(store: &Store) -> Result<bool> {
    store.sight(&text::fingerprint("discover was mentioned"))
}

fn in_batches(messages: Vec<Message>) -> Vec<Vec<Message>> {
    let mut batches: Vec<Vec<Message>> = Vec::new();
    let mut room = 0;
    for message in messages {
        let tokens = text::tokens(&message.text) + 1;
        match batches.last_mut() {
            Some(batch) if tokens <= room => batch.push(message),
            _ => {
                batches.push(vec![message]);
                room = BATCH_TOKENS;
            }
        }
        room = room.saturating_sub(tokens);
    }
    batches
}
