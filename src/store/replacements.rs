//! A learning stays replaced only by one that counts: not by a guess, nor by a forgotten one.

use anyhow::Result;

use super::{Item, Store};
use crate::model::learning::{Learning, LearningId};
use crate::time::Timestamp;

impl Store {
    /// Brings back the rules that a learning replaced. To be called before it is deleted.
    pub fn restore_replaced_by(&self, id: &LearningId) -> Result<()> {
        for mut learning in self.select_learnings("replaced_by = ?", -1, [id])? {
            learning.replaced_by = match self.learning(id)? {
                Some(rival) => rival.replaced_by.filter(|later| *later != learning.id),
                None => None,
            };
            learning.updated_at = Timestamp::now();
            self.save_learning(&learning)?;
        }
        Ok(())
    }

    /// For a suggestion that an earlier release let replace others. That release still uses it, so
    /// the change is not shared.
    pub(super) fn undo_replacements_by(&self, suggestion: &Learning) -> Result<()> {
        for learning in self.select_learnings("replaced_by = ?", -1, [&suggestion.id])? {
            self.write_learning(&self.without_void_rival(learning)?)?;
        }
        Ok(())
    }

    pub(super) fn without_void_rival(&self, mut learning: Learning) -> Result<Learning> {
        let Some(id) = &learning.replaced_by else { return Ok(learning) };
        let is_void = match self.learning(id)? {
            Some(rival) => rival.suggested && rival.replaced_by.is_none(),
            None => self.is_forgotten(Item::Learning, id.as_str())?,
        };
        if is_void {
            learning.replaced_by = None;
        }
        Ok(learning)
    }
}
