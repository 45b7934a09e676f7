//! Why `import` passes over a transcript.

use std::fmt;

use crate::host::transcript::NoSession;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skipped {
    NoConversation,
    UnknownFormat,
    OfSubagent,
    OfExtractor,
    Copy,
    Excluded,
    Forgotten,
    Disabled,
}

impl From<NoSession> for Skipped {
    fn from(reason: NoSession) -> Self {
        match reason {
            NoSession::NoConversation => Self::NoConversation,
            NoSession::OfSubagent => Self::OfSubagent,
            NoSession::OfExtractor => Self::OfExtractor,
            NoSession::Copy => Self::Copy,
        }
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::NoConversation => "no conversation",
            Self::UnknownFormat => "in a format that this release does not know",
            Self::OfSubagent => "a subagent's work, which is read with its session",
            Self::OfExtractor => "our own extractor's calls",
            Self::Copy => "a copy of another agent's session",
            Self::Excluded => "in an excluded project",
            Self::Forgotten => "forgotten",
            Self::Disabled => "run while orion-hook was disabled",
        })
    }
}
