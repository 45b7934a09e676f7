//! Parses a bounded part of a transcript, outside any transaction.

mod delegated;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::moves::{Move, TurnSorter};
use super::screen::{Omissions, Screen};
use super::splice::KnownTurns;
use super::subagents::Streams;
use super::traceable::Traceable;
use super::transcript::TranscriptSource;
use crate::host::transcript::{ReadOptions, RecordReader};
use crate::host::wire::lines::{Line, Lines, MAX_LINE_BYTES};
use crate::log;
use crate::model::learning::Lesson;
use crate::model::learning::remembered::{self, Remembered};
use crate::model::session::entry::{Action, CallResult, Entry, Record, Speaker};
use crate::model::session::evidence::{CallSite, Evidence};
use crate::model::session::subagent::Subagent;
use crate::model::session::transcript_state::{Phase, push_bounded};
use crate::store::{Checkpoint, Store, StoredTurn, TranscriptCursor};
use crate::text::ending::cut_before_end;
use crate::text::fingerprint;
use crate::text::redact::{Redacted, Secrets};
use crate::time::Timestamp;
use delegated::Parent;

/// These bound a batch's memory, and how long its transaction keeps hooks waiting.
const MAX_BATCH_TEXT: usize = 512 << 10;
const MAX_BATCH_EVIDENCE: usize = 2000;
const MAX_BATCH_BYTES: u64 = 32 << 20;
const MAX_TURN_CHARS: usize = 20_000;
const MAX_KEPT_TEXTS: usize = 64;

/// A lesson, with the line, id and time of its record.
pub(super) struct FoundLesson {
    pub find: Find,
    pub line: u32,
    pub uid: Option<String>,
    pub at: Option<Timestamp>,
}

pub(super) enum Find {
    ByRule(Lesson),
    /// In the turn that the person began on that line.
    ByAgent {
        said: Remembered,
        turn_start: u32,
    },
}

/// What some lines held, and the checkpoint after them.
#[derive(Default)]
pub(super) struct Batch {
    pub checkpoint: Checkpoint,
    /// The session's lines before it.
    pub lines_before: u32,
    pub at_end: bool,
    /// Something has changed in the files that the host keeps beside the transcript.
    pub has_read_beside: bool,
    pub turns: Vec<StoredTurn>,
    pub evidence: Vec<Evidence>,
    pub lessons: Vec<FoundLesson>,
    /// The files that it tried to edit.
    pub edits: BTreeSet<String>,
    pub moves: Vec<Move>,
    pub omissions: Omissions,
    /// The session's, with those in these lines.
    pub secrets: Secrets,
    text_bytes: usize,
    traceable: Traceable,
}

pub(super) enum Reading {
    Batch(Box<Batch>),
    /// The file has just been replaced.
    Replaced,
    /// One of its lines takes earlier turns back, or shows that they are to be withheld.
    Rewound,
}

/// The file counts as ending after `until` bytes.
pub(super) fn read_batch(
    store: &Store,
    source: &TranscriptSource,
    options: ReadOptions,
    checkpoint: Checkpoint,
    until: u64,
) -> Result<Reading> {
    let mut secrets = store.secrets(source.session)?;
    let read = || read_lines(store, source, options, checkpoint.clone(), until);
    let mut reading = secrets.watch(read)?;
    // A value may be used before anything shows that it is a secret.
    if matches!(&reading, Reading::Batch(batch) if secrets.has_new() && batch.holds(&secrets)) {
        reading = secrets.watch(read)?;
    }
    if let Reading::Batch(batch) = &mut reading {
        batch.secrets = secrets;
    }
    Ok(reading)
}

fn read_lines(
    store: &Store,
    source: &TranscriptSource,
    options: ReadOptions,
    checkpoint: Checkpoint,
    until: u64,
) -> Result<Reading> {
    let mut lines = Lines::open(source.path)?;
    let cursor = &checkpoint.cursor;
    if cursor.bytes > 0 && lines.mark(cursor.bytes).as_ref() != Some(&cursor.mark) {
        return Ok(Reading::Replaced);
    }
    let known = KnownTurns::to_pass_over(store, source.session, &checkpoint)?;
    let sorter = TurnSorter::new(store, source, options.host.can_change_folder)?;
    let lines_before = cursor.lines;
    let start = checkpoint.cursor.bytes;
    lines.seek(start, checkpoint.cursor.lines)?;
    let mut reader = RecordReader::new(options, &checkpoint.decoder);
    let mut batch = Batch { checkpoint, lines_before, ..Batch::default() };
    let Some(mut screen) = Screen::new(store, source, options, &lines, &mut batch.checkpoint)?
    else {
        return Ok(Reading::Rewound);
    };
    let mut streams = Streams::new(store, source, options, &mut batch.checkpoint.course.subagents)?;
    let mut is_own = sorter.is_own(&batch.checkpoint.course.whereabouts);
    // The newest line on which the main agent said or did something.
    let mut last_line = lines_before;
    batch.at_end = start >= screen.limit();
    while !batch.at_end
        && batch.text_bytes < MAX_BATCH_TEXT
        && batch.evidence.len() < MAX_BATCH_EVIDENCE
        && lines.offset - start < MAX_BATCH_BYTES
    {
        let (offset, number) = (lines.offset, lines.newlines + 1);
        match lines.next()? {
            Some(Line::Text(line)) => {
                let mut records = reader.records(line);
                reader.attribute(&mut records, source.path, lines.offset);
                records.iter().for_each(Record::note_secrets);
                if let Some(splice) = &mut batch.checkpoint.splice {
                    records.retain(|record| !known.cover(record, splice));
                    if records.is_empty() && !splice.in_new_turn {
                        lines.newlines = number - 1; // It has its number already.
                    }
                }
                for (index, record) in records.iter_mut().enumerate() {
                    // A document has no lines of its own, so its messages are counted instead.
                    let in_document = lines_before + (index as u32).max(1);
                    let number = if lines.is_document { in_document } else { number };
                    let parent = Parent { source, screen: &screen, line: last_line, is_own };
                    if let Some(at) = record.at.filter(|_| record.is_conversation()) {
                        // At the same instant, a subagent follows its call and precedes its result.
                        let is_result = record
                            .entries
                            .iter()
                            .any(|entry| matches!(entry, Entry::Result { .. }));
                        let before = Timestamp(at.0 + i64::from(is_result));
                        batch.take_streams(&mut streams, Some(before), parent);
                    }
                    streams.follow(record, &mut batch.checkpoint.course.subagents);
                    if record.delegated.is_some() {
                        batch.take_inline(record, Parent { line: number, ..parent });
                        continue;
                    }
                    if record.is_conversation() {
                        last_line = number;
                    }
                    let Checkpoint { course, splice, .. } = &mut batch.checkpoint;
                    if course.rewinds.drops(number) {
                        // These are about the session, not about a turn.
                        record.entries.retain(|entry| {
                            matches!(entry, Entry::Renamed(_) | Entry::PullRequest(_))
                        });
                    } else if splice.is_none()
                        && !lines.is_document
                        && course.rewinds.observe(record, number)
                    {
                        return Ok(Reading::Rewound);
                    }
                    is_own =
                        sorter.keeps(record, number, &mut course.whereabouts, &mut batch.moves);
                    if screen.filter(record, offset, number, &mut course.screening)? {
                        reader.decoder.forget_words();
                    }
                    if is_own {
                        batch.take(source, record, offset, number);
                    }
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
        batch.at_end |= lines.offset >= until.min(screen.limit());
    }
    let parent = Parent { source, screen: &screen, line: last_line, is_own };
    if batch.at_end {
        batch.take_streams(&mut streams, None, parent);
    }
    for (id, records) in streams.into_held() {
        batch.take_run(&id, &records, parent);
    }
    if batch.at_end
        && let Some(mut entry) = reader.decoder.read_beside(source.path)
    {
        batch.has_read_beside = true;
        if is_own && screen.keeps_beside(&mut entry, &batch.checkpoint.course.screening) {
            batch.checkpoint.state.apply(&entry, lines.offset);
        }
    }
    batch.omissions = screen.omissions;
    let cwd = &source.project.dir;
    let subagents = batch.checkpoint.course.subagents.values_mut();
    for action in
        batch.checkpoint.state.pending_mut().chain(subagents.flat_map(Subagent::pending_mut))
    {
        if let Action::Edit { paths, added } = action {
            added.retain(|file, _| {
                paths.contains(file)
                    && batch.traceable.holds(source, &Path::new(cwd).join(file), cwd)
            });
        }
    }
    // The brief of a session from an export knows more than a fold that has read nothing.
    if batch.checkpoint.splice.is_none() || batch.checkpoint.state.turn.phase != Phase::Unstarted {
        batch.checkpoint.brief.take_state(&batch.checkpoint.state, source.project);
    }
    batch.checkpoint.decoder = reader.state();
    batch.checkpoint.cursor = TranscriptCursor {
        bytes: lines.offset,
        lines: lines.newlines,
        mark: lines.mark(lines.offset).unwrap_or_default(),
    };
    Ok(Reading::Batch(Box::new(batch)))
}

impl Batch {
    fn holds(&self, secrets: &Secrets) -> bool {
        let Checkpoint { state, scanner, brief, decoder, course, .. } = &self.checkpoint;
        let folds =
            serde_json::to_string(&(state, scanner, brief, decoder, course)).unwrap_or_default();
        let turns = self.turns.iter().map(|turn| &turn.text);
        let evidence = self.evidence.iter().flat_map(|item| item.errors.iter().chain([&item.text]));
        let rules = self.lessons.iter().filter_map(|found| match &found.find {
            Find::ByAgent { said, .. } => Some(said.quote.iter().chain([&said.rule])),
            Find::ByRule(_) => None,
        });
        let mut texts = turns
            .chain(evidence)
            .chain(rules.flatten())
            .map(|text| &**text)
            .chain([folds.as_str()]);
        // A hash does not tell what its line held.
        self.evidence.iter().any(|item| item.added.is_some())
            || texts.any(|text| secrets.mask(text).is_some())
    }

    fn take(&mut self, source: &TranscriptSource, record: &Record, offset: u64, line: u32) {
        self.checkpoint.state.observe(record);
        for entry in &record.entries {
            let found = |find| FoundLesson { find, line, uid: record.uid.clone(), at: record.at };
            let turn_start = self.checkpoint.scanner.follow(entry, line);
            let entry = match entry {
                Entry::Answer(answer) => &Entry::Choice(self.checkpoint.state.choice(answer)),
                Entry::Say { text, more_follows } => match remembered::take_from(text) {
                    Some((text, rules)) => {
                        let find = |said| Some(Find::ByAgent { said, turn_start: turn_start? });
                        self.lessons.extend(rules.into_iter().filter_map(find).map(found));
                        &Entry::Say { text, more_follows: *more_follows }
                    }
                    None => entry,
                },
                entry => entry,
            };
            let Checkpoint { state, scanner, brief, .. } = &mut self.checkpoint;
            let mut unfinished = Vec::new();
            if matches!(entry, Entry::Prompt { .. } | Entry::Wake) {
                unfinished = state.unfinished_commands();
            }
            let action = state.apply(entry, offset);
            let cwd = record.cwd.as_ref().unwrap_or(&source.project.dir);
            let site = CallSite { line, at: record.at, cwd, project: source.project };
            if source.config.tool_evidence && state.unfinished_call().is_none() {
                // A new turn has begun, so these will get no result. They stand before it.
                let site = CallSite { line: line.max(2) - 1, ..site };
                self.evidence.extend(unfinished.iter().map(|command| site.command(command)));
            }
            brief.apply(entry, action.as_ref(), state);
            for lesson in scanner.apply(entry, action.as_ref()) {
                let context =
                    state.subject.request().filter(|title| !title.contains(&*lesson.content));
                self.lessons.push(found(Find::ByRule(Lesson { context, ..lesson })));
            }
            if let (Some(action), Entry::Result { result, .. }) = (&action, entry) {
                self.take_call(source, &site, action, result);
            }
            if let Some(turn) = turn_of(entry, record, line) {
                self.add_turn(turn);
            } else if let Some((speaker, text)) = kept_text(entry, record) {
                self.add_text(speaker, text, record, line);
            }
        }
    }

    /// Keeps what a call leaves behind, the main agent's or a subagent's.
    fn take_call(
        &mut self,
        source: &TranscriptSource,
        site: &CallSite,
        action: &Action,
        result: &CallResult,
    ) {
        if source.config.tool_evidence {
            self.evidence.extend(self.traceable.sift(source, site, action, result));
        }
        if let Action::Edit { paths, .. } = action {
            self.edits.extend(paths.iter().cloned());
        }
    }

    /// Keeps text from beside the conversation, unless it has just been kept.
    fn add_text(&mut self, speaker: Speaker, text: &Redacted, record: &Record, line: u32) {
        let (kept, hash) = (&mut self.checkpoint.course.kept_texts, fingerprint(&**text));
        if speaker != Speaker::Choice {
            if text.is_empty() || kept.contains(&hash) {
                return;
            }
            push_bounded(kept, hash, MAX_KEPT_TEXTS);
        }
        self.add_turn(stored(speaker, text, record, line));
    }

    fn add_turn(&mut self, turn: StoredTurn) {
        self.text_bytes += turn.text.len() + 100;
        self.turns.push(turn);
    }
}

/// The text that holds a decision, though it is no turn of the conversation.
fn kept_text<'a>(entry: &'a Entry, record: &Record) -> Option<(Speaker, &'a Redacted)> {
    match entry {
        // A prompt that hands a plan over is stored whole.
        Entry::Plan(_) if record.entries.iter().any(Entry::may_open_a_session) => None,
        Entry::Plan(text) => Some((Speaker::Plan, text)),
        Entry::Choice(text) => Some((Speaker::Choice, text)),
        Entry::Summary(text) => Some((Speaker::Summary, text)),
        Entry::Delegation(text) => Some((Speaker::Subagent, text)),
        _ => None,
    }
}

/// None if nobody says anything in the entry.
pub(super) fn turn_of(entry: &Entry, record: &Record, line: u32) -> Option<StoredTurn> {
    let (speaker, text) = match entry {
        Entry::Prompt { text, speaker } => (*speaker, text),
        Entry::Scheduled(text) => (Speaker::Script, text),
        Entry::Aside(text)
        | Entry::Result { result: CallResult::Refused { words: Some(text) }, .. } => {
            (Speaker::Person, text)
        }
        Entry::Say { text, .. } => {
            let text = Some(remembered::strip(text)).filter(|text| !text.is_empty())?;
            return Some(stored(Speaker::Agent, &text, record, line));
        }
        _ => return None,
    };
    Some(stored(speaker, text, record, line))
}

fn stored(speaker: Speaker, text: &Redacted, record: &Record, line: u32) -> StoredTurn {
    StoredTurn {
        line,
        speaker,
        uid: record.uid.clone(),
        at: record.at,
        text: Redacted::assembled(cut_before_end(text, MAX_TURN_CHARS)),
    }
}
