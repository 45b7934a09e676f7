//! Reads a transcript a turn ahead, to know whether the turn touches an excluded project before any
//! of it is stored.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use anyhow::Result;

use super::withheld::Withheld;
use crate::config::Config;
use crate::git::Fence;
use crate::host;
use crate::host::transcript::{DecoderState, ReadOptions, RecordReader};
use crate::host::wire::lines::{Line, Lines};
use crate::memory::Admitted;
use crate::model::session::Session;
use crate::model::session::entry::{Action, CallResult, Entry, Record};
use crate::store::{Checkpoint, Exposure, Note, Store};

/// A prompt and all up to the next, or the rest of a turn whose start was read earlier.
#[derive(Default)]
pub(super) struct SurveyedTurn {
    pub end: u64,
    /// It ends where the file did.
    pub is_last: bool,
    /// The offsets of the lines that touch an excluded project.
    pub crossings: BTreeSet<u64>,
    pub has_hidden_crossing: bool,
    /// Those of the excluded folders that it touches, in lower case.
    pub names: BTreeSet<String>,
    pub has_admitted_file: bool,
}

impl SurveyedTurn {
    pub fn exposure(&self) -> Exposure {
        if self.crossings.is_empty() && !self.has_hidden_crossing {
            Exposure::Clear
        } else if self.has_admitted_file {
            Exposure::Mixed
        } else {
            Exposure::Whole
        }
    }
}

/// A line as it is written, and as it was decoded.
struct DecodedLine {
    offset: u64,
    json: String,
    records: Vec<Record>,
}

pub(super) struct Survey<'a> {
    pub fence: Fence<'a>,
    lines: Lines,
    reader: RecordReader<'a>,
    /// The line that opens the next turn.
    held: Option<DecodedLine>,
    /// What comes before the first prompt, such as a title, goes with the first turn.
    has_begun: bool,
    cwd: String,
    hidden_crossings: Vec<u64>,
}

impl<'a> Survey<'a> {
    pub fn new(
        fence: Fence<'a>,
        path: &Path,
        options: ReadOptions<'a>,
        from: &Checkpoint,
        withheld: &Withheld,
    ) -> io::Result<Self> {
        let mut lines = Lines::open(path)?;
        lines.seek(from.cursor.bytes, 0)?;
        let mut hidden_crossings = withheld.crossings.clone();
        hidden_crossings.retain(|&bytes| bytes >= from.cursor.bytes);
        Ok(Self {
            fence,
            lines,
            reader: RecordReader::new(options, &from.decoder),
            held: None,
            has_begun: from.cursor.bytes > 0,
            cwd: options.dir.unwrap_or_default().to_owned(),
            hidden_crossings,
        })
    }

    /// Call it no more after the last.
    pub fn next_turn(&mut self) -> io::Result<SurveyedTurn> {
        let mut turn = SurveyedTurn::default();
        self.fence.take_names();
        if let Some(line) = self.held.take() {
            self.examine(&line, &mut turn);
        }
        loop {
            turn.end = self.lines.offset;
            let line = match self.lines.next()? {
                Some(Line::Text(line)) => DecodedLine {
                    offset: turn.end,
                    json: String::from_utf8_lossy(line).into(),
                    records: self.reader.records(line),
                },
                Some(Line::TooLong) => continue,
                None => {
                    turn.is_last = true;
                    break;
                }
            };
            let mut entries = line.records.iter().flat_map(|record| &record.entries);
            if entries.any(Entry::may_open_a_session)
                && std::mem::replace(&mut self.has_begun, true)
            {
                self.held = Some(line);
                break;
            }
            self.examine(&line, &mut turn);
        }
        let before = self.hidden_crossings.len();
        self.hidden_crossings.retain(|&bytes| bytes > turn.end && !turn.is_last);
        turn.has_hidden_crossing = self.hidden_crossings.len() < before;
        turn.names = self.fence.take_names();
        Ok(turn)
    }

    fn examine(&mut self, line: &DecodedLine, turn: &mut SurveyedTurn) {
        let (mut crosses, mut is_of_tool) = (false, false);
        for record in line
            .records
            .iter()
            .filter(|record| record.is_conversation() || record.delegated.is_some())
        {
            if let Some(cwd) = &record.cwd {
                self.cwd.clone_from(cwd);
            }
            let (fence, cwd) = (&mut self.fence, &*self.cwd);
            crosses |= fence.covers(cwd, cwd);
            for entry in record.all_entries() {
                is_of_tool |= matches!(entry, Entry::Call { .. } | Entry::Result { .. });
                match entry {
                    Entry::Call { action, .. } if fence.is_crossed_by(action, cwd) => {
                        crosses = true
                    }
                    Entry::Call { action: Action::Edit { .. } | Action::Read { .. }, .. } => {
                        turn.has_admitted_file = true;
                    }
                    _ => {
                        crosses |=
                            request_in(entry).is_some_and(|text| fence.is_named_in(text, cwd))
                    }
                }
            }
        }
        // Any tool may be given a folder, and a search from above prints what lies in one.
        if crosses || (is_of_tool && self.fence.is_in_json(&line.json, &self.cwd)) {
            turn.crossings.insert(line.offset);
        }
    }
}

/// How far a subagent's transcript may be read from an offset, with the decoder's state there. None
/// if it touches an excluded project.
pub(super) fn clear_until(
    config: &Config,
    path: &Path,
    options: ReadOptions,
    (offset, decoder): (u64, DecoderState),
) -> io::Result<Option<u64>> {
    let Some(fence) = Fence::new(config) else { return Ok(Some(u64::MAX)) };
    let mut from = Checkpoint { decoder, ..Checkpoint::default() };
    from.cursor.bytes = offset;
    let mut survey = Survey::new(fence, path, options, &from, &Withheld::default())?;
    loop {
        let turn = survey.next_turn()?;
        if turn.exposure() != Exposure::Clear {
            return Ok(None);
        }
        if turn.is_last {
            return Ok(Some(turn.end));
        }
    }
}

/// What a person, or a script in their place, says in the entry.
pub(super) fn request_in(entry: &Entry) -> Option<&str> {
    match entry {
        Entry::Prompt { text, .. }
        | Entry::Aside(text)
        | Entry::Relayed(text)
        | Entry::Scheduled(text)
        | Entry::Result { result: CallResult::Refused { words: Some(text) }, .. } => Some(text),
        _ => None,
    }
}

/// Whether the session's present turn has touched an excluded project, so that what the agent says
/// now may be about that.
pub fn has_crossed(store: &Store, project: &Admitted, session: &Session) -> Result<bool> {
    let config = project.config();
    let Some(fence) = Fence::new(config) else { return Ok(false) };
    if store.has_note(&session.id, Note::Crossed)? {
        return Ok(true);
    }
    let (Some(path), Some(host)) = (&session.local.transcript, session.host.and_then(host::named))
    else {
        return Ok(false);
    };
    let mut from = store.checkpoint(&session.id)?;
    match super::transcript::is_unchanged(path, &from.cursor) {
        Ok(true) => {}
        Ok(false) => from = Checkpoint::default(),
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
        Err(error) => return Err(error.into()),
    }
    let options = ReadOptions { host, dir: Some(&project.dir), scripted: false };
    let withheld = Withheld::of(&config.home, session.host_id());
    let mut survey = Survey::new(fence, path, options, &from, &withheld)?;
    let mut earlier = from.course.screening.turn;
    loop {
        let turn = survey.next_turn()?;
        if turn.is_last {
            return Ok(earlier != Exposure::Clear || turn.exposure() != Exposure::Clear);
        }
        earlier = Exposure::Clear;
    }
}
