//! What git knows of a set of threads. It is read at once, so that most need no call of their own.

use std::collections::HashSet;
use std::time::Instant;

use anyhow::Result;

use super::stale::Author;
use super::work::Work;
use crate::config::Config;
use crate::git::command::Git;
use crate::git::history::{self, Commit, Commits, History, KnownCommit};
use crate::git::reflog::Reflogs;
use crate::git::refs::{Refs, Trunks};
use crate::model::project::Project;
use crate::time::Timestamp;

pub struct Repository<'a> {
    pub project: &'a Project,
    pub refs: &'a Refs<'a>,
    pub trunks: &'a Trunks,
    pub git: Git,
    pub author: Author,
    pub reflogs: Reflogs,
    pub history: History,
    /// The stashes, and the commits of local branches and work trees, that no trunk has.
    pub aside: Commits,
}

/// The trunks as one thread left them, and what came later.
pub struct Progress<'a> {
    /// Where they stood; empty if that is not known.
    pub old_tips: Vec<String>,
    /// The commits that reached them later, newest first.
    pub later: Vec<&'a Commit>,
    /// Older commits that they were not known to have then. A fast-forward leaves no time of its own.
    pub undated: Vec<&'a Commit>,
    /// Reverts and what they took back, which count as if they had never come.
    pub undone: Option<&'a HashSet<String>>,
}

impl<'a> Repository<'a> {
    pub fn read(
        config: &Config,
        project: &'a Project,
        refs: &'a Refs<'a>,
        trunks: &'a Trunks,
        since: Timestamp,
        deadline: Instant,
    ) -> Result<Self> {
        let git = Git::new(&project.root, deadline)?;
        let author = Author::configured(&git, config)?;
        let history = History::read(&git, trunks, since)?;
        let reflogs = Reflogs::read(&git, refs.git_dir, trunks)?;
        let stashes = reflogs.of("refs/stash").iter().map(|stash| stash.hash.as_str());
        let stashes = Vec::from_iter(stashes);
        let aside = Commits::set_aside(&git, &stashes, &reflogs.heads(), &trunks.tips(), since)?;
        Ok(Self { project, refs, trunks, git, author, reflogs, history, aside })
    }

    pub fn progress_since(&self, work: &Work) -> Progress<'_> {
        self.progress(work, Some(&self.history.undone))
    }

    /// As if nothing had been reverted.
    pub fn progress_before_reverts(&self, work: &Work) -> Progress<'_> {
        self.progress(work, None)
    }

    fn progress<'s>(&'s self, work: &Work, undone: Option<&'s HashSet<String>>) -> Progress<'s> {
        let started_at = work.thread.started_at.whole_second();
        let mut old_tips = work.known_tips.clone();
        for copy in &self.trunks.copies {
            let last = self.reflogs.of(&copy.name).iter().rfind(|update| update.at < work.since);
            old_tips.extend(last.map(|update| update.hash.clone()));
        }
        let mut progress = Progress { later: Vec::new(), undated: Vec::new(), old_tips, undone };
        for (commit, carrier) in self.history.beyond(&progress.old_tips) {
            if progress.is_undone(&commit.hash) {
                continue;
            }
            if carrier.committed_at >= work.since {
                progress.later.push(commit);
            } else if carrier.hash == commit.hash
                && commit.committed_at >= started_at
                && !work.needs_dated_evidence
            {
                progress.undated.push(commit);
            }
        }
        progress
    }

    /// Finds a commit by a start of its hash.
    pub fn commit(&self, hash: &str) -> Result<Option<KnownCommit>> {
        match self.aside.find(hash).or_else(|| self.history.commits.find(hash)) {
            Some(found) => {
                Ok(Some(KnownCommit { hash: found.hash.clone(), committed_at: found.committed_at }))
            }
            None => history::find_commit(&self.git, hash),
        }
    }

    /// Whether a trunk has the commit.
    pub fn has_merged(&self, hash: &str) -> Result<bool> {
        if self.aside.get(hash).is_some() {
            return Ok(false);
        }
        Ok(self.history.carrier(hash).is_some() || self.git.is_in(hash, &self.trunks.tips())?)
    }

    /// Whether a local branch has the commit, and no trunk does.
    pub fn keeps_waiting(&self, hash: &str) -> Result<bool> {
        if self.aside.get(hash).is_some() {
            return Ok(true);
        }
        let holder = ["for-each-ref", "--count=1", "--contains", hash, "refs/heads"];
        Ok(!self.has_merged(hash)?
            && self.git.output(&holder)?.is_some_and(|name| !name.is_empty()))
    }

    /// The trunk that a commit reached first.
    pub fn trunk_of(&self, hash: &str) -> &str {
        self.history.trunk_of(hash).unwrap_or(&self.trunks.default)
    }
}

impl<'a> Progress<'a> {
    pub fn all(&self) -> impl DoubleEndedIterator<Item = &'a Commit> {
        self.later.iter().chain(&self.undated).copied()
    }

    pub fn is_undone(&self, hash: &str) -> bool {
        self.undone.is_some_and(|undone| undone.contains(hash))
    }
}
