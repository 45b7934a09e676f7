//! Makes the entries for an item that the folder is owed.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::format::{Entry, ForgottenData, Kind, LinesData, SessionData};
use crate::config::Config;
use crate::continuity::brief;
use crate::memory::Admitted;
use crate::memory::record::{EvidenceRecord, LearningRecord, SessionRecord, TurnRecord};
use crate::model::learning::Learning;
use crate::model::learning::version::Stamps;
use crate::model::project::ProjectKey;
use crate::model::session::brief::Brief;
use crate::model::session::{Session, SessionId};
use crate::model::version::{ServerClock, SessionVersion, Stamp};
use crate::store::{Item, OwedItem, Store, Tombstone, Why};
use crate::time::Timestamp;

/// Bounds how long a reader's transaction keeps its hooks waiting.
const PIECE_BYTES: usize = 64 << 10;

/// The entries of one batch.
pub struct Entries<'a> {
    store: &'a Store,
    config: &'a Config,
    batch: u64,
    pub list: Vec<Entry>,
    pub bytes: usize,
    pub items: usize,
    pub has_excluded: bool,
}

impl<'a> Entries<'a> {
    pub fn new(store: &'a Store, config: &'a Config, batch: u64) -> Self {
        Self { store, config, batch, list: Vec::new(), bytes: 0, items: 0, has_excluded: false }
    }

    /// Call it in a transaction: it stamps the item's edits.
    pub fn add(&mut self, owed: &OwedItem) -> Result<()> {
        let (store, before) = (self.store, self.list.len());
        if owed.kind == Item::Session
            && let Some(session) = store.session(&owed.id.parse()?)?
        {
            self.session(session, owed)?;
        } else if owed.kind == Item::Learning
            && let Some(learning) = store.learning(&owed.id.parse()?)?
        {
            self.learning(learning)?;
        } else if let Some(tombstone) = store.tombstone(owed.kind, &owed.id)? {
            self.tombstone(tombstone)?;
        }
        self.items += usize::from(self.list.len() > before);
        Ok(())
    }

    fn push(&mut self, kind: Kind, id: &str, data: impl Serialize) -> Result<&mut Entry> {
        let data = serde_json::value::to_raw_value(&data)?;
        self.bytes += data.get().len();
        Ok(self.list.push_mut(Entry {
            kind,
            id: id.to_owned(),
            batch: self.batch,
            cut: None,
            data,
        }))
    }

    /// Only this person's rows travel, and only those of projects that are not excluded.
    fn carries(&mut self, person: &Option<String>, dir: &str, key: &ProjectKey) -> bool {
        let is_excluded = Admitted::of_row(self.config, dir, key).is_none();
        self.has_excluded |= is_excluded;
        !is_excluded && self.store.is_user(person)
    }

    /// The other computers do not know the person's former names.
    fn person(&self) -> Option<String> {
        Some(self.config.person.clone())
    }

    fn session(&mut self, session: Session, owed: &OwedItem) -> Result<()> {
        if !self.carries(&session.person, &session.project, &session.project_key) {
            return Ok(());
        }
        let (store, id) = (self.store, session.id.clone());
        let (version, after) = store.change_session_version(&id, |version| {
            version.stamp_work(&session, ServerClock::default(), Timestamp::now());
            if owed.is_changed && !session.remote {
                version.saves += 1;
            }
            cut_changed_lines(store, &session, owed, version).map(|after| (version.clone(), after))
        })??;
        let parts = Some(brief::own_parts(store, self.config, &session)?)
            .filter(|parts| *parts != Brief::default());
        let record =
            SessionRecord::of(store, &Session { person: self.person(), ..session }, parts)?;
        self.push(
            Kind::Session,
            id.as_str(),
            SessionData { revision: version.revision(), record },
        )?;
        let after = if owed.is_whole { Some(0) } else { after };
        for (cut, last) in after.into_iter().flat_map(|after| version.cuts.since(after)) {
            let mut evidence = store.evidence(&id, cut.after, last)?;
            evidence.retain(|_| self.config.tool_evidence);
            let lines = LinesData {
                turns: store.turns(&id, cut.after, last)?.into_iter().map(TurnRecord::of).collect(),
                evidence: evidence.into_iter().map(EvidenceRecord::of).collect(),
            };
            self.push(Kind::Lines, id.as_str(), lines)?.cut = Some(cut);
        }
        Ok(())
    }

    fn learning(&mut self, learning: Learning) -> Result<()> {
        if !self.carries(&learning.person, &learning.project, &learning.project_key) {
            return Ok(());
        }
        let id = learning.id.clone();
        self.store.change_learning_version(&id, |version| {
            version.stamp_edits(ServerClock::default(), Timestamp::now());
        })?;
        let record =
            LearningRecord::of(self.store, &Learning { person: self.person(), ..learning })?;
        self.push(Kind::Learning, id.as_str(), record).map(drop)
    }

    /// It names no project, since that may be excluded.
    fn tombstone(&mut self, tombstone: Tombstone) -> Result<()> {
        if tombstone.why == Why::Withdrawn || self.config.colleague(&tombstone.person).is_some() {
            return Ok(());
        }
        let id = tombstone.id.clone();
        let (kind, seen) = match tombstone.kind {
            Item::Session => (Kind::ForgottenSession, Stamps::new()),
            Item::Learning => {
                (Kind::ForgottenLearning, self.store.learning_version(&id.parse()?)?.stamps)
            }
        };
        let seen = seen.into_iter().map(|(part, stamp)| (part.to_string(), stamp)).collect();
        let tombstone =
            Tombstone { project_key: ProjectKey::unknown(), person: self.person(), ..tombstone };
        self.push(kind, &id, ForgottenData { tombstone, seen }).map(drop)
    }
}

/// Makes new pieces of the lines that have changed here, and returns the line after which they begin.
fn cut_changed_lines(
    store: &Store,
    session: &Session,
    owed: &OwedItem,
    version: &mut SessionVersion,
) -> Result<Option<u32>> {
    let is_first = version.cuts.is_empty();
    let Some(after) = (if is_first { Some(0) } else { owed.changed_after }) else {
        return Ok(None);
    };
    let sizes = line_sizes(store, &session.id, after)?;
    if is_first && sizes.is_empty() {
        return Ok(None);
    }
    // A copy of another computer's lines never outdates what that computer writes.
    let stamp = if session.remote { Stamp::default() } else { version.stamp };
    version.cuts.add_newest(after, stamp);
    let mut bytes = 0;
    for (line, size) in sizes {
        if bytes >= PIECE_BYTES {
            version.cuts.add_newest(line - 1, stamp);
            bytes = 0;
        }
        bytes += size;
    }
    Ok(Some(after))
}

fn line_sizes(store: &Store, id: &SessionId, after: u32) -> Result<BTreeMap<u32, usize>> {
    let (turns, evidence) =
        (store.turns(id, after, u32::MAX)?, store.evidence(id, after, u32::MAX)?);
    let of_turns = turns.iter().map(|turn| (turn.line, turn.text.len()));
    let mut sizes = BTreeMap::new();
    for (line, size) in of_turns.chain(evidence.iter().map(|item| (item.line, item.text.len()))) {
        *sizes.entry(line).or_default() += size;
    }
    Ok(sizes)
}
