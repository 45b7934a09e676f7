//! Merges an export into the store. The newer side of each item wins, so a repeat changes nothing.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

use super::format::{self, EvidenceLine, ExportLine, TurnLine};
use super::owners::Owners;
use crate::config::Config;
use crate::host::wire::lines::{self, Lines};
use crate::log;
use crate::memory::apply::{Buried, Merge, Source};
use crate::memory::record::LearningRecord;
use crate::memory::{forget, rivals};
use crate::model::learning::LearningId;
use crate::model::session::brief::Brief;
use crate::model::session::evidence::Evidence;
use crate::model::session::{Session, SessionId};
use crate::store::{self, Item, StillRead, Store, StoredTurn, Tombstone};
use crate::text::read_text;

/// Bounds how long one transaction keeps hooks waiting.
const MAX_BATCH_TURNS: usize = 100;
const MAX_BATCH_EVIDENCE: usize = 1000;
// How much of a file is read to tell an export from a transcript.
const MAX_TOP_BYTES: u64 = 256 << 10;
const MAX_TOP_LINES: usize = 10;

/// What some exports held.
#[derive(Default)]
pub struct Restored {
    pub sessions: HashSet<SessionId>,
    pub learnings: usize,
    /// Items that the store had, and an export says were forgotten.
    pub erased: usize,
    /// Items that an export says were forgotten, but by a colleague or before they came up here.
    pub spared: usize,
    /// Items that are forgotten or excluded here.
    pub skipped: usize,
    /// Each names its line.
    pub problems: Vec<String>,
}

/// A filter such as `jq` may have dropped the header, and a shell may have put lines before it. So
/// any of our lines near the top will do.
pub fn is_export(path: &Path) -> bool {
    if !path.is_file() {
        return false;
    }
    let Ok(file) = File::open(path) else { return false };
    let lines = BufReader::new(file.take(MAX_TOP_BYTES)).split(b'\n').map_while(Result::ok);
    lines
        .filter(|line| !is_blank(line))
        .take(MAX_TOP_LINES)
        .any(|line| !matches!(parse(&line), Err(_) | Ok(ExportLine::Unknown)))
}

fn is_blank(line: &[u8]) -> bool {
    read_text(line).trim_ascii().is_empty()
}

fn parse(line: &[u8]) -> serde_json::Result<ExportLine> {
    serde_json::from_str(&read_text(line))
}

/// A line that cannot be read is noted and passed over.
pub fn restore(store: &Store, config: &Config, path: &Path, restored: &mut Restored) -> Result<()> {
    let cannot_read = || format!("cannot read {}", path.display());
    let mut lines = Lines::open(path).with_context(cannot_read)?;
    let (owners, tombstones, contenders) = Default::default();
    let mut restorer =
        Restorer { store, config, restored, current: None, owners, tombstones, contenders };
    loop {
        let number = lines.newlines + 1;
        let parsed = match lines.next().with_context(cannot_read)? {
            None => break,
            Some(lines::Line::Text(text)) if is_blank(text) => continue,
            Some(lines::Line::Text(text)) => parse(text).map_err(anyhow::Error::from),
            Some(lines::Line::TooLong) => {
                Err(anyhow!("it is over {} MB", lines::MAX_LINE_BYTES >> 20))
            }
        };
        if let Ok(ExportLine::Header { version }) = parsed {
            ensure!(
                version <= format::VERSION,
                "{} is an export of version {version}, and this release reads {}; \
                 upgrade orion-hook",
                path.display(),
                format::VERSION
            );
        }
        if let Err(error) = parsed.and_then(|line| restorer.apply(line)) {
            if store::is_failing(&error) || store::is_locked(&error) {
                return Err(error);
            }
            let problem = format!("skipped line {number} of {}: {error:#}", path.display());
            restorer.restored.problems.push(problem);
        }
    }
    restorer.flush()?;
    restorer.finish()?;
    if lines.offset < path.metadata().with_context(cannot_read)?.len() {
        let number = lines.newlines + 1;
        let problem = format!("line {number} of {} is cut off; export again", path.display());
        restored.problems.push(problem);
    }
    store.save_tombstones()?;
    match forget::finish(store, true) {
        Err(error) if error.is::<StillRead>() => log::warn(error),
        result => result?,
    }
    Ok(())
}

struct Restorer<'a> {
    store: &'a Store,
    config: &'a Config,
    restored: &'a mut Restored,
    current: Option<CurrentSession>,
    owners: Owners,
    /// They take effect last, when the store has the learnings that outlived their sessions.
    tombstones: Vec<Tombstone>,
    /// They meet their rivals last, when the store has heard which of those were replaced.
    contenders: Vec<LearningId>,
}

/// The session whose turns and evidence come next.
struct CurrentSession {
    id: SessionId,
    /// Turns are only ever added to a session, so those that the store has are the export's first.
    to_skip: usize,
    pending: Vec<StoredTurn>,
    evidence_to_skip: usize,
    pending_evidence: Vec<Evidence>,
}

impl Restorer<'_> {
    fn apply(&mut self, line: ExportLine) -> Result<()> {
        match line {
            ExportLine::Header { .. } | ExportLine::Unknown => Ok(()),
            ExportLine::Forgotten(tombstone) => {
                match tombstone.kind {
                    Item::Session => drop(tombstone.id.parse::<SessionId>()?),
                    Item::Learning => drop(tombstone.id.parse::<LearningId>()?),
                }
                self.tombstones.push(tombstone);
                Ok(())
            }
            ExportLine::Session(record) => {
                self.flush()?;
                let was_pulled = record.remote;
                let (session, brief) = record.open(self.config)?;
                self.owners.note(&session, was_pulled);
                self.session(session, brief)
            }
            ExportLine::Turn(line) => self.turn(line),
            ExportLine::Evidence(line) => self.evidence(line),
            ExportLine::Learning(record) | ExportLine::PrivateLearning(record) => {
                self.learning(*record)
            }
        }
    }

    fn merge(&self) -> Merge<'_> {
        Merge { store: self.store, config: self.config, source: Source::Export }
    }

    fn finish(&mut self) -> Result<()> {
        let mut tombstones = std::mem::take(&mut self.tombstones);
        // A learning that was erased along with its session must not be spared here.
        tombstones.sort_by_key(|tombstone| tombstone.kind == Item::Session);
        for tombstone in tombstones {
            match self.merge().tombstone(tombstone)? {
                Buried::Erased => self.restored.erased += 1,
                Buried::Spared => self.restored.spared += 1,
                Buried::Absent => {}
            }
        }
        self.contenders.iter().try_for_each(|id| rivals::meet(self.store, id))
    }

    fn session(&mut self, exported: Session, brief: Option<Brief>) -> Result<()> {
        let id = exported.id.clone();
        let turns_held = self.store.write(|store| {
            if self.merge().session(exported, brief)?.is_none() {
                return Ok(None);
            }
            store.note_restored(&id)?;
            let has_read_transcript = store.cursor(&id)?.bytes > 0;
            Ok(Some(if has_read_transcript { usize::MAX } else { store.count_turns(&id)? }))
        })?;
        if turns_held.is_some() {
            self.restored.sessions.insert(id.clone());
        } else {
            self.restored.skipped += 1;
        }
        let takes_evidence =
            self.config.tool_evidence && turns_held.is_some_and(|held| held != usize::MAX);
        self.current = Some(CurrentSession {
            evidence_to_skip: if takes_evidence {
                self.store.count_evidence(&id)?
            } else {
                usize::MAX
            },
            pending_evidence: Vec::new(),
            id,
            to_skip: turns_held.unwrap_or(usize::MAX),
            pending: Vec::new(),
        });
        Ok(())
    }

    fn turn(&mut self, line: TurnLine) -> Result<()> {
        let current = self.current.as_mut().context("a turn must follow its session's line")?;
        ensure!(current.id.as_str() == line.session_id, "a turn must follow its session's line");
        if current.to_skip > 0 {
            current.to_skip -= 1;
            return Ok(());
        }
        current.pending.push(line.record.open());
        if current.pending.len() < MAX_BATCH_TURNS { Ok(()) } else { self.flush() }
    }

    fn evidence(&mut self, line: EvidenceLine) -> Result<()> {
        let current =
            self.current.as_mut().filter(|current| current.id.as_str() == line.session_id);
        let current = current.context("evidence must follow its session's line")?;
        if current.evidence_to_skip > 0 {
            current.evidence_to_skip -= 1;
            return Ok(());
        }
        current.pending_evidence.push(line.record.open());
        if current.pending_evidence.len() < MAX_BATCH_EVIDENCE { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<()> {
        let Some(CurrentSession { id, pending, pending_evidence, .. }) = &mut self.current else {
            return Ok(());
        };
        if pending.is_empty() && pending_evidence.is_empty() {
            return Ok(());
        }
        let turns = std::mem::take(pending);
        let evidence = std::mem::take(pending_evidence);
        let id = id.clone();
        self.merge().lines(&id, &turns, &evidence)
    }

    fn learning(&mut self, record: LearningRecord) -> Result<()> {
        let names_its_store = record.remote.is_some();
        let (mut learning, stamps) = record.open(self.config)?;
        learning.remote |= !names_its_store && self.owners.seems_pulled(&learning);
        match self.merge().learning(learning, stamps)? {
            Some(merged) => {
                self.restored.learnings += 1;
                self.contenders.extend(merged.contender);
            }
            None => self.restored.skipped += 1,
        }
        Ok(())
    }
}
