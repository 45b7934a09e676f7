//! The largest pieces of a session's work, each under the words that name it.

use serde::{Deserialize, Serialize};

use super::MAX_TITLE;
use crate::text::redact::Redacted;

const MAX_WORKS: usize = 3;
const MANY: usize = 5;
/// A piece with less than this part of the largest one's edits is a detail.
const DETAIL: u32 = 3;
pub const JOINT: &str = "; ";
/// No name is cut shorter to make room for another.
const MIN_NAME: usize = 60;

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
    /// How many pieces were too small to keep.
    dropped: usize,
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
        // Of equals, the latest goes.
        let smallest = (0..self.largest.len()).rev().min_by_key(|index| self.largest[*index].edits);
        if let Some(index) = smallest.filter(|_| self.largest.len() > MAX_WORKS) {
            self.largest.remove(index);
            self.dropped += 1;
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

    fn are_many(&self) -> bool {
        self.largest.len() + self.dropped >= MANY
    }

    /// Where there are too many to name, the title says how many.
    pub fn counted(&self, noun: &str) -> Option<Redacted> {
        let count = format!(" ({} {noun} in all)", self.largest.len() + self.dropped);
        let title = self.title(MAX_TITLE - count.len()).filter(|_| self.are_many())?;
        Some(Redacted::assembled(format!("{title}{count}")))
    }

    /// The names of those that are no detail, as many as fit. Later work builds on the first.
    pub fn title(&self, max_chars: usize) -> Option<Redacted> {
        let most = self.largest.iter().map(|work| work.edits).max()?;
        let mut works = self.largest.clone();
        works.retain(|work| self.are_many() || work.edits * DETAIL > most || work.edits == most);
        while length(&works, MIN_NAME) > max_chars {
            works.pop();
        }
        let room = (MIN_NAME..=max_chars).rev().find(|room| length(&works, *room) <= max_chars)?;
        let names: Vec<String> =
            works.iter().map(|work| work.name.cut(room).replace("……", "…")).collect();
        Some(Redacted::assembled(names.join(JOINT)))
    }
}

fn length(works: &[Work], room: usize) -> usize {
    let names: usize = works.iter().map(|work| work.name.chars().count().min(room)).sum();
    names + JOINT.len() * works.len().saturating_sub(1)
}
