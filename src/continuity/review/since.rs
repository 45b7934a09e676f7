//! What git shows of a session's work by now, for its brief.

use std::time::Instant;

use anyhow::Result;

use super::branch::OwnBranch;
use super::merged::{self, Whereabouts, short};
use super::repository::Repository;
use super::work::Work;
use super::{COMMAND_TIMEOUT, Reviewer, watch};
use crate::config::Config;
use crate::git::{self, history};
use crate::memory;
use crate::model::session::Session;
use crate::model::session::brief::Since;
use crate::store::Store;
use crate::text::count;
use crate::text::redact::Redacted;

const MAX_COMMITS: usize = 10;
const MAX_LINE: usize = 200;

/// Empty where neither the session's folder nor the current one is a checkout of its project.
pub fn since(store: &Store, config: &Config, session: &Session) -> Result<Since> {
    for project in [git::project_of(config, session), git::project_at(config, ".")] {
        if let Some(reviewer) = Reviewer::new(store, config, &project)
            && memory::scope(store, &project)?.contains(&session.project_key)
        {
            let mut work = reviewer.reader().read(session.clone())?;
            // Here a merge counts even if the session saw it, or its thread was reopened.
            (work.since, work.needs_dated_evidence) = (work.edited_at, false);
            work.known_tips.clear();
            let deadline = Instant::now() + COMMAND_TIMEOUT;
            let repository = reviewer.repository(session.started_at, deadline)?;
            let uncommitted = watch::uncommitted(&[&work], deadline)?.len();
            let mut since = whereabouts(&repository, &work, uncommitted)?;
            add_commits(&mut since, &repository, &work)?;
            return Ok(since);
        }
    }
    Ok(Since::default())
}

fn whereabouts(repository: &Repository, work: &Work, uncommitted: usize) -> Result<Since> {
    let default = &repository.trunks.default;
    let progress = repository.progress_since(work);
    let last = work.commits.last().map(|own| repository.commit(&own.hash)).transpose()?.flatten();
    let last = last.filter(|last| last.committed_at >= work.edited_at);
    let mut changed = progress.all().filter(|it| it.paths.iter().any(|path| work.edited(path)));
    let (reached, mut sentence) = match (merged::find(repository, work, &progress)?, last) {
        (Whereabouts::Merged(merged), _) => {
            (Some(true), format!("Its work was merged. {}", merged.because))
        }
        _ if merged::was_reverted(repository, work)? => {
            (Some(false), "Its work was merged, and then reverted.".into())
        }
        (Whereabouts::Waiting, _) => {
            let place = "it waits on a branch or in a stash";
            (Some(false), format!("Its work has not reached {default}: {place}."))
        }
        (_, Some(last)) if progress.is_undone(&last.hash) => {
            (Some(false), "Its last commit was reverted.".into())
        }
        (_, Some(last)) if repository.has_merged(&last.hash)? => {
            (Some(true), format!("Its commits have reached {}.", repository.trunk_of(&last.hash)))
        }
        _ if work.files.is_empty() && work.commits.is_empty() => return Ok(Since::default()),
        _ if !repository.history.commits.has_paths || work.files.is_empty() => {
            (None, format!("Nothing shows that its work reached {default}."))
        }
        _ => match changed.next_back() {
            Some(commit) => {
                let (hash, trunk) = (short(&commit.hash), repository.trunk_of(&commit.hash));
                (None, format!("Its work may have reached {trunk}: {hash} changed its files."))
            }
            None => (Some(false), format!("Its work has not reached {default}.")),
        },
    };
    if uncommitted > 0 {
        let files = count(work.files.len(), "file");
        sentence += &format!(" There are uncommitted changes in {uncommitted} of its {files}.");
    }
    Ok(Since { reached, whereabouts: Some(Redacted::new(&sentence)), ..Since::default() })
}

fn add_commits(since: &mut Since, repository: &Repository, work: &Work) -> Result<()> {
    let Repository { git, refs, trunks, .. } = repository;
    let tips_of = |branch: &str| refs.copies(branch).into_iter().map(|copy| copy.tip).collect();
    let tips: Vec<String> = match OwnBranch::of(repository, work)? {
        Some(OwnBranch { name, tip: Some(_), .. }) => tips_of(&name),
        Some(gone) if !trunks.has(&gone.name) => gone.newest_made.into_iter().collect(),
        _ => work.ended_on_trunk.as_deref().map(tips_of).unwrap_or_default(),
    };
    let mut commits = history::lines_since(git, &tips, work.stopped_at)?;
    // A rebase gives old commits new times, but keeps their authors'.
    let stopped_at = work.stopped_at.whole_second();
    commits.retain(|commit| commit.authored_at >= stopped_at && !work.made(commit));
    since.commits_left_out = commits.len().saturating_sub(MAX_COMMITS);
    for commit in commits.iter().take(MAX_COMMITS) {
        let line = format!("{} {} ({})", short(&commit.hash), commit.subject(), commit.author_name);
        since.commits.push(Redacted::new(&line).line(MAX_LINE));
    }
    Ok(())
}
