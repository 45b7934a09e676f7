//! Where Gemini CLI keeps its transcripts, and how they are told from others.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Gemini, chats, compression, settings, transcript};
use crate::config::Config;
use crate::host::resume::Reopening;
use crate::host::transcript::{
    FileKind, Header, LineDecoder, SummaryFinder, Transcripts, restore, subagent_files,
};
use crate::host::wire::json::Object;
use crate::model::session::SessionId;
use crate::model::session::entry::Record;

impl Transcripts for Gemini {
    fn folders(&self, config: &Config) -> Vec<PathBuf> {
        match settings::user_folder(&config.hosts) {
            Some(folder) => chats::folders(&folder),
            None => Vec::new(),
        }
    }

    fn file_kind(&self, path: &Path) -> FileKind {
        if !chats::is_document(path) {
            FileKind::Unknown
        } else if path.with_extension("jsonl").exists() {
            FileKind::Superseded
        } else {
            FileKind::Transcript
        }
    }

    fn kind_of(&self, line: &Object) -> Option<String> {
        let key = line.keys().find(|key| key.starts_with('$') || *key == "sessionId");
        line.owned("type").or(key.map(String::from))
    }

    fn begins_with(&self, first: &Object) -> bool {
        transcript::is_its_own(first)
    }

    fn correct_header(&self, path: &Path, header: &mut Header) {
        header.cwd = chats::project(path);
    }

    fn subagents(&self, parent: &Path, session: &SessionId) -> Vec<(String, PathBuf)> {
        let folder = session.as_file_name().map(|name| parent.with_file_name(name));
        folder.map(|folder| subagent_files(&folder)).unwrap_or_default()
    }

    fn reopening(&self, path: &Path) -> Option<Reopening> {
        (path.is_file() && chats::can_be_resumed(path)).then(Reopening::default)
    }

    fn summary_finder(&self) -> Option<SummaryFinder> {
        Some(compression::last_summary)
    }

    fn decoder(&self, saved: Option<&Value>) -> Box<dyn LineDecoder> {
        Box::new(restore::<transcript::Decoder>(saved))
    }
}

impl LineDecoder for transcript::Decoder {
    fn decode(&mut self, line: &Object, project_dir: Option<&str>) -> Vec<Record> {
        self.records(line, project_dir)
    }

    fn save(&self) -> Option<Value> {
        serde_json::to_value(self).ok()
    }
}
