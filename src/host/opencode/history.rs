//! Where opencode keeps its history, and how that is told from others'.

use std::io;
use std::path::{Path, PathBuf};

use super::database::{self, History};
use super::{Opencode, rows};
use crate::config::HostFolders;
use crate::host::database::{Database, holding, transcript_path};
use crate::host::transcript::{FileKind, Transcripts};
use crate::host::wire::json::Object;
use crate::model::session::SessionId;

impl Transcripts for Opencode {
    fn databases(&self, folders: &HostFolders) -> Vec<PathBuf> {
        database::files(folders.home.as_deref())
    }

    fn open_database(&self, file: &Path) -> io::Result<Option<Box<dyn Database>>> {
        Ok(History::open(file).map_err(io::Error::other)?.map(|history| Box::new(history) as _))
    }

    fn file_kind(&self, path: &Path) -> FileKind {
        if database::has_database_name(path) { FileKind::Database } else { FileKind::Unknown }
    }

    fn kind_of(&self, line: &Object) -> Option<String> {
        let part = line.objects("parts").into_iter().next();
        Some(part.unwrap_or_else(|| line.object("message")).any(&["type", "role"])?.text()?.into())
    }

    fn begins_with(&self, first: &Object) -> bool {
        first.get(rows::STEP_KEY).is_some()
    }

    fn subagents(&self, parent: &Path, session: &SessionId) -> Vec<(String, PathBuf)> {
        let Some(file) = holding(parent) else { return Vec::new() };
        // Whoever reads the parent reports a database that cannot be read.
        let Ok(Some(history)) = History::open(file) else { return Vec::new() };
        let ids = history.descendants(session.as_str()).unwrap_or_default();
        ids.into_iter().filter_map(|id| transcript_path(file, &id).map(|path| (id, path))).collect()
    }
}
