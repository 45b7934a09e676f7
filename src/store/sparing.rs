//! Which learnings outlive the session in which they were first seen, and which may be learned again
//! after they were erased.

use anyhow::Result;

use super::{Item, Store};
use crate::model::learning::{Learning, LearningId, LearningScope, Origin};
use crate::model::session::SessionId;
use crate::named::named;
use crate::text;
use crate::time::Timestamp;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize
)]
#[derive(strum::Display, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum SparedBecause {
    Pinned,
    Global,
    #[strum(serialize = "seen elsewhere")]
    #[serde(rename = "seen elsewhere")]
    SeenElsewhere,
}

named!(SparedBecause, "reason");

/// What becomes of a learning when its session is forgotten.
pub enum Fate {
    Erased,
    Spared {
        because: SparedBecause,
        /// One that a database has needs a new id. Release 0.1.0 erases its copy of each learning of
        /// a forgotten session, whatever the shared row says by then, and sends that id's tombstone.
        new_id: Option<LearningId>,
    },
}

impl Store {
    pub fn learnings_of_session(&self, id: &SessionId) -> Result<Vec<Learning>> {
        self.select_learnings("session_id = ?", -1, [id])
    }

    pub fn fate_without_session(&self, learning: &Learning) -> Result<Fate> {
        let because = if learning.pinned {
            SparedBecause::Pinned
        } else if learning.scope() == LearningScope::Global {
            SparedBecause::Global
        } else if self.was_seen_elsewhere(learning)? {
            SparedBecause::SeenElsewhere
        } else {
            return Ok(Fate::Erased);
        };
        let sql = "SELECT 1 FROM shared \
                   WHERE database IN (SELECT number FROM databases) AND kind = ? AND id = ?";
        let is_shared = self.exists(sql, (Item::Learning, &learning.id))?;
        let new_id = if is_shared { Some(learning.id.successor()) } else { None };
        Ok(Fate::Spared { because, new_id })
    }

    /// A sighting that is not known to be its own session's may have been anywhere.
    fn was_seen_elsewhere(&self, learning: &Learning) -> Result<bool> {
        for count in 2..=learning.times_seen {
            if !self.has_mark(&repeated(&learning.id, count))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Records that the latest sighting was in the learning's own session.
    pub fn note_repeated(&self, learning: &Learning) -> Result<()> {
        self.sight(&repeated(&learning.id, learning.times_seen)).map(drop)
    }

    pub(super) fn forget_learnings_of(&self, id: &SessionId, at: Timestamp) -> Result<()> {
        for learning in self.learnings_of_session(id)? {
            match self.fate_without_session(&learning)? {
                Fate::Spared { new_id: None, .. } => {
                    self.save_learning(&detached(learning))?;
                    self.owe_scrub()?;
                    continue;
                }
                Fate::Spared { new_id: Some(new_id), .. } => self.reissue(&learning, new_id)?,
                Fate::Erased => {}
            }
            self.note_unnamed(&learning.id)?;
            self.forget(Item::Learning, learning.id.as_str(), &learning.project_key, at)?;
        }
        Ok(())
    }

    /// Keeps a learning that was added after its id was forgotten, under the next free id.
    pub fn outlive_forget(&self, learning: &Learning, is_own: bool) -> Result<()> {
        let mut id = learning.id.successor();
        while self.is_forgotten(Item::Learning, id.as_str())? {
            id = id.successor();
        }
        if !is_own {
            self.mark_pulled(&id)?;
        }
        self.reissue(learning, id.clone())?;
        self.note_added(&id)
    }

    /// Saves a copy that has the same owner and goes to the same databases.
    fn reissue(&self, old: &Learning, id: LearningId) -> Result<()> {
        if self.learning(&id)?.is_some() || self.is_forgotten(Item::Learning, id.as_str())? {
            return Ok(());
        }
        if self.learning(&old.id)?.is_some() && !self.is_own(Item::Learning, old.id.as_str())? {
            self.mark_pulled(&id)?;
        }
        let sql = "INSERT OR IGNORE INTO shared (database, kind, id, edits, personal) \
                   SELECT database, kind, ?3, 0, personal FROM shared \
                   WHERE database IN (SELECT number FROM databases) AND kind = ?1 AND id = ?2";
        self.execute(sql, (Item::Learning, &old.id, &id))?;
        self.save_learning(&Learning { id: id.clone(), ..detached(old.clone()) })?;
        for reversed in self.select_learnings("replaced_by = ?", -1, [&old.id])? {
            self.save_learning(&Learning { replaced_by: Some(id.clone()), ..reversed })?;
        }
        Ok(())
    }

    /// Records that a learning is erased with a session, a project or a period. Nobody has objected
    /// to its words.
    pub fn note_unnamed(&self, id: &LearningId) -> Result<()> {
        self.sight(&unnamed(id)).map(drop)
    }

    /// Whether a forgotten learning's words, said at that time, teach it again.
    pub fn may_be_relearned(&self, id: &LearningId, said_at: Timestamp) -> Result<bool> {
        let forgotten_at = self.forgotten_at(Item::Learning, id.as_str())?;
        Ok(forgotten_at <= Some(said_at) && self.has_mark(&unnamed(id))?)
    }

    pub fn note_accepted(&self, id: &LearningId) -> Result<()> {
        self.sight(&accepted(id)).map(drop)
    }

    pub fn was_accepted(&self, id: &LearningId) -> Result<bool> {
        self.has_mark(&accepted(id))
    }

    fn has_mark(&self, hash: &str) -> Result<bool> {
        self.exists("SELECT 1 FROM sightings WHERE hash = ?", [hash])
    }
}

/// Without its session, and without a context that quotes the session's task.
fn detached(learning: Learning) -> Learning {
    let context = if learning.origin == Origin::Manual { learning.context.clone() } else { None };
    let updated_at = Timestamp::now().max(learning.updated_at);
    Learning { session: None, line: None, context, updated_at, ..learning }
}

fn repeated(id: &LearningId, count: u32) -> String {
    text::fingerprint(format!("repeated\n{id}\n{count}"))
}

fn unnamed(id: &LearningId) -> String {
    text::fingerprint(format!("unnamed\n{id}"))
}

fn accepted(id: &LearningId) -> String {
    text::fingerprint(format!("accepted\n{id}"))
}
