//! Which lines of a transcript were taken back. Hosts leave them in the file.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::entry::{Branching, Entry, Record};
use super::transcript_state::push_bounded;
use crate::text;

/// A rewind that goes further back is not noticed.
const MAX_TURNS: usize = 200;
const HASH_CHARS: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rewinds {
    turns: Vec<TurnStart>,
    pub dropped: Vec<RangeInclusive<u32>>,
    /// `dropped` has every rewind up to this line.
    settled_to: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct TurnStart {
    line: u32,
    /// Hashes, since this is stored after every turn.
    place: Option<String>,
    uid: Option<String>,
}

impl Rewinds {
    /// For reading a file from the top, when its rewinds up to a line are known.
    pub fn settled(dropped: Vec<RangeInclusive<u32>>, settled_to: u32) -> Self {
        Self { turns: Vec::new(), dropped, settled_to }
    }

    pub fn drops(&self, line: u32) -> bool {
        self.dropped.iter().any(|lines| lines.contains(&line))
    }

    /// Returns whether the record takes turns back that were not known to be.
    pub fn observe(&mut self, record: &Record, line: u32) -> bool {
        let Some(branching) = &record.branching else { return false };
        let uid = record.uid.as_deref().map(hash);
        // A resumed session may repeat its earlier lines.
        if uid.is_some() && self.turns.iter().any(|turn| turn.uid == uid) {
            return false;
        }
        let is_prompt = record.entries.iter().any(|entry| matches!(entry, Entry::Prompt { .. }));
        let (first_dropped, last_line) = match branching {
            Branching::Turn(Some(place)) if is_prompt => {
                (self.turn_at(place), line.saturating_sub(1))
            }
            Branching::Turn(_) => (None, line),
            Branching::BackTo(place) => (self.turn_at(place), line),
            Branching::BackBy(turns) => {
                (Some(self.turns.len().saturating_sub(*turns as usize)), line)
            }
        };
        let mut is_news = false;
        if let Some(index) = first_dropped
            && let Some(first) = self.turns.get(index)
        {
            is_news = line > self.settled_to;
            if is_news {
                self.dropped.push(first.line..=last_line);
            }
            self.turns.truncate(index);
        }
        if let Branching::Turn(place) = branching {
            let place = place.as_deref().map(hash);
            push_bounded(&mut self.turns, TurnStart { line, place, uid }, MAX_TURNS);
        }
        is_news
    }

    fn turn_at(&self, place: &str) -> Option<usize> {
        let place = Some(hash(place));
        self.turns.iter().position(|turn| turn.place == place)
    }
}

fn hash(name: &str) -> String {
    text::fingerprint(name).chars().take(HASH_CHARS).collect()
}
