//! Where Copilot CLI keeps its transcripts, and how they are told from others.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Copilot, settings, transcript};
use crate::config::Config;
use crate::host::transcript::{LineDecoder, Transcripts, restore};
use crate::host::wire::json::Object;
use crate::model::session::SessionId;

const SESSIONS: &str = "session-state";
const FILE: &str = "events.jsonl";

/// Whether it is `session-state/<id>/events.jsonl`.
pub fn is_transcript(path: &Path) -> bool {
    path.ends_with(FILE) && path.ancestors().nth(2).is_some_and(|folder| folder.ends_with(SESSIONS))
}

fn sessions_folder(config: &Config) -> Option<PathBuf> {
    Some(settings::user_folder(&config.hosts)?.join(SESSIONS))
}

impl Transcripts for Copilot {
    fn folders(&self, config: &Config) -> Vec<PathBuf> {
        Vec::from_iter(sessions_folder(config))
    }

    fn locate(&self, session: &SessionId, _: Option<&str>, config: &Config) -> Option<PathBuf> {
        Some(sessions_folder(config)?.join(session.as_file_name()?).join(FILE))
    }

    fn begins_with(&self, first: &Object) -> bool {
        first.is("type", "session.start") && first.get("data").is_some()
    }

    fn decoder(&self, saved: Option<&Value>) -> Box<dyn LineDecoder> {
        Box::new(restore::<transcript::Decoder>(saved))
    }
}
