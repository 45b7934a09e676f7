//! Whether a thread's work has reached the default branch since the thread stopped.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::repository::{Progress, Repository};
use super::stale::Author;
use super::work::Work;
use crate::git::history::{Commit, KnownCommit, find_commit};
use crate::git::message::{self, PullRequest};
use crate::git::patch::Patch;
use crate::model::session::commit::is_hash;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

/// How many commits' changes are compared with a branch's.
const MAX_COMPARED: usize = 200;
const MAX_SENTENCE: usize = 300;

/// The evidence on which a thread is closed.
pub struct Merged {
    pub because: Redacted,
    /// The time of the commit that shows it.
    pub at: Timestamp,
    /// The files whose edits were all committed and merged. Changes to them now are other work.
    pub delivered: BTreeSet<String>,
}

impl Merged {
    fn new(sentence: &str, at: Timestamp) -> Self {
        let because = Redacted::new(sentence).line(MAX_SENTENCE);
        Self { because, at, delivered: BTreeSet::new() }
    }
}

/// Where a thread's commits are now.
pub enum Whereabouts {
    Merged(Merged),
    /// Its last commit is on its local branch, and not on the default one.
    Waiting,
    Unknown,
}

pub fn find(
    repository: &Repository,
    work: &Work,
    progress: &Progress,
    author: &Author,
) -> Result<Whereabouts> {
    let mut search = Search { repository, work, progress, author, last_commit: None };
    if let Some(branch) = &work.feature_branch {
        search.last_commit = search.last_commit_on(branch)?;
    }
    if let Some(merged) = search.by_any_evidence()? {
        return Ok(Whereabouts::Merged(Merged { delivered: search.delivered_files(), ..merged }));
    }
    Ok(if search.waits_on_its_branch()? { Whereabouts::Waiting } else { Whereabouts::Unknown })
}

struct Search<'a> {
    repository: &'a Repository<'a>,
    work: &'a Work,
    progress: &'a Progress<'a>,
    author: &'a Author,
    /// The commit that holds the last of the thread's work, if the repository has it.
    last_commit: Option<KnownCommit>,
}

impl Search<'_> {
    fn by_any_evidence(&self) -> Result<Option<Merged>> {
        if let Some(merged) = self.by_pull_request()? {
            return Ok(Some(merged));
        }
        let Some(branch) = &self.work.feature_branch else { return Ok(None) };
        if let Some(merged) = self.by_branch_name(branch)? {
            return Ok(Some(merged));
        }
        if let Some(merged) = self.by_commits(branch)? {
            return Ok(Some(merged));
        }
        Ok(self.by_subject(branch))
    }

    /// Those of the thread's files that the default branch has since changed.
    fn changed_files(&self) -> BTreeSet<String> {
        let commits = self.progress.later.iter().chain(&self.progress.undated);
        let paths = commits.flat_map(|commit| &commit.paths);
        paths.filter(|path| self.work.edited(path)).cloned().collect()
    }

    fn delivered_files(&self) -> BTreeSet<String> {
        let edited_at = self.work.edited_at.unwrap_or_default().whole_second();
        match &self.last_commit {
            Some(last) if last.committed_at >= edited_at => self.changed_files(),
            _ => BTreeSet::new(),
        }
    }

    fn waits_on_its_branch(&self) -> Result<bool> {
        let Repository { git, refs, default, .. } = self.repository;
        let (Some(last), Some(branch)) = (&self.last_commit, &self.work.feature_branch) else {
            return Ok(false);
        };
        let local = refs.tip(&format!("refs/heads/{branch}"));
        Ok(git.is_in(&last.hash, local.as_slice())? && !git.is_in(&last.hash, &default.tips())?)
    }

    fn last_commit_on(&self, branch: &str) -> Result<Option<KnownCommit>> {
        let Self { repository, work, .. } = self;
        let own_folder = Path::new(&work.thread.project);
        let has_own_tree = !work.thread.remote && own_folder.join(".git").exists();
        let work_tree = if has_own_tree { own_folder } else { &repository.project.root };
        let made = repository.refs.commits_made_on(branch, work_tree);
        let mut count = made.iter().take_while(|commit| commit.at <= work.stopped_at).count();
        // Edits that the session left uncommitted went into the next commit.
        let edited_at = work.edited_at.unwrap_or_default().whole_second();
        let has_all_edits = made[..count].last().is_some_and(|commit| commit.at >= edited_at);
        if !has_all_edits && count < made.len() {
            count += 1;
        }
        let logged = made[..count].last().map(|commit| &commit.hash);
        let recorded = work.commits.iter().rfind(|commit| commit.branch.as_deref() == Some(branch));
        for hash in [logged, recorded.map(|commit| &commit.hash)].into_iter().flatten() {
            if is_hash(hash)
                && let Some(commit) = find_commit(&repository.git, hash)?
            {
                return Ok(Some(commit));
            }
        }
        Ok(None)
    }

    /// The commits that were written after the thread stopped, oldest first.
    fn new_commits(&self) -> impl Iterator<Item = &Commit> {
        let stopped_at = self.work.stopped_at.whole_second();
        let later = self.progress.later.iter().rev().copied();
        later.filter(move |commit| commit.committed_at >= stopped_at && !self.work.made(commit))
    }

    fn by_pull_request(&self) -> Result<Option<Merged>> {
        let request = self.work.pull_request.as_deref().and_then(PullRequest::parse);
        let Some(request) = request else { return Ok(None) };
        if request.is_foreign_to(&self.repository.project.key.0) {
            return Ok(None);
        }
        match self.new_commits().find(|commit| request.is_named_by(commit)) {
            Some(commit) if !self.leaves_work_out(commit)? => {
                let deed = format!("names its pull request #{}", request.number);
                Ok(Some(self.evidence(commit, &deed)))
            }
            _ => Ok(None),
        }
    }

    fn by_branch_name(&self, branch: &str) -> Result<Option<Merged>> {
        for commit in self.new_commits() {
            if message::merged_branch(commit.subject()) == Some(branch)
                && !self.leaves_work_out(commit)?
            {
                return Ok(Some(self.evidence(commit, &format!("merged its branch {branch}"))));
            }
        }
        Ok(None)
    }

    /// Whether the thread's last commit still waits on its branch, although a message says that the
    /// branch was merged: it was never pushed, or the name is also somebody else's.
    fn leaves_work_out(&self, landing: &Commit) -> Result<bool> {
        let Repository { git, refs, .. } = self.repository;
        let (Some(last), Some(branch)) = (&self.last_commit, &self.work.feature_branch) else {
            return Ok(false);
        };
        if !self.waits_on_its_branch()? {
            return Ok(false);
        }
        if landing.is_merge() || last.committed_at > landing.committed_at {
            return Ok(true);
        }
        match refs.tip(&format!("refs/remotes/origin/{branch}")) {
            Some(pushed) => Ok(!git.is_in(&last.hash, &[pushed])?),
            None => Ok(false),
        }
    }

    fn by_commits(&self, branch: &str) -> Result<Option<Merged>> {
        if let Some(last) = &self.last_commit
            && let Some(merged) = self.by_own_commit(last, branch)?
        {
            return Ok(Some(merged));
        }
        // The branch may have been amended or added to before it was merged.
        let Repository { git, refs, default, history, .. } = self.repository;
        let Some(tip) = refs.branch_tip(branch) else { return Ok(None) };
        if self.last_commit.as_ref().is_some_and(|last| last.hash == tip) {
            return Ok(None);
        }
        match git.merge_base(&tip, &default.tips())? {
            Some(base) if base != tip => return self.by_changes(&base, &tip, branch),
            _ => {}
        }
        // The tip of a branch with no commits of its own is in the default branch too, but it is
        // older than the session, or no merge brought it in.
        let started_at = self.work.thread.started_at.whole_second();
        let is_own = |commit: &&Commit| commit.hash == tip && commit.committed_at > started_at;
        match history.carrier(&tip) {
            Some(merge) if merge.hash != tip && self.progress.later.iter().any(is_own) => {
                Ok(Some(self.evidence(merge, &format!("merged its branch {branch}"))))
            }
            _ => Ok(None),
        }
    }

    fn by_own_commit(&self, last: &KnownCommit, branch: &str) -> Result<Option<Merged>> {
        let Repository { git, default, history, .. } = self.repository;
        let Some(base) = git.merge_base(&last.hash, &default.tips())? else { return Ok(None) };
        if base != last.hash {
            return self.by_changes(&base, &last.hash, branch);
        }
        let Progress { old_tips, later, undated } = self.progress;
        let came_later = match history.carrier(&last.hash) {
            Some(carrier) if carrier.hash != last.hash => {
                later.iter().any(|commit| commit.hash == carrier.hash)
            }
            _ if later.iter().chain(undated).any(|commit| commit.hash == last.hash) => true,
            _ => !old_tips.is_empty(),
        };
        if !came_later || git.is_in(&last.hash, old_tips)? {
            return Ok(None);
        }
        let (hash, default) = (short(&last.hash), &default.name);
        let sentence = format!("Commit {hash} of its branch {branch} has reached {default}.");
        Ok(Some(Merged::new(&sentence, last.committed_at)))
    }

    /// A squash or a rebase makes new commits, which add and remove the same lines.
    fn by_changes(&self, base: &str, tip: &str, branch: &str) -> Result<Option<Merged>> {
        let git = &self.repository.git;
        let ours = Patch::between(git, base, tip)?;
        let mut related: Vec<&Commit> =
            self.progress.later.iter().chain(&self.progress.undated).rev().copied().collect();
        related.retain(|commit| commit.paths.iter().any(|path| ours.touches(path)));
        related.truncate(MAX_COMPARED);
        let covers_paths =
            ours.paths().all(|path| related.iter().any(|commit| commit.paths.contains(path)));
        if ours.is_empty() || !covers_paths {
            return Ok(None);
        }
        let hashes: Vec<&str> = related.iter().map(|commit| commit.hash.as_str()).collect();
        if !ours.is_part_of(&Patch::of_commits(git, &hashes)?) {
            return Ok(None);
        }
        let (hash, default) = (short(tip), &self.repository.default.name);
        let sentence = format!(
            "The changes of its branch {branch}, up to commit {hash}, have reached {default} \
             by a squash or a rebase."
        );
        Ok(Some(Merged::new(&sentence, self.work.stopped_at)))
    }

    /// For a commit that is gone, or that was changed on its way.
    fn by_subject(&self, branch: &str) -> Option<Merged> {
        let subject = self.work.subjects.last()?;
        let commit = self.new_commits().find(|commit| {
            message::repeats_subject(commit, subject)
                && commit.paths.iter().any(|path| self.work.edited(path))
                && self.may_be_a_copy(commit, subject)
        })?;
        if self.last_commit.as_ref().is_some_and(|last| last.committed_at > commit.committed_at) {
            return None;
        }
        Some(self.evidence(commit, &format!("repeats its last commit on {branch}")))
    }

    /// Unrelated commits share subjects such as "Fix lint errors". A rebase keeps the time at which
    /// a commit was written, and a squash keeps its author.
    fn may_be_a_copy(&self, commit: &Commit, subject: &str) -> bool {
        let Some(last) = &self.last_commit else { return true };
        let is_squash = commit.subject() != subject;
        commit.authored_at <= last.committed_at || (is_squash && self.author.wrote(commit))
    }

    fn evidence(&self, commit: &Commit, deed: &str) -> Merged {
        let (hash, default) = (short(&commit.hash), &self.repository.default.name);
        Merged::new(&format!("Commit {hash} on {default} {deed}."), commit.committed_at)
    }
}

fn short(hash: &str) -> &str {
    hash.get(..7).unwrap_or(hash)
}
