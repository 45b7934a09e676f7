//! Finds a session's secrets for text that comes from a hook or a tool, ahead of its transcript.

use std::io;
use std::path::Path;

use anyhow::Result;

use crate::host::transcript::{self, DecoderState, ReadOptions, RecordReader};
use crate::host::wire::lines::{Line, Lines};
use crate::host::{self, Host};
use crate::memory::redaction;
use crate::model::session::Session;
use crate::store::Store;
use crate::text::redact::Secrets;

/// A hook has no time for more. What it misses is masked when the turn is read.
const MAX_UNREAD_BYTES: u64 = 512 << 10;

/// Adds those of the transcript's last lines, of which `read_bytes` have been read before.
pub fn add_unread(secrets: &mut Secrets, host: &'static Host, path: &Path, read_bytes: u64) {
    // Whoever reads the turn reports a transcript that cannot be read.
    let _ = secrets.watch(|| decode_end(host, path, read_bytes));
}

fn decode_end(host: &'static Host, path: &Path, read_bytes: u64) -> io::Result<()> {
    let Some(size) = transcript::size(path).filter(|&size| size != read_bytes) else {
        return Ok(());
    };
    let mut lines = Lines::open(path)?;
    let earliest = size.saturating_sub(MAX_UNREAD_BYTES);
    let is_appended = read_bytes < size && !lines.is_document;
    lines.seek(if is_appended { earliest.max(read_bytes) } else { earliest }, 0)?;
    let options = ReadOptions { host, dir: None, scripted: false };
    let mut reader = RecordReader::new(options, &DecoderState::default());
    while let Some(line) = lines.next()? {
        if let Line::Text(line) = line {
            reader.records(line).iter().for_each(|record| record.note_secrets());
        }
    }
    Ok(())
}

/// Runs `redact` on text that the session's agent gives to a tool or a command.
pub fn as_part_of<T>(
    store: &Store,
    session: Option<&Session>,
    redact: impl FnOnce() -> T,
) -> Result<T> {
    let Some(session) = session else {
        // Any of those that are running may be the caller.
        let mut secrets = Secrets::default();
        for running in store.all_running_sessions()? {
            secrets.merge(&store.secrets(&running.id)?);
        }
        return Ok(secrets.watch(redact));
    };
    let mut secrets = store.secrets(&session.id)?;
    if let (Some(host), Some(path)) =
        (session.host.and_then(host::named), &session.local.transcript)
    {
        add_unread(&mut secrets, host, path, store.cursor(&session.id)?.bytes);
    }
    let redacted = secrets.watch(redact);
    redaction::remember(store, &session.id, &secrets)?;
    Ok(redacted)
}
