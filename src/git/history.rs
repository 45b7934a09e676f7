//! The recent commits of the default branch, and when each reached it.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};

use super::command::{Git, PLAIN_DIFF};
use crate::time::Timestamp;

const MAX_COMMITS: &str = "--max-count=20000";
/// A record starts with \x01. With `-z`, a NUL ends the message and each path after it.
const FORMAT: &str = "--format=%x01%H%n%P%n%ct%n%at%n%ae%n%an%n%B";

pub struct Commit {
    pub hash: String,
    pub parents: Vec<String>,
    pub committed_at: Timestamp,
    pub authored_at: Timestamp,
    pub author_email: String,
    pub author_name: String,
    pub message: String,
    /// Empty for a merge.
    pub paths: Vec<String>,
}

impl Commit {
    fn parse(record: &str) -> Option<Self> {
        let mut parts = record.split('\0');
        let mut lines = parts.next()?.splitn(7, '\n');
        let paths = parts.map(|path| path.trim_start_matches('\n')).filter(|path| !path.is_empty());
        Some(Self {
            hash: lines.next()?.into(),
            parents: lines.next()?.split_whitespace().map(String::from).collect(),
            committed_at: from_seconds(lines.next()?)?,
            authored_at: from_seconds(lines.next()?)?,
            author_email: lines.next()?.into(),
            author_name: lines.next()?.into(),
            message: lines.next()?.into(),
            paths: paths.map(String::from).collect(),
        })
    }

    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    pub fn is_merge(&self) -> bool {
        self.parents.len() > 1
    }
}

pub(super) fn from_seconds(text: &str) -> Option<Timestamp> {
    Some(Timestamp(text.trim().parse::<i64>().ok()?.checked_mul(1000)?))
}

pub struct History {
    /// Newest first.
    pub commits: Vec<Commit>,
    positions: HashMap<String, usize>,
    /// For each commit and each parent of one, the position of the commit that brought it in.
    carriers: HashMap<String, usize>,
}

impl History {
    pub fn read(git: &Git, tips: &[String], since: Timestamp) -> Result<Self> {
        let since = format!("--max-age={}", since.0.max(0) / 1000);
        let mut args = vec!["log", "-z", "--name-only", "--encoding=UTF-8", FORMAT, MAX_COMMITS];
        args.push(&since);
        args.extend(PLAIN_DIFF);
        args.extend(tips.iter().map(String::as_str));
        args.push("--");
        let log = git.output(&args)?.context(
            "cannot look for merged work; see whether `git log` works on the default branch",
        )?;
        let commits: Vec<Commit> = log.split('\x01').filter_map(Commit::parse).collect();
        let positions =
            commits.iter().enumerate().map(|(at, commit)| (commit.hash.clone(), at)).collect();
        let mut history = Self { commits, positions, carriers: HashMap::new() };
        for tip in tips {
            history.find_carriers(tip);
        }
        Ok(history)
    }

    /// Replays the line of first parents from its oldest commit.
    fn find_carriers(&mut self, tip: &str) {
        let mut line = Vec::new();
        let mut next = self.positions.get(tip);
        while let Some(&position) = next {
            line.push(position);
            next = self.commits[position].parents.first().and_then(|hash| self.positions.get(hash));
        }
        for &carrier in line.iter().rev() {
            let commit = &self.commits[carrier];
            let mut waiting = vec![&commit.hash];
            waiting.extend(commit.parents.iter().skip(1));
            while let Some(hash) = waiting.pop() {
                if self.carriers.contains_key(hash) {
                    continue;
                }
                self.carriers.insert(hash.clone(), carrier);
                if let Some(&position) = self.positions.get(hash)
                    && position != carrier
                {
                    waiting.extend(&self.commits[position].parents);
                }
            }
        }
    }

    /// The merge that brought a commit in, or the commit itself if no merge did.
    pub fn carrier(&self, hash: &str) -> Option<&Commit> {
        self.commits.get(*self.carriers.get(hash)?)
    }

    /// The commits that are neither among `known` nor ancestors of one, newest first.
    pub fn beyond(&self, known: &[String]) -> Vec<&Commit> {
        let mut reached = HashSet::new();
        let mut waiting: Vec<&String> = known.iter().collect();
        while let Some(hash) = waiting.pop() {
            if let Some(&position) = self.positions.get(hash)
                && reached.insert(position)
            {
                waiting.extend(&self.commits[position].parents);
            }
        }
        let numbered = self.commits.iter().enumerate();
        numbered.filter(|(at, _)| !reached.contains(at)).map(|(_, commit)| commit).collect()
    }
}

/// The paths changed since a time by stashes, and by commits of local branches that `tips` lack.
pub fn paths_set_aside(
    git: &Git,
    stashes: &[String],
    tips: &[String],
    since: Timestamp,
) -> Result<HashSet<String>> {
    let since = format!("--max-age={}", since.0.max(0) / 1000);
    // A stash is a merge. Its third parent, if it has one, holds the untracked files.
    let untracked: Vec<String> = stashes.iter().map(|stash| format!("{stash}^3")).collect();
    let mut args = vec!["log", "-z", "--name-only", FORMAT, MAX_COMMITS, &since];
    args.extend(["-m", "--first-parent", "--root", "--ignore-missing", "--branches"]);
    args.extend(PLAIN_DIFF);
    args.extend(stashes.iter().chain(&untracked).map(String::as_str));
    args.push("--not");
    args.extend(tips.iter().map(String::as_str));
    args.push("--");
    let log = git.output(&args)?.unwrap_or_default();
    Ok(log.split('\x01').filter_map(Commit::parse).flat_map(|commit| commit.paths).collect())
}

/// A commit that the repository has.
#[derive(Clone)]
pub struct KnownCommit {
    pub hash: String,
    pub committed_at: Timestamp,
}

/// Finds a commit by a start of its hash.
pub fn find_commit(git: &Git, hash: &str) -> Result<Option<KnownCommit>> {
    let Some(line) = git.output(&["rev-list", "-1", "--timestamp", hash, "--"])? else {
        return Ok(None);
    };
    let Some((seconds, hash)) = line.trim().split_once(' ') else { return Ok(None) };
    Ok(from_seconds(seconds).map(|committed_at| KnownCommit { hash: hash.into(), committed_at }))
}

/// Those of the commits that the repository has.
pub fn describe(git: &Git, hashes: &[&str]) -> Result<Vec<Commit>> {
    let mut args = vec!["log", "--no-walk", "--ignore-missing", "-z", "--name-only"];
    args.extend(["--encoding=UTF-8", FORMAT]);
    args.extend(PLAIN_DIFF);
    args.extend(hashes);
    args.push("--");
    let mut log = git.output(&args)?;
    if log.is_none() {
        // A partial clone may lack the trees that the paths come from.
        args.retain(|arg| *arg != "--name-only");
        log = git.output(&args)?;
    }
    Ok(log.unwrap_or_default().split('\x01').filter_map(Commit::parse).collect())
}

/// The commits on any ref since a time whose messages hold one of the texts.
pub fn mentioning(git: &Git, texts: &[&str], since: Timestamp) -> Result<Vec<Commit>> {
    let mut options = vec![format!("--max-age={}", since.0.max(0) / 1000)];
    options.extend(texts.iter().map(|text| format!("--grep={text}")));
    let mut args = vec!["log", "--all", "--fixed-strings", "-z", "--name-only", MAX_COMMITS];
    args.extend(["--encoding=UTF-8", FORMAT]);
    args.extend(PLAIN_DIFF);
    args.extend(options.iter().map(String::as_str));
    args.push("--");
    let log = git.output(&args)?.unwrap_or_default();
    Ok(log.split('\x01').filter_map(Commit::parse).collect())
}

/// The commit with a hash or a name, such as `HEAD~2`.
pub fn named_commit(git: &Git, name: &str) -> Result<Option<Commit>> {
    let Some(commit) = find_commit(git, name)? else { return Ok(None) };
    Ok(describe(git, &[&commit.hash])?.pop())
}

/// When the last change to a file before this commit was written; the epoch if there was none.
pub fn previous_change(git: &Git, commit: &Commit, path: &str) -> Result<Timestamp> {
    let Some(parent) = commit.parents.first() else { return Ok(Timestamp::default()) };
    let seconds = git.output(&["log", "-1", "--format=%at", parent, "--", path])?;
    Ok(from_seconds(&seconds.unwrap_or_default()).unwrap_or_default())
}
