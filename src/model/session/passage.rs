//! The pieces of text by which a session is found.

use super::entry::Speaker;
use super::evidence::EvidenceKind;
use crate::text::redact::Redacted;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    Said(Speaker),
    /// A command or a path.
    Evidence(EvidenceKind),
    /// A command's error lines.
    Errors,
}

pub struct Passage {
    pub line: u32,
    pub source: Source,
    pub text: Redacted,
}
