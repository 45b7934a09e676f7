//! The lines of an export. This is a promise to later releases: fields and types may be added,
//! and anything else needs a new version.

use serde::{Deserialize, Serialize};

use crate::memory::record::{EvidenceRecord, LearningRecord, SessionRecord, TurnRecord};
use crate::store::Tombstone;

pub const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum ExportLine {
    #[serde(rename = "orion-hook-export")]
    Header {
        version: u32,
    },
    Forgotten(Tombstone),
    Session(Box<SessionRecord>),
    Turn(TurnLine),
    Evidence(EvidenceLine),
    Learning(Box<LearningRecord>),
    /// A suggestion or a personal learning, so that who passes on the type `learning` gives none away.
    #[serde(rename = "private_learning")]
    PrivateLearning(Box<LearningRecord>),
    /// Added by a later release.
    #[serde(other)]
    Unknown,
}

/// A turn or a piece of evidence. It follows its session's line.
#[derive(Serialize, Deserialize)]
pub struct OfSession<T> {
    pub session_id: String,
    #[serde(flatten)]
    pub record: T,
}

pub type TurnLine = OfSession<TurnRecord>;
pub type EvidenceLine = OfSession<EvidenceRecord>;
