//! Where Gemini CLI keeps its transcripts, and how they are told from others.

use std::path::{Path, PathBuf};

use super::{Gemini, chats};
use crate::host::transcript::{FileKind, Transcripts};
use crate::host::wire::files::subagent_files;
use crate::host::wire::json::Object;
use crate::model::session::SessionId;
use crate::model::session::entry::Record;

impl Transcripts for Gemini {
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
        first.get("projectHash").is_some() && first.get("sessionId").is_some()
    }

    fn correct_header(&self, path: &Path, header: &mut Record) {
        header.cwd = chats::project(path);
    }

    /// They are in `chats/<session>/`.
    fn subagents(&self, parent: &Path, session: &SessionId) -> Vec<(String, PathBuf)> {
        let folder = session.as_file_name().map(|name| parent.with_file_name(name));
        folder.map(|folder| subagent_files(&folder)).unwrap_or_default()
    }

    fn reopening(&self, path: &Path) -> Option<&'static [&'static str]> {
        (path.is_file() && chats::can_be_resumed(path)).then_some(&[])
    }
}
