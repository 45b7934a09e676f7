//! The lines of an export. This is a promise to later releases: fields and types may be added,
//! and anything else needs a new version.

use serde::{Deserialize, Serialize};

use crate::memory::record::{LearningRecord, SessionRecord, Text, non_empty};
use crate::model::session::SessionId;
use crate::model::session::added_lines::AddedLines;
use crate::model::session::entry::Speaker;
use crate::model::session::evidence::{Evidence, EvidenceKind, RunResult};
use crate::store::{StoredTurn, Tombstone};
use crate::time::Rfc3339;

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

#[derive(Serialize, Deserialize)]
pub struct TurnLine {
    pub session_id: String,
    line: u32,
    speaker: Speaker,
    uid: Option<String>,
    at: Option<Rfc3339>,
    text: Text,
}

impl TurnLine {
    pub fn new(
        session: &SessionId,
        StoredTurn { line, speaker, uid, at, text }: StoredTurn,
    ) -> Self {
        Self {
            session_id: session.to_string(),
            line,
            speaker,
            uid,
            at: at.map(Rfc3339),
            text: Text(text),
        }
    }

    pub fn into_turn(self) -> StoredTurn {
        let Self { line, speaker, uid, at, text, .. } = self;
        StoredTurn { line: line.max(1), speaker, uid, at: at.map(|at| at.0), text: text.0 }
    }
}

#[derive(Serialize, Deserialize)]
pub struct EvidenceLine {
    pub session_id: String,
    line: u32,
    at: Option<Rfc3339>,
    kind: EvidenceKind,
    text: Text,
    result: Option<RunResult>,
    errors: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    added: Option<AddedLines>,
}

impl EvidenceLine {
    pub fn new(session: &SessionId, evidence: Evidence) -> Self {
        Self {
            session_id: session.to_string(),
            line: evidence.line,
            at: evidence.at.map(Rfc3339),
            kind: evidence.kind,
            text: Text(evidence.text),
            result: evidence.result,
            errors: evidence.errors.map(Text),
            added: evidence.added,
        }
    }

    pub fn into_evidence(self) -> Evidence {
        const MAX_CHARS: usize = 2000;
        Evidence {
            line: self.line.max(1),
            at: self.at.map(|at| at.0),
            kind: self.kind,
            text: self.text.0.cut(MAX_CHARS),
            result: self.result,
            errors: non_empty(self.errors).map(|errors| errors.cut(MAX_CHARS)),
            added: self.added,
        }
    }
}
