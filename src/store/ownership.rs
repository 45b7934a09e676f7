//! Which rows are our own, and which were pulled from somebody else's store.

use anyhow::Result;

use super::{Item, Store};
use crate::model::learning::LearningId;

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

    /// Call before the learning is stored: one that is here already keeps its owner.
    pub fn mark_pulled(&self, id: &LearningId) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO pulled_learnings \
                   SELECT ?1 WHERE NOT EXISTS (SELECT 1 FROM learnings WHERE id = ?1)";
        self.execute(sql, [id]).map(drop)
    }

    pub fn mark_own(&self, id: &LearningId) -> Result<()> {
        self.execute("DELETE FROM pulled_learnings WHERE id = ?", [id]).map(drop)
    }
}
