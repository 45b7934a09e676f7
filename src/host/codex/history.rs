//! Where Codex keeps its transcripts, and how they are told from others.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Codex, settings, subagents, transcript};
use crate::config::Config;
use crate::host::transcript::{FileKind, LineDecoder, Transcripts, restore};
use crate::host::wire::json::Object;
use crate::model::session::entry::Record;

impl Transcripts for Codex {
    fn folders(&self, config: &Config) -> Vec<PathBuf> {
        match settings::user_folder(&config.hosts) {
            Some(folder) => vec![folder.join("sessions"), folder.join("archived_sessions")],
            None => Vec::new(),
        }
    }

    /// After an earlier prompt is edited, a thread goes on in `rollout-<time>-<thread>_<id>.jsonl`.
    fn file_kind(&self, path: &Path) -> FileKind {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        if name.starts_with("rollout-") && name.contains('_') {
            FileKind::Continuation
        } else {
            FileKind::Unknown
        }
    }

    fn begins_with(&self, first: &Object) -> bool {
        transcript::is_its_own(first)
    }

    fn locate_subagent(&self, parent: &Path, id: &str) -> Option<PathBuf> {
        subagents::locate(parent, id)
    }

    fn decoder(&self, saved: Option<&Value>) -> Box<dyn LineDecoder> {
        Box::new(restore::<transcript::Decoder>(saved))
    }
}

impl LineDecoder for transcript::Decoder {
    fn decode(&mut self, line: &Object, _: Option<&str>) -> Vec<Record> {
        Vec::from_iter(self.record(line))
    }

    fn save(&self) -> Option<Value> {
        serde_json::to_value(self).ok()
    }
}
