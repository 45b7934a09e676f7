//! Which rows are our own, and which were pulled from somebody else's store.

use std::path::Path;

use anyhow::Result;

use super::{Item, Store};
use crate::git;
use crate::model::learning::{Learning, LearningId};
use crate::model::project::ProjectKey;

/// The store version from which pulled learnings are marked.
pub(super) const MARKED_SINCE: usize = 14;

/// A condition on a row of `learnings`.
pub(super) const OWN_LEARNING: &str = "id NOT IN (SELECT id FROM pulled_learnings)";

impl Store {
    /// Whether the item is here, and was made here. A pin or an edit does not make a pulled one ours.
    pub fn is_own(&self, kind: Item, id: &str) -> Result<bool> {
        let condition = match kind {
            Item::Session => "NOT remote",
            Item::Learning => OWN_LEARNING,
        };
        self.exists(&format!("SELECT 1 FROM {kind}s WHERE id = ? AND {condition}"), [id])
    }

    /// Saves a learning from an export as somebody else's.
    pub fn save_pulled_learning(&self, learning: &Learning) -> Result<()> {
        self.write(|store| {
            store.mark_pulled(&learning.id)?;
            store.save_learning(learning)
        })
    }

    /// Call before the learning is stored: one that is here already keeps its owner.
    pub(super) fn mark_pulled(&self, id: &LearningId) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO pulled_learnings \
                   SELECT ?1 WHERE NOT EXISTS (SELECT 1 FROM learnings WHERE id = ?1)";
        self.execute(sql, [id]).map(drop)
    }

    /// For a pulled learning that the person has now `given` in the same words. It becomes ours,
    /// without what its first author did and where, and so goes to our databases too.
    pub fn claim_learning(&self, pulled: &Learning, given: &Learning) -> Result<()> {
        if self.is_own(Item::Learning, pulled.id.as_str())? {
            return Ok(());
        }
        let ours = Learning {
            project: given.project.clone(),
            context: given.context.clone(),
            session: given.session.clone(),
            line: given.line,
            ..pulled.clone()
        };
        self.mark_own(&ours.id)?;
        // Stored first, so that it counts as no edit in the database that it came from.
        self.put_learning(&ours)?;
        self.save_learning(&ours)
    }

    fn mark_own(&self, id: &LearningId) -> Result<()> {
        self.execute("DELETE FROM pulled_learnings WHERE id = ?", [id]).map(drop)
    }

    /// Completes the migration that marks pulled learnings. One that was added by hand has no
    /// session to go by, so its folder decides.
    pub(super) fn sort_out_unmarked_learnings(&self) -> Result<()> {
        let by_hand = format!(
            "NOT {OWN_LEARNING} AND origin = 'manual' \
             AND NOT EXISTS (SELECT 1 FROM sessions WHERE sessions.id = session_id)"
        );
        for learning in self.select_learnings(&by_hand, -1, [])? {
            if self.is_own_folder(&learning.project, &learning.project_key)? {
                self.mark_own(&learning.id)?;
            }
        }
        // A pulled one that still waits, unchanged, to be copied to a second database.
        let sql = format!(
            "DELETE FROM shared WHERE kind = 'learning' AND revision NOTNULL AND edits = 0 \
             AND NOT {OWN_LEARNING} AND id IN (SELECT id FROM learnings) \
             AND id IN (SELECT id FROM shared WHERE kind = 'learning' AND revision ISNULL)"
        );
        self.execute(&sql, []).map(drop)
    }

    fn is_own_folder(&self, folder: &str, key: &ProjectKey) -> Result<bool> {
        let ran_there =
            "SELECT 1 FROM sessions WHERE project_key = ? AND project = ? AND remote = ?";
        if self.exists(ran_there, (key, folder, false))? {
            return Ok(true);
        }
        match git::repository_at(Path::new(folder)) {
            Some(checkout) => self.exists("SELECT 1 FROM aliases WHERE checkout = ?", [checkout]),
            None => Ok(Path::new(folder).is_dir() && !self.exists(ran_there, (key, folder, true))?),
        }
    }
}
