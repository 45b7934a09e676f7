//! Finds the learnings that are about the same matter as some words, or as another learning.

use std::collections::HashMap;

use anyhow::Result;

use crate::model::learning::likeness::{Likeness, Stance};
use crate::model::learning::{Kind, Learning, LearningId, LearningScope};
use crate::store::{Scope, Store, TermIndex};

const ROWS_A_TERM: usize = 50;
const MAX_TERMS: usize = 32;
const MAX_COMPARED: usize = 8;

/// The other learnings that say what one says, or the reverse.
#[derive(Default)]
pub struct Related {
    /// Those in use come before suggestions.
    pub same: Vec<Learning>,
    /// Only those in use.
    pub reversed: Vec<Learning>,
}

impl Related {
    pub fn leave_out(&mut self, id: &LearningId) {
        self.same.retain(|known| known.id != *id);
        self.reversed.retain(|known| known.id != *id);
    }

    /// `project` is where to look, unless the learning is global.
    pub fn to(store: &Store, project: &Scope, learning: &Learning) -> Result<Self> {
        let scope = match learning.scope() {
            LearningScope::Project => project.and_global(),
            LearningScope::Global => Scope::global(),
        };
        let terms = learning.index_terms();
        let stance = Stance::of(&learning.content);
        let is_fix = learning.kind == Kind::ErrorFix;
        let mut related = Self::default();
        for index in [TermIndex::InUse, TermIndex::Suggested] {
            for known in ranked(store, index, &scope, &terms, MAX_COMPARED)? {
                if known.id == learning.id || (known.kind == Kind::ErrorFix) != is_fix {
                    continue;
                }
                // What holds on one system does not undo what holds elsewhere.
                let can_be_reversed = known.is_active()
                    && !is_fix
                    && known.prerequisites.os == learning.prerequisites.os;
                match stance.compare(&Stance::of(&known.content)) {
                    Likeness::Same => related.same.push(known),
                    Likeness::Reverse if can_be_reversed => related.reversed.push(known),
                    _ => {}
                }
            }
        }
        Ok(related)
    }
}

/// The learnings in use, global ones too, that share the most, and the rarest, of these terms.
pub fn nearest(
    store: &Store,
    scope: &Scope,
    terms: &[impl AsRef<str>],
    limit: usize,
) -> Result<Vec<Learning>> {
    // Each key costs a query for each term, and most people have no global learnings.
    let scope = if store.has_global_learnings()? { &scope.and_global() } else { scope };
    ranked(store, TermIndex::InUse, scope, terms, limit)
}

fn ranked(
    store: &Store,
    index: TermIndex,
    scope: &Scope,
    terms: &[impl AsRef<str>],
    limit: usize,
) -> Result<Vec<Learning>> {
    let mut weights = HashMap::new();
    for term in terms.iter().take(MAX_TERMS) {
        let numbers = store.learnings_with(index, scope, term.as_ref(), ROWS_A_TERM)?;
        for number in &numbers {
            *weights.entry(*number).or_insert(0.0) += 1.0 / (numbers.len() as f64).sqrt();
        }
    }
    let mut best_first: Vec<_> = weights.into_iter().collect();
    best_first.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
    let mut learnings = Vec::new();
    for (number, _) in best_first.into_iter().take(limit) {
        // An earlier release may have indexed it by terms that this one does not find to remove.
        if let Some(learning) = store.learning_by_number(number)?
            && TermIndex::of(&learning) == Some(index)
        {
            learnings.push(learning);
        }
    }
    Ok(learnings)
}
