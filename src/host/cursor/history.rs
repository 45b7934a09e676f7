//! Where Cursor keeps its transcripts, and how they are told from others.

use std::path::{Path, PathBuf};

use super::{Cursor, FOLDER_VARIABLE, projects, settings};
use crate::config::Config;
use crate::host::resume::Reopening;
use crate::host::transcript::{FileKind, Transcripts, subagent_files};
use crate::host::wire::json::Object;
use crate::model::session::SessionId;
use crate::model::session::entry::Record;

fn data_folder(config: &Config) -> Option<PathBuf> {
    let chosen = config.hosts.chosen(FOLDER_VARIABLE);
    chosen.or_else(|| settings::user_folder(&config.hosts))
}

impl Transcripts for Cursor {
    fn folders(&self, config: &Config) -> Vec<PathBuf> {
        data_folder(config).map_or_else(Vec::new, |home| projects::transcript_folders(&home))
    }

    /// The terminal client's payloads never name the file.
    fn locate(&self, session: &SessionId, dir: Option<&str>, config: &Config) -> Option<PathBuf> {
        projects::transcript(&data_folder(config)?, dir?, session)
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
        let inside = parent.with_file_name("subagents");
        let is_inside = session
            .as_file_name()
            .zip(parent.parent())
            .is_some_and(|(name, folder)| folder.ends_with(name));
        subagent_files(&if is_inside {
            inside
        } else {
            parent.with_extension("").join("subagents")
        })
    }

    fn reopening(&self, path: &Path) -> Option<Reopening> {
        (path.is_file() && projects::is_from_terminal(path)).then(Reopening::default)
    }
}
