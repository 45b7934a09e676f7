//! Runs git to read a repository: under a deadline, without locks, and without any program that
//! the repository's configuration names.

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use crate::platform::programs::ProcessGroup;

const MAX_OUTPUT_BYTES: u64 = 32 << 20;

const OPTIONS: &[&str] = &["--no-pager", "--no-optional-locks", "--literal-pathspecs"];
const SETTINGS: &[&str] = &[
    "core.fsmonitor=",
    "core.hooksPath=/dev/null",
    "core.quotePath=false",
    "log.showSignature=false",
    // The oldest commit of a shallow clone seems to add every file.
    "log.showRoot=false",
];
/// Set when the agent itself was started by one of git's hooks.
const REPOSITORY_VARIABLES: &[&str] =
    &["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_DIFF_OPTS"];

/// For every command that compares files.
pub const PLAIN_DIFF: [&str; 4] = ["--no-ext-diff", "--no-textconv", "--no-renames", "--no-color"];

#[derive(Debug)]
pub struct OutOfTime;

impl fmt::Display for OutOfTime {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("git did not answer in time")
    }
}

pub struct Git {
    work_tree: PathBuf,
    deadline: Instant,
    group: ProcessGroup,
}

/// One line of git's configuration.
pub struct Setting {
    pub key: String,
    pub value: String,
}

impl Git {
    pub fn new(work_tree: &Path, deadline: Instant) -> Result<Self> {
        Ok(Self { work_tree: work_tree.to_owned(), deadline, group: ProcessGroup::new()? })
    }

    /// Its output. None if git failed, as it does for a commit that is gone, or printed too much.
    pub fn output(&self, args: &[&str]) -> Result<Option<String>> {
        output_by(&self.group, self.command().args(args), self.deadline)
    }

    /// For long work between two commands.
    pub fn check_time(&self) -> Result<()> {
        ensure!(Instant::now() < self.deadline, OutOfTime);
        Ok(())
    }

    /// In git's order, in which the last of a key counts.
    pub fn settings(&self) -> Result<Vec<Setting>> {
        let pattern = r"^(user\.(name|email)$|filter\.)";
        let listing = self.output(&["config", "-z", "--get-regexp", pattern])?.unwrap_or_default();
        let mut settings = Vec::new();
        for entry in listing.split_terminator('\0') {
            let (key, value) = entry.split_once('\n').unwrap_or((entry, ""));
            settings.push(Setting { key: key.into(), value: value.into() });
        }
        Ok(settings)
    }

    /// The newest commit that `commit` shares with any of `others`.
    pub fn merge_base(&self, commit: &str, others: &[String]) -> Result<Option<String>> {
        let mut args = vec!["merge-base", commit];
        args.extend(others.iter().map(String::as_str));
        Ok(self.output(&args)?.map(|hash| hash.trim().to_owned()))
    }

    /// Whether a commit, given by its whole hash, is one of `tips` or an ancestor of one.
    pub fn is_in(&self, commit: &str, tips: &[String]) -> Result<bool> {
        Ok(!tips.is_empty() && self.merge_base(commit, tips)?.as_deref() == Some(commit))
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.work_tree).args(OPTIONS);
        for setting in SETTINGS {
            command.args(["-c", setting]);
        }
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        if let Some(git_dir) = super::jj::git_dir(&self.work_tree) {
            command.env("GIT_DIR", git_dir).env("GIT_WORK_TREE", &self.work_tree);
        }
        // A partial clone would fetch what it lacks. Older versions know only the second variable.
        command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none");
        command
    }
}

/// A program's output. None if it failed, or printed too much.
pub(super) fn output_by(
    group: &ProcessGroup,
    command: &mut Command,
    deadline: Instant,
) -> Result<Option<String>> {
    let program = command.get_program().to_string_lossy().into_owned();
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child =
        group.spawn(command).with_context(|| format!("cannot start {program}; is it on PATH?"))?;
    let pipe = child.stdout.take().with_context(|| format!("{program} has no output pipe"))?;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        let read = pipe.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes);
        let succeeded = child.wait().is_ok_and(|status| status.success());
        let is_whole = read.is_ok_and(|count| (count as u64) < MAX_OUTPUT_BYTES);
        let _ = sender.send(if succeeded && is_whole { Some(bytes) } else { None });
    });
    match receiver.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
        Ok(bytes) => Ok(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned())),
        // Dropping the group kills it.
        Err(_) => bail!(OutOfTime),
    }
}
