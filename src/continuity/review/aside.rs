//! Work that waits in a stash or on another branch. It overrules a merge, and any weak sign.

use std::collections::HashSet;

use anyhow::Result;

use super::branch::OwnBranch;
use super::repository::Repository;
use super::work::Work;
use crate::git::history::{Commit, Commits};
use crate::git::patch::Patch;
use crate::time::Timestamp;

/// Whether a part of the work lies elsewhere than on its own branch, which was merged at
/// `merged_at`.
pub fn holds_a_part(
    repository: &Repository,
    work: &Work,
    branch: Option<&OwnBranch>,
    merged_at: Timestamp,
) -> Result<bool> {
    if work.thread.remote {
        return Ok(false);
    }
    let Repository { git, aside, author, reflogs, .. } = repository;
    let last = branch.and_then(|branch| branch.last_commit.as_ref());
    let tips = [branch.and_then(|branch| branch.tip.as_ref()), last.map(|last| &last.hash)];
    let own: HashSet<&String> =
        tips.into_iter().flatten().flat_map(|tip| aside.line(tip)).map(|own| &own.hash).collect();
    // Once its edits are committed, changes to the same files are other work.
    let committed_at = last.map(|last| last.committed_at).filter(|at| *at >= work.edited_at);
    let arrived = Vec::from_iter(arrivals(repository, work));
    let has_arrived = |path: &String| arrived.iter().any(|commit| commit.paths.contains(path));
    let has_its_edit = |commit: &Commit| {
        let is_early = commit.committed_at <= committed_at.unwrap_or(merged_at);
        commit.paths.iter().any(|path| work.edited(path) && (is_early || !has_arrived(path)))
    };
    // Edits that never arrived may have been pushed on a branch that is gone here.
    let pushed = if !work.files.iter().all(|it| has_arrived(&it.path)) {
        Commits::pushed_aside(git, &repository.trunks.tips(), work.edited_at)?
    } else {
        Commits::default()
    };
    for commit in aside.iter().chain(pushed.iter()).filter(|it| !own.contains(&it.hash)) {
        // A stash keeps untracked files in a commit without parents.
        let is_stash = commit.parents.is_empty()
            || reflogs.of("refs/stash").iter().any(|stash| stash.hash == commit.hash);
        let is_candidate = if is_stash {
            commit.committed_at >= work.thread.started_at.whole_second()
        } else {
            commit.committed_at >= work.edited_at && author.wrote(commit) && !commit.is_merge()
        };
        let is_its_last = work.commits.last().is_some_and(|own| commit.hash.starts_with(&own.hash));
        if is_its_last || (is_candidate && has_its_edit(commit)) {
            let patch = Patch::of_commits(git, &[commit])?;
            if !patch.is_part_of(&Patch::of_commits(git, &patch.related(&arrived))?) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Whether edits that never reached a trunk were since stashed, or committed on another branch.
pub fn holds_most(repository: &Repository, work: &Work) -> bool {
    let is_its_edit = |commit: &Commit| {
        repository.author.wrote(commit) && commit.paths.iter().any(|path| work.edited(path))
    };
    let later = || repository.aside.iter().filter(|commit| commit.committed_at >= work.edited_at);
    let kept = work.files.iter().filter(|file| later().any(|it| it.paths.contains(&file.path)));
    kept.count() * 2 > work.files.len() && !arrivals(repository, work).any(is_its_edit)
}

/// The trunks' commits since the thread began.
fn arrivals<'a>(repository: &'a Repository, work: &Work) -> impl Iterator<Item = &'a Commit> {
    let started_at = work.thread.started_at.whole_second();
    repository.history.commits.iter().filter(move |commit| commit.committed_at >= started_at)
}
