//! What the default branch has gained since a thread stopped.

use std::time::Instant;

use anyhow::Result;

use super::work::Work;
use crate::git::command::Git;
use crate::git::history::{Commit, History};
use crate::git::refs::{DefaultBranch, RefUpdate, Refs};
use crate::model::project::Project;
use crate::time::Timestamp;

pub struct Repository<'a> {
    pub project: &'a Project,
    pub refs: &'a Refs<'a>,
    pub default: &'a DefaultBranch,
    pub git: Git,
    pub history: History,
    /// One for each copy of the default branch.
    reflogs: Vec<Vec<RefUpdate>>,
}

/// The default branch as one thread left it, and what came later.
pub struct Progress<'a> {
    /// Where it stood when the thread stopped; empty if that is not known.
    pub old_tips: Vec<String>,
    /// The commits that reached it after the thread stopped, newest first.
    pub later: Vec<&'a Commit>,
    /// Older commits that it was not known to have then. A fast-forward leaves no time of its own.
    pub undated: Vec<&'a Commit>,
}

impl<'a> Repository<'a> {
    pub fn read(
        project: &'a Project,
        refs: &'a Refs<'a>,
        default: &'a DefaultBranch,
        since: Timestamp,
        deadline: Instant,
    ) -> Result<Self> {
        let git = Git::new(&project.root, deadline)?;
        let history = History::read(&git, &default.tips(), since)?;
        let reflogs = default.copies.iter().map(|copy| refs.reflog(&copy.name)).collect();
        Ok(Self { project, refs, default, git, history, reflogs })
    }

    pub fn progress_since(&self, work: &Work) -> Progress<'_> {
        let stopped_at = work.stopped_at.whole_second();
        let started_at = work.thread.started_at.whole_second();
        let mut old_tips = work.thread.local.default_tips.clone();
        for reflog in &self.reflogs {
            let last = reflog.iter().rfind(|update| update.at < stopped_at);
            old_tips.extend(last.map(|update| update.hash.clone()));
        }
        let mut progress = Progress { later: Vec::new(), undated: Vec::new(), old_tips };
        for commit in self.history.beyond(&progress.old_tips) {
            let Some(carrier) = self.history.carrier(&commit.hash) else { continue };
            if carrier.committed_at >= stopped_at {
                progress.later.push(commit);
            } else if carrier.hash == commit.hash && commit.committed_at >= started_at {
                progress.undated.push(commit);
            }
        }
        progress
    }
}
