//! Reads the transcripts of a session's subagents alongside its own, in the order of their times.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::survey;
use super::transcript::TranscriptSource;
use crate::host::transcript::{self, DecoderState, ReadOptions, RecordReader};
use crate::host::wire::lines::{Line, Lines};
use crate::host::{self, Host};
use crate::log;
use crate::model::session::entry::Record;
use crate::model::session::subagent::{Subagent, SubagentFile, Subagents};
use crate::model::session::{Session, SessionId};
use crate::store::Store;
use crate::time::Timestamp;

/// How much the session's transcript and its subagents' have gained since they were read.
pub fn unread_bytes(store: &Store, session: &Session) -> Result<u64> {
    let Some(path) = &session.local.transcript else { return Ok(0) };
    let Some(size) = transcript::size(path) else { return Ok(0) };
    let mut unread = size.checked_sub(store.cursor(&session.id)?.bytes).unwrap_or(size);
    if let Some(host) = session.host.and_then(host::named) {
        let mut subagents = store.subagents(&session.id)?;
        find_files(host, path, session.host_id(), &mut subagents);
        unread += subagents.values().map(unread_of).sum::<u64>();
        // A new name adds no line.
        if unread == 0 && host.keeps_names_apart {
            let options = ReadOptions { host, dir: None, scripted: false };
            let mut reader = RecordReader::new(options, &store.checkpoint(&session.id)?.decoder);
            unread = reader.decoder.read_beside(path).is_some().into();
        }
    }
    Ok(unread)
}

fn unread_of(subagent: &Subagent) -> u64 {
    let Some(file) = subagent.file.as_ref().filter(|_| !subagent.is_withheld) else { return 0 };
    transcript::size(&file.path).map_or(0, |size| size.checked_sub(file.bytes).unwrap_or(size))
}

fn find_files(host: &Host, parent: &Path, session: &SessionId, subagents: &mut Subagents) {
    let transcripts = host.transcripts;
    for (id, subagent) in subagents.iter_mut() {
        if subagent.file.as_ref().is_none_or(|file| !file.path.exists())
            && let Some(path) = transcripts.locate_subagent(parent, id)
        {
            subagent.found_at(path);
        }
    }
    for (id, path) in transcripts.subagents(parent, session) {
        subagents.entry(id).or_default().found_at(path);
    }
}

/// Ties a transcript to the session that its header names, which need not name it in turn. Returns
/// the session's own transcript, if that is news.
pub fn adopt(store: &Store, path: &Path) -> Result<Option<PathBuf>> {
    let Some((id, parent)) = transcript::as_child(path) else { return Ok(None) };
    let Some(parent) = store.session(&parent)? else { return Ok(None) };
    let is_tied = |subagents: &Subagents| {
        let file = subagents.get(&id).and_then(|subagent| subagent.file.as_ref());
        file.is_some_and(|file| file.path.exists())
    };
    if parent.local.transcript.is_none() || is_tied(&store.subagents(&parent.id)?) {
        return Ok(None);
    }
    store.write(|store| {
        let mut checkpoint = store.checkpoint(&parent.id)?;
        checkpoint.course.subagents.entry(id.clone()).or_default().found_at(path.to_owned());
        store.save_checkpoint(&parent.id, &checkpoint)
    })?;
    Ok(parent.local.transcript)
}

/// The subagents' transcripts that have unread lines.
pub(super) struct Streams<'a> {
    source: &'a TranscriptSource<'a>,
    options: ReadOptions<'a>,
    waiting: Vec<Stream<'a>>,
}

struct Stream<'a> {
    id: String,
    /// The time of its next record. Without one, it comes after all of its parent's.
    due: Option<Timestamp>,
    /// A session may have more subagents than a process may open files, so only when it is due.
    open: Option<OpenStream<'a>>,
}

struct OpenStream<'a> {
    lines: Lines,
    reader: RecordReader<'a>,
    /// Those of the last line that was read.
    held: Vec<Record>,
    /// The file was replaced, and its records up to this time were read in the old one.
    known_until: Option<Timestamp>,
    limit: u64,
}

impl<'a> Streams<'a> {
    pub fn new(
        store: &Store,
        source: &'a TranscriptSource<'a>,
        options: ReadOptions<'a>,
        subagents: &mut Subagents,
    ) -> Result<Self> {
        find_files(options.host, source.path, &source.host_id(store)?, subagents);
        let mut streams = Self { source, options, waiting: Vec::new() };
        for (id, subagent) in subagents {
            streams.add(id, subagent);
        }
        Ok(streams)
    }

    /// Takes up the subagents that the record says were started.
    pub fn follow(&mut self, record: &Record, subagents: &mut Subagents) {
        let Some(id) = record.started.as_ref().filter(|id| !subagents.contains_key(*id)) else {
            return;
        };
        let subagent = subagents.entry(id.clone()).or_default();
        if let Some(path) = self.options.host.transcripts.locate_subagent(self.source.path, id)
            && path != self.source.path
        {
            subagent.found_at(path);
            self.add(id, subagent);
        }
    }

    fn add(&mut self, id: &str, subagent: &Subagent) {
        if unread_of(subagent) == 0 {
            return;
        }
        let first = OpenStream::new(self.options, subagent).and_then(|mut open| {
            open.advance()?;
            Ok(open.due())
        });
        match first {
            Ok(due) => {
                let due = due.or(subagent.last_at);
                let place = self.waiting.partition_point(|other| other.due <= due);
                self.waiting.insert(place, Stream { id: id.to_owned(), due, open: None });
            }
            Err(error) => warn(id, &error),
        }
    }

    /// The next run of one subagent's records that came before a time, or with none, at any time.
    pub fn next_before(
        &mut self,
        time: Option<Timestamp>,
        subagents: &mut Subagents,
    ) -> Option<(String, Vec<Record>)> {
        let is_due =
            |due: Option<Timestamp>| time.is_none_or(|time| due.is_some_and(|due| due < time));
        let index = self.waiting.iter().position(|stream| is_due(stream.due))?;
        let mut stream = self.waiting.remove(index);
        let (id, mut records) = (stream.id.clone(), Vec::new());
        let subagent = subagents.entry(id.clone()).or_default();
        match self.read(&mut stream, subagent, &is_due, &mut records) {
            Ok(true) => self.waiting.insert(index, stream),
            Ok(false) => {}
            // One that cannot be read must not keep its parent out.
            Err(error) => {
                warn(&id, &error);
                records.clear();
            }
        }
        for record in &records {
            self.follow(record, subagents);
        }
        Some((id, records))
    }

    /// The records that were read ahead. The saved positions are past them.
    pub fn into_held(self) -> impl Iterator<Item = (String, Vec<Record>)> {
        self.waiting.into_iter().filter_map(|stream| Some((stream.id, stream.open?.held)))
    }

    /// Returns whether the file has more.
    fn read(
        &self,
        stream: &mut Stream<'a>,
        subagent: &mut Subagent,
        is_due: &dyn Fn(Option<Timestamp>) -> bool,
        records: &mut Vec<Record>,
    ) -> io::Result<bool> {
        // Bounds the memory for tools' output.
        const MAX_RUN: usize = 500;
        let open = match &mut stream.open {
            Some(open) => open,
            None => {
                let mut open = OpenStream::new(self.options, subagent)?;
                let file = subagent.file.clone().unwrap_or_default();
                let from = (open.lines.offset, open.reader.state());
                match survey::clear_until(self.source.config, &file.path, self.options, from)? {
                    Some(limit) => open.limit = limit,
                    None => {
                        subagent.withhold();
                        return Ok(false);
                    }
                }
                open.advance()?;
                stream.open.insert(open)
            }
        };
        while !open.held.is_empty() && is_due(stream.due) && records.len() < MAX_RUN {
            records.append(&mut open.held);
            open.advance()?;
            stream.due = open.due().or(stream.due);
        }
        let file = subagent.file.get_or_insert_default();
        file.bytes = open.lines.offset;
        file.mark = open.lines.mark(file.bytes).unwrap_or_default();
        file.decoder = serde_json::to_value(open.reader.state())?;
        Ok(!open.held.is_empty())
    }
}

impl<'a> OpenStream<'a> {
    fn new(options: ReadOptions<'a>, subagent: &Subagent) -> io::Result<Self> {
        let SubagentFile { path, bytes, mark, decoder } = subagent.file.clone().unwrap_or_default();
        let mut lines = Lines::open(&path)?;
        let (mut state, mut known_until) = (DecoderState::default(), subagent.last_at);
        if bytes > 0 && lines.mark(bytes) == Some(mark) {
            lines.seek(bytes, 0)?;
            (state, known_until) = (serde_json::from_value(decoder).unwrap_or_default(), None);
        }
        let reader = RecordReader::new(options, &state);
        Ok(Self { lines, reader, held: Vec::new(), known_until, limit: u64::MAX })
    }

    /// Reads on to the next line that tells of something. At the end, nothing is held.
    fn advance(&mut self) -> io::Result<()> {
        while self.held.is_empty() && self.lines.offset < self.limit {
            self.held = match self.lines.next()? {
                Some(Line::Text(line)) => self.reader.records(line),
                Some(Line::TooLong) => continue,
                None => break,
            };
            self.held.iter().for_each(Record::note_secrets);
            self.held.retain(|record| {
                (record.all_entries().next().is_some() || record.started.is_some())
                    && self.known_until.is_none_or(|known| record.at > Some(known))
            });
        }
        Ok(())
    }

    fn due(&self) -> Option<Timestamp> {
        self.held.first()?.at
    }
}

fn warn(id: &str, error: &io::Error) {
    log::warn(format_args!("cannot read the transcript of the subagent {id}: {error}"));
}
