//! A session's turns and evidence as they travel.

use serde::{Deserialize, Serialize};

use super::{Text, non_empty};
use crate::model::session::added_lines::AddedLines;
use crate::model::session::entry::Speaker;
use crate::model::session::evidence::{Evidence, EvidenceKind, RunResult};
use crate::store::StoredTurn;
use crate::time::Rfc3339;

#[derive(Serialize, Deserialize)]
pub struct TurnRecord {
    line: u32,
    speaker: Speaker,
    uid: Option<String>,
    at: Option<Rfc3339>,
    text: Text,
}

impl TurnRecord {
    pub fn of(StoredTurn { line, speaker, uid, at, text }: StoredTurn) -> Self {
        Self { line, speaker, uid, at: at.map(Rfc3339), text: Text(text) }
    }

    pub fn open(self) -> StoredTurn {
        let Self { line, speaker, uid, at, text } = self;
        StoredTurn { line: line.max(1), speaker, uid, at: at.map(|at| at.0), text: text.0 }
    }
}

#[derive(Serialize, Deserialize)]
pub struct EvidenceRecord {
    line: u32,
    at: Option<Rfc3339>,
    kind: EvidenceKind,
    text: Text,
    result: Option<RunResult>,
    errors: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    added: Option<AddedLines>,
}

impl EvidenceRecord {
    pub fn of(evidence: Evidence) -> Self {
        Self {
            line: evidence.line,
            at: evidence.at.map(Rfc3339),
            kind: evidence.kind,
            text: Text(evidence.text),
            result: evidence.result,
            errors: evidence.errors.map(Text),
            added: evidence.added,
        }
    }

    pub fn open(self) -> Evidence {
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
