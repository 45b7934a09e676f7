//! Lets a session's lines travel in pieces that may arrive in any order, or twice.
//!
//! A piece says: as of this stamp, the lines after that one are these and no others. So one kind of
//! piece serves a new turn, a rewind and a secret that was masked later.

use serde::{Deserialize, Serialize};

use crate::model::version::Stamp;

/// Where a piece begins. The greater one is the newer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Cut {
    pub stamp: Stamp,
    pub after: u32,
}

/// The pieces that still count, in the order of their lines, which is also that of their age.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cuts(Vec<Cut>);

impl Cuts {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the last line that the piece decides. None if it is known, or wholly outdated.
    pub fn add(&mut self, cut: Cut) -> Option<u32> {
        if self.0.iter().any(|known| *known >= cut && known.after <= cut.after) {
            return None;
        }
        self.0.retain(|known| *known > cut || known.after < cut.after);
        self.0.insert(self.0.partition_point(|known| *known < cut), cut);
        self.last_line_of(cut)
    }

    /// Adds a piece that is newer than all others, and no older than `stamp`.
    pub fn add_newest(&mut self, after: u32, stamp: Stamp) {
        let newest = self.0.last().map(|cut| cut.stamp).unwrap_or_default();
        self.add(Cut { stamp: stamp.max(newest.next()), after });
    }

    /// None if the piece does not count.
    pub fn last_line_of(&self, cut: Cut) -> Option<u32> {
        let index = self.0.binary_search(&cut).ok()?;
        Some(self.0.get(index + 1).map_or(u32::MAX, |next| next.after))
    }

    /// Each piece that begins at or after a line, with its last line.
    pub fn since(&self, after: u32) -> impl Iterator<Item = (Cut, u32)> {
        let later = self.0.iter().filter(move |cut| cut.after >= after);
        later.filter_map(|cut| Some((*cut, self.last_line_of(*cut)?)))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn pieces_give_the_writers_lines_in_any_order() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut cuts, mut written, mut pieces) =
                (Cuts::default(), BTreeMap::new(), Vec::new());
            for piece in 0..8 {
                let after = random.u32(..=written.len() as u32);
                let lines = after + 1..after + 1 + random.u32(..4);
                cuts.add_newest(after, Stamp::default());
                written.retain(|line, _| *line <= after);
                written.extend(lines.clone().map(|line| (line, piece)));
                pieces.push((*cuts.0.last().unwrap(), lines, piece));
            }
            pieces.extend_from_within(..4);
            random.shuffle(&mut pieces);

            let (mut known, mut read) = (Cuts::default(), BTreeMap::new());
            for (cut, lines, piece) in pieces {
                let Some(last) = known.add(cut) else { continue };
                read.retain(|line, _| *line <= cut.after || *line > last);
                read.extend(lines.filter(|line| *line <= last).map(|line| (line, piece)));
            }
            assert_eq!((read, known), (written, cuts), "seed {seed}");
        }
    }
}
