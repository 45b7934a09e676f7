//! The recent commits of the trunks, and when each reached them.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};

use super::command::{Git, PLAIN_DIFF};
use super::message;
use super::refs::Trunks;
use crate::time::Timestamp;

const MAX_COMMITS: &str = "--max-count=20000";
/// A record starts with \x01. With `-z`, a NUL ends the message and each path after it.
const FORMAT: &str = "--format=%x01%H%n%P%n%ct%n%at%n%ae%n%an%n%B";

#[derive(Default)]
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

/// The answer of one `git log`.
#[derive(Default)]
pub struct Commits {
    /// Newest first.
    list: Vec<Commit>,
    positions: HashMap<String, usize>,
    /// False in a partial clone that lacks the trees which paths come from.
    pub has_paths: bool,
}

impl Commits {
    /// None if git fails.
    fn read(git: &Git, selection: &[&str]) -> Result<Option<Self>> {
        for (paths, has_paths) in [("--name-only", true), ("--no-patch", false)] {
            if let Some(list) = log(git, &[&[paths], &PLAIN_DIFF[..], selection].concat())? {
                let numbered = list.iter().enumerate();
                let positions = numbered.map(|(at, commit)| (commit.hash.clone(), at)).collect();
                return Ok(Some(Self { list, positions, has_paths }));
            }
        }
        Ok(None)
    }

    /// The stashes, and the commits of local branches and `heads` that `tips` lack, since a time.
    pub fn set_aside(
        git: &Git,
        stashes: &[&str],
        heads: &[&str],
        tips: &[String],
        since: Timestamp,
    ) -> Result<Self> {
        let since = max_age(since);
        // A stash is a merge. Its third parent, if it has one, holds the untracked files.
        let untracked: Vec<String> = stashes.iter().map(|stash| format!("{stash}^3")).collect();
        let mut args =
            vec![&*since, "-m", "--first-parent", "--root", "--ignore-missing", "--branches"];
        args.extend(stashes.iter().chain(heads));
        args.extend(untracked.iter().map(String::as_str));
        args.push("--not");
        args.extend(tips.iter().map(String::as_str));
        Ok(Self::read(git, &args)?.unwrap_or_default())
    }

    /// The commits of the remotes' branches that `tips` lack, since a time.
    pub fn pushed_aside(git: &Git, tips: &[String], since: Timestamp) -> Result<Self> {
        let since = max_age(since);
        let mut args = vec![&*since, "--no-merges", "--remotes", "--not"];
        args.extend(tips.iter().map(String::as_str));
        Ok(Self::read(git, &args)?.unwrap_or_default())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Commit> {
        self.list.iter()
    }

    pub fn get(&self, hash: &str) -> Option<&Commit> {
        self.list.get(*self.positions.get(hash)?)
    }

    /// By a start of its hash.
    pub fn find(&self, hash: &str) -> Option<&Commit> {
        self.get(hash).or_else(|| self.iter().find(|commit| commit.hash.starts_with(hash)))
    }

    /// A commit and its first parents, as far as they are here.
    pub fn line<'a>(&'a self, tip: &str) -> impl Iterator<Item = &'a Commit> + use<'a> {
        std::iter::successors(self.get(tip), |commit| self.get(commit.parents.first()?))
    }
}

fn log(git: &Git, selection: &[&str]) -> Result<Option<Vec<Commit>>> {
    let args =
        [&["log", "-z", "--encoding=UTF-8", FORMAT, MAX_COMMITS], selection, &["--"]].concat();
    Ok(git.output(&args)?.map(|log| log.split('\x01').filter_map(Commit::parse).collect()))
}

fn max_age(since: Timestamp) -> String {
    format!("--max-age={}", since.0.max(0) / 1000)
}

pub struct History {
    pub commits: Commits,
    /// For each commit and each parent of one, where it first reached a trunk.
    arrivals: HashMap<String, Arrival>,
    /// The commits that were reverted, and their reverts.
    pub undone: HashSet<String>,
}

struct Arrival {
    /// The position of the commit that brought it in.
    carrier: usize,
    trunk: String,
}

impl History {
    pub fn read(git: &Git, trunks: &Trunks, since: Timestamp) -> Result<Self> {
        let (since, tips) = (max_age(since), trunks.tips());
        let selection: Vec<&str> = [&since].into_iter().chain(&tips).map(String::as_str).collect();
        let commits = Commits::read(git, &selection)?.context(
            "cannot look for merged work; see whether `git log` works on the default branch",
        )?;
        let mut arrivals: HashMap<String, Arrival> = HashMap::new();
        let time = |position: usize| commits.list[position].committed_at;
        let mut seen = HashSet::new();
        for copy in trunks.copies.iter().filter(|copy| seen.insert(&copy.tip)) {
            git.check_time()?;
            for (hash, carrier) in carriers(&commits, &copy.tip) {
                if arrivals.get(hash).is_none_or(|known| time(carrier) < time(known.carrier)) {
                    arrivals.insert(hash.clone(), Arrival { carrier, trunk: copy.branch.clone() });
                }
            }
        }
        let mut history = Self { commits, arrivals, undone: HashSet::new() };
        history.undone = history.find_undone(git)?;
        Ok(history)
    }

    /// From the newest commit, so that a revert which was itself reverted takes nothing back.
    fn find_undone(&self, git: &Git) -> Result<HashSet<String>> {
        let mut undone = HashSet::new();
        for (position, revert) in self.commits.iter().enumerate() {
            git.check_time()?;
            if undone.contains(&revert.hash) {
                continue;
            }
            for target in message::reverted_by(revert, &self.commits.list[position + 1..]) {
                let is_part =
                    |hash: &str| self.carrier(hash).is_some_and(|it| it.hash == target.hash);
                if target.is_merge() {
                    undone.extend(self.arrivals.keys().filter(|hash| is_part(hash)).cloned());
                }
                undone.insert(target.hash.clone());
                if !target.subject().starts_with("Revert ") {
                    undone.insert(revert.hash.clone());
                }
            }
        }
        Ok(undone)
    }

    /// The merge that brought a commit in, or the commit itself if no merge did.
    pub fn carrier(&self, hash: &str) -> Option<&Commit> {
        self.commits.list.get(self.arrivals.get(hash)?.carrier)
    }

    pub fn trunk_of(&self, hash: &str) -> Option<&str> {
        Some(&self.arrivals.get(hash)?.trunk)
    }

    /// The commits that are neither among `known` nor ancestors of one, newest first, each with
    /// its carrier.
    pub fn beyond(&self, known: &[String]) -> Vec<(&Commit, &Commit)> {
        let Commits { list, positions, .. } = &self.commits;
        let mut reached = vec![false; list.len()];
        let mut waiting: Vec<&String> = known.iter().collect();
        while let Some(hash) = waiting.pop() {
            if let Some(&position) = positions.get(hash)
                && !std::mem::replace(&mut reached[position], true)
            {
                waiting.extend(&list[position].parents);
            }
        }
        let new = list.iter().zip(reached).filter(|(_, is_reached)| !is_reached);
        new.filter_map(|(commit, _)| Some((commit, self.carrier(&commit.hash)?))).collect()
    }
}

/// Replays a tip's line of first parents from its oldest commit.
fn carriers<'a>(commits: &'a Commits, tip: &str) -> HashMap<&'a String, usize> {
    let mut carriers = HashMap::new();
    for carrier in Vec::from_iter(commits.line(tip)).into_iter().rev() {
        let position = commits.positions[&carrier.hash];
        carriers.insert(&carrier.hash, position);
        let mut waiting = Vec::from_iter(carrier.parents.iter().skip(1));
        while let Some(hash) = waiting.pop() {
            if !carriers.contains_key(hash) {
                carriers.insert(hash, position);
                waiting.extend(commits.get(hash).into_iter().flat_map(|commit| &commit.parents));
            }
        }
    }
    carriers
}

/// Whether a commit that `tips` gained since a time, and that `seen` lack, may be a revert.
pub fn has_reverts(git: &Git, tips: &[String], seen: &[String], since: Timestamp) -> Result<bool> {
    let (since, words) = (max_age(since), format!("--grep={}", message::UNDOING));
    let mut args = vec![&*since, &*words, "--extended-regexp", "--regexp-ignore-case", "-1"];
    args.push("--ignore-missing");
    args.extend(tips.iter().map(String::as_str));
    args.push("--not");
    args.extend(seen.iter().map(String::as_str));
    Ok(log(git, &args)?.is_some_and(|found| !found.is_empty()))
}

/// Whether a commit of `then` is no longer in `now`, as after a reset or a forced push.
pub fn has_lost(git: &Git, then: &[String], now: &[String]) -> Result<bool> {
    let mut args = vec!["rev-list", "-1", "--ignore-missing"];
    args.extend(then.iter().map(String::as_str));
    args.push("--not");
    args.extend(now.iter().map(String::as_str));
    Ok(git.output(&args)?.is_some_and(|lost| !lost.is_empty()))
}

/// A tip and its first parents, as far as `others` lack them. Newest first, and without paths.
pub fn line_beyond(git: &Git, tip: &str, others: &[String]) -> Result<Vec<Commit>> {
    let mut args = vec!["--first-parent", tip, "--not"];
    args.extend(others.iter().map(String::as_str));
    log(git, &args)?.context("cannot read a branch; see whether `git log` works on it")
}

/// The tips and their first parents since a time. Newest first, and without paths.
pub fn lines_since(git: &Git, tips: &[String], since: Timestamp) -> Result<Vec<Commit>> {
    if tips.is_empty() {
        return Ok(Vec::new());
    }
    let since = max_age(since);
    let mut args = vec![&*since, "--first-parent"];
    args.extend(tips.iter().map(String::as_str));
    Ok(log(git, &args)?.unwrap_or_default())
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
    let selection = [&["--no-walk", "--ignore-missing"], hashes].concat();
    Ok(Commits::read(git, &selection)?.unwrap_or_default().list)
}

/// The commits on any ref since a time whose messages hold one of the texts.
pub fn mentioning(git: &Git, texts: &[&str], since: Timestamp) -> Result<Vec<Commit>> {
    let mut options = vec![max_age(since), "--all".into(), "--fixed-strings".into()];
    options.extend(texts.iter().map(|text| format!("--grep={text}")));
    let selection: Vec<&str> = options.iter().map(String::as_str).collect();
    Ok(Commits::read(git, &selection)?.unwrap_or_default().list)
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
