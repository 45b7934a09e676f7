//! Closes the threads that a session has taken up.

use anyhow::Result;

use crate::config::Config;
use crate::git;
use crate::host;
use crate::model::session::entry::Speaker;
use crate::model::session::succession::{self, Successor};
use crate::model::session::transcript_state::{Phase, TranscriptState};
use crate::model::session::{Closure, Outcome, Session, SessionId};
use crate::store::{Filter, Item, Store};
use crate::time::{DAY, Timestamp};

const MAX_THREADS: usize = 30;
const MAX_AGE_DAYS: u32 = 60;
const MAX_PROMPTS: usize = 50;

/// Safe to repeat, so it need not share a transaction with the reading that it follows.
pub fn supersede(store: &Store, config: &Config, id: &SessionId) -> Result<()> {
    let Some(later) = store.session(id)?.filter(|later| !later.remote) else { return Ok(()) };
    let project = git::project_of(config, &later);
    let span = later.started_at - DAY * MAX_AGE_DAYS..=later.last_heartbeat;
    let mut threads =
        store.recent_open_sessions(&store.scope(&project)?, Filter::All, span, MAX_THREADS)?;
    threads.retain(|thread| thread.id != later.id && !host::is_alive(&thread));
    if threads.is_empty() {
        return Ok(());
    }
    let digest = store.transcript_state(id)?;
    if digest.is_none() && later.outcome() == Some(Outcome::Completed) {
        // Without a transcript, the only evidence is that the very same task was completed.
        let task =
            |session: &Session| session.working_on.text.as_ref().map(|title| title.to_lowercase());
        threads.retain(|thread| {
            thread.last_heartbeat <= later.started_at && task(thread) == task(&later)
        });
        return threads.iter().try_for_each(|thread| hand_over(store, thread, id));
    }
    let Some(digest) = digest.filter(has_done_something) else { return Ok(()) };
    let prompts = store.first_turns(id, Speaker::Person, MAX_PROMPTS)?;
    let files = digest.files.iter().map(|file| project.relative(file));
    let successor = Successor::new(&prompts, files, digest.turn.calls > 0);
    let offered: Vec<String> = store
        .shown(id)?
        .into_iter()
        .filter(|shown| shown.kind == Item::Session)
        .map(|shown| shown.id)
        .collect();
    // Shared files are weak evidence, and an unfinished session under another title would hide the thread's.
    let can_replace_by_files =
        !digest.files.is_empty() && (successor.goes_on || !later.has_open_work());
    let files_of = |thread: &Session| {
        let elsewhere =
            (thread.project != project.dir).then(|| git::project_at(config, &thread.project));
        let files = store.transcript_state(&thread.id)?.unwrap_or_default().files;
        let project = elsewhere.as_ref().unwrap_or(&project);
        anyhow::Ok(succession::telling_files(files.iter().map(|file| project.relative(file))))
    };
    // "Address the review comments" is other work on another branch.
    let is_parallel = |thread: &Session| {
        let branches = thread.branch.as_ref().zip(later.branch.as_ref());
        anyhow::Ok(
            branches.is_some_and(|(a, b)| a != b)
                && successor.has_only_other_files(&files_of(thread)?),
        )
    };
    for thread in threads {
        let takes_up =
            if thread.last_heartbeat > later.started_at || thread.started_at == later.started_at {
                // Only a fork, which starts with copied lines, can begin before the thread stopped.
                digest.lineage.is_some()
                    && store
                        .transcript_state(&thread.id)?
                        .is_some_and(|theirs| theirs.lineage == digest.lineage)
                    && store.goes_beyond(id, &thread.id)?
            } else {
                let title = thread.working_on.text.as_deref().unwrap_or_default();
                (successor.has_subject(title) && !is_parallel(&thread)?)
                    || (successor.only_went_on
                        && digest.turn.calls > 0
                        && offered == [thread.id.as_str()])
                    || (can_replace_by_files && successor.has_files(&files_of(&thread)?, title))
            };
        if takes_up {
            hand_over(store, &thread, id)?;
        }
    }
    Ok(())
}

/// A prompt that was never answered has taken nothing over.
fn has_done_something(digest: &TranscriptState) -> bool {
    !digest.files.is_empty()
        || !matches!(digest.turn.phase, Phase::Unstarted | Phase::Asked | Phase::Failed)
}

fn hand_over(store: &Store, seen: &Session, to: &SessionId) -> Result<()> {
    store.write(|store| {
        let (Some(mut thread), Some(mut later)) = (store.session(&seen.id)?, store.session(to)?)
        else {
            return Ok(());
        };
        if thread != *seen {
            return Ok(()); // It was resumed or closed meanwhile.
        }
        thread.closure = Some(Closure { at: Timestamp::now(), successor: Some(to.clone()) });
        store.save_session(&thread)?;
        // Without a title the later session could never be a thread, and the work would be lost.
        if later.working_on.text.is_none() {
            later.working_on.derive(thread.working_on.text);
            store.save_session(&later)?;
        }
        Ok(())
    })
}
