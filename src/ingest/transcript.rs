//! Reads a transcript's new lines. The cursor, the folds' state and what they found are committed
//! together, so each line counts once however the file is split or the process dies.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use anyhow::{Context, Result};

use crate::config::ModelExtractor;
use crate::host;
use crate::host::transcript::{ReadOptions, RecordReader};
use crate::host::wire::lines::{Line, Lines, MAX_LINE_BYTES};
use crate::lessons::learn::{Sighting, learn};
use crate::log;
use crate::model::learning::Lesson;
use crate::model::project::Project;
use crate::model::session::entry::{Action, CallResult, Entry, Record, Speaker};
use crate::model::session::evidence::{CallSite, Evidence};
use crate::model::session::{HostName, Session, SessionId, State};
use crate::store::{Checkpoint, Note, Store, StoredTurn, TranscriptCursor};
use crate::text::ending::cut_before_end;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

/// These bound a batch's memory, and how long its transaction keeps hooks waiting.
const MAX_BATCH_TEXT: usize = 512 << 10;
const MAX_BATCH_EVIDENCE: usize = 2000;
const MAX_BATCH_BYTES: u64 = 32 << 20;
const MAX_TURN_CHARS: usize = 20_000;

/// A transcript and whose it is.
pub struct TranscriptSource<'a> {
    pub session: &'a SessionId,
    pub host: HostName,
    pub path: &'a Path,
    pub project: &'a Project,
    /// The model that is to read the new turns, if any.
    pub extractor: Option<&'a ModelExtractor>,
    pub keeps_evidence: bool,
}

/// A lesson, with the line, id and time of its record.
struct FoundLesson {
    lesson: Lesson,
    line: u32,
    uid: Option<String>,
    at: Option<Timestamp>,
}

#[derive(Default)]
pub(super) struct Batch {
    pub checkpoint: Checkpoint,
    /// It starts at the top of the file, so it replaces whatever was read before.
    from_top: bool,
    pub at_end: bool,
    pub turns: Vec<StoredTurn>,
    pub evidence: Vec<Evidence>,
    lessons: Vec<FoundLesson>,
    /// The files that it tried to edit.
    edits: BTreeSet<String>,
    text_bytes: usize,
}

/// Reads to the last complete line. `prepare` gets the stored session, if any, in each batch's
/// transaction, and returns the one to update; none stops the reading. Returns whether anything was
/// said.
pub fn ingest(
    store: &Store,
    source: &TranscriptSource,
    mut afresh: bool,
    prepare: impl Fn(Option<Session>) -> Option<Session>,
) -> Result<bool> {
    let mut has_news = false;
    let scripted = store.session(source.session)?.is_some_and(|session| session.local.scripted);
    // Only a later release can read the transcript of a host that this one does not know.
    let Some(host) = host::named(source.host) else { return Ok(false) };
    let refreshed = host.transcripts().refresh(source.path);
    refreshed.with_context(|| format!("cannot update the transcript {}", source.path.display()))?;
    let options = ReadOptions { host, dir: Some(&source.project.dir), scripted };
    loop {
        let stored = store.checkpoint(source.session)?;
        let before = stored.cursor.clone();
        let start = if afresh { Checkpoint::default() } else { stored };
        let batch = match read_batch(source, options, start, u64::MAX) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(has_news),
            batch => batch
                .with_context(|| format!("cannot read the transcript {}", source.path.display()))?,
        };
        let done = store.write(|store| {
            if store.cursor(source.session)? != before {
                return Ok(false); // Another process read these lines meanwhile.
            }
            let Some(session) = prepare(store.session(source.session)?) else { return Ok(true) };
            afresh = false;
            commit(store, source, session, &batch, &before)?;
            Ok(batch.at_end)
        })?;
        has_news |= !batch.turns.is_empty() || !batch.edits.is_empty();
        if done {
            return Ok(has_news);
        }
    }
}

/// The file counts as ending after `until` bytes.
pub(super) fn read_batch(
    source: &TranscriptSource,
    options: ReadOptions,
    mut checkpoint: Checkpoint,
    until: u64,
) -> io::Result<Batch> {
    let mut lines = Lines::open(source.path)?;
    if lines.mark(checkpoint.cursor.bytes).as_ref() != Some(&checkpoint.cursor.mark) {
        checkpoint = Checkpoint::default();
    }
    let start = checkpoint.cursor.bytes;
    lines.seek(start, checkpoint.cursor.lines)?;
    let mut reader = RecordReader::new(options, &checkpoint.decoder);
    let mut batch = Batch { checkpoint, from_top: start == 0, ..Batch::default() };
    while !batch.at_end
        && batch.text_bytes < MAX_BATCH_TEXT
        && batch.evidence.len() < MAX_BATCH_EVIDENCE
        && lines.offset - start < MAX_BATCH_BYTES
    {
        let (offset, number) = (lines.offset, lines.newlines + 1);
        match lines.next()? {
            Some(Line::Text(line)) => {
                for (index, record) in reader.records(line).iter().enumerate() {
                    // A document has no lines of its own, so its messages are counted instead.
                    let number = if lines.is_document { number.max(index as u32) } else { number };
                    batch.take(source, record, offset, number);
                }
            }
            Some(Line::TooLong) => {
                log::warn(format_args!(
                    "skipped line {number} of {}: it is over {} MB",
                    source.path.display(),
                    MAX_LINE_BYTES >> 20
                ));
            }
            None => batch.at_end = true,
        }
        batch.at_end |= lines.offset >= until;
    }
    batch.checkpoint.brief.take_state(&batch.checkpoint.state, source.project);
    batch.checkpoint.decoder = reader.state();
    batch.checkpoint.cursor = TranscriptCursor {
        bytes: lines.offset,
        lines: lines.newlines,
        mark: lines.mark(lines.offset).unwrap_or_default(),
    };
    Ok(batch)
}

impl Batch {
    fn take(&mut self, source: &TranscriptSource, record: &Record, offset: u64, line: u32) {
        self.checkpoint.state.observe(record);
        for entry in &record.entries {
            let Checkpoint { state, scanner, brief, .. } = &mut self.checkpoint;
            let mut unfinished = Vec::new();
            if matches!(entry, Entry::Prompt { .. } | Entry::Wake) {
                unfinished = state.unfinished_commands();
            }
            let action = state.apply(entry, offset);
            if source.keeps_evidence {
                let cwd = record.cwd.as_ref().unwrap_or(&source.project.dir);
                let site = CallSite { line, at: record.at, cwd, project: source.project };
                if let (Some(action), Entry::Result { result, .. }) = (&action, entry) {
                    self.evidence.extend(site.evidence(action, result));
                } else if state.unfinished_call().is_none() {
                    // A new turn has begun, so these will get no result. They stand before it.
                    let site = CallSite { line: line.max(2) - 1, ..site };
                    self.evidence.extend(unfinished.iter().map(|command| site.command(command)));
                }
            }
            brief.apply(entry, action.as_ref(), state);
            for lesson in scanner.apply(entry, action.as_ref()) {
                let context =
                    state.subject.title().filter(|title| !title.contains(&*lesson.content));
                self.lessons.push(FoundLesson {
                    lesson: Lesson { context, ..lesson },
                    line,
                    uid: record.uid.clone(),
                    at: record.at,
                });
            }
            if let Some(Action::Edit { paths }) = action {
                self.edits.extend(paths);
            }
            let (speaker, text) = match entry {
                Entry::Prompt { text, speaker } => (*speaker, text),
                Entry::Scheduled(text) => (Speaker::Script, text),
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
                text: Redacted::assembled(cut_before_end(text, MAX_TURN_CHARS)),
            };
            self.text_bytes += turn.text.len() + 100;
            self.turns.push(turn);
        }
    }
}

fn commit(
    store: &Store,
    source: &TranscriptSource,
    mut session: Session,
    batch: &Batch,
    before: &TranscriptCursor,
) -> Result<()> {
    // A restored session has turns, though nothing has been read.
    if batch.from_top && before.bytes.max(batch.checkpoint.cursor.bytes) > 0 {
        store.delete_turns(&session.id)?;
        store.delete_evidence(&session.id)?;
        if before.bytes > batch.checkpoint.cursor.bytes && batch.at_end {
            session.local.pending.forget_sizes();
        }
    }
    let session = update_session(store, source, session, batch)?;
    if batch.checkpoint.cursor != *before || batch.from_top {
        store.save_checkpoint(&session.id, &batch.checkpoint)?;
    }
    store.add_turns(&session.id, &batch.turns)?;
    store.add_evidence(&session.id, &batch.evidence)?;
    keep_findings(store, source, &session, batch)?;
    if let Some(extractor) = source.extractor
        && batch.turns.iter().any(|turn| turn.speaker != Speaker::Script)
    {
        let first_line = if batch.from_top { 0 } else { before.lines };
        let mut last_line = batch.checkpoint.cursor.lines;
        if let Some(turn) = batch.turns.last() {
            last_line = last_line.max(turn.line);
        }
        store.queue_extraction(&session.id, first_line, last_line, extractor)?;
    }
    Ok(())
}

/// Saves the session as the batch shows it, and returns it.
pub(super) fn update_session(
    store: &Store,
    source: &TranscriptSource,
    mut session: Session,
    batch: &Batch,
) -> Result<Session> {
    let state = &batch.checkpoint.state;
    // Halfway through a file, the verdict would be of some earlier turn.
    if !session.remote && batch.at_end {
        session.refresh_from(state, source.project);
        session.take_times(state, Timestamp::now());
    }
    if store.session(&session.id)?.as_ref() != Some(&session) {
        store.save_session(&session)?;
    }
    Ok(session)
}

fn keep_findings(
    store: &Store,
    source: &TranscriptSource,
    session: &Session,
    batch: &Batch,
) -> Result<()> {
    for FoundLesson { lesson, line, uid, at } in &batch.lessons {
        learn(
            store,
            lesson.clone(),
            Sighting::in_turn(source.project, &session.id, *line, uid.as_deref(), *at),
        )?;
    }
    if session.state == State::Ended {
        return Ok(());
    }
    // `pre-tool` notes an edit before it is allowed. The transcript knows whether it was.
    for file in &batch.edits {
        if batch.checkpoint.state.files.contains(file) {
            store.add_note(&session.id, Note::Edited(file), Timestamp::now())?;
        } else {
            store.remove_note(&session.id, Note::Edited(file))?;
        }
    }
    Ok(())
}
