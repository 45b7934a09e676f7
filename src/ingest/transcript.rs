//! Reads a transcript's new lines. The cursor, the folds' state and what they found are committed
//! together, so each line counts once however the file is split or the process dies.

use std::io;
use std::path::Path;

use anyhow::{Context, Result};

use super::batch::{Batch, Find, FoundLesson, Reading, read_batch};
use super::withheld::Withheld;
use super::{moves, rewinds, screen, splice};
use crate::config::{Config, ModelExtractor};
use crate::host;
use crate::host::transcript::ReadOptions;
use crate::host::wire::lines::Lines;
use crate::lessons::learn::{Sighting, learn};
use crate::lessons::worded;
use crate::memory::{Admitted, redaction, sessions};
use crate::model::session::entry::Speaker;
use crate::model::session::subagent::Subagents;
use crate::model::session::{HostName, Session, SessionId, State};
use crate::store::{Checkpoint, Course, Item, Note, Store, TranscriptCursor};
use crate::time::Timestamp;

/// A transcript and whose it is.
pub struct TranscriptSource<'a> {
    pub session: &'a SessionId,
    pub host: HostName,
    pub path: &'a Path,
    pub project: &'a Admitted<'a>,
    /// The model that is to read the new turns, if any.
    pub extractor: Option<&'a ModelExtractor>,
    pub config: &'a Config,
}

impl TranscriptSource<'_> {
    pub(super) fn withheld(&self, store: &Store) -> Result<Withheld> {
        Ok(Withheld::of(&self.config.home, &self.host_id(store)?))
    }

    /// The id of the host's session, of which this one may be a part.
    pub(super) fn host_id(&self, store: &Store) -> Result<SessionId> {
        let whole = store.session(self.session)?.and_then(|session| session.local.part_of);
        Ok(whole.unwrap_or_else(|| self.session.clone()))
    }
}

/// Reads to the last complete line. `prepare` gets the stored session, if any, in each batch's
/// transaction, and returns the one to update; none stops the reading. Returns whether anything was
/// said.
pub fn ingest(
    store: &Store,
    source: &TranscriptSource,
    afresh: bool,
    prepare: impl Fn(Option<Session>) -> Option<Session>,
) -> Result<bool> {
    if source.withheld(store)?.is_paused() {
        return Ok(false);
    }
    let scripted = store.session(source.session)?.is_some_and(|session| session.local.scripted);
    // Only a later release can read the transcript of a host that this one does not know.
    let Some(host) = host::named(source.host) else { return Ok(false) };
    let options = ReadOptions { host, dir: Some(&source.project.dir), scripted };
    let mut reader = Reader {
        store,
        source,
        options,
        afresh,
        rewound: None,
        reviewed_to: 0,
        has_news: false,
        moves: Vec::new(),
    };
    let result = reader.read_to_end(&prepare);
    match result.as_ref().err().and_then(|error| error.downcast_ref::<io::Error>()) {
        Some(error) if error.kind() == io::ErrorKind::NotFound => return Ok(reader.has_news),
        Some(_) => {
            result.context(format!("cannot read the transcript {}", source.path.display()))?
        }
        None => result?,
    }
    moves::read_parts(store, source, &reader.moves, afresh)?;
    Ok(reader.has_news)
}

/// How far a session's transcript and those of its subagents have been read.
pub(super) struct Position {
    cursor: TranscriptCursor,
    subagents: Subagents,
}

impl Position {
    pub fn of(checkpoint: &Checkpoint) -> Self {
        Self { cursor: checkpoint.cursor.clone(), subagents: checkpoint.course.subagents.clone() }
    }

    pub fn is_stored(&self, store: &Store, id: &SessionId) -> Result<bool> {
        Ok(store.cursor(id)? == self.cursor && store.subagents(id)? == self.subagents)
    }
}

struct Reader<'a> {
    store: &'a Store,
    source: &'a TranscriptSource<'a>,
    options: ReadOptions<'a>,
    afresh: bool,
    /// Set from finding a rewind until the first batch without its lines is committed.
    rewound: Option<rewinds::Scan>,
    /// The model has had the lines up to this one, and a rewind is no reason to pay for them again.
    reviewed_to: u32,
    has_news: bool,
    moves: Vec<moves::Move>,
}

impl Reader<'_> {
    fn read_to_end(&mut self, prepare: &dyn Fn(Option<Session>) -> Option<Session>) -> Result<()> {
        let Self { store, source, options, .. } = *self;
        loop {
            let stored = store.checkpoint(source.session)?;
            let (before, was_spliced) = (Position::of(&stored), stored.splice.is_some());
            let (start, pass) = match &self.rewound {
                Some(scan) => {
                    let course = Course { rewinds: scan.rewinds.clone(), ..Course::default() };
                    (Checkpoint { course, ..Checkpoint::default() }, Pass::FromTop)
                }
                None => find_start(store, source, options, stored, self.afresh)?,
            };
            if pass == Pass::Spliced
                && !was_spliced
                && let Some(scan) = rewinds::of_rows(store, source, options, &start)?
            {
                self.reviewed_to = self.reviewed_to.max(scan.lines_kept());
                self.rewound = Some(scan);
                continue;
            }
            let mut batch = match read_batch(store, source, options, start, u64::MAX)? {
                Reading::Batch(batch) => batch,
                Reading::Replaced => continue,
                Reading::Rewound => {
                    self.rewound = Some(rewinds::scan(source.path, options)?);
                    if pass == Pass::Onward {
                        self.reviewed_to = self.reviewed_to.max(before.cursor.lines);
                    }
                    continue;
                }
            };
            let done =
                store.write(|_| self.commit_unless_overtaken(&before, &batch, pass, prepare))?;
            self.has_news |= !batch.turns.is_empty() || !batch.edits.is_empty();
            self.moves.append(&mut batch.moves);
            if done {
                return Ok(());
            }
        }
    }

    /// Returns whether the reading is over. `before` is the stored cursor that the batch follows.
    fn commit_unless_overtaken(
        &mut self,
        before: &Position,
        batch: &Batch,
        pass: Pass,
        prepare: &dyn Fn(Option<Session>) -> Option<Session>,
    ) -> Result<bool> {
        let Self { store, source, .. } = *self;
        let rewound = self.rewound.take();
        if !before.is_stored(store, source.session)? {
            return Ok(false); // Another process read these lines meanwhile.
        }
        let stored = store.session(source.session)?;
        if stored.is_none() && store.is_forgotten(Item::Session, source.session.as_str())? {
            return Ok(true);
        }
        let Some(mut session) = prepare(stored) else { return Ok(true) };
        self.afresh = false;
        if pass != Pass::Onward
            && before.cursor.bytes > batch.checkpoint.cursor.bytes
            && batch.at_end
        {
            session.local.pending.forget_sizes();
        }
        if let Some(scan) = &rewound {
            rewinds::undo(store, &mut session, scan)?;
        }
        commit(store, source, session, batch, pass)?;
        self.queue_review(batch)?;
        Ok(batch.at_end)
    }

    fn queue_review(&self, batch: &Batch) -> Result<()> {
        let Some(extractor) = self.source.extractor else { return Ok(()) };
        let mut new_turns = batch.turns.iter().filter(|turn| turn.line > self.reviewed_to);
        if new_turns.all(|turn| !matches!(turn.speaker, Speaker::Person | Speaker::Agent)) {
            return Ok(());
        }
        let mut last_line = batch.checkpoint.cursor.lines;
        if let Some(turn) = batch.turns.last() {
            last_line = last_line.max(turn.line);
        }
        let after = batch.lines_before.max(self.reviewed_to);
        self.store.queue_extraction(self.source.session, after, last_line, extractor)
    }
}

/// Whether the file is still the one that was read up to the cursor.
pub(super) fn is_unchanged(path: &Path, cursor: &TranscriptCursor) -> io::Result<bool> {
    Ok(Lines::open(path)?.mark(cursor.bytes).as_ref() == Some(&cursor.mark))
}

/// The checkpoint from which the next batch is read, and what that batch does to the stored lines.
fn find_start(
    store: &Store,
    source: &TranscriptSource,
    options: ReadOptions,
    stored: Checkpoint,
    afresh: bool,
) -> Result<(Checkpoint, Pass)> {
    let is_spliced = stored.splice.is_some();
    // Any file begins as an empty one does.
    let has_begun = stored.cursor.bytes > 0 || is_spliced;
    let is_same_file = has_begun && is_unchanged(source.path, &stored.cursor)?;
    if is_same_file && !afresh {
        return Ok((stored, Pass::Onward));
    }
    if (is_same_file && !is_spliced)
        || splice::holds_all_stored(store, source.session, source.path, options, is_spliced)?
    {
        return Ok((Checkpoint::default(), Pass::FromTop));
    }
    if is_same_file {
        return Ok((stored, Pass::Onward));
    }
    Ok((splice::splice_on(store, source.session, stored)?, Pass::Spliced))
}

/// What a batch does to the lines that are stored.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pass {
    /// It follows them.
    Onward,
    /// It follows them, and begins a file that lacks some of them.
    Spliced,
    /// It begins a file that holds them all, and takes their place.
    FromTop,
    /// It takes the place of the same lines as an earlier release read them. They have given their
    /// lessons, and the old checkpoint stands until the last batch.
    Again,
}

pub(super) fn commit(
    store: &Store,
    source: &TranscriptSource,
    mut session: Session,
    batch: &Batch,
    pass: Pass,
) -> Result<()> {
    let id = source.session;
    screen::withdraw(store, &mut session, &batch.omissions)?;
    if matches!(pass, Pass::FromTop | Pass::Again) {
        let is_partial = pass == Pass::Again && !batch.at_end;
        let last_line = if is_partial { batch.checkpoint.cursor.lines } else { u32::MAX };
        sessions::drop_lines(store, id, batch.lines_before, last_line)?;
    }
    let session = update_session(store, source, session, batch)?;
    sessions::add_lines(store, source.project, id, &batch.turns, &batch.evidence)?;
    if pass == Pass::Again {
        if batch.at_end {
            // Git was asked before its commits were known.
            store.expire_reviews(&session)?;
            store.save_checkpoint(id, &batch.checkpoint)?;
        }
    } else {
        if pass != Pass::Onward
            || batch.has_read_beside
            || !Position::of(&batch.checkpoint).is_stored(store, id)?
        {
            store.save_checkpoint(id, &batch.checkpoint)?;
        }
        keep_findings(store, source, &session, batch)?;
    }
    redaction::remember(store, id, &batch.secrets).map(drop)
}

/// Saves the session as the batch shows it, and returns it.
fn update_session(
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
    if !batch.edits.is_empty() || state.files.is_empty() {
        session.local.edits_in =
            super::visits::repository_edited(source.config, source.project, &state.files);
    }
    if store.session(&session.id)?.as_ref() != Some(&session) {
        sessions::save(store, source.project, &session)?;
    }
    Ok(session)
}

fn keep_findings(
    store: &Store,
    source: &TranscriptSource,
    session: &Session,
    batch: &Batch,
) -> Result<()> {
    for FoundLesson { find, line, uid, at } in &batch.lessons {
        let seen = Sighting::in_turn(source.project, &session.id, *line, uid.as_deref(), *at);
        match find {
            Find::ByRule(lesson) => drop(learn(store, lesson.clone(), seen)?),
            Find::ByAgent { said, turn_start } => worded::learn(store, said, *turn_start, seen)?,
        }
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
