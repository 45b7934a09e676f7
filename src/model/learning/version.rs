//! Which edits our copy of a learning has, part by part, so that a pin on one computer and a new
//! text on another both hold. [`crate::model::version`] says how edits are ordered.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::Learning;
use crate::model::version::{ServerClock, Stamp};
use crate::named::named;
use crate::time::Timestamp;

/// Each is named as in the shared row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumIter, strum::IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Content,
    Context,
    Kind,
    Origin,
    Prerequisites,
    Pinned,
    Rating,
    ReplacedBy,
    Project,
    /// Not a value: its stamp says when somebody last added the text by hand.
    Added,
}

named!(Part, "part");

pub type Stamps = BTreeMap<Part, Stamp>;

impl Part {
    fn copy(self, from: &Learning, to: &mut Learning) {
        match self {
            Self::Content => to.content = from.content.clone(),
            Self::Context => to.context = from.context.clone(),
            Self::Kind => to.kind = from.kind,
            Self::Origin => to.origin = from.origin,
            Self::Prerequisites => to.prerequisites = from.prerequisites.clone(),
            Self::Pinned => to.pinned = from.pinned,
            Self::Rating => to.rating = from.rating,
            Self::ReplacedBy => to.replaced_by = from.replaced_by.clone(),
            Self::Project => to.project_key = from.project_key.clone(),
            Self::Added => {}
        }
    }

    fn differs(self, one: &Learning, other: &Learning) -> bool {
        let mut changed = one.clone();
        self.copy(other, &mut changed);
        changed != *one
    }

    /// The parts that a save changes. What is done to a suggestion counts once it is accepted.
    pub fn edited(old: &Learning, new: &Learning) -> Vec<Self> {
        if new.suggested {
            return Vec::new();
        }
        let mut parts = Self::VARIANTS.to_vec();
        parts.retain(|part| {
            part.differs(old, new)
                || (old.suggested
                    && matches!(part, Self::Content | Self::Rating | Self::ReplacedBy))
        });
        parts
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LearningVersion {
    pub stamps: Stamps,
    /// The edits made here that have no stamp yet, with their times on our clock.
    pub edited: BTreeMap<Part, Timestamp>,
    /// The highest `updated_at` that a database has shown for it. That only rises, so a lower one
    /// means that the row has gone back.
    heard: Timestamp,
    /// It was added here by hand and no database has taken it since, so no forget was about it.
    pub is_unsent_addition: bool,
}

impl LearningVersion {
    pub fn stamp_edits(&mut self, clock: ServerClock, now: Timestamp) {
        for (part, at) in std::mem::take(&mut self.edited) {
            let stamp = self.stamps.entry(part).or_default();
            *stamp = clock.stamp(*stamp, at, now);
        }
    }

    /// Returns `ours` with each part that is newer in the database. Stamp our edits first.
    ///
    /// Release 0.1.0 and other programs edit a row and leave its stamps. So at equal stamps the
    /// database's value holds, unless the row has gone back. A project moves only with a stamp.
    pub fn merge(&mut self, ours: &Learning, theirs: &Learning, stamps: &Stamps) -> Learning {
        let went_back = theirs.updated_at < self.heard;
        let mut merged = ours.clone();
        for &part in Part::VARIANTS {
            let their_stamp = stamps.get(&part);
            match self.stamps.get(&part).cmp(&their_stamp) {
                Ordering::Greater => {}
                Ordering::Equal if part == Part::Project || !part.differs(ours, theirs) => {}
                Ordering::Equal if went_back => {
                    self.stamps.insert(part, their_stamp.copied().unwrap_or_default().next());
                }
                Ordering::Equal | Ordering::Less => {
                    part.copy(theirs, &mut merged);
                    self.stamps.extend(their_stamp.map(|stamp| (part, *stamp)));
                }
            }
        }
        self.heard = self.heard.max(theirs.updated_at);
        merged
    }
}
