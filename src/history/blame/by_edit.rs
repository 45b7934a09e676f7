//! Finds the edit that added a line.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use super::{Author, FoundBy};
use crate::git::blame::{Blame, Origin};
use crate::model::session::added_lines::{Hasher, LineHash};
use crate::store::StoredEdit;
use crate::text::redact::{self, MASK};
use crate::time::MINUTE;

const NEIGHBOURS: usize = 5;
/// The most lines into which a formatter is taken to have broken one.
const MAX_PIECES: usize = 12;
/// How far from a line others bear on its answer.
pub const REACH: usize = NEIGHBOURS + MAX_PIECES;
/// Git's times are rounded down.
const SECOND: Duration = Duration::from_secs(1);

pub struct Tracer<'a> {
    /// The file's, the first of which has the number 1.
    lines: &'a [&'a str],
    blame: &'a Blame,
    edits: HashMap<LineHash, Vec<&'a StoredEdit>>,
    found: HashMap<usize, &'a StoredEdit>,
}

impl<'a> Tracer<'a> {
    pub fn new(
        lines: &'a [&'a str],
        range: RangeInclusive<usize>,
        blame: &'a Blame,
        edits: &'a [StoredEdit],
    ) -> Self {
        let mut tracer = Self { lines, blame, edits: HashMap::new(), found: HashMap::new() };
        for edit in edits {
            for &hash in edit.added.hashes() {
                tracer.edits.entry(hash).or_default().push(edit);
            }
        }
        if edits.is_empty() {
            return tracer;
        }
        for number in range.clone() {
            let text = lines[number - 1];
            let edit = tracer.edit_with(LineHash::of(text), number).or_else(|| {
                let redacted = Some(redact::in_passing(text)).filter(|text| text.contains(MASK))?;
                tracer.edit_with(LineHash::of(&redacted), number)
            });
            tracer.found.extend(edit.map(|edit| (number, edit)));
        }
        for number in range.clone() {
            tracer.join_pieces(number..=(number + MAX_PIECES - 1).min(*range.end()));
        }
        tracer
    }

    /// Looks for a line that a formatter broke into these, or into the first few of them.
    fn join_pieces(&mut self, range: RangeInclusive<usize>) {
        let first = *range.start();
        if self.found.contains_key(&first) || self.lines[first - 1].trim().is_empty() {
            return;
        }
        let mut hasher = Hasher::NEW;
        for last in range {
            hasher = hasher.and(self.lines[last - 1]);
            if last > first
                && let Some(edit) = self.edit_with(hasher.finish(), first)
            {
                for number in first..=last {
                    if self.blame.are_together(first, number) {
                        self.found.entry(number).or_insert(edit);
                    }
                }
                return;
            }
        }
    }

    fn edit_with(&self, hash: Option<LineHash>, number: usize) -> Option<&'a StoredEdit> {
        last_before(self.edits.get(&hash?)?, self.blame.commit_of(number))
    }

    pub fn author(&self, number: usize) -> Option<Author> {
        let (edit, found_by) = match self.found.get(&number) {
            Some(edit) => (*edit, FoundBy::Edit),
            None => (self.neighbour(number)?, FoundBy::Neighbour),
        };
        Some(Author { session: edit.session.clone(), line: Some(edit.line), found_by })
    }

    fn neighbour(&self, number: usize) -> Option<&'a StoredEdit> {
        // No commit ties uncommitted lines together, so one that no edit added is a person's.
        if self.blame.commit_of(number).is_none() && LineHash::of(self.lines[number - 1]).is_some()
        {
            return None;
        }
        let near = (1..=NEIGHBOURS).flat_map(|away| [number.saturating_sub(away), number + away]);
        near.filter(|&other| self.blame.are_together(number, other))
            .find_map(|other| self.found.get(&other).copied())
    }
}

/// An amended or squashed commit also holds edits from after it was first written. And the clock of
/// the computer that made it may be a little behind.
fn last_before<'a>(edits: &[&'a StoredEdit], commit: Option<&Origin>) -> Option<&'a StoredEdit> {
    let is_in_time = |edit: &&StoredEdit| {
        let slack = if edit.added.is_whole_file { SECOND } else { MINUTE };
        commit.is_none_or(|commit| edit.at < commit.committed_at.max(commit.authored_at) + slack)
    };
    edits.iter().copied().filter(is_in_time).max_by_key(|edit| {
        let is_before = commit.is_none_or(|commit| edit.at < commit.authored_at + SECOND);
        // A fork repeats the edits of the session that it came from, and goes on later.
        (is_before, !edit.added.is_whole_file, edit.at, Reverse(edit.last_heartbeat), edit.line)
    })
}
