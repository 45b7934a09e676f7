//! What ties a folder that is gone to a repository.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Lost, is_gone, jj_workspace};
use crate::config::Config;
use crate::git::command::Git;
use crate::git::history::{self, Commit};
use crate::git::merges::Merges;
use crate::git::message::PullRequest;
use crate::git::{self, remote};
use crate::log;
use crate::model::project::{Project, ProjectKey, tidy};
use crate::model::session::Session;
use crate::model::session::evidence::EvidenceKind;
use crate::model::session::shell::CommandLine;
use crate::model::session::transcript_state::TranscriptState;
use crate::store::Store;
use crate::time::{MINUTE, Timestamp};

const GIT_TIMEOUT: Duration = Duration::from_secs(60);
/// So many fit on a command line of Windows.
const HASHES_A_CALL: usize = 400;
const SUBJECTS_A_CALL: usize = 80;
/// A commit is dated before its hooks run, and its command ends after them.
const MAX_COMMIT_TIME: Duration = Duration::from_secs(300);

pub struct Clue {
    folder: String,
    pub repository: ProjectKey,
    /// The top of the folder's work tree, if that shows.
    pub top: Option<PathBuf>,
    /// The session may have done it in another folder. That can dispute a move, but not make one.
    pub is_from_elsewhere: bool,
    pub because: String,
}

impl Clue {
    fn new(lost: &Lost, repository: &ProjectKey, top: Option<PathBuf>, because: String) -> Self {
        let (folder, repository) = (lost.folder.clone(), repository.clone());
        Self { folder, repository, top, is_from_elsewhere: false, because }
    }

    /// What holds for a work tree that is gone holds for each folder in it.
    pub(super) fn is_about(&self, lost: &Lost) -> bool {
        let holds_it = |top: &PathBuf| Path::new(&lost.folder).starts_with(top) && is_gone(top);
        self.folder == lost.folder || self.top.as_ref().is_some_and(holds_it)
    }
}

/// A session of a lost folder, with what its transcript showed.
struct Witness<'a> {
    lost: &'a Lost,
    session: &'a Session,
    state: TranscriptState,
    hashes: Vec<String>,
}

pub(super) fn gather(
    store: &Store,
    config: &Config,
    here: &Project,
    lost: &[Lost],
) -> Result<Vec<Clue>> {
    let mut witnesses = Vec::new();
    for lost in lost {
        for session in &lost.sessions {
            let state = store.transcript_state(&session.id)?.unwrap_or_default();
            let hashes = session.commits(&state).into_iter().map(|commit| commit.hash).collect();
            witnesses.push(Witness { lost, session, state, hashes });
        }
    }
    let repositories = repositories(store, config, here)?;
    let mut clues = Vec::new();
    for repository in &repositories {
        clues.extend(from_records(repository, lost));
        clues.extend(from_commits(store, repository, &witnesses)?);
    }
    clues.extend(from_pull_requests(store, config, &repositories, &witnesses)?);
    for lost in lost.iter().filter(|lost| !lost.is_home) {
        if let Some(Project { key, root, .. }) = jj_workspace(config, &lost.folder) {
            clues.push(Clue::new(lost, &key, Some(root), "it is a jj workspace".into()));
        }
        for key in store.keys_placed_from(&lost.folder)? {
            clues.push(Clue::new(lost, &key, None, "its other sessions are there".into()));
        }
    }
    witnesses.retain(|witness| {
        !witness.lost.is_home
            && witness.hashes.is_empty()
            && !clues.iter().any(|clue| clue.is_about(witness.lost))
    });
    for repository in &repositories {
        clues.extend(from_subjects(store, repository, &witnesses)?);
    }
    Ok(clues)
}

/// Each checkout once. The excluded ones count too, so that their work goes to no other.
fn repositories(store: &Store, config: &Config, here: &Project) -> Result<Vec<Project>> {
    let mut all = vec![here.clone()];
    for folder in store.own_folders()?.iter().filter(|folder| !is_gone(folder)) {
        all.push(git::project_named(config, folder, None));
    }
    all.extend(git::excluded_repositories(config).iter().cloned());
    all.retain(|project| project.git_dir.is_some());
    all.sort_by(|a, b| a.git_dir.cmp(&b.git_dir));
    all.dedup_by(|a, b| a.git_dir == b.git_dir);
    Ok(all)
}

fn from_records(repository: &Project, lost: &[Lost]) -> Vec<Clue> {
    let work_trees = git::listed_work_trees(repository);
    let clue = |lost: &Lost| {
        let top = git::work_tree_holding(&work_trees, lost.folder.as_ref())?;
        Some(Clue::new(lost, &repository.key, Some(top), "git lists the work tree".into()))
    };
    lost.iter().filter_map(clue).collect()
}

fn from_commits(store: &Store, repository: &Project, witnesses: &[Witness]) -> Result<Vec<Clue>> {
    let witnesses = witnesses.iter().filter(|it| !it.lost.is_home || it.lost.key == repository.key);
    let hashes: Vec<&str> = witnesses.clone().flat_map(|it| &it.hashes).map(|it| &**it).collect();
    let mut commits = BTreeMap::new();
    for hashes in hashes.chunks(HASHES_A_CALL) {
        let git = Git::new(&repository.root, Instant::now() + GIT_TIMEOUT)?;
        let found = history::describe(&git, hashes).map_err(log::warn).unwrap_or_default();
        commits.extend(found.into_iter().map(|commit| (commit.hash.clone(), commit)));
    }
    let mut clues = Vec::new();
    for witness in witnesses {
        let folder = Path::new(&witness.session.project);
        let edited = witness.edited();
        let mut has_strayed = None;
        for hash in &witness.hashes {
            let next = commits.range(hash.clone()..).next();
            let Some((_, commit)) = next.filter(|(whole, _)| whole.starts_with(hash)) else {
                continue;
            };
            let top = work_tree_top(folder, &edited, &commit.paths);
            if top.is_none() && !witness.could_have_made(commit) {
                continue;
            }
            let is_from_elsewhere = match (&top, has_strayed) {
                (Some(top), _) => !folder.starts_with(top),
                (None, Some(known)) => known,
                (None, None) => *has_strayed.insert(witness.has_strayed(store)?),
            };
            let top = top.filter(|_| !is_from_elsewhere);
            let because = format!("it has commit {hash:.7}");
            let clue = Clue::new(witness.lost, &repository.key, top, because);
            clues.push(Clue { is_from_elsewhere, ..clue });
        }
    }
    Ok(clues)
}

/// No hash shows if a commit is quiet, or its hooks print so much that the host cuts the output.
/// It is then known by three things together: its subject, its time and a file that was edited.
fn from_subjects(store: &Store, repository: &Project, witnesses: &[Witness]) -> Result<Vec<Clue>> {
    let mut made = Vec::new();
    for witness in witnesses {
        // Anyone might write "wip" or "fix tests". A long subject is stored cut.
        let subjects = witness.state.commits.iter().map(|it| it.trim_end_matches('…'));
        made.extend(subjects.filter(|it| it.split(' ').count() >= 3).map(|it| (witness, it)));
    }
    let mut clues = Vec::new();
    for made in made.chunks(SUBJECTS_A_CALL) {
        let subjects: Vec<&str> = made.iter().map(|(_, subject)| *subject).collect();
        let since = made.iter().map(|(it, _)| it.session.started_at).min().unwrap_or_default();
        let git = Git::new(&repository.root, Instant::now() + GIT_TIMEOUT)?;
        let found = history::mentioning(&git, &subjects, since - MINUTE).map_err(log::warn);
        for commit in found.unwrap_or_default() {
            for (witness, _) in made.iter().filter(|(_, it)| commit.subject().starts_with(it)) {
                let folder = Path::new(&witness.session.project);
                let top = work_tree_top(folder, &witness.edited(), &commit.paths);
                if top.as_ref().is_some_and(|top| folder.starts_with(top))
                    && witness.was_committing(store, commit.authored_at)?
                {
                    let because = format!("it has commit {:.7}", commit.hash);
                    clues.push(Clue::new(witness.lost, &repository.key, top, because));
                }
            }
        }
    }
    Ok(clues)
}

fn from_pull_requests(
    store: &Store,
    config: &Config,
    repositories: &[Project],
    witnesses: &[Witness],
) -> Result<Vec<Clue>> {
    let merges = Merges::load(config);
    let mut known: Vec<_> = store.known_folders()?.into_iter().map(|known| known.key).collect();
    known.extend(repositories.iter().map(|repository| repository.key.clone()));
    let mut clues = Vec::new();
    for witness in witnesses.iter().filter(|witness| !witness.lost.is_home) {
        if let Some(request) = witness.state.pull_request.as_deref().and_then(PullRequest::parse)
            && let Some(key) = request.repository().and_then(|url| remote::key_of_url(config, url))
            && let key = merges.resolve(&key)
            && known.contains(&key)
        {
            let because = format!("it has pull request {}", request.number);
            let clue = Clue::new(witness.lost, &key, None, because);
            clues.push(Clue { is_from_elsewhere: witness.has_strayed(store)?, ..clue });
        }
    }
    Ok(clues)
}

impl Witness<'_> {
    fn edited(&self) -> Vec<PathBuf> {
        let folder = Path::new(&self.session.project);
        self.state.files.iter().map(|file| tidy(&folder.join(file))).collect()
    }

    fn was_committing(&self, store: &Store, at: Timestamp) -> Result<bool> {
        Ok(store.evidence(&self.session.id, 0, u32::MAX)?.iter().any(|row| {
            row.kind == EvidenceKind::Command
                && row.at.is_some_and(|end| (end - MAX_COMMIT_TIME..=end).contains(&at))
                && CommandLine::parse(&row.text).commit_subject().is_some()
        }))
    }

    /// Among many repositories, seven digits of a hash can match by chance.
    fn could_have_made(&self, commit: &Commit) -> bool {
        let Session { started_at, last_heartbeat, .. } = *self.session;
        (started_at - MINUTE..=last_heartbeat + MINUTE).contains(&commit.committed_at)
            || self.state.commits.iter().any(|subject| **subject == *commit.subject())
    }

    /// Whether it may have committed, or opened a pull request, outside its folder.
    fn has_strayed(&self, store: &Store) -> Result<bool> {
        let folder = Path::new(&self.session.project);
        let evidence = store.evidence(&self.session.id, 0, u32::MAX)?;
        let mut commands = evidence.iter().filter(|row| row.kind == EvidenceKind::Command);
        // A host keeps its plans and notes in a hidden folder.
        let mut files = self.edited();
        files.retain(|file| {
            file.starts_with(folder)
                || !file.iter().any(|part| part.to_string_lossy().starts_with('.'))
        });
        Ok((!files.is_empty() && !files.iter().any(|file| file.starts_with(folder)))
            || commands.any(|row| delivers_outside(&row.text, folder)))
    }
}

/// Whether a line commits or opens a pull request after it has left the folder.
fn delivers_outside(command: &str, folder: &Path) -> bool {
    let line = CommandLine::parse(command);
    if line.commit_subject().is_none() && !line.opens_pull_request() {
        return false;
    }
    let mut dir = folder.to_owned();
    line.commands.iter().any(|command| {
        let (target, stays) = match (command.program(), command.arguments()) {
            ("cd" | "pushd", [target, ..]) => (target, true),
            ("git", [option, target, ..]) if option == "-C" => (target, false),
            _ => return false,
        };
        let there = tidy(&dir.join(&**target));
        let is_outside = target.starts_with(['~', '$']) || !there.starts_with(folder);
        if stays {
            dir = there;
        }
        is_outside
    })
}

/// The folder from which a commit's paths lead to the edited files. Names such as `README.md` fit
/// in several, so the one that most files agree on counts, and of equals one that holds `folder`.
fn work_tree_top(folder: &Path, edited: &[PathBuf], paths: &[String]) -> Option<PathBuf> {
    let mut votes = BTreeMap::<&Path, usize>::new();
    for file in edited {
        for path in paths.iter().map(Path::new).filter(|path| file.ends_with(path)) {
            *votes.entry(file.ancestors().nth(path.components().count())?).or_default() += 1;
        }
    }
    let best = votes.into_iter().max_by_key(|(top, votes)| (*votes, folder.starts_with(top)));
    best.map(|(top, _)| top.to_owned())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_top_is_where_most_of_a_commits_paths_fit() {
        for (edited, paths, top) in [
            ("/w/tax/web/a.ts", "web/a.ts", Some("/w/tax")),
            ("/w/tax/web/a.md /w/tax/web/doc/a.md", "web/a.md a.md web/doc/a.md", Some("/w/tax")),
            ("/w/tax/web/a.md /w/tax/web/doc/a.md", "a.md", Some("/w/tax/web")),
            ("/w/api/a.rs", "a.rs", Some("/w/api")),
            ("/w/tax/web/data.rs", "a.rs", None),
        ] {
            let edited: Vec<_> = edited.split(' ').map(PathBuf::from).collect();
            let paths: Vec<_> = paths.split(' ').map(String::from).collect();
            let found = work_tree_top("/w/tax/web".as_ref(), &edited, &paths);
            assert_eq!(found, top.map(PathBuf::from), "{paths:?}");
        }
    }

    #[test]
    fn a_commit_is_outside_only_after_a_change_to_another_folder() {
        for (command, expected) in [
            ("cd ../api && git commit -m x", true),
            ("git -C /w/api commit -m x", true),
            ("cd ~/api; gh pr create --fill", true),
            ("cd web && cd .. && git commit -m x", false),
            ("cd /w/tax/web && git commit -m x", false),
            ("cd ../api && git log", false),
        ] {
            assert_eq!(delivers_outside(command, "/w/tax".as_ref()), expected, "{command}");
        }
    }
}
