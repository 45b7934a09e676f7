//! Where branches stood, what was committed on them, and what they were called.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::Result;

use super::checkout::own_git_dir;
use super::command::Git;
use super::history::from_seconds;
use super::refs::Trunks;
use crate::model::project::Project;
use crate::model::session::commit::{SessionCommit, is_hash};
use crate::text::redact::Redacted;
use crate::time::Timestamp;

const MAX_UPDATES: &str = "--max-count=5000";
/// Enough for the commits of one turn.
const RECENT_BYTES: u64 = 8 << 10;

/// One line of a reflog.
pub struct RefUpdate {
    pub hash: String,
    pub at: Timestamp,
    message: String,
}

impl RefUpdate {
    fn parse(line: &str) -> Option<Self> {
        let (fields, message) = line.split_once('\t').unwrap_or((line, ""));
        let hash = fields.split(' ').nth(1).filter(|hash| is_hash(hash))?;
        let at = from_seconds(fields.rsplit(' ').nth(1)?)?;
        Some(Self { hash: hash.into(), at, message: message.into() })
    }

    /// From git's `NAME@{SECONDS} HASH MESSAGE`.
    fn parse_listed(line: &str) -> Option<(&str, Self)> {
        let (name, rest) = line.split_once("@{")?;
        let (seconds, rest) = rest.split_once("} ")?;
        let (hash, message) = rest.split_once(' ')?;
        Some((
            name,
            Self { hash: hash.into(), at: from_seconds(seconds)?, message: message.into() },
        ))
    }

    /// Whether a commit was made here, rather than fetched or checked out.
    fn made_commit(&self) -> bool {
        ["commit", "cherry-pick", "revert"].iter().any(|verb| self.message.starts_with(verb))
    }

    /// From which branch to which.
    fn checkout(&self) -> Option<(&str, &str)> {
        self.message.strip_prefix("checkout: moving from ")?.split_once(" to ")
    }

    /// From which name to which.
    fn rename(&self) -> Option<(&str, &str)> {
        self.message.strip_prefix("Branch: renamed refs/heads/")?.split_once(" to refs/heads/")
    }

    /// Whether the branch begins anew here, and not as a remote's branch of its name.
    fn begins(&self, branch: &str) -> bool {
        let source = ["branch: Created from ", "branch: Reset to "]
            .iter()
            .find_map(|lead| self.message.strip_prefix(lead));
        source.is_some_and(|source| !source.ends_with(&format!("/{branch}")))
    }
}

/// The reflogs of the branches, the stash and each work tree's HEAD. Git is asked, since it may keep
/// them in any format.
pub struct Reflogs(HashMap<String, Vec<RefUpdate>>);

/// One branch, followed through its renames.
pub struct BranchLog<'a> {
    /// What it is called now, or was called last.
    pub name: String,
    /// The commits made on it in this repository, oldest first.
    pub commits: Vec<&'a RefUpdate>,
    /// From then on its name is another branch's.
    pub reused_at: Option<Timestamp>,
}

impl Reflogs {
    pub fn read(git: &Git, git_dir: &Path, trunks: &Trunks) -> Result<Self> {
        let work_trees = fs::read_dir(git_dir.join("worktrees")).into_iter().flatten().flatten();
        let heads: Vec<String> = work_trees
            .map(|tree| format!("worktrees/{}/HEAD", tree.file_name().display()))
            .collect();
        let mut args = vec!["log", "--walk-reflogs", "--date=unix", "--format=%gD %H %gs"];
        args.extend([MAX_UPDATES, "--ignore-missing", "--glob=refs/heads", "refs/stash"]);
        args.push("main-worktree/HEAD");
        args.extend(heads.iter().map(String::as_str));
        let copies = trunks.copies.iter().map(|copy| copy.name.as_str());
        args.extend(copies.filter(|name| name.starts_with("refs/remotes/")));
        args.push("--");
        let mut logs: HashMap<String, Vec<RefUpdate>> = HashMap::new();
        let listing = git.output(&args)?.unwrap_or_default();
        for (name, update) in listing.lines().rev().filter_map(RefUpdate::parse_listed) {
            logs.entry(name.into()).or_default().push(update);
        }
        Ok(Self(logs))
    }

    /// Oldest first.
    pub fn of(&self, name: &str) -> &[RefUpdate] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    /// The commit that each work tree is on, with or without a branch.
    pub fn heads(&self) -> Vec<&str> {
        let logs = self.0.iter().filter(|(name, _)| name.ends_with("/HEAD"));
        logs.filter_map(|(_, log)| Some(log.last()?.hash.as_str())).collect()
    }

    /// The branch that had this name at some time in `span`.
    pub fn branch(&self, name: &str, span: RangeInclusive<Timestamp>) -> BranchLog<'_> {
        let names = self.names(name, *span.start());
        let name = names.last().map_or(name, |(_, name)| name);
        let own = self.of(&format!("refs/heads/{name}"));
        let reuse = own.iter().position(|update| update.at > *span.end() && update.begins(name));
        let reused_at = reuse.map(|position| own[position].at);
        let mut commits = Vec::from_iter(&own[..reuse.unwrap_or(own.len())]);
        // A deleted branch takes its reflog with it, and then those of the HEADs still tell.
        if commits.is_empty() {
            for (_, head) in self.0.iter().filter(|(name, _)| name.ends_with("/HEAD")) {
                let mut is_on_it = false;
                for update in head {
                    if let Some((_, to)) = update.checkout() {
                        let then = names.iter().rfind(|(since, _)| *since <= update.at);
                        is_on_it = then.is_some_and(|(_, name)| *name == to);
                    } else if is_on_it && reused_at.is_none_or(|at| update.at < at) {
                        commits.push(update);
                    }
                }
            }
            commits.sort_by_key(|update| update.at);
        }
        commits.retain(|update| update.made_commit());
        BranchLog { name: name.into(), commits, reused_at }
    }

    /// A branch's names, each with the time at which it got it.
    fn names<'a>(&'a self, first: &'a str, since: Timestamp) -> Vec<(Timestamp, &'a str)> {
        let updates = self.0.values().flatten().filter(|update| update.at >= since);
        let mut renames: Vec<_> =
            updates.filter_map(|update| Some((update.at, update.rename()?))).collect();
        renames.sort_by_key(|(at, _)| *at);
        let mut names = vec![(Timestamp::default(), first)];
        for (at, (from, to)) in renames {
            if names.last().is_some_and(|(_, name)| *name == from) {
                names.push((at, to));
            }
        }
        names
    }
}

/// The commits that were lately made in the project's work tree, oldest first. A hook asks this
/// after each turn, so git is not run.
pub fn commits_made_in(project: &Project, span: RangeInclusive<Timestamp>) -> Vec<SessionCommit> {
    let Some(git_dir) = own_git_dir(&project.root) else { return Vec::new() };
    let mut branch = project.branch.clone();
    let mut commits = Vec::new();
    for update in read_end(&git_dir.join("logs/HEAD")).lines().rev().filter_map(RefUpdate::parse) {
        if let Some((from, _)) = update.checkout() {
            branch = Redacted::non_empty(from);
        } else if update.made_commit() && span.contains(&update.at) {
            commits.push(SessionCommit { hash: update.hash, branch: branch.clone() });
        }
    }
    commits.reverse();
    commits
}

/// Empty if the file cannot be read.
fn read_end(path: &Path) -> String {
    let mut bytes = Vec::new();
    if let Ok(mut file) = File::open(path)
        && let Ok(metadata) = file.metadata()
        && file.seek(SeekFrom::Start(metadata.len().saturating_sub(RECENT_BYTES))).is_ok()
    {
        let _ = file.read_to_end(&mut bytes);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
