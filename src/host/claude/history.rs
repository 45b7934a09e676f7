//! Where Claude Code keeps its transcripts, and how they are told from others.

use std::path::{Path, PathBuf};

use super::{Claude, subagents, transcript};
use crate::host::transcript::{FileKind, LineDecoder, Transcripts};
use crate::host::wire::json::Object;
use crate::model::session::SessionId;
use crate::model::session::entry::Record;

impl Transcripts for Claude {
    fn file_kind(&self, path: &Path) -> FileKind {
        let is_below = |folder: &str, up| {
            path.ancestors().nth(up).is_some_and(|above: &Path| above.ends_with(folder))
        };
        if is_below("subagents", 1) || is_below("subagents/workflows", 2) {
            FileKind::OfSubagent
        } else {
            FileKind::Unknown
        }
    }

    fn subagents(&self, parent: &Path, _: &SessionId) -> Vec<(String, PathBuf)> {
        subagents::files(parent)
    }

    /// Its first line may be of any kind. It gets the files that no other host takes.
    fn begins_with(&self, _: &Object) -> bool {
        false
    }

    /// The lines of a session may come from the one that it continues, so the file's name decides.
    fn correct_header(&self, path: &Path, header: &mut Record) {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        if uuid::Uuid::try_parse(&stem).is_ok() {
            header.session_id = None;
        }
    }
}

impl LineDecoder for transcript::Decoder {
    fn decode(&mut self, line: &Object, _: Option<&str>) -> Vec<Record> {
        Vec::from_iter(self.record(line))
    }
}
