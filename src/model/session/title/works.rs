//! The largest pieces of a session's work, each under the words that name it.

use serde::{Deserialize, Serialize};

use super::MAX_TITLE;
use crate::text::redact::Redacted;

const MAX_WORKS: usize = 3;
/// A piece with less than this part of the largest one's edits is a detail.
const DETAIL: u32 = 3;
pub const JOINT: &str = "; ";
/// No name is cut shorter to make room for another.
const MIN_NAME: usize = 70;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Work {
    name: Redacted,
    edits: u32,
}

/// A session's edits, divided among its requests, its commits or its pull requests.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Works {
    /// Oldest first.
    largest: Vec<Work>,
    /// How many of the session's edits have been given a name.
    named_edits: u32,
}

impl Works {
    /// Names the edits since the last name. `edits` counts all of the session's.
    pub fn add(&mut self, name: Redacted, edits: u32) {
        let edits = self.unnamed(edits);
        self.named_edits += edits;
        match self.largest.iter_mut().find(|work| work.name == name) {
            Some(work) => work.edits += edits,
            None => self.largest.push(Work { name, edits }),
        }
        if self.largest.len() > MAX_WORKS {
            drop_smallest(&mut self.largest);
        }
    }

    /// Passes over the edits since the last name.
    pub fn skip(&mut self, edits: u32) {
        self.named_edits = edits;
    }

    pub fn unnamed(&self, edits: u32) -> u32 {
        edits.saturating_sub(self.named_edits)
    }

    /// Whether it has names for half of the session's edits.
    pub fn covers(&self, edits: u32) -> bool {
        !self.largest.is_empty() && self.named_edits >= self.unnamed(edits)
    }

    pub fn largest(&self) -> Option<&Redacted> {
        Some(&self.largest.iter().rev().max_by_key(|work| work.edits)?.name)
    }

    pub fn opens(&self, title: &str) -> bool {
        self.largest
            .iter()
            .any(|work| title.starts_with(work.name.cut(MIN_NAME).trim_end_matches('…')))
    }

    /// The names of those that are no detail, as many as fit.
    pub fn title(&self) -> Option<Redacted> {
        let most = self.largest.iter().map(|work| work.edits).max()?;
        let mut works = self.largest.clone();
        works.retain(|work| work.edits * DETAIL > most || work.edits == most);
        while length(&works, MIN_NAME) > MAX_TITLE {
            drop_smallest(&mut works);
        }
        let room = (MIN_NAME..=MAX_TITLE).rev().find(|room| length(&works, *room) <= MAX_TITLE)?;
        let names: Vec<String> =
            works.iter().map(|work| work.name.cut(room).replace("……", "…")).collect();
        Some(Redacted::assembled(names.join(JOINT)))
    }
}

fn length(works: &[Work], room: usize) -> usize {
    let names: usize = works.iter().map(|work| work.name.chars().count().min(room)).sum();
    names + JOINT.len() * works.len().saturating_sub(1)
}

/// Of equals, the latest goes.
fn drop_smallest(works: &mut Vec<Work>) {
    if let Some(index) = (0..works.len()).rev().min_by_key(|index| works[*index].edits) {
        works.remove(index);
    }
}
