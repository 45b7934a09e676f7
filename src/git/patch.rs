//! Changes as sets of lines, which a squash or a rebase leaves the same.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;

use super::command::{Git, PLAIN_DIFF};
use super::history::Commit;

const MAX_COMPARED: usize = 200;
const SHAPE: [&str; 6] =
    ["-p", "-U0", "--full-index", "--no-prefix", "--diff-algorithm=myers", "--submodule=short"];

/// The lines added to and removed from each file, each with its `+` or `-`.
#[derive(Default)]
pub struct Patch(BTreeMap<String, HashSet<String>>);

impl Patch {
    /// Empty if git cannot compare the two.
    pub fn between(git: &Git, base: &str, commit: &str) -> Result<Self> {
        Self::read(git, &["diff-tree", "-r"], &[base, commit])
    }

    /// All that these commits changed. A stash is compared with its first parent.
    pub fn of_commits(git: &Git, commits: &[&Commit]) -> Result<Self> {
        if commits.is_empty() {
            return Ok(Self::default());
        }
        let hashes: Vec<&str> = commits.iter().map(|commit| commit.hash.as_str()).collect();
        Self::read(
            git,
            &["log", "--no-walk", "--format=", "-m", "--first-parent", "--root"],
            &hashes,
        )
    }

    fn read(git: &Git, command: &[&str], commits: &[&str]) -> Result<Self> {
        let args = [command, &SHAPE, &PLAIN_DIFF, commits, &["--"]].concat();
        Ok(Self::parse(&git.output(&args)?.unwrap_or_default()))
    }

    fn parse(diff: &str) -> Self {
        let mut patch = Self::default();
        for file in format!("\n{diff}").split("\ndiff --git ").skip(1) {
            let (header, hunks) = file.split_once("\n@@").unwrap_or((file, ""));
            // The first line gives the path twice.
            let paths = header.lines().next().unwrap_or_default();
            let Some(path) = paths.get(..paths.len() / 2) else { continue };
            let lines = patch.0.entry(path.into()).or_default();
            lines.extend(
                hunks.lines().filter(|line| line.starts_with(['+', '-'])).map(String::from),
            );
            // A binary or empty file has no lines, and goes by the hash of its content.
            if hunks.is_empty() {
                let index = header.lines().find(|line| line.starts_with("index "));
                lines.extend(index.and_then(|line| line.split("..").nth(1)).map(String::from));
            }
        }
        patch
    }

    /// Those of the commits that change its files; none unless they change every one.
    pub fn related<'a>(&self, commits: &[&'a Commit]) -> Vec<&'a Commit> {
        let mut related = commits.to_vec();
        related.retain(|commit| commit.paths.iter().any(|path| self.0.contains_key(path)));
        related.truncate(MAX_COMPARED);
        let is_changed = |path| related.iter().any(|commit| commit.paths.contains(path));
        if self.0.keys().all(is_changed) { related } else { Vec::new() }
    }

    /// What takes it back. A file without lines has no such lines either.
    pub fn reversed(mut self) -> Self {
        let reverse = |line: &String| match line.split_at_checked(1)? {
            ("+", text) => Some(format!("-{text}")),
            ("-", text) => Some(format!("+{text}")),
            _ => None,
        };
        for lines in self.0.values_mut() {
            *lines = lines.iter().filter_map(reverse).collect();
        }
        self
    }

    /// False for an empty one, which may be one that git could not make.
    pub fn is_part_of(&self, other: &Self) -> bool {
        !self.0.is_empty()
            && self.0.iter().all(|(path, lines)| {
                other.0.get(path).is_some_and(|theirs| lines.is_subset(theirs))
            })
    }
}
