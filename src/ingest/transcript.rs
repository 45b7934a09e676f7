//! Reads a transcript's new lines. The cursor, the folds' state and what they found are committed
//! together, so each line counts once however the file is split or the process dies.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use anyhow::{Context, Result};

use crate::config::ModelExtractor;
use crate::host::transcript::Origin;
use crate::host::wire::lines::{Line, Lines, MAX_LINE_BYTES};
use crate::lessons::learn::{Sighting, learn};
use crate::log;
use crate::model::learning::Lesson;
use crate::model::project::Project;
use crate::model::session::entry::{Action, CallResult, Entry, Record, Speaker};
use crate::model::session::{HostName, Session, SessionId, State};
use crate::store::{Checkpoint, Note, Store, StoredTurn, TranscriptCursor};
use crate::text::terms::Terms;
use crate::time::Timestamp;

/// These bound a batch's memory, and how long its transaction keeps hooks waiting.
const MAX_BATCH_TEXT: usize = 512 << 10;
const MAX_BATCH_BYTES: u64 = 32 << 20;
const MAX_TURN_CHARS: usize = 20_000;

/// A transcript and whose it is.
pub struct Source<'a> {
    pub session: &'a SessionId,
    pub host: HostName,
    pub path: &'a Path,
    pub project: &'a Project,
    /// The model that is to read the new turns, if any.
    pub extractor: Option<&'a ModelExtractor>,
}

#[derive(Default)]
struct Batch {
    reading: Checkpoint,
    /// It starts at the top of the file, so it replaces whatever was read before.
    from_top: bool,
    at_end: bool,
    turns: Vec<(StoredTurn, Terms)>,
    /// Each with the line, id and time of its record.
    lessons: Vec<(Lesson, u32, Option<String>, Option<Timestamp>)>,
    /// The files that it tried to edit.
    edits: BTreeSet<String>,
    text_bytes: usize,
}

/// Reads to the last complete line. `prepare` gets the stored session, if any, in each batch's
/// transaction, and returns the one to update; none stops the reading. Returns whether anything was
/// said.
pub fn ingest(
    store: &Store,
    source: &Source,
    mut afresh: bool,
    prepare: impl Fn(Option<Session>) -> Option<Session>,
) -> Result<bool> {
    let mut has_news = false;
    let scripted = store.session(source.session)?.is_some_and(|session| session.local.scripted);
    let origin = Origin { host: source.host, dir: Some(&source.project.dir), scripted };
    loop {
        let stored = store.checkpoint(source.session)?;
        let before = stored.cursor.clone();
        let batch =
            match read_batch(source, origin, if afresh { Checkpoint::default() } else { stored }) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(has_news),
                batch => batch.with_context(|| {
                    format!("cannot read the transcript {}", source.path.display())
                })?,
            };
        let done = store.write(|store| {
            if store.cursor(source.session)? != before {
                return Ok(false); // Another process read these lines meanwhile.
            }
            let Some(session) = prepare(store.session(source.session)?) else { return Ok(true) };
            afresh = false;
            commit(store, source, session, &batch, &before).map(|()| batch.at_end)
        })?;
        has_news |= !batch.turns.is_empty() || !batch.edits.is_empty();
        if done {
            return Ok(has_news);
        }
    }
}

fn read_batch(source: &Source, origin: Origin, mut reading: Checkpoint) -> io::Result<Batch> {
    let mut lines = Lines::open(source.path)?;
    if lines.mark(reading.cursor.bytes).as_ref() != Some(&reading.cursor.mark) {
        reading = Checkpoint::default();
    }
    let start = reading.cursor.bytes;
    lines.seek(start, reading.cursor.lines)?;
    let mut batch = Batch { reading, from_top: start == 0, ..Batch::default() };
    while !batch.at_end
        && batch.text_bytes < MAX_BATCH_TEXT
        && lines.offset - start < MAX_BATCH_BYTES
    {
        let (offset, number) = (lines.offset, lines.newlines + 1);
        match lines.next()? {
            Some(Line::Text(line)) => batch
                .reading
                .decoder
                .records(origin, line)
                .iter()
                .for_each(|record| batch.take(record, offset, number)),
            Some(Line::TooLong) => {
                log::warn(format_args!(
                    "skipped line {number} of {}: it is over {} MB",
                    source.path.display(),
                    MAX_LINE_BYTES >> 20
                ));
            }
            None => batch.at_end = true,
        }
    }
    batch.reading.cursor = TranscriptCursor {
        bytes: lines.offset,
        lines: lines.newlines,
        mark: lines.mark(lines.offset).unwrap_or_default(),
    };
    Ok(batch)
}

impl Batch {
    fn take(&mut self, record: &Record, offset: u64, line: u32) {
        self.reading.digest.observe(record);
        for entry in &record.entries {
            let Checkpoint { digest, watch, .. } = &mut self.reading;
            let call = digest.apply(entry, offset);
            for lesson in watch.apply(entry, call.as_ref()) {
                let context =
                    digest.subject.title().filter(|title| !title.contains(&*lesson.content));
                self.lessons.push((
                    Lesson { context, ..lesson },
                    line,
                    record.uid.clone(),
                    record.at,
                ));
            }
            if let Some(Action::Edit { paths }) = call {
                self.edits.extend(paths);
            }
            let (speaker, text) = match entry {
                Entry::Prompt { text, speaker } => (*speaker, text),
                Entry::Aside(text)
                | Entry::Result { result: CallResult::Refused { words: Some(text) }, .. } => {
                    (Speaker::Person, text)
                }
                Entry::Say { text, .. } => (Speaker::Agent, text),
                _ => continue,
            };
            let turn = StoredTurn {
                line,
                speaker,
                uid: record.uid.clone(),
                at: record.at,
                text: text.cut(MAX_TURN_CHARS),
            };
            let terms = Terms::of(&turn.text);
            self.text_bytes += turn.text.len() + 100;
            self.turns.push((turn, terms));
        }
    }
}

fn commit(
    store: &Store,
    source: &Source,
    mut session: Session,
    batch: &Batch,
    before: &TranscriptCursor,
) -> Result<()> {
    let digest = &batch.reading.digest;
    // A restored session has turns, though nothing has been read.
    if batch.from_top && before.bytes.max(batch.reading.cursor.bytes) > 0 {
        store.delete_turns(&session.id)?;
        if before.bytes > batch.reading.cursor.bytes && batch.at_end {
            session.local.live.forget_sizes();
        }
    }
    // Halfway through a file, the verdict would be of some earlier turn.
    if !session.remote && batch.at_end {
        session.refresh_from(digest, source.project);
        session.take_times(digest, Timestamp::now());
    }
    if store.session(&session.id)?.as_ref() != Some(&session) {
        store.save_session(&session)?;
    }
    if batch.reading.cursor != *before || batch.from_top {
        store.save_checkpoint(&session.id, &batch.reading)?;
    }
    store.add_turns(&session.id, &batch.turns)?;
    keep_findings(store, source, &session, batch)?;
    let lines = (
        if batch.from_top { 0 } else { before.lines },
        batch.turns.last().map_or(0, |(turn, _)| turn.line).max(batch.reading.cursor.lines),
    );
    match source
        .extractor
        .filter(|_| batch.turns.iter().any(|(turn, _)| turn.speaker != Speaker::Script))
    {
        Some(extractor) => store.queue_extraction(&session.id, lines.0, lines.1, extractor),
        None => Ok(()),
    }
}

fn keep_findings(store: &Store, source: &Source, session: &Session, batch: &Batch) -> Result<()> {
    for (lesson, line, uid, at) in &batch.lessons {
        learn(
            store,
            lesson.clone(),
            Sighting::in_turn(source.project, &session.id, *line, uid.as_deref(), *at),
        )?;
    }
    // `pre-tool` notes an edit before it is allowed. The transcript knows whether it was.
    for file in batch.edits.iter().filter(|_| session.state != State::Ended) {
        match batch.reading.digest.files.contains(file) {
            true => store.add_note(&session.id, Note::Edited(file), Timestamp::now())?,
            false => store.remove_note(&session.id, Note::Edited(file))?,
        }
    }
    Ok(())
}
