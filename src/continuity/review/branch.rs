//! A thread's own branch as it is now, and the commit that holds the last of its work.

use anyhow::Result;

use super::repository::Repository;
use super::work::Work;
use crate::git::history::KnownCommit;
use crate::model::session::commit::is_hash;
use crate::time::Timestamp;

pub struct OwnBranch {
    /// After any renames.
    pub name: String,
    /// None if it is gone.
    pub tip: Option<String>,
    /// From then on its name is another branch's.
    pub reused_at: Option<Timestamp>,
    /// None if the repository has none of its commits.
    pub last_commit: Option<KnownCommit>,
    /// The newest commit made on it here, by which it is known once it is deleted.
    pub newest_made: Option<String>,
}

impl OwnBranch {
    /// None for a thread on the default branch.
    pub fn of(repository: &Repository, work: &Work) -> Result<Option<Self>> {
        let Some(name) = &work.branch else { return Ok(None) };
        // A trunk's commits are everybody's, so only its name can tell anything.
        if repository.trunks.has(name) {
            let name = name.to_string();
            return Ok(Some(Self {
                name,
                tip: None,
                reused_at: None,
                last_commit: None,
                newest_made: None,
            }));
        }
        let log = repository.reflogs.branch(name, work.edited_at..=work.stopped_at);
        let made = &log.commits;
        let mut count = made.iter().take_while(|commit| commit.at <= work.stopped_at).count();
        // Edits that the session left uncommitted went into the next commit.
        let has_all_edits = made[..count].last().is_some_and(|commit| commit.at >= work.edited_at)
            || (count > 0 && work.files.is_empty());
        if !has_all_edits && count < made.len() {
            count += 1;
        }
        let logged = made[..count].last().map(|commit| &commit.hash);
        let recorded = work.commits.iter().rfind(|commit| commit.branch.as_ref() == Some(name));
        let mut hashes = [logged, recorded.map(|commit| &commit.hash)];
        // This computer's reflog knows nothing of what another one committed.
        if work.thread.remote {
            hashes.reverse();
        }
        let mut last_commit = None;
        for hash in hashes.into_iter().flatten().filter(|hash| is_hash(hash)) {
            if last_commit.is_none() {
                last_commit = repository.commit(hash)?;
            }
        }
        let tip = repository.refs.branch_tip(&log.name).filter(|_| log.reused_at.is_none());
        let newest_made = made.last().map(|commit| commit.hash.clone());
        Ok(Some(Self { name: log.name, tip, reused_at: log.reused_at, last_commit, newest_made }))
    }
}
