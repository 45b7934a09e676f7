//! Whether a thread's work has reached a trunk since the thread stopped.

use std::collections::BTreeSet;

use anyhow::Result;

use super::aside;
use super::branch::OwnBranch;
use super::repository::{Progress, Repository};
use super::work::Work;
use crate::git::history::{self, Commit, KnownCommit};
use crate::git::message::{self, PullRequest};
use crate::git::patch::Patch;
use crate::model::session::commit::is_hash;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

const MAX_SENTENCE: usize = 300;

/// The evidence on which a thread is closed.
pub struct Merged {
    pub because: Redacted,
    /// The time of the commit that shows it.
    pub at: Timestamp,
    /// The files whose edits were all committed and merged. Changes to them now are other work.
    pub delivered: BTreeSet<String>,
}

/// Where a thread's work is now.
pub enum Whereabouts {
    Merged(Merged),
    /// Some of it is in a stash or on another branch, or was taken back, and is not on a trunk.
    Waiting,
    Unknown,
}

pub fn find(repository: &Repository, work: &Work, progress: &Progress) -> Result<Whereabouts> {
    let branch = OwnBranch::of(repository, work)?;
    let branch = branch.as_ref();
    let last = branch.and_then(|branch| branch.last_commit.as_ref());
    let waits = last.map(|last| repository.keeps_waiting(&last.hash)).transpose()? == Some(true);
    let search = Search { repository, work, progress, branch, last, waits };
    Ok(match search.by_any_evidence()? {
        Some(_) if search.was_backed_out()? => Whereabouts::Waiting,
        Some(merged) if aside::holds_a_part(repository, work, branch, merged.at)? => {
            Whereabouts::Waiting
        }
        Some(merged) => Whereabouts::Merged(merged),
        None if waits || aside::holds_most(repository, work) => Whereabouts::Waiting,
        None => Whereabouts::Unknown,
    })
}

/// For a thread that is not merged now: whether it would be, but for a revert.
pub fn was_reverted(repository: &Repository, work: &Work) -> Result<bool> {
    let history = &repository.history;
    if history.undone.is_empty() && !history.commits.iter().any(message::speaks_of_undoing) {
        return Ok(false);
    }
    let progress = repository.progress_before_reverts(work);
    Ok(matches!(find(repository, work, &progress)?, Whereabouts::Merged(_)))
}

struct Search<'a> {
    repository: &'a Repository<'a>,
    work: &'a Work,
    progress: &'a Progress<'a>,
    branch: Option<&'a OwnBranch>,
    last: Option<&'a KnownCommit>,
    /// Its last commit is on a local branch, and on no trunk.
    waits: bool,
}

impl Search<'_> {
    fn by_any_evidence(&self) -> Result<Option<Merged>> {
        if self.last.is_some_and(|last| self.progress.is_undone(&last.hash)) {
            return Ok(None);
        }
        for commit in self.new_commits() {
            if let Some(deed) = self.names_it(commit)?
                && !self.leaves_work_out(commit)?
            {
                return Ok(Some(self.shown_by(commit, &deed)));
            }
        }
        let Some(branch) = self.branch else { return Ok(None) };
        if let Some(last) = self.last
            && let Some(merged) = self.by_own_commit(last, &branch.name)?
        {
            return Ok(Some(merged));
        }
        Ok(self.by_tip(branch)?.or_else(|| self.by_subject(&branch.name)))
    }

    /// Whether a commit that names no other took the lines of its last commit back, for good.
    fn was_backed_out(&self) -> Result<bool> {
        let Repository { git, history, .. } = self.repository;
        let (Some(last), Some(_)) = (self.last, self.progress.undone) else { return Ok(false) };
        let changes = history.commits.iter().filter(|commit| {
            commit.committed_at >= last.committed_at
                && commit.paths.iter().any(|path| self.work.edited(path))
                && !self.progress.is_undone(&commit.hash)
        });
        let changes = Vec::from_iter(changes);
        let is_candidate = |it: &&Commit| message::speaks_of_undoing(it) && it.hash != last.hash;
        let Some(position) = changes.iter().position(is_candidate) else { return Ok(false) };
        let ours = self.patch_of(last)?;
        Ok(!ours.is_part_of(&Patch::of_commits(git, &ours.related(&changes[..position]))?)
            && ours.reversed().is_part_of(&Patch::of_commits(git, &[changes[position]])?))
    }

    fn patch_of(&self, commit: &KnownCommit) -> Result<Patch> {
        Patch::between(&self.repository.git, &format!("{}^", commit.hash), &commit.hash)
    }

    /// The commits that were written after the thread stopped, oldest first.
    fn new_commits(&self) -> impl Iterator<Item = &Commit> {
        let later = self.progress.later.iter().rev().copied();
        later.filter(|commit| commit.committed_at >= self.work.since && !self.work.made(commit))
    }

    /// How a commit says that it lands the thread's pull request or branch.
    fn names_it(&self, commit: &Commit) -> Result<Option<String>> {
        let remote = &self.repository.project.key.0;
        if let Some(request) = self.work.pull_request.as_deref().and_then(PullRequest::parse)
            && request.is_landed_by(commit)
            && !request.is_foreign_to(remote)
        {
            return Ok(Some(format!("names its pull request {request}")));
        }
        let Some(OwnBranch { name, reused_at, .. }) = self.branch else { return Ok(None) };
        let Repository { history, trunks, .. } = self.repository;
        if message::merged_branch(commit) != Some(name)
            || self.repository.trunk_of(&commit.hash) == name
            || reused_at.is_some_and(|at| commit.committed_at >= at)
        {
            return Ok(None);
        }
        // A trunk is also merged into other branches, to bring them up to date.
        let is_update = trunks.has(name)
            && history.carrier(&commit.hash).is_some_and(|carrier| carrier.hash != commit.hash);
        // Anybody's fork may have a branch of this name.
        let is_other_work =
            message::merges_a_fork(commit.subject(), remote) && !self.may_bring_its_work(commit)?;
        Ok((!is_update && !is_other_work).then(|| format!("merged its branch {name}")))
    }

    /// Whether a merge brought in a commit of the thread's person, in one of its files if it has any.
    fn may_bring_its_work(&self, merge: &Commit) -> Result<bool> {
        let Repository { git, history, author, .. } = self.repository;
        // Its branch's commits may be older than the history that was read.
        let tip = history::describe(git, &[merge.parents.get(1).unwrap_or(&merge.hash)])?;
        let is_brought =
            |it: &&Commit| history.carrier(&it.hash).is_some_and(|by| by.hash == merge.hash);
        let brought = self.progress.all().filter(is_brought).chain(&tip);
        Ok(brought.filter(|commit| !commit.is_merge()).any(|commit| {
            (author.wrote(commit) || !self.work.knows_files)
                && (self.work.files.is_empty() || self.may_change_its_files(commit))
        }))
    }

    fn may_change_its_files(&self, commit: &Commit) -> bool {
        !self.repository.history.commits.has_paths
            || commit.paths.iter().any(|path| self.work.edited(path))
    }

    /// Whether the thread's last commit still waits, although a message says that its branch was
    /// merged: it was never pushed, or the name is also somebody else's.
    fn leaves_work_out(&self, landing: &Commit) -> Result<bool> {
        let (Some(last), Some(branch), true) = (self.last, self.branch, self.waits) else {
            return Ok(false);
        };
        if landing.is_merge() || last.committed_at > landing.committed_at {
            return Ok(true);
        }
        let copies = self.repository.refs.copies(&branch.name).into_iter();
        let pushed = copies.filter(|copy| copy.name.starts_with("refs/remotes/"));
        let pushed: Vec<String> = pushed.map(|copy| copy.tip).collect();
        Ok((!pushed.is_empty() && !self.repository.git.is_in(&last.hash, &pushed)?)
            || self.stops_short(landing, last)?)
    }

    /// Whether a squash holds the thread's earlier commits and not its last, which it made on
    /// another branch or did not push.
    fn stops_short(&self, squash: &Commit, last: &KnownCommit) -> Result<bool> {
        let Repository { git, aside, .. } = self.repository;
        let hashes = self.work.commits.iter().map(|own| own.hash.as_str());
        let hashes = Vec::from_iter(hashes.filter(|it| is_hash(it) && !last.hash.starts_with(it)));
        let Some(last) = aside.get(&last.hash).filter(|_| !hashes.is_empty()) else {
            return Ok(false);
        };
        let earlier = history::describe(git, &hashes)?;
        let is_touched = |own: &Commit| own.paths.iter().any(|path| squash.paths.contains(path));
        if !earlier.iter().any(is_touched) || last.paths.is_empty() {
            return Ok(false);
        }
        let landed = Patch::of_commits(git, &[squash])?;
        Ok(!is_touched(last)
            || (landed.is_part_of(&Patch::of_commits(git, &Vec::from_iter(&earlier))?)
                && !Patch::of_commits(git, &[last])?.is_part_of(&landed)))
    }

    fn by_own_commit(&self, last: &KnownCommit, branch: &str) -> Result<Option<Merged>> {
        let Self { repository, progress, work, .. } = self;
        if !repository.has_merged(&last.hash)? {
            return self.by_changes(&last.hash, branch);
        }
        let carrier = repository.history.carrier(&last.hash);
        let came_later = match carrier.filter(|carrier| carrier.hash != last.hash) {
            Some(merge) => progress.later.iter().any(|commit| commit.hash == merge.hash),
            None => {
                progress.all().any(|commit| commit.hash == last.hash)
                    || (!progress.old_tips.is_empty() && !work.needs_dated_evidence)
            }
        };
        if !came_later || repository.git.is_in(&last.hash, &progress.old_tips)? {
            return self.by_reapplying(last);
        }
        let (hash, trunk) = (short(&last.hash), repository.trunk_of(&last.hash));
        let sentence = format!("Commit {hash} of its branch {branch} has reached {trunk}.");
        Ok(Some(self.evidence(&sentence, last.committed_at)))
    }

    /// For a commit that had arrived, and whose revert opened the thread again.
    fn by_reapplying(&self, last: &KnownCommit) -> Result<Option<Merged>> {
        let git = &self.repository.git;
        for commit in self.new_commits().filter(|commit| message::reapplies(commit)) {
            if self.patch_of(last)?.is_part_of(&Patch::of_commits(git, &[commit])?) {
                return Ok(Some(self.shown_by(commit, "brought its reverted work back")));
            }
        }
        Ok(None)
    }

    /// The branch may have been amended or added to before it was merged.
    fn by_tip(&self, branch: &OwnBranch) -> Result<Option<Merged>> {
        let Repository { git, history, .. } = self.repository;
        let Some(tip) = &branch.tip else { return Ok(None) };
        if let Some(last) = self.last
            && (last.hash == *tip
                || (self.waits && !git.is_in(&last.hash, branch.tip.as_slice())?))
        {
            return Ok(None);
        }
        if !self.repository.has_merged(tip)? {
            return self.by_changes(tip, &branch.name);
        }
        // The tip of a branch with no commits of its own is in a trunk too, but it is older than
        // the session, or no merge brought it in.
        let started_at = self.work.thread.started_at.whole_second();
        let is_own = |commit: &&Commit| commit.hash == *tip && commit.committed_at > started_at;
        let merge = history.carrier(tip).filter(|merge| merge.hash != *tip);
        let merge = merge.filter(|_| self.progress.later.iter().any(is_own));
        Ok(merge.map(|merge| self.shown_by(merge, &format!("merged its branch {}", branch.name))))
    }

    /// A squash or a rebase makes new commits, which add and remove the same lines.
    fn by_changes(&self, tip: &str, branch: &str) -> Result<Option<Merged>> {
        let Repository { git, trunks, aside, .. } = self.repository;
        let arrived: Vec<&Commit> = self.progress.all().rev().collect();
        let known: BTreeSet<&String> = aside.line(tip).flat_map(|commit| &commit.paths).collect();
        let mut changed = arrived.iter().flat_map(|commit| &commit.paths);
        if !changed.any(|path| known.is_empty() || known.contains(path)) {
            return Ok(None);
        }
        let Some(base) = git.merge_base(tip, &trunks.tips())? else { return Ok(None) };
        let ours = Patch::between(git, &base, tip)?;
        let related = ours.related(&arrived);
        let Some(newest) = related.last() else { return Ok(None) };
        if !ours.is_part_of(&Patch::of_commits(git, &related)?) {
            return Ok(None);
        }
        let (hash, trunk) = (short(tip), self.repository.trunk_of(&newest.hash));
        let sentence = format!(
            "The changes of its branch {branch}, up to commit {hash}, have reached {trunk} \
             by a squash or a rebase."
        );
        Ok(Some(self.evidence(&sentence, self.work.stopped_at)))
    }

    /// For a commit that is gone, or that was changed on its way.
    fn by_subject(&self, branch: &str) -> Option<Merged> {
        let subject = self.work.subjects.last().filter(|_| !self.repository.trunks.has(branch))?;
        let commit = self.new_commits().find(|commit| {
            message::repeats_subject(commit, subject)
                && self.may_change_its_files(commit)
                && self.may_be_a_copy(commit, subject)
        })?;
        Some(self.shown_by(commit, &format!("repeats its last commit on {branch}")))
    }

    /// Unrelated commits share subjects such as "Fix lint errors". A rebase keeps the time at which
    /// a commit was written, and a squash keeps its author.
    fn may_be_a_copy(&self, commit: &Commit, subject: &str) -> bool {
        let Some(last) = self.last else { return true };
        let is_squash = commit.subject() != subject && self.repository.author.wrote(commit);
        last.committed_at <= commit.committed_at
            && (commit.authored_at <= last.committed_at || is_squash)
    }

    fn shown_by(&self, commit: &Commit, deed: &str) -> Merged {
        let (hash, trunk) = (short(&commit.hash), self.repository.trunk_of(&commit.hash));
        self.evidence(&format!("Commit {hash} on {trunk} {deed}."), commit.committed_at)
    }

    fn evidence(&self, sentence: &str, at: Timestamp) -> Merged {
        let mut delivered = BTreeSet::new();
        if self.last.is_some_and(|last| last.committed_at >= self.work.edited_at) {
            let paths = self.progress.all().flat_map(|commit| &commit.paths);
            delivered.extend(paths.filter(|path| self.work.edited(path)).cloned());
        }
        Merged { because: Redacted::new(sentence).line(MAX_SENTENCE), at, delivered }
    }
}

pub fn short(hash: &str) -> &str {
    hash.get(..7).unwrap_or(hash)
}
