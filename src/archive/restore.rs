//! Merges an export into the store. The newer side of each item wins, so a repeat changes nothing.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

use super::format::{self, EvidenceLine, ExportLine, TurnLine};
use super::owners::Owners;
use crate::config::Config;
use crate::git;
use crate::host;
use crate::host::wire::lines::{self, Lines};
use crate::log;
use crate::memory::{forget, learnings, sessions, sparing};
use crate::model::learning::{Learning, LearningId, LearningScope, Origin, Status};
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
    /// Learnings that an export says were forgotten, and that were added or said here after that.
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
    let (owners, tombstones) = Default::default();
    let mut restorer = Restorer { store, config, restored, current: None, owners, tombstones };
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
    restorer.forget_all()?;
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
            ExportLine::Session(mut line) => {
                self.flush()?;
                let brief = line.brief.take().map(Brief::cleaned);
                let was_pulled = line.remote;
                let session = line.into_session(&self.config.computer)?;
                self.owners.note(&session, was_pulled);
                self.session(session, brief)
            }
            ExportLine::Turn(line) => self.turn(line),
            ExportLine::Evidence(line) => self.evidence(line),
            ExportLine::Learning(line) | ExportLine::PrivateLearning(line) => {
                let stated = line.remote;
                let learning = line.into_learning()?;
                let was_pulled = stated.unwrap_or_else(|| self.owners.seems_pulled(&learning));
                self.learning(learning, was_pulled)
            }
        }
    }

    fn forget_all(&mut self) -> Result<()> {
        let mut tombstones = std::mem::take(&mut self.tombstones);
        // A learning that was erased along with its session must not be spared here.
        tombstones.sort_by_key(|tombstone| tombstone.kind == Item::Session);
        for Tombstone { kind, id, project_key, at } in &tombstones {
            if self.store.is_forgotten(*kind, id)? {
                continue;
            }
            if *kind == Item::Learning
                && let Some(learning) = self.store.learning(&id.parse()?)?
                && learning.seen_at > at.0
            {
                self.restored.spared += 1;
                continue;
            }
            self.restored.erased += usize::from(self.store.project_of_item(*kind, id)?.is_some());
            forget::item(self.store, *kind, id, project_key, at.0)?;
        }
        Ok(())
    }

    fn session(&mut self, exported: Session, brief: Option<Brief>) -> Result<()> {
        let id = exported.id.clone();
        let is_excluded =
            git::is_row_excluded(self.config, &exported.project, &exported.project_key);
        let turns_held = self.store.write(|store| {
            if is_excluded || store.is_forgotten(Item::Session, id.as_str())? {
                return Ok(None);
            }
            let has_read_transcript = store.cursor(&id)?.bytes > 0;
            if let Some(brief) = &brief
                && !has_read_transcript
                && store
                    .session(&id)?
                    .is_none_or(|own| own.last_heartbeat <= exported.last_heartbeat)
            {
                store.save_brief(&id, brief)?;
            }
            merge_session(store, exported)?;
            store.note_restored(&id)?;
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
        current.pending.push(line.into_turn());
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
        current.pending_evidence.push(line.into_evidence());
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
        // Meanwhile the session may have been forgotten, or its own transcript read.
        self.store.write(|store| {
            if store.session(id)?.is_some() && store.cursor(id)?.bytes == 0 {
                store.add_turns(id, &turns)?;
                store.add_evidence(id, &evidence)?;
            }
            Ok(())
        })
    }

    fn learning(&mut self, mut exported: Learning, was_pulled: bool) -> Result<()> {
        let is_excluded = exported.scope() == LearningScope::Project
            && git::is_row_excluded(self.config, &exported.project, &exported.project_key);
        let is_wanted = self.store.write(|store| {
            while exported.origin == Origin::Manual
                && let Some(at) = store.forgotten_at(Item::Learning, exported.id.as_str())?
                && exported.created_at > at
            {
                // It was added anew, on a computer that did not know of the forgotten one.
                exported.id = exported.id.successor();
            }
            if is_excluded || sparing::is_learning_forgotten(store, &exported)? {
                return Ok(false);
            }
            if store.learning(&exported.id)?.is_none_or(|stored| is_newer(&exported, &stored)) {
                if was_pulled {
                    store.mark_pulled(&exported.id)?;
                }
                learnings::write(store, &exported)?;
            }
            Ok(true)
        })?;
        if is_wanted {
            self.restored.learnings += 1;
        } else {
            self.restored.skipped += 1;
        }
        Ok(())
    }
}

/// Saying a suggestion again undoes neither its acceptance nor its rejection elsewhere.
fn is_newer(exported: &Learning, stored: &Learning) -> bool {
    match (exported.status(), stored.status()) {
        (Status::Suggested, Status::Active | Status::Retired) => false,
        (Status::Active, Status::Suggested) => true,
        _ => stored.updated_at < exported.updated_at,
    }
}

/// The side that was active last wins, unless the stored session is still running.
fn merge_session(store: &Store, mut exported: Session) -> Result<()> {
    let Some(stored) = store.session(&exported.id)? else {
        return sessions::write(store, &exported);
    };
    if host::is_alive(&stored) || stored.last_heartbeat > exported.last_heartbeat {
        return Ok(());
    }
    if stored.last_heartbeat < exported.last_heartbeat {
        exported.local.transcript = stored.local.transcript.or(exported.local.transcript);
        return sessions::write(store, &exported);
    }
    if stored.closure.is_none() && exported.closure.is_some() {
        sessions::write(store, &Session { closure: exported.closure, ..stored })?;
    }
    Ok(())
}
