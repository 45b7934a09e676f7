//! Transcripts that a host keeps in a SQLite database.
//!
//! Such a transcript has the path `<database>/<session id>`. Its lines are made from the rows as
//! they are read, so no copy of a host's history is ever written.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

use super::ALL;
use crate::model::session::{Session, State};
use crate::platform::process::Process;
use crate::time::Timestamp;

/// What each line counts as in offsets and sizes, so that a size is known without reading the rows.
pub const LINE_BYTES: u64 = 1024;

const SQLITE_HEADER: &[u8; 16] = b"SQLite format 3\0";

/// One host's open database.
pub trait Database {
    /// The ids of the sessions, without those of subagents.
    fn sessions(&self) -> io::Result<Vec<String>>;

    /// When the session's last turn ended. None while it or a subagent works, and where `host`, its
    /// process, ends when the person leaves.
    fn idle_since(&self, session: &str, host: Process) -> Option<Timestamp>;

    /// Fails with `NotFound` if there is no such session.
    fn transcript(self: Box<Self>, session: &str) -> io::Result<Box<dyn RowLines>>;
}

/// A session's rows as lines of JSON, numbered from 0. Like a file's, they must only be added to,
/// so they end before the first row that may still change.
pub trait RowLines {
    fn count(&self) -> u64;

    /// Names a line. It changes if earlier rows are deleted or added.
    fn key(&self, index: u64) -> String;

    fn line(&mut self, index: u64) -> io::Result<Vec<u8>>;

    /// Whether the person has undone turns, or has gone on since `last_read`. Lines that are missing
    /// were then taken back.
    fn has_gone_back(&self, last_read: Option<Timestamp>) -> bool;
}

/// See [`RowLines::has_gone_back`]. False for a transcript that is a file.
pub fn has_gone_back(path: &Path, last_read: Option<Timestamp>) -> io::Result<bool> {
    Ok(open_transcript(path)?.is_some_and(|rows| rows.has_gone_back(last_read)))
}

/// Whether the session has no turn under way in a service, which outlives the person's terminal.
pub fn is_idle_in_service(session: &Session) -> bool {
    let idle_since = || {
        let database = open(holding(session.local.transcript.as_ref()?)?).ok()??;
        database.idle_since(session.host_id().as_str(), session.process?)
    };
    // A prompt's hook runs before the database shows the turn.
    idle_since().is_some_and(|at| session.state == State::Idle || at >= session.prompted_at)
}

/// The path of a session's transcript. None for an id that is not a plain name.
pub fn transcript_path(database: &Path, session: &str) -> Option<PathBuf> {
    if Path::new(session).file_name()? != session {
        return None;
    }
    Some(database.join(session))
}

/// The database that a transcript is in. None if it is a file of its own.
pub fn holding(transcript: &Path) -> Option<&Path> {
    transcript.parent().filter(|parent| parent.is_file())
}

/// The transcripts in a file. None if it is no host's database.
pub fn transcripts_in(file: &Path) -> io::Result<Option<Vec<PathBuf>>> {
    let Some(database) = open(file)? else { return Ok(None) };
    let sessions = database.sessions()?;
    Ok(Some(sessions.iter().filter_map(|session| transcript_path(file, session)).collect()))
}

/// None if the path does not lead into a host's database.
pub(super) fn open_transcript(path: &Path) -> io::Result<Option<Box<dyn RowLines>>> {
    let (Some(file), Some(session)) = (holding(path), path.file_name()) else { return Ok(None) };
    let Some(database) = open(file)? else { return Ok(None) };
    database.transcript(&session.to_string_lossy()).map(Some)
}

fn open(file: &Path) -> io::Result<Option<Box<dyn Database>>> {
    if !is_sqlite(file) {
        return Ok(None);
    }
    for host in ALL {
        if let Some(database) = host.transcripts.open_database(file)? {
            return Ok(Some(database));
        }
    }
    Ok(None)
}

/// For any SQLite file of a host's. `patience` is how long a query waits for a writer.
pub(super) fn open_read_only(file: &Path, patience: Duration) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let db = Connection::open_with_flags(file, flags)?;
    db.busy_timeout(patience).map(|()| db)
}

pub fn is_sqlite(file: &Path) -> bool {
    let mut header = [0; SQLITE_HEADER.len()];
    // Opening a pipe would wait for its writer.
    file.is_file()
        && File::open(file).and_then(|mut file| file.read_exact(&mut header)).is_ok()
        && header == *SQLITE_HEADER
}
