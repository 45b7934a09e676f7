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
    Curated,
    Project,
    Session,
    Line,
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
            Self::Curated => to.curated = from.curated,
            Self::Session => to.session = from.session.clone(),
            Self::Line => to.line = from.line,
            Self::Added => {}
        }
    }

    fn differs(self, one: &Learning, other: &Learning) -> bool {
        let mut changed = one.clone();
        self.copy(other, &mut changed);
        changed != *one
    }

    /// An arbitrary order. Where a learning was said is chosen as a whole, and its project stays.
    fn ranks_higher(self, one: &Learning, other: &Learning) -> bool {
        let parts = match self {
            Self::Project => &[][..],
            Self::Session | Self::Line | Self::Context => {
                &[Self::Session, Self::Line, Self::Context]
            }
            _ => &[self],
        };
        let mut changed = other.clone();
        parts.iter().for_each(|part| part.copy(one, &mut changed));
        format!("{changed:?}") > format!("{other:?}")
    }

    /// Several people may say one rule, each in a place of their own.
    fn is_place(self) -> bool {
        matches!(self, Self::Project | Self::Session | Self::Line)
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
                    && matches!(
                        part,
                        Self::Content | Self::Rating | Self::ReplacedBy | Self::Curated
                    ))
        });
        parts
    }
}

/// Which copy has its way where the stamps do not decide.
#[derive(Clone, Copy, PartialEq)]
pub enum Tie {
    Ours,
    Theirs,
    /// Other programs edit a row and leave its stamps. So the database's value holds, unless the row
    /// has gone back.
    Database,
    /// For computers with no server between them. Each picks the same value, whichever it met first.
    ByValue,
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

    /// With the edits that wait for a stamp dated by our own clock, as a file gives them.
    pub fn all_stamps(&self) -> Stamps {
        let mut version = self.clone();
        version.stamp_edits(ServerClock::default(), Timestamp(i64::MAX));
        version.stamps
    }

    /// What is kept of a forgotten learning, to tell the edits that the forget did not see.
    pub fn when_forgotten(&self) -> Self {
        let mut stamps = self.all_stamps();
        // Never empty, since that stands for unknown.
        stamps.entry(Part::Added).or_default();
        Self { stamps, ..Self::default() }
    }

    /// Returns `ours` with each part that is newer in `theirs`. Without `stamps`, all are ties.
    pub fn merge(
        &mut self,
        ours: &Learning,
        theirs: &Learning,
        stamps: Option<&Stamps>,
        tie: Tie,
    ) -> Learning {
        let our_stamps = self.all_stamps();
        let mut merged = ours.clone();
        for &part in Part::VARIANTS {
            let their_stamp = stamps.unwrap_or(&our_stamps).get(&part).copied();
            match (our_stamps.get(&part).copied().cmp(&their_stamp), tie) {
                (Ordering::Less, _) => {
                    part.copy(theirs, &mut merged);
                    self.edited.remove(&part);
                    self.stamps.extend(their_stamp.map(|stamp| (part, stamp)));
                }
                (Ordering::Greater, _) | (_, Tie::Ours) => {}
                _ if !part.differs(ours, theirs) => {}
                (_, Tie::Theirs) => {
                    part.copy(theirs, &mut merged);
                    if !theirs.suggested {
                        self.edited.insert(part, theirs.updated_at);
                    }
                }
                (_, Tie::ByValue) if part.ranks_higher(theirs, ours) => {
                    part.copy(theirs, &mut merged)
                }
                (_, Tie::ByValue) => {}
                (_, Tie::Database) if part.is_place() => {}
                (_, Tie::Database) if theirs.updated_at < self.heard => {
                    self.stamps.insert(part, their_stamp.unwrap_or_default().next());
                }
                (_, Tie::Database) => part.copy(theirs, &mut merged),
            }
        }
        if tie == Tie::Database {
            self.heard = self.heard.max(theirs.updated_at);
        }
        merged
    }
}
