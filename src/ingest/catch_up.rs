//! Brings sessions up to date that no hook has told us about: the dead, and those with unread
//! lines.

use anyhow::Result;

use crate::config::Config;
use crate::continuity::supersede::supersede;
use crate::git;
use crate::host;
use crate::host::transcript;
use crate::ingest::transcript::{Source, ingest};
use crate::model::session::{Session, State};
use crate::store::Store;

/// What a hook reads itself. More is left to `process-turn`.
const MAX_INLINE_BYTES: u64 = 4 << 20;

/// Reads the session's transcript to its end, however long that takes.
pub fn read_all(store: &Store, config: &Config, session: &Session) -> Result<()> {
    read_lines(store, config, session)?;
    supersede(store, config, &session.id)
}

/// Returns whether anything was said in them.
fn read_lines(store: &Store, config: &Config, session: &Session) -> Result<bool> {
    let (Some(path), Some(host)) = (&session.local.transcript, session.host) else {
        return Ok(false);
    };
    let project = git::project_of(config, session);
    let extractor = session.local.extractor.as_ref().filter(|_| !transcript::is_subagents(path));
    ingest(
        store,
        &Source { session: &session.id, host, path, project: &project, extractor },
        false,
        |stored| stored,
    )
}

/// Reads what is new if that is little, else queues it.
pub fn read_or_queue(store: &Store, config: &Config, session: &Session) -> Result<()> {
    let Some(file) = session.local.transcript.as_ref().and_then(|path| path.metadata().ok()) else {
        return Ok(());
    };
    let read = store.cursor(&session.id)?.bytes;
    match file.len().checked_sub(read).unwrap_or(file.len()) {
        0 => Ok(()),
        1..MAX_INLINE_BYTES if read_lines(store, config, session)? => {
            supersede(store, config, &session.id)
        }
        1..MAX_INLINE_BYTES => Ok(()),
        _ => store.queue(&session.id),
    }
}

/// Ends the session if its host's process is gone.
pub fn end_if_dead(store: &Store, session: &Session) -> Result<()> {
    if session.state == State::Ended
        || session.remote
        || session.process.is_none()
        || host::is_alive(&session)
    {
        return Ok(());
    }
    store.write(|store| {
        // It may have been resumed meanwhile.
        match store.session(&session.id)?.filter(|stored| stored.process == session.process) {
            Some(stored) => store.save_session(&Session { state: State::Ended, ..stored }),
            None => Ok(()),
        }
    })
}
