//! What a thread did, in git's terms.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::config::Config;
use crate::git;
use crate::git::history::Commit;
use crate::model::project::Project;
use crate::model::session::commit::SessionCommit;
use crate::model::session::{Session, State};
use crate::platform::paths::with_slashes;
use crate::store::Store;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

pub struct Work {
    pub thread: Session,
    /// When it last did or was asked something. The window may have been closed much later.
    pub stopped_at: Timestamp,
    pub edited_at: Option<Timestamp>,
    /// None if it worked on the default branch, or on no branch that is known.
    pub feature_branch: Option<Redacted>,
    pub ended_on_default: bool,
    /// Oldest first.
    pub commits: Vec<SessionCommit>,
    /// Of its commits, also those whose hash is unknown.
    pub subjects: Vec<Redacted>,
    pub pull_request: Option<Redacted>,
    pub files: BTreeSet<EditedFile>,
    /// Its transcript was read on this computer, so `files` are all that it edited.
    pub knows_files: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct EditedFile {
    /// None if it is gone.
    pub work_tree: Option<PathBuf>,
    /// From the top of the work tree.
    pub path: String,
}

impl Work {
    pub fn edited(&self, path: &str) -> bool {
        self.files.iter().any(|file| file.path == path)
    }

    pub fn made(&self, commit: &Commit) -> bool {
        let has_own_subject = self.subjects.iter().any(|subject| **subject == *commit.subject());
        self.commits.iter().any(|own| commit.hash.starts_with(&own.hash))
            || (has_own_subject && commit.committed_at <= self.stopped_at)
    }
}

pub struct WorkReader<'a> {
    store: &'a Store,
    config: &'a Config,
    project: &'a Project,
    default_branch: &'a str,
    /// The project at each folder that was looked up.
    folders: HashMap<PathBuf, Project>,
}

impl<'a> WorkReader<'a> {
    pub fn new(
        store: &'a Store,
        config: &'a Config,
        project: &'a Project,
        default_branch: &'a str,
    ) -> Self {
        Self { store, config, project, default_branch, folders: HashMap::new() }
    }

    pub fn read(&mut self, thread: Session) -> Result<Work> {
        let state = self.store.transcript_state(&thread.id)?;
        let knows_files = state.is_some() && !thread.remote;
        let state = state.unwrap_or_default();
        let stopped_at = match state.last_at {
            Some(last) if thread.state != State::Working && !thread.remote => {
                last.max(thread.prompted_at).min(thread.last_heartbeat)
            }
            _ => thread.last_heartbeat,
        };
        let commits = thread.commits(&state);
        let last_branch = thread.branch.clone();
        let committed_on = commits.last().and_then(|commit| commit.branch.clone());
        let mut files = BTreeSet::new();
        for file in &state.files {
            files.extend(self.locate(Path::new(file), Path::new(&thread.project)));
        }
        Ok(Work {
            ended_on_default: last_branch.as_deref() == Some(self.default_branch),
            feature_branch: [last_branch, committed_on]
                .into_iter()
                .flatten()
                .find(|branch| **branch != *self.default_branch),
            stopped_at,
            edited_at: state.edited_at,
            commits,
            subjects: state.commits,
            pull_request: state.pull_request,
            files,
            knows_files,
            thread,
        })
    }

    /// None for a file outside the repository, such as a plan in the host's own folder.
    fn locate(&mut self, file: &Path, session_dir: &Path) -> Option<EditedFile> {
        if let Ok(path) = file.strip_prefix(session_dir)
            && !session_dir.exists()
        {
            return Some(EditedFile { work_tree: None, path: with_slashes(path.to_str()?).into() });
        }
        let folder = file.ancestors().skip(1).find(|folder| folder.exists())?;
        let found = self
            .folders
            .entry(folder.to_owned())
            .or_insert_with(|| git::project_at(self.config, folder));
        if found.git_dir.is_none() || found.key != self.project.key {
            return None;
        }
        let real = dunce::canonicalize(folder).ok()?.join(file.strip_prefix(folder).ok()?);
        let path = with_slashes(real.strip_prefix(&found.root).ok()?.to_str()?).into();
        Some(EditedFile { work_tree: Some(found.root.clone()), path })
    }
}
