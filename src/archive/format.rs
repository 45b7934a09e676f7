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
    /// Earlier exports give suggestions and personal learnings a type of their own.
    #[serde(alias = "private_learning")]
    Learning(Box<LearningRecord>),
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
