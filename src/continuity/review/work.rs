//! What a thread did, in git's terms.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::config::Config;
use crate::git;
use crate::git::history::Commit;
use crate::git::refs::Trunks;
use crate::model::project::Project;
use crate::model::session::commit::SessionCommit;
use crate::model::session::{Session, summary};
use crate::platform::paths::with_slashes;
use crate::store::Store;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

pub struct Work {
    pub thread: Session,
    pub stopped_at: Timestamp,
    /// Its last edit, or else its start. It is in whole seconds, as git's times are.
    pub edited_at: Timestamp,
    /// What reached a trunk before this time is no evidence.
    pub since: Timestamp,
    /// Nor is what these commits have.
    pub known_tips: Vec<String>,
    /// It was reopened, and what the trunks had then is not known.
    pub needs_dated_evidence: bool,
    /// None if it worked on the default branch, or on no branch that is known.
    pub branch: Option<Redacted>,
    pub ended_on_trunk: Option<Redacted>,
    /// Oldest first.
    pub commits: Vec<SessionCommit>,
    /// Of its commits, also those whose hash is unknown.
    pub subjects: Vec<Redacted>,
    pub pull_request: Option<Redacted>,
    pub files: BTreeSet<EditedFile>,
    /// It is the person's own, and a transcript has shown what it edited.
    pub knows_files: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct EditedFile {
    /// None if it is gone, or on another computer.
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
    trunks: Option<&'a Trunks>,
    /// The project at each folder that was looked up.
    folders: HashMap<PathBuf, Project>,
}

impl<'a> WorkReader<'a> {
    pub fn new(
        store: &'a Store,
        config: &'a Config,
        project: &'a Project,
        trunks: Option<&'a Trunks>,
    ) -> Self {
        Self { store, config, project, trunks, folders: HashMap::new() }
    }

    pub fn read(&mut self, thread: Session) -> Result<Work> {
        let own_state = self.store.transcript_state(&thread.id)?.filter(|_| !thread.remote);
        let has_state = own_state.is_some();
        let state = own_state.unwrap_or_default();
        let stopped_at = thread.stopped_at(&state);
        let reopened_at = thread.local.reopened_at.filter(|at| *at >= stopped_at);
        let known_tips = thread.local.default_tips.clone();
        let needs_dated_evidence = reopened_at.is_some() && known_tips.is_empty();
        let since = reopened_at.unwrap_or(stopped_at);
        let commits = thread.commits(&state);
        let is_trunk = |branch: &&Redacted| self.trunks.is_some_and(|trunks| trunks.has(branch));
        let committed_on = commits.last().and_then(|commit| commit.branch.as_ref());
        let branches = || thread.branch.iter().chain(committed_on);
        let branch = branches().find(|branch| !is_trunk(branch)).or_else(|| {
            let default = &self.trunks?.default;
            branches().find(|it| ***it != **default && !matches!(&***it, "main" | "master"))
        });
        let mut work = Work {
            stopped_at,
            edited_at: state.edited_at.unwrap_or(thread.started_at).whole_second(),
            since: if needs_dated_evidence { since } else { since.whole_second() },
            known_tips,
            needs_dated_evidence,
            branch: branch.cloned(),
            ended_on_trunk: thread.branch.as_ref().filter(is_trunk).cloned(),
            commits,
            subjects: state.commits,
            pull_request: state.pull_request,
            files: BTreeSet::new(),
            knows_files: has_state,
            thread,
        };
        for file in &state.files {
            work.files.extend(self.locate(Path::new(file), Path::new(&work.thread.project)));
        }
        if !has_state {
            self.add_what_travelled(&mut work)?;
        }
        Ok(work)
    }

    /// Of another computer's session there is the brief, or else the summary.
    fn add_what_travelled(&self, work: &mut Work) -> Result<()> {
        let thread = &work.thread;
        let brief = self.store.brief(&thread.id)?;
        let is_derived = !thread.summary.stated && thread.summary.text.is_some();
        work.knows_files =
            thread.is_own(self.config) && (brief.is_some() || (thread.remote && is_derived));
        let summary = thread.summary.text.as_deref().filter(|_| is_derived).unwrap_or_default();
        let brief = brief.unwrap_or_default();
        let paths = brief.files.iter().map(|path| &**path).chain(summary::named_files(summary));
        work.files = paths
            .map(|path| path.replace('\\', "/"))
            .filter(|path| !path.starts_with('/') && !path.contains(":/"))
            .map(|path| EditedFile { work_tree: None, path })
            .collect();
        work.pull_request =
            brief.pull_request.or_else(|| summary::pull_request(summary).map(Redacted::new));
        work.subjects = brief.commits.into_iter().rev().collect();
        Ok(())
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
