//! A host's session that moves to another project, as with `/cd`.
//!
//! The turns in each further project form a session of their own: a part. Every part reads the same
//! transcript, and passes over the turns that are not its own.

use anyhow::Result;

use super::transcript::{TranscriptSource, ingest};
use crate::git::{self, Place};
use crate::memory::{Admitted, checkouts, sessions};
use crate::model::project::Project;
use crate::model::session::entry::{Entry, Record};
use crate::model::session::{Session, SessionId, State};
use crate::store::{Item, Store, Whereabouts};
use crate::time::Timestamp;

/// A turn in another project.
pub struct Move {
    project: Project,
    at: Option<Timestamp>,
}

/// Decides for each turn of a transcript whether it is the session's.
pub struct TurnSorter<'a> {
    source: &'a TranscriptSource<'a>,
    /// The host's session, if this one is only a part of it.
    whole: Option<SessionId>,
    /// The project in which the host's session began. None if that was forgotten.
    home: Option<Project>,
    can_move: bool,
}

impl<'a> TurnSorter<'a> {
    pub fn new(store: &Store, source: &'a TranscriptSource, can_move: bool) -> Result<Self> {
        let whole = store.session(source.session)?.and_then(|session| session.local.part_of);
        let mut home = Some(Project::clone(source.project));
        if let Some(id) = &whole {
            home = store.session(id)?.map(|session| git::project_of(source.config, &session));
        }
        Ok(Self { source, whole, home, can_move })
    }

    /// Whether the record is the session's. A turn stays where its prompt was given.
    pub fn keeps(
        &self,
        record: &mut Record,
        line: u32,
        seen: &mut Whereabouts,
        moves: &mut Vec<Move>,
    ) -> bool {
        if self.can_move
            && line > seen.settled_to
            && record.cwd.is_some()
            && record.cwd != seen.latest
            && record.entries.iter().any(Entry::may_open_a_session)
        {
            seen.latest = record.cwd.clone();
            seen.first = seen.first.take().or(record.cwd.clone());
            seen.is_here = Some(self.is_here(seen, record.at, moves));
        }
        if self.whole.is_some() {
            // The host's title is about the work in the first project.
            record.entries.retain(|entry| !matches!(entry, Entry::Title(_) | Entry::Synopsis(_)));
        }
        self.is_own(seen)
    }

    /// Whether the present turn is the session's.
    pub fn is_own(&self, seen: &Whereabouts) -> bool {
        seen.is_here.unwrap_or(self.whole.is_none())
    }

    fn is_here(
        &self,
        seen: &mut Whereabouts,
        at: Option<Timestamp>,
        moves: &mut Vec<Move>,
    ) -> bool {
        let folder = seen.latest.clone().unwrap_or_default();
        let home = self.home.as_ref().unwrap_or(self.source.project);
        match (git::place_of(self.source.config, home, &folder), &self.whole) {
            (Place::Excluded(_), _) => {
                // Not even its path is stored.
                if seen.first == seen.latest.take() {
                    seen.first = Some(String::new());
                }
                false
            }
            _ if self.home.is_none() => folder == self.source.project.dir,
            // A hook may have named another folder than the transcript does.
            (Place::Elsewhere(_), None) if seen.latest == seen.first => true,
            (Place::Elsewhere(project), None) => {
                moves.push(Move { project, at });
                false
            }
            (Place::Elsewhere(project), Some(whole)) => {
                whole.part_in(&project) == *self.source.session
            }
            (Place::Within | Place::Beside(_), None) => true,
            // The part's folder may be gone by now.
            (Place::Within | Place::Beside(_), Some(_)) => folder == self.source.project.dir,
        }
    }
}

/// Reads the turns that `whole` spent in other projects.
pub fn read_parts(
    store: &Store,
    whole: &TranscriptSource,
    moves: &[Move],
    afresh: bool,
) -> Result<()> {
    let mut done = Vec::new();
    for Move { project, at } in moves {
        let id = whole.session.part_in(project);
        let Some(project) = &Admitted::new(whole.config, project.clone()) else { continue };
        if done.contains(&id) {
            continue;
        }
        checkouts::follow(store, project)?;
        store.write(|store| {
            let mut part = match store.session(&id)? {
                Some(part) => part,
                None if store.is_forgotten(Item::Session, id.as_str())? => return Ok(()),
                None => {
                    let at = at.unwrap_or(Timestamp::now()).min(Timestamp::now());
                    let computer = &whole.config.computer;
                    let new = Session::new(id.clone(), whole.host, project, computer, at);
                    Session { state: State::Ended, ..new }
                }
            };
            part.local.part_of = Some(whole.session.clone());
            part.local.transcript = Some(whole.path.to_owned());
            sessions::save(store, project, &part)
        })?;
        ingest(store, &TranscriptSource { session: &id, project, ..*whole }, afresh, |stored| {
            stored
        })?;
        done.push(id);
    }
    Ok(())
}
