//! Which session wrote a line, and what it had been asked.
//!
//! Git gives the line's commit. The answer is the last edit before it that added the line, else
//! that of a line nearby, else the session that made the commit.

mod by_commit;
mod by_edit;
mod file;

use std::collections::BTreeSet;
use std::fs;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::git::blame::{Blame, Origin};
use crate::git::command::Git;
use crate::memory::Admitted;
use crate::model::session::SessionId;
use crate::model::session::added_lines::LineHash;
use crate::store::{Scope, Store, StoredEdit};
use crate::text::redact::Redacted;
use crate::time::Timestamp;
use crate::{git, text};
use by_edit::{REACH, Tracer};
pub use file::File;
use file::Holder;

const GIT_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_PROMPT: usize = 1000;

/// The surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FoundBy {
    Edit,
    Neighbour,
    Commit,
    Subject,
}

#[derive(Clone)]
struct Author {
    session: SessionId,
    line: Option<u32>,
    found_by: FoundBy,
}

/// Lines that follow each other and have the same answer.
#[derive(Default, Serialize)]
pub struct Run {
    pub from: usize,
    pub to: usize,
    pub session_id: Option<SessionId>,
    /// In the session's transcript.
    pub line: Option<u32>,
    pub prompt: Option<Redacted>,
    /// None if they are not committed.
    pub commit: Option<String>,
    pub working_on: Option<Redacted>,
    /// The surest among its lines.
    pub found_by: Option<FoundBy>,
}

/// Lines count from 1, and `to` may lie beyond the end. Only the sessions of `readable` are named.
pub fn blame(
    store: &Store,
    file: &File,
    wanted: RangeInclusive<usize>,
    readable: &Scope,
) -> Result<Vec<Run>> {
    let holders = file.holders(store, readable)?;
    ensure!(!holders.is_empty(), "{} is in another project", file.path.display());
    ensure!(file.path.is_file(), "{} is not a file; check the path", file.path.display());
    let bytes = fs::read(&file.path).with_context(|| format!("cannot read {}", file.name))?;
    let content = String::from_utf8_lossy(&bytes);
    let lines: Vec<&str> = content.lines().collect();
    let (from, to) = wanted.into_inner();
    ensure!(from >= 1 && from <= to, "lines count from 1, and the first may not follow the last");
    if lines.is_empty() && from == 1 {
        return Ok(Vec::new());
    }
    ensure!(from <= lines.len(), "{} has only {}", file.name, text::count(lines.len(), "line"));
    let to = to.min(lines.len());
    let around = from.saturating_sub(REACH).max(1)..=(to + REACH).min(lines.len());

    let mut blame = Blame::default();
    if file.project.git_dir.is_some() {
        let git = Git::new(&file.project.root, Instant::now() + GIT_TIMEOUT)?;
        blame = Blame::read(&git, &file.name, around.clone())?;
    }
    let edits = edits_of(store, file, &holders, &blame, &lines)?;
    let tracer = Tracer::new(&lines, around, &blame, &edits);
    let traced: Vec<_> = (from..=to).map(|number| (number, tracer.author(number))).collect();

    let unexplained = traced.iter().filter(|(_, author)| author.is_none());
    let mut commits: Vec<&Origin> =
        unexplained.filter_map(|(number, _)| blame.commit_of(*number)).collect();
    commits.sort_by_key(|commit| &commit.hash);
    commits.dedup_by_key(|commit| &commit.hash);
    let committers =
        by_commit::authors(store, &holders[0].scope, &commits, file::last_part(&file.name))?;

    let mut runs = Vec::new();
    for (number, author) in traced {
        let commit = blame.commit_of(number).map(|commit| commit.hash.as_str());
        let author = author.or_else(|| committers.get(commit?).cloned());
        add_line(&mut runs, number, commit, author);
    }
    runs.into_iter().map(|run| described(store, file, run)).collect()
}

fn edits_of(
    store: &Store,
    file: &File,
    holders: &[Holder],
    blame: &Blame,
    lines: &[&str],
) -> Result<Vec<StoredEdit>> {
    let is_untracked = blame.names.is_empty();
    if is_untracked && git::is_ignored(&file.project, file.name.as_ref()) {
        return Ok(Vec::new());
    }
    let names: BTreeSet<String> = blame.names.iter().chain([&file.name]).cloned().collect();
    let mut edits = file.edits(store, holders, &names)?;
    let made_at = match blame.commits.iter().find(|commit| commit.made_the_file) {
        Some(first) => first.committed_at,
        None if blame.commits.is_empty() => Timestamp::now(),
        None => return Ok(edits),
    };
    if !edits.iter().any(|edit| edit.added.is_whole_file && edit.at.whole_second() <= made_at) {
        let hashes = lines.iter().filter_map(|line| LineHash::of(line)).collect();
        let drafts = file.drafts(store, holders, &hashes, made_at + Duration::from_secs(1))?;
        edits.extend(file.edits(store, holders, &drafts)?);
    }
    Ok(edits)
}

fn add_line(runs: &mut Vec<Run>, number: usize, commit: Option<&str>, author: Option<Author>) {
    let mut run =
        Run { from: number, to: number, commit: commit.map(Into::into), ..Run::default() };
    if let Some(Author { session, line, found_by }) = author {
        (run.session_id, run.line, run.found_by) = (Some(session), line, Some(found_by));
    }
    match runs.last_mut() {
        Some(last)
            if (&last.session_id, last.line, &last.commit)
                == (&run.session_id, run.line, &run.commit) =>
        {
            last.to = number;
            last.found_by = last.found_by.min(run.found_by);
        }
        _ => runs.push(run),
    }
}

/// With its session's task and prompt. A session whose folder is excluded is not named.
fn described(store: &Store, file: &File, run: Run) -> Result<Run> {
    let Some(id) = &run.session_id else { return Ok(run) };
    let session = store.session(id)?.filter(|session| {
        Admitted::of_row(file.project.config(), &session.project, &session.project_key).is_some()
    });
    let Some(session) = session else {
        return Ok(Run { from: run.from, to: run.to, commit: run.commit, ..Run::default() });
    };
    let prompt = run.line.map(|line| store.prompt_before(id, line)).transpose()?.flatten();
    let prompt = prompt.map(|prompt| prompt.cut(MAX_PROMPT));
    Ok(Run { prompt, working_on: session.working_on.text, ..run })
}
