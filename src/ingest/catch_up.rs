//! Brings sessions up to date that no hook has told us about: the dead, and those with unread
//! lines.

use std::time::Instant;

use anyhow::Result;

use crate::config::Config;
use crate::continuity::supersede::supersede;
use crate::continuity::threads::{MAX_OFFERED, MAX_RUNNING};
use crate::continuity::{review, status};
use crate::git;
use crate::host::database;
use crate::host::transcript::{self, FileKind};
use crate::ingest::queue;
use crate::ingest::reread::reread;
use crate::ingest::subagents::unread_bytes;
use crate::ingest::transcript::{TranscriptSource, ingest};
use crate::log;
use crate::memory::{self, Admitted, checkouts, sessions};
use crate::model::project::{Project, ProjectKey};
use crate::model::session::{Session, State};
use crate::platform::process::Process;
use crate::store::{self, Scope, Store};
use crate::time::Timestamp;

/// What a hook reads itself. More is left to `process-turn`.
const MAX_INLINE_BYTES: u64 = 4 << 20;
const MAX_READ_RUNNING: usize = 50;

/// Reads the session's transcript to its end, however long that takes.
pub fn read_all(store: &Store, config: &Config, session: &Session) -> Result<()> {
    checkouts::follow(store, &git::project_named(config, &session.project, None))?;
    read_lines(store, config, session)?;
    supersede(store, config, &session.id)
}

/// The session that a prefix names, with all that its transcript and git have to add. A store that
/// cannot be written to gives it as it is.
pub fn find_current(store: &Store, config: &Config, prefix: &str) -> Result<Session> {
    let session = store.find_session(prefix)?;
    store.briefly(|store| read_missing(store, config, &session))?.unwrap_or_else(log::warn);
    store.find_session(session.id.as_str())
}

/// Reads what a project's running sessions have done in the turn under way, as far as the store can
/// be written to.
pub fn read_running(store: &Store, config: &Config, project: &Project) -> Result<()> {
    for session in store.running_sessions(&memory::scope(store, project)?, MAX_READ_RUNNING)? {
        store.briefly(|store| read_unread(store, config, &session))?.unwrap_or_else(log::warn);
    }
    Ok(())
}

/// Reads what the running sessions of all projects have written. No hook tells of a refusal, nor in
/// every host of an error.
pub fn read_live(store: &Store, config: &Config, now: Timestamp) -> Result<()> {
    for session in status::candidates(store, config, now)? {
        // A file that has shrunk may come back whole, and is left for a hook or `import` to judge.
        let size = session.local.transcript.as_deref().and_then(transcript::size);
        let read = store.cursor(&session.id)?.bytes;
        let Some(unread) = size.and_then(|size| size.checked_sub(read)) else { continue };
        match read_or_queue(store, config, &session) {
            Err(error) if store::is_locked(&error) => return Err(error),
            result => result.unwrap_or_else(log::warn),
        }
        if unread >= MAX_INLINE_BYTES {
            queue::wake(config)?;
        }
    }
    Ok(())
}

fn read_missing(store: &Store, config: &Config, session: &Session) -> Result<()> {
    read_unread(store, config, session)?;
    end_if_dead(store, session)?;
    review::one_thread(store, config, session)
}

fn read_unread(store: &Store, config: &Config, session: &Session) -> Result<()> {
    reread(store, config, &session.id)?;
    // A file that has shrunk may come back whole, and is left for a hook or `import` to judge.
    let size = session.local.transcript.as_deref().and_then(transcript::size);
    if size >= Some(store.cursor(&session.id)?.bytes) && unread_bytes(store, session)? > 0 {
        read_all(store, config, session)?;
    }
    Ok(())
}

/// Returns whether anything was said in them.
fn read_lines(store: &Store, config: &Config, session: &Session) -> Result<bool> {
    let (Some(path), Some(host)) = (&session.local.transcript, session.host) else {
        return Ok(false);
    };
    let Some(project) = Admitted::of_session(config, session) else { return Ok(false) };
    let extractor = session.local.extractor.as_ref().filter(|_| !FileKind::OfSubagent.fits(path));
    ingest(
        store,
        &TranscriptSource {
            session: &session.id,
            host,
            path,
            project: &project,
            extractor,
            config,
        },
        false,
        |stored| stored,
    )
}

/// Reads what is new if that is little, else queues it.
pub fn read_or_queue(store: &Store, config: &Config, session: &Session) -> Result<()> {
    match unread_bytes(store, session)? {
        0 => Ok(()),
        1..MAX_INLINE_BYTES if read_lines(store, config, session)? => {
            supersede(store, config, &session.id)
        }
        1..MAX_INLINE_BYTES => Ok(()),
        _ => store.queue(&session.id),
    }
}

/// Catches up on the sessions that a briefing may name, for as long as there is time.
pub fn read_project(
    store: &Store,
    config: &Config,
    project: &Project,
    until: Instant,
) -> Result<()> {
    let scope = memory::scope(store, project)?;
    let mut sessions = store.running_sessions(&scope, MAX_RUNNING)?;
    for recent in store.recent_sessions(&scope, MAX_OFFERED)? {
        if sessions.iter().all(|known| known.id != recent.id) {
            sessions.push(recent);
        }
    }
    // One that was killed in a folder above may have been at work here.
    let above = Scope::of(project.root.ancestors().skip(1).map(ProjectKey::of_dir).collect());
    let mut killed = store.running_sessions(&above, MAX_RUNNING)?;
    killed.retain(|session| session.process.is_some_and(Process::is_dead));
    sessions.append(&mut killed);
    for session in &sessions {
        if Instant::now() >= until {
            break;
        }
        match read_or_queue(store, config, session) {
            Ok(()) => {}
            Err(error) if store::is_locked(&error) => return Err(error),
            Err(error) => log::warn(error),
        }
        end_if_dead(store, session)?;
    }
    Ok(())
}

/// Ends the session if its host's process is gone, or is a service that has finished with it.
pub fn end_if_dead(store: &Store, session: &Session) -> Result<()> {
    if session.state == State::Ended
        || session.remote
        || !(session.process.is_some_and(Process::is_dead) || database::is_idle_in_service(session))
    {
        return Ok(());
    }
    store.write(|store| {
        // It may have been resumed meanwhile.
        let is_same_run = |stored: &Session| {
            stored.process == session.process && stored.prompted_at == session.prompted_at
        };
        match store.session(&session.id)?.filter(is_same_run) {
            Some(stored) => sessions::set_state(store, stored, State::Ended).map(drop),
            None => Ok(()),
        }
    })
}
