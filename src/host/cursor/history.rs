//! Where Cursor keeps its transcripts, and how they are told from others.

use std::path::{Path, PathBuf};

use super::{Cursor, HOST, projects};
use crate::config::Config;
use crate::host::transcript::{FileKind, Transcripts};
use crate::host::wire::files::subagent_files;
use crate::host::wire::json::Object;
use crate::model::session::SessionId;
use crate::model::session::entry::Record;

impl Transcripts for Cursor {
    /// The terminal client's payloads never name the file.
    fn locate(&self, session: &SessionId, dir: Option<&str>, config: &Config) -> Option<PathBuf> {
        projects::transcript(&HOST.folder(&config.hosts)?, dir?, session)
    }

    fn file_kind(&self, path: &Path) -> FileKind {
        match path.parent() {
            Some(folder) if folder.ends_with("subagents") => FileKind::OfSubagent,
            _ => FileKind::Unknown,
        }
    }

    fn kind_of(&self, line: &Object) -> Option<String> {
        line.owned("type").or(line.owned("role"))
    }

    fn begins_with(&self, first: &Object) -> bool {
        let is_message = first.get("role").is_some() && first.get("message").is_some();
        (is_message && first.get("type").is_none())
            || first.is("type", "turn_ended")
            || first.is("type", "metadata")
    }

    fn correct_header(&self, path: &Path, header: &mut Record) {
        header.cwd = projects::project(path);
    }

    fn subagents(&self, parent: &Path, session: &SessionId) -> Vec<(String, PathBuf)> {
        // The parent's own file is in its folder, or beside that.
        let own =
            parent.parent().filter(|it| session.as_file_name().is_some_and(|id| it.ends_with(id)));
        subagent_files(&own.unwrap_or(&parent.with_extension("")).join("subagents"))
    }

    fn reopening(&self, path: &Path) -> Option<&'static [&'static str]> {
        (path.is_file() && projects::is_from_terminal(path)).then_some(&[])
    }
}
