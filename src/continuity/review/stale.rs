//! Weak signs that a thread's work has moved on. They stop the offer, and close nothing.

use std::collections::BTreeSet;

use anyhow::Result;

use super::repository::{Progress, Repository};
use super::work::Work;
use crate::config::Config;
use crate::git::command::Git;
use crate::git::history::{self, Commit};
use crate::text::count;
use crate::text::redact::Redacted;

const MIN_LATER_COMMITS: usize = 2;

/// Whose commits count. In a busy team, other people's would hide a thread within minutes.
#[derive(Default)]
pub struct Author {
    emails: Vec<String>,
    name: Option<String>,
}

impl Author {
    /// The person whom git would name in a commit made here, and the `person` setting.
    pub fn configured(git: &Git, config: &Config) -> Result<Self> {
        let mut author = Self::default();
        for setting in git.settings()? {
            match setting.key.as_str() {
                "user.email" => author.emails.push(setting.value),
                "user.name" => author.name = Some(setting.value),
                _ => {}
            }
        }
        // The default, `login@computer`, signs no commit.
        if !config.person.ends_with(&format!("@{}", config.computer)) && config.person.contains('@')
        {
            author.emails.push(config.person.clone());
        }
        Ok(author)
    }

    /// Where git knows nobody, every commit counts.
    pub fn wrote(&self, commit: &Commit) -> bool {
        // A code host signs a squash with an address of its own, and the person's name.
        let is_hidden = commit.author_email.contains("noreply");
        self.emails.is_empty()
            || self.emails.iter().any(|email| email.eq_ignore_ascii_case(&commit.author_email))
            || (is_hidden && self.name.as_ref() == Some(&commit.author_name))
    }
}

/// The sign, as a sentence.
pub fn find(
    repository: &Repository,
    work: &Work,
    progress: &Progress,
    author: &Author,
) -> Option<Redacted> {
    // Nobody can tell whether its changes are committed.
    if !work.knows_files {
        return None;
    }
    let default = &repository.default.name;
    let mut commits = progress.later.clone();
    commits.retain(|commit| author.wrote(commit) && !work.made(commit));
    if work.feature_branch.is_none() {
        // A rebase gives the session's own commits new hashes, but keeps their authors' times.
        commits.retain(|commit| commit.authored_at >= work.stopped_at.whole_second());
    }
    let edited: BTreeSet<&String> = work.files.iter().map(|file| &file.path).collect();
    let paths = commits.iter().flat_map(|commit| &commit.paths);
    let changed = paths.filter(|path| edited.contains(path)).collect::<BTreeSet<_>>().len();
    let gained = count(commits.len(), "commit");
    let sentence = if changed * 2 > edited.len() {
        let files = count(edited.len(), "file");
        format!("Later commits on {default} changed {changed} of the {files} that it edited.")
    } else if commits.len() < MIN_LATER_COMMITS {
        return None;
    } else if work.ended_on_default && !has_own_branch(repository, work) {
        format!("It ended on {default}, which has since gained {gained}.")
    } else if edited.is_empty() && work.commits.is_empty() {
        format!("It edited nothing, and {default} has since gained {gained}.")
    } else {
        return None;
    };
    Some(Redacted::new(&sentence))
}

/// Whether edits that never reached the default branch were since stashed, or committed on
/// another branch.
pub fn is_set_aside(repository: &Repository, work: &Work, author: &Author) -> Result<bool> {
    let started_at = work.thread.started_at.whole_second();
    let has_arrived = repository.history.commits.iter().any(|commit| {
        commit.committed_at >= started_at
            && author.wrote(commit)
            && commit.paths.iter().any(|path| work.edited(path))
    });
    if has_arrived || work.files.is_empty() {
        return Ok(false);
    }
    let Repository { git, refs, default, .. } = repository;
    let stashes: Vec<String> =
        refs.reflog("refs/stash").into_iter().map(|stash| stash.hash).collect();
    let paths = history::paths_set_aside(git, &stashes, &default.tips(), work.stopped_at)?;
    let kept = work.files.iter().filter(|file| paths.contains(&file.path)).count();
    Ok(kept * 2 > work.files.len())
}

/// A session may commit on a branch and then go back to the default one. Its work waits there.
fn has_own_branch(repository: &Repository, work: &Work) -> bool {
    work.feature_branch.as_ref().is_some_and(|branch| repository.refs.branch_tip(branch).is_some())
}
