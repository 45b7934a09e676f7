//! Takes out of a transcript's records what must not be stored: what was written while hooks were
//! off, and whatever may be about an excluded project.
//!
//! Of a turn that touches one, only the work on other files stays, and the request if it does not
//! name the excluded folder.

use std::io;

use anyhow::Result;

use super::rewinds;
use super::survey::{Survey, SurveyedTurn, request_in};
use super::transcript::TranscriptSource;
use super::withheld::Gap;
use crate::git::Fence;
use crate::host::transcript::ReadOptions;
use crate::host::wire::call;
use crate::host::wire::lines::Lines;
use crate::memory::sessions;
use crate::model::session::Session;
use crate::model::session::entry::{Action, CallResult, Entry, Record};
use crate::store::{Checkpoint, Exposure, Screening, Store};
use crate::text::redact::Redacted;
use crate::time::Timestamp;

/// What a batch left out because of an excluded project. Hooks, or an earlier reading, may have
/// stored some of it.
#[derive(Default)]
pub(super) struct Omissions {
    lines: Vec<u32>,
    /// Where the last such turn ends in the file.
    until: Option<u64>,
    /// The stored lines from this one on are to go.
    stored_from: Option<u32>,
}

pub(super) struct Screen<'a> {
    /// Each with whether its bytes are this file's.
    gaps: Vec<(Gap, bool)>,
    is_in_gap: bool,
    /// None if nothing is excluded.
    survey: Option<Survey<'a>>,
    turn: SurveyedTurn,
    project_dir: &'a str,
    /// Once a command has gone into the project, the shell may stay there.
    drops_commands: bool,
    kept_calls: Vec<String>,
    pub omissions: Omissions,
}

impl<'a> Screen<'a> {
    /// None if the turn that is partly stored has turned out to be of another kind. The file must
    /// then be read from the top.
    pub fn new(
        store: &Store,
        source: &TranscriptSource<'a>,
        options: ReadOptions<'a>,
        lines: &Lines,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<Self>> {
        let withheld = &source.withheld(store)?;
        let is_of_file = |gap: &Gap| {
            !lines.is_document && gap.mark.is_some() && gap.mark == lines.mark(gap.bytes.end)
        };
        let mut screen = Self {
            gaps: withheld.gaps.iter().map(|gap| (gap.clone(), is_of_file(gap))).collect(),
            is_in_gap: false,
            survey: None,
            turn: SurveyedTurn::default(),
            project_dir: options.dir.unwrap_or_default(),
            drops_commands: false,
            kept_calls: Vec::new(),
            omissions: Omissions::default(),
        };
        let Some(fence) = Fence::new(source.config) else {
            checkpoint.course.screening.turn = Exposure::Clear;
            return Ok(Some(screen));
        };
        let mut survey = Survey::new(fence, source.path, options, checkpoint, withheld)?;
        let turn = survey.next_turn()?;
        screen.survey = Some(survey);
        let mut exposure = checkpoint.course.screening.turn;
        if checkpoint.cursor.bytes == 0 {
            exposure = turn.exposure();
            checkpoint.course.screening.first_line = Some(checkpoint.cursor.lines + 1);
        } else if exposure == Exposure::Clear && turn.exposure() != Exposure::Clear {
            if checkpoint.splice.is_none() {
                return Ok(None);
            }
            // The file lacks some stored turns, so the folds cannot be made again.
            (checkpoint.state, checkpoint.scanner, checkpoint.brief) = Default::default();
            screen.omissions.stored_from = checkpoint.course.screening.first_line;
            exposure = Exposure::Whole;
        } else if exposure == Exposure::Whole
            && turn.has_admitted_file
            && checkpoint.splice.is_none()
        {
            return Ok(None);
        }
        screen.begin(turn, exposure, &mut checkpoint.course.screening);
        screen.drops_commands |= checkpoint.cursor.bytes > 0;
        Ok(Some(screen))
    }

    /// The file may have grown since it was surveyed, and counts as ending here.
    pub fn limit(&self) -> u64 {
        if self.turn.is_last { self.turn.end } else { u64::MAX }
    }

    /// Returns whether the record is of a turn, or a time, that is withheld.
    pub fn filter(
        &mut self,
        record: &mut Record,
        offset: u64,
        line: u32,
        state: &mut Screening,
    ) -> io::Result<bool> {
        while let Some(survey) = &mut self.survey
            && offset >= self.turn.end
            && !self.turn.is_last
        {
            let turn = survey.next_turn()?;
            let exposure = turn.exposure();
            state.first_line = Some(line);
            self.begin(turn, exposure, state);
        }
        self.follow_gaps(record, offset);
        let is_withheld = self.is_withholding(state);
        state.has_withheld |= is_withheld;
        if !is_withheld && self.survey.is_none() && !state.has_withheld {
            return Ok(false);
        }
        let cwd = record.cwd.clone().unwrap_or_else(|| self.project_dir.to_owned());
        let mut entries = std::mem::take(&mut record.entries);
        entries.retain_mut(|entry| match (entry, state.turn) {
            _ if self.is_in_gap => false,
            // The host makes these of the whole conversation, and writes them again and again.
            (Entry::Title(_) | Entry::Synopsis(_) | Entry::Recap(_) | Entry::PullRequest(_), _)
                if state.has_withheld =>
            {
                false
            }
            (Entry::Summary(_), _) if state.has_withheld => false,
            // Only the subagent's own transcript shows what these are about.
            (Entry::Delegation(_), _) if self.survey.is_some() || state.has_withheld => false,
            (entry, Exposure::Clear) => self.keeps_in_clear_turn(entry, &cwd),
            (entry, Exposure::Mixed) => self.keeps_in_mixed_turn(entry, offset, &cwd),
            (_, Exposure::Whole) => false,
        });
        record.entries = entries;
        if self.turn.crossings.contains(&offset) {
            record.branch = None;
        }
        if state.turn != Exposure::Clear && !record.entries.iter().any(|e| request_in(e).is_some())
        {
            self.omissions.lines.push(line);
        }
        Ok(is_withheld)
    }

    /// For what a host keeps beside the transcript, which may come from any of its turns.
    pub fn keeps_beside(&mut self, entry: &mut Entry, state: &Screening) -> bool {
        !state.has_withheld && self.keeps_in_clear_turn(entry, self.project_dir)
    }

    /// Whether the last record's turn, or its time, is withheld.
    pub fn is_withholding(&self, state: &Screening) -> bool {
        self.is_in_gap || state.turn != Exposure::Clear
    }

    pub fn was_paused_at(&self, time: Option<Timestamp>) -> bool {
        time.is_some_and(|time| self.gaps.iter().any(|(gap, _)| gap.times.contains(&time)))
    }

    fn begin(&mut self, turn: SurveyedTurn, exposure: Exposure, state: &mut Screening) {
        state.turn = exposure;
        if exposure != Exposure::Clear {
            self.omissions.until = Some(turn.end);
        }
        self.drops_commands = turn.has_hidden_crossing;
        self.kept_calls.clear();
        self.turn = turn;
    }

    fn follow_gaps(&mut self, record: &Record, offset: u64) {
        let was_in_gap = self.is_in_gap;
        self.is_in_gap = self.gaps.iter().any(|(gap, is_of_file)| match record.at {
            _ if *is_of_file => gap.bytes.contains(&offset),
            Some(at) => gap.times.contains(&at),
            None => was_in_gap,
        });
    }

    /// The agent may speak of the project later, without touching it.
    fn keeps_in_clear_turn(&mut self, entry: &mut Entry, cwd: &str) -> bool {
        match entry {
            Entry::Say { text, .. } if self.names_project(text, cwd) => *text = Redacted::default(),
            Entry::Tasks(tasks) => tasks.retain(|task| !self.names_project(&task.subject, cwd)),
            Entry::Plan(text)
            | Entry::Choice(text)
            | Entry::Answer(text)
            | Entry::Summary(text)
            | Entry::Title(text)
            | Entry::Renamed(text)
            | Entry::Synopsis(text)
            | Entry::Recap(text) => return !self.names_project(text, cwd),
            _ => {}
        }
        true
    }

    fn keeps_in_mixed_turn(&mut self, entry: &mut Entry, offset: u64, cwd: &str) -> bool {
        let is_crossing = self.turn.crossings.contains(&offset);
        match entry {
            Entry::Call { id, action } => {
                let is_kept = self.keeps_call(action, is_crossing, cwd);
                if is_kept {
                    self.kept_calls.push(id.clone());
                }
                is_kept
            }
            Entry::Result { id, result } => {
                let is_kept = self.kept_calls.contains(id) && !is_crossing;
                self.kept_calls.retain(|kept| kept != id);
                match result {
                    CallResult::Refused { words } => *words = None,
                    CallResult::Failed { .. } if !is_kept => *result = call::failed(""),
                    _ if !is_kept => *result = call::UNREPORTED,
                    _ => {}
                }
                true
            }
            // Without its words, it still shows how the turn ended.
            Entry::Say { text, .. } | Entry::Failure(text) => {
                *text = Redacted::default();
                true
            }
            Entry::Wake | Entry::Interrupt => true,
            _ => match request_in(entry) {
                Some(text) if !is_crossing && !self.names_project(text, cwd) => true,
                _ if entry.may_open_a_session() => {
                    *entry = Entry::Wake;
                    true
                }
                _ => false,
            },
        }
    }

    fn keeps_call(&mut self, action: &mut Action, is_crossing: bool, cwd: &str) -> bool {
        match action {
            Action::Edit { paths, .. } | Action::Read { paths } => {
                if let Some(survey) = &mut self.survey {
                    paths.retain(|path| !survey.fence.covers(path, cwd));
                }
                !paths.is_empty()
            }
            Action::Run { command } => {
                self.drops_commands |= is_crossing;
                !self.drops_commands && !self.names_project(command, cwd)
            }
            _ => false,
        }
    }

    fn names_project(&mut self, text: &str, cwd: &str) -> bool {
        let Some(survey) = &mut self.survey else { return false };
        self.turn.names.iter().any(|name| text.to_lowercase().contains(name))
            || survey.fence.is_named_in(text, cwd)
    }
}

/// Takes back what was stored of the omitted turns before they were known to be such.
pub(super) fn withdraw(store: &Store, session: &mut Session, omitted: &Omissions) -> Result<()> {
    let Some(until) = omitted.until.filter(|_| !session.remote) else { return Ok(()) };
    session.forget_derived();
    session.local.pending.forget_before(until);
    let is_new = store.session(&session.id)?.is_none();
    if is_new || (omitted.lines.is_empty() && omitted.stored_from.is_none()) {
        return Ok(());
    }
    if let Some(first) = omitted.stored_from {
        sessions::drop_lines(store, &session.id, first.saturating_sub(1), u32::MAX)?;
    }
    rewinds::forget_learnings(store, session, |line| {
        omitted.lines.contains(&line) || omitted.stored_from.is_some_and(|first| line >= first)
    })?;
    store.owe_scrub()
}
