//! Merges an export into the store. The newer side of each item wins, so a repeat changes nothing.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::format::{self, Line, TurnLine};
use crate::config::Config;
use crate::git;
use crate::host;
use crate::host::wire::json;
use crate::host::wire::lines::{self, Lines};
use crate::model::learning::Learning;
use crate::model::session::{Session, SessionId};
use crate::store::{self, Item, Store, StoredTurn, Tombstone};
use crate::text::terms::Terms;

/// Bounds how long one transaction keeps hooks waiting.
const MAX_BATCH_TURNS: usize = 100;
const MAX_FIRST_LINE_BYTES: u64 = 256 << 10;

/// What some exports held.
#[derive(Default)]
pub struct Restored {
    pub sessions: HashSet<SessionId>,
    pub learnings: usize,
    /// Items that the store had, and an export says were forgotten.
    pub erased: usize,
    /// Items that are forgotten or excluded here.
    pub skipped: usize,
    /// Each names its line.
    pub problems: Vec<String>,
}

/// A filter such as `jq` may have dropped the header, so any of our lines will do.
pub fn is_export(path: &Path) -> bool {
    let first_line = || {
        let mut first = Vec::new();
        let file = path.is_file().then(|| File::open(path))?.ok()?;
        BufReader::new(file.take(MAX_FIRST_LINE_BYTES)).read_until(b'\n', &mut first).ok()?;
        parse(&first).ok()
    };
    first_line().is_some_and(|line| !matches!(line, Line::Unknown))
}

fn parse(line: &[u8]) -> serde_json::Result<Line> {
    serde_json::from_str(json::lossy(line).trim_start_matches('\u{feff}'))
}

/// A line that cannot be read is noted and passed over.
pub fn restore(store: &Store, config: &Config, path: &Path, restored: &mut Restored) -> Result<()> {
    let cannot_read = || format!("cannot read {}", path.display());
    let mut lines = Lines::open(path).with_context(cannot_read)?;
    let erased_before = restored.erased;
    let mut merge = Merge { store, config, restored, current: None };
    let at = |number: u32| format!("line {number} of {}", path.display());
    loop {
        let number = lines.newlines + 1;
        let taken = match lines.next().with_context(cannot_read)? {
            None => break,
            Some(lines::Line::Text(text)) if text.trim_ascii().is_empty() => continue,
            Some(lines::Line::Text(text)) => match parse(text) {
                Ok(Line::Header { version }) if version > format::VERSION => bail!(
                    "{} is an export of version {version}, and this release reads {}; upgrade orion-hook",
                    path.display(),
                    format::VERSION
                ),
                line => line.map_err(Into::into).and_then(|line| merge.take(line)),
            },
            Some(lines::Line::TooLong) => {
                Err(anyhow::anyhow!("it is over {} MB", lines::MAX_LINE_BYTES >> 20))
            }
        };
        match taken {
            Err(error) if store::is_failing(&error) || store::is_locked(&error) => {
                return Err(error);
            }
            Err(error) => {
                merge.restored.problems.push(format!("skipped {}: {error:#}", at(number)))
            }
            Ok(()) => {}
        }
    }
    merge.flush()?;
    if lines.offset < path.metadata().with_context(cannot_read)?.len() {
        restored.problems.push(format!("{} is cut off; export again", at(lines.newlines + 1)));
    }
    if restored.erased > erased_before { store.scrub() } else { store.save_tombstones() }
}

struct Merge<'a> {
    store: &'a Store,
    config: &'a Config,
    restored: &'a mut Restored,
    current: Option<Conversation>,
}

/// The session whose turns come next.
struct Conversation {
    id: SessionId,
    /// Turns are only ever added to a session, so those that the store has are the export's first.
    to_skip: usize,
    pending: Vec<(StoredTurn, Terms)>,
}

impl Merge<'_> {
    fn take(&mut self, line: Line) -> Result<()> {
        match line {
            Line::Header { .. } | Line::Unknown => Ok(()),
            Line::Forgotten(tombstone) => self.flush().and_then(|()| self.forget(&tombstone)),
            Line::Session(line) => {
                self.flush().and_then(|()| self.session(line.into_session(&self.config.computer)?))
            }
            Line::Turn(line) => self.turn(line),
            Line::Learning(line) => self.learning(line.into_learning()?),
        }
    }

    fn forget(&mut self, Tombstone { kind, id, project_key, at }: &Tombstone) -> Result<()> {
        let is_here = match kind {
            Item::Session => self.store.session(&id.parse()?)?.is_some(),
            Item::Learning => self.store.learning(&id.parse()?)?.is_some(),
        };
        if !self.store.is_forgotten(*kind, id)? {
            self.store.forget(*kind, id, project_key, at.0)?;
            self.restored.erased += usize::from(is_here);
        }
        Ok(())
    }

    fn is_excluded(&self, dir: &str) -> bool {
        !self.config.exclude.is_empty()
            && git::is_excluded(self.config, &git::project_at(self.config, dir))
    }

    fn session(&mut self, exported: Session) -> Result<()> {
        let (id, is_excluded) = (exported.id.clone(), self.is_excluded(&exported.project));
        let held = self.store.write(|store| {
            if is_excluded || store.is_forgotten(Item::Session, id.as_str())? {
                return Ok(None);
            }
            let has_read_transcript = store.cursor(&id)?.bytes > 0;
            match store.session(&id)? {
                None => store.save_session(&exported)?,
                Some(stored)
                    if host::is_alive(&stored)
                        || stored.last_heartbeat > exported.last_heartbeat => {}
                Some(stored) if stored.last_heartbeat < exported.last_heartbeat => {
                    let transcript = stored.local.transcript.or(exported.local.transcript.clone());
                    let mut newer = exported;
                    newer.local.transcript = transcript;
                    store.save_session(&newer)?;
                }
                Some(stored) if stored.closure.is_none() && exported.closure.is_some() => {
                    store.save_session(&Session { closure: exported.closure, ..stored })?;
                }
                Some(_) => {}
            }
            store.note_restored(&id)?;
            Ok(Some(if has_read_transcript { usize::MAX } else { store.count_turns(&id)? }))
        })?;
        match held {
            Some(_) => drop(self.restored.sessions.insert(id.clone())),
            None => self.restored.skipped += 1,
        }
        self.current =
            Some(Conversation { id, to_skip: held.unwrap_or(usize::MAX), pending: Vec::new() });
        Ok(())
    }

    fn turn(&mut self, line: TurnLine) -> Result<()> {
        let current = self.current.as_mut().context("a turn must follow its session's line")?;
        ensure!(current.id.as_str() == line.session_id, "a turn must follow its session's line");
        if current.to_skip > 0 {
            current.to_skip -= 1;
            return Ok(());
        }
        let turn = line.into_turn();
        let terms = Terms::of(&turn.text);
        current.pending.push((turn, terms));
        if current.pending.len() < MAX_BATCH_TURNS { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<()> {
        let Some(Conversation { id, pending, .. }) =
            self.current.as_mut().filter(|current| !current.pending.is_empty())
        else {
            return Ok(());
        };
        let turns = std::mem::take(pending);
        // Meanwhile the session may have been forgotten, or its own transcript read.
        self.store.write(|store| {
            match store.session(id)?.is_some() && store.cursor(id)?.bytes == 0 {
                true => store.add_turns(id, &turns),
                false => Ok(()),
            }
        })
    }

    fn learning(&mut self, exported: Learning) -> Result<()> {
        let is_excluded = self.is_excluded(&exported.project);
        let is_wanted = self.store.write(|store| {
            if is_excluded || store.is_learning_forgotten(&exported)? {
                return Ok(false);
            }
            if store
                .learning(&exported.id)?
                .is_none_or(|stored| stored.updated_at < exported.updated_at)
            {
                store.save_learning(&exported)?;
            }
            Ok(true)
        })?;
        *(if is_wanted { &mut self.restored.learnings } else { &mut self.restored.skipped }) += 1;
        Ok(())
    }
}
