//! The commit that each line of a file came with.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use anyhow::{Result, ensure};

use super::command::Git;
use super::history::from_seconds;
use super::status::filters_turned_off;
use crate::time::Timestamp;

#[derive(Default)]
pub struct Origin {
    pub hash: String,
    pub subject: String,
    pub authored_at: Timestamp,
    pub committed_at: Timestamp,
    /// The file had no earlier version.
    pub made_the_file: bool,
}

#[derive(Default)]
pub struct Blame {
    pub commits: Vec<Origin>,
    /// From a line's number to its place in `commits`. It lacks the uncommitted lines.
    lines: HashMap<usize, usize>,
    /// The names that the file had in those commits, and just before them.
    pub names: Vec<String>,
}

impl Blame {
    /// Of the file as it is in the work tree. `name` is its path from the top.
    pub fn read(git: &Git, name: &str, lines: RangeInclusive<usize>) -> Result<Self> {
        let overrides = filters_turned_off(git)?;
        let range = format!("-L{},{}", lines.start(), lines.end());
        let mut args: Vec<&str> =
            overrides.iter().flatten().flat_map(|setting| ["-c", setting]).collect();
        args.extend(["blame", "--incremental", "--no-textconv", "--no-ignore-revs-file"]);
        args.extend(["--encoding=UTF-8", &range, "--", name]);
        if overrides.is_some()
            && let Some(output) = git.output(&args)?
        {
            return Ok(Self::parse(&output));
        }
        let is_committed = git.output(&["cat-file", "-e", &format!("HEAD:{name}")])?.is_some();
        ensure!(!is_committed, "git cannot trace {name}; see what `git blame` says of it");
        Ok(Self::default())
    }

    /// Each entry begins with `HASH OLD_LINE LINE COUNT`. A commit's details come only once.
    fn parse(output: &str) -> Self {
        let mut blame = Self::default();
        let mut places = HashMap::new();
        let mut rest = output.lines();
        while let Some(first) = rest.next() {
            let [hash, _, line, count] = first.split(' ').collect::<Vec<_>>()[..] else { break };
            let (Ok(line), Ok(count)) = (line.parse::<usize>(), count.parse::<usize>()) else {
                break;
            };
            let mut origin = Origin { hash: hash.into(), made_the_file: true, ..Origin::default() };
            for (key, value) in rest.by_ref().filter_map(|detail| detail.split_once(' ')) {
                match key {
                    "author-time" => origin.authored_at = from_seconds(value).unwrap_or_default(),
                    "committer-time" => {
                        origin.committed_at = from_seconds(value).unwrap_or_default()
                    }
                    "summary" => origin.subject = value.into(),
                    "previous" => {
                        origin.made_the_file = false;
                        blame.names.extend(value.split_once(' ').map(|(_, name)| name.into()));
                    }
                    "filename" => {
                        blame.names.push(value.into());
                        break;
                    }
                    _ => {}
                }
            }
            if hash.bytes().any(|digit| digit != b'0') {
                let place = *places.entry(hash).or_insert_with(|| {
                    blame.commits.push(origin);
                    blame.commits.len() - 1
                });
                blame.lines.extend((line..line + count).map(|line| (line, place)));
            }
        }
        blame
    }

    /// None if the line is not committed.
    pub fn commit_of(&self, line: usize) -> Option<&Origin> {
        self.commits.get(*self.lines.get(&line)?)
    }

    /// Uncommitted lines are together too.
    pub fn are_together(&self, line: usize, other: usize) -> bool {
        self.lines.get(&line) == self.lines.get(&other)
    }
}
