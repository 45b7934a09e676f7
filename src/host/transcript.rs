//! Whose transcript a file is, and its lines as records.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::database::{self, Database};
use super::wire::json::{self, Object};
use super::wire::lines::{self, Line, Lines};
use super::wire::packed;
use super::{ALL, DEFAULT, Host};
use crate::config::{Config, HostFolders};
use crate::model::session::entry::{EXTRACTOR_MARK, Entry, Record, Speaker};
use crate::model::session::{HostName, SessionId};
use crate::text::read_text;
use crate::time::Timestamp;

/// A host's history: JSON lines for each session, from a file or from the rows of a database.
pub trait Transcripts: Sync {
    /// Whether a file's first object shows that this host wrote it.
    fn begins_with(&self, first: &Object) -> bool;

    /// Which of the host's `line_kinds` a line is.
    fn kind_of(&self, line: &Object) -> Option<String> {
        line.owned("type")
    }

    /// Where a session's file is or will be, for a payload that does not name it. `dir` is the
    /// session's folder.
    fn locate(&self, _: &SessionId, _dir: Option<&str>, _: &Config) -> Option<PathBuf> {
        None
    }

    /// Its databases on this computer, if it keeps its history in such.
    fn databases(&self, _: &HostFolders) -> Vec<PathBuf> {
        Vec::new()
    }

    /// None if this SQLite file is not the host's.
    fn open_database(&self, _file: &Path) -> io::Result<Option<Box<dyn Database>>> {
        Ok(None)
    }

    /// What a file is to this host, by its path alone.
    fn file_kind(&self, _path: &Path) -> FileKind {
        FileKind::Unknown
    }

    /// Corrects what a transcript's first lines say of it, by where the file lies. Without an id,
    /// the file's name is the id.
    fn correct_header(&self, _path: &Path, _header: &mut Record) {}

    /// The commands that a session's id must be given before the host's `resume_command`. None if
    /// the host cannot take the session up.
    fn reopening(&self, path: &Path) -> Option<&'static [&'static str]> {
        size(path).map(|_| &[] as _)
    }

    /// The id and the transcript of each of a session's subagents, if they can be listed.
    fn subagents(&self, _parent: &Path, _session: &SessionId) -> Vec<(String, PathBuf)> {
        Vec::new()
    }

    /// The transcript of a subagent that a record has named.
    fn locate_subagent(&self, _parent: &Path, _id: &str) -> Option<PathBuf> {
        None
    }
}

/// Gives a hash of the last compaction's summary in a transcript, from this byte on.
pub type SummaryFinder = fn(&Path, u64) -> io::Result<Option<String>>;

/// Turns one transcript's lines into records, in order.
pub trait LineDecoder: Saved {
    /// `project_dir` is the folder against which relative paths are meant.
    fn decode(&mut self, line: &Object, project_dir: Option<&str>) -> Vec<Record>;

    /// Drops any text that it remembers, since the line before must not be stored.
    fn forget_words(&mut self) {}

    /// Whether the newest turn was copied from another host's session, and so gave no records.
    fn is_in_copy(&self) -> bool {
        false
    }

    /// What has changed of the things that the host keeps in other files than this transcript.
    fn read_beside(&mut self, _path: &Path) -> Option<Entry> {
        None
    }

    /// For a host that tells only after a prompt, from this byte on, that a script gave it.
    fn script_follows(&mut self, _path: &Path, _offset: u64) -> bool {
        false
    }
}

/// What a decoder must remember for the next line.
pub trait Saved {
    fn save(&self) -> Option<Value>;
}

impl<T: Serialize> Saved for T {
    fn save(&self) -> Option<Value> {
        serde_json::to_value(self).ok()
    }
}

/// What a path tells, beyond that any `.jsonl` file may be a transcript.
#[derive(Clone, Copy, PartialEq)]
pub enum FileKind {
    Unknown,
    /// A transcript, though it may have another extension.
    Transcript,
    /// The host has copied it to another file, and gone on there.
    Superseded,
    /// A session went on in it, and its earlier turns are in the files whose names come before.
    Continuation,
    OfSubagent,
    /// It holds many transcripts.
    Database,
}

impl FileKind {
    /// Whether any host takes the file for one of this kind.
    pub fn fits(self, path: &Path) -> bool {
        ALL.iter().any(|host| host.transcripts.file_kind(path) == self)
    }
}

/// What a decoder saved, under its host's name. It is stored with the cursor.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DecoderState(BTreeMap<HostName, Value>);

/// How to read a transcript, from what is known outside it.
#[derive(Clone, Copy)]
pub struct ReadOptions<'a> {
    pub host: &'static Host,
    pub dir: Option<&'a str>,
    /// A script gives its prompts, whatever the lines say.
    pub scripted: bool,
}

/// Reads the lines of any host's transcript.
pub struct RecordReader<'a> {
    options: ReadOptions<'a>,
    pub decoder: Box<dyn LineDecoder>,
}

impl<'a> RecordReader<'a> {
    pub fn new(options: ReadOptions<'a>, state: &DecoderState) -> Self {
        let saved = state.0.get(&options.host.name);
        Self { options, decoder: (options.host.decoder)(saved) }
    }

    /// The records of one line. What is not JSON, or not known, gives none.
    pub fn records(&mut self, line: &[u8]) -> Vec<Record> {
        let line = read_text(line);
        let mut records = Vec::new();
        for object in json::intact_objects(&line) {
            records.extend(self.decoder.decode(&object, self.options.dir));
        }
        records
    }

    /// Corrects who gave the prompts of the line that ends at `offset`.
    pub fn attribute(&mut self, records: &mut [Record], path: &Path, offset: u64) {
        for entry in records.iter_mut().flat_map(|record| &mut record.entries) {
            if let Entry::Prompt { speaker, .. } = entry
                && (self.decoder.script_follows(path, offset) || self.options.scripted)
            {
                *speaker = Speaker::Script;
            }
        }
    }

    pub fn state(&self) -> DecoderState {
        let saved = self.decoder.save().map(|saved| (self.options.host.name, saved));
        DecoderState(BTreeMap::from_iter(saved))
    }
}

/// A decoder as it was saved, or a new one.
pub(super) fn restore<T>(saved: Option<&Value>) -> Box<dyn LineDecoder>
where
    T: LineDecoder + DeserializeOwned + Default + 'static,
{
    Box::new(saved.and_then(|saved| T::deserialize(saved).ok()).unwrap_or_default())
}

/// Which session a transcript is of.
pub struct Identity {
    pub host: HostName,
    pub session: SessionId,
    pub cwd: Option<String>,
    pub branch: Option<String>,
    pub repository: Option<String>,
    pub started_at: Option<Timestamp>,
    /// Its first lines show that a script gave the prompt.
    pub is_scripted: bool,
}

/// Why a transcript is of no session.
pub enum NoSession {
    NoConversation,
    OfSubagent,
    OfExtractor,
    Copy,
}

/// Reads a file up to where the conversation begins.
pub fn identify(path: &Path) -> io::Result<Result<Identity, NoSession>> {
    if FileKind::OfSubagent.fits(path) {
        return Ok(Err(NoSession::OfSubagent));
    }
    let mut lines = Lines::open(path)?;
    let mut reader = None;
    let mut header = Record::default();
    while let Some(line) = lines.next()? {
        let Line::Text(line) = line else { continue };
        if reader.is_none() {
            reader = reader_for(line);
        }
        let Some(reader) = &mut reader else { continue };
        let mut records = reader.records(line);
        reader.attribute(&mut records, path, lines.offset);
        for record in records {
            if record.parent.is_some() {
                return Ok(Err(NoSession::OfSubagent));
            }
            if is_extractor_prompt(&record) {
                return Ok(Err(NoSession::OfExtractor));
            }
            let begins = record.is_conversation();
            header = Record {
                session_id: header.session_id.or(record.session_id),
                cwd: header.cwd.or(record.cwd),
                branch: header.branch.or(record.branch),
                repository: header.repository.or(record.repository),
                ..record
            };
            if begins {
                let identity = identity(reader.options.host, path, header);
                return Ok(identity.ok_or(NoSession::NoConversation));
            }
        }
    }
    let is_copy = reader.is_some_and(|reader| reader.decoder.is_in_copy());
    Ok(Err(if is_copy { NoSession::Copy } else { NoSession::NoConversation }))
}

/// A subagent's id and its session's, if the file's first line names a parent.
pub fn as_child(path: &Path) -> Option<(String, SessionId)> {
    let line = lines::first(path)?;
    let header = reader_for(&line)?.records(&line).into_iter().next()?;
    Some((header.session_id?, header.parent?.parse().ok()?))
}

/// The host that a file's first line shows to have written it.
pub fn writer_of(path: &Path) -> Option<&'static Host> {
    Some(reader_for(&lines::first(path)?)?.options.host)
}

/// The host is told by a file's first object, whatever the file is called.
fn reader_for(line: &[u8]) -> Option<RecordReader<'static>> {
    let line = read_text(line);
    let first = json::first(&line)?;
    let host = ALL.iter().copied().find(|host| host.transcripts.begins_with(&first));
    let options = ReadOptions { host: host.unwrap_or(DEFAULT), dir: None, scripted: false };
    Some(RecordReader::new(options, &DecoderState::default()))
}

fn is_extractor_prompt(record: &Record) -> bool {
    matches!(&record.entries[..], [Entry::Prompt { text, .. }] if text.contains(EXTRACTOR_MARK))
}

fn identity(host: &Host, path: &Path, mut header: Record) -> Option<Identity> {
    host.transcripts.correct_header(path, &mut header);
    let session = match header.session_id.and_then(|id| id.parse().ok()) {
        Some(id) => id,
        None => path.file_stem()?.to_string_lossy().parse().ok()?,
    };
    let Record { cwd, branch, repository, at: started_at, entries, .. } = header;
    let is_scripted = matches!(entries[..], [Entry::Prompt { speaker: Speaker::Script, .. }]);
    Some(Identity { host: host.name, session, cwd, branch, repository, started_at, is_scripted })
}

/// In the bytes that a cursor counts. None if it is gone, or cannot be reached.
pub fn size(path: &Path) -> Option<u64> {
    match path.metadata() {
        Ok(file) if file.is_file() && packed::is_packed(path) => packed::size(path).ok(),
        Ok(file) if file.is_file() => Some(file.len()),
        Ok(_) => None,
        Err(_) => Some(database::open_transcript(path).ok()??.count() * database::LINE_BYTES),
    }
}

/// Whether a file found in a folder is worth opening.
pub fn may_be_one(path: &Path) -> bool {
    packed::plain_name(path).extension() == Some("jsonl".as_ref())
        || FileKind::Transcript.fits(path)
}
