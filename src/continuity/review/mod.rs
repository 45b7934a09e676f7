//! Compares open threads with git: closes those whose work was merged, and marks the stale ones.

mod lingering;
mod merged;
mod repository;
mod stale;
mod watch;
mod work;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::threads::THREAD_DAYS;
use crate::config::Config;
use crate::git;
use crate::git::command::OutOfTime;
use crate::git::refs::{DefaultBranch, Refs};
use crate::log;
use crate::memory::{self, Admitted, sessions};
use crate::model::project::Project;
use crate::model::session::{Closure, Session};
use crate::store::{self, Review, Scope, Store, WatchedTree};
use crate::text::redact::Redacted;
use crate::time::{DAY, MINUTE, Timestamp};
pub use lingering::with_uncommitted_files;
use merged::{Merged, Whereabouts};
use repository::Repository;
use stale::Author;
use watch::Change;
use work::{EditedFile, Work, WorkReader};

/// The newest threads that a start looks at. A command looks at more.
const MAX_THREADS_AT_START: usize = 200;
const MAX_THREADS: usize = 5000;
const COMMAND_TIMEOUT: Duration = Duration::from_secs(20);
/// A file's time comes from a coarser clock than ours.
const CLOCK_SLACK: Duration = Duration::from_secs(1);

#[derive(PartialEq)]
pub enum Status {
    Done,
    LeftToDrainer,
}

/// For a starting session. Git runs only if it has moved the default branch or changed a watched
/// file, and only until `deadline`.
pub fn at_start(
    store: &Store,
    config: &Config,
    project: &Project,
    deadline: Instant,
) -> Result<Status> {
    let Some(reviewer) = Reviewer::new(store, config, project) else { return Ok(Status::Done) };
    if let Some(last) = store.review(&reviewer.repository_name())?
        && last.tips == reviewer.default.tips()
    {
        if last.unfinished_in.is_some() {
            return Ok(Status::LeftToDrainer);
        }
        match watch::change(&last.watched) {
            Change::None => return Ok(Status::Done),
            Change::Edited(files) => {
                reviewer.offer_again(last, &files)?;
                return Ok(Status::Done);
            }
            Change::Unknown => {}
        }
    }
    match reviewer.review(Reach::Offered, deadline) {
        Err(error) if error.is::<OutOfTime>() => {
            reviewer.save(Vec::new(), Some(project.dir.clone()))?;
            return Ok(Status::LeftToDrainer);
        }
        result => reviewer.settle(result)?,
    }
    Ok(Status::Done)
}

/// For the drainer: does the reviews for which a start had no time.
pub fn finish(store: &Store, config: &Config) -> Result<()> {
    for (repository, folder) in store.unfinished_reviews()? {
        let project = git::project_at(config, folder);
        match Reviewer::new(store, config, &project) {
            Some(reviewer) if reviewer.repository_name() == repository => {
                reviewer.settle(reviewer.review(Reach::Offered, Instant::now() + MINUTE * 5))?;
            }
            _ => store.delete_review(&repository)?,
        }
    }
    Ok(())
}

/// For commands: reviews the scope's threads of any age, in `here` and in their own repositories.
/// A failure is logged, and the threads stay as they were.
pub fn thoroughly(store: &Store, config: &Config, scope: &Scope, here: &Project) {
    let result = store.briefly(|store| review_scope(store, config, scope, here));
    result.flatten().unwrap_or_else(log::warn);
}

/// For commands about one session.
pub fn one_thread(store: &Store, config: &Config, session: &Session) -> Result<()> {
    if session.has_open_work() {
        let project = git::project_of(config, session);
        thoroughly(store, config, &memory::scope(store, &project)?, &project);
    }
    Ok(())
}

fn review_scope(store: &Store, config: &Config, scope: &Scope, here: &Project) -> Result<()> {
    let mut folders = BTreeSet::new();
    for thread in store.open_sessions(scope)? {
        if !thread.remote {
            folders.insert(thread.project);
        }
    }
    let mut projects: Vec<Project> =
        folders.iter().map(|folder| git::project_at(config, folder)).collect();
    projects.push(here.clone());
    let mut reviewed = BTreeSet::new();
    for project in &projects {
        if project.keys().iter().any(|key| scope.contains(key))
            && let Some(reviewer) = Reviewer::new(store, config, project)
            && reviewed.insert(reviewer.repository_name())
        {
            reviewer.settle(reviewer.review(Reach::All, Instant::now() + COMMAND_TIMEOUT))?;
        }
    }
    Ok(())
}

/// Which threads a review covers.
#[derive(Clone, Copy)]
enum Reach {
    /// Those that are young enough for a briefing.
    Offered,
    All,
}

/// What git's history says of a thread.
enum Finding {
    Merged(Merged),
    Stale(Redacted),
    /// Its work waits in a stash or on a branch, which overrules an earlier sign.
    Waiting,
}

impl Finding {
    fn holds_despite(&self, uncommitted: &EditedFile) -> bool {
        matches!(self, Self::Merged(merged) if merged.delivered.contains(&uncommitted.path))
    }
}

struct Reviewer<'a> {
    store: &'a Store,
    config: &'a Config,
    project: &'a Project,
    admitted: Admitted<'a>,
    refs: Refs<'a>,
    default: DefaultBranch,
}

impl<'a> Reviewer<'a> {
    /// None outside git, in an excluded project, and where there is no default branch.
    fn new(store: &'a Store, config: &'a Config, project: &'a Project) -> Option<Self> {
        let refs = Refs::of(project)?;
        let default = refs.default_branch()?;
        let admitted = Admitted::new(config, project.clone())?;
        Some(Self { store, config, project, admitted, refs, default })
    }

    fn repository_name(&self) -> String {
        self.project.git_dir.as_ref().unwrap_or(&self.project.root).to_string_lossy().into_owned()
    }

    /// When the default branch last moved, or a little later.
    fn moved_at(&self) -> Timestamp {
        let times = self.default.copies.iter().map(|copy| self.refs.written_at(&copy.name));
        times.max().unwrap_or_default() + CLOCK_SLACK
    }

    /// Newest first.
    fn works(&self, reach: Reach) -> Result<Vec<Work>> {
        let (since, limit) = match reach {
            Reach::Offered => (offered_since(), MAX_THREADS_AT_START),
            Reach::All => (Timestamp::default(), MAX_THREADS),
        };
        let scope = memory::scope(self.store, self.project)?;
        let span = since..=Timestamp(i64::MAX);
        let threads = self.store.recent_open_sessions(&scope, span, limit)?;
        let mut reader = WorkReader::new(self.store, self.config, self.project, &self.default.name);
        threads.into_iter().map(|thread| reader.read(thread)).collect()
    }

    fn review(&self, reach: Reach, deadline: Instant) -> Result<()> {
        let mut works = self.works(reach)?;
        let moved_at = self.moved_at();
        works.retain(|work| work.stopped_at < moved_at);
        let findings = self.findings(&works, deadline)?;
        let affected: Vec<&Work> = findings.iter().map(|(work, _)| *work).collect();
        // A merged thread's files come last: most such threads close now, and need no watching.
        let mut offered: Vec<_> = findings.iter().collect();
        offered.retain(|(work, _)| work.thread.last_heartbeat >= offered_since());
        offered.sort_by_key(|(_, finding)| matches!(finding, Finding::Merged(_)));
        let mut watched = watch::begin(&Vec::from_iter(offered.iter().map(|(work, _)| *work)));
        let uncommitted = watch::uncommitted(&affected, deadline)?;
        watch::mark_uncommitted(&mut watched, |file| uncommitted.contains(file));
        self.store.write(|_| {
            for (work, finding) in &findings {
                let mut changed = work.files.intersection(&uncommitted);
                let counts = changed.all(|file| finding.holds_despite(file));
                self.apply(work, if counts { Some(finding) } else { None })?;
            }
            self.save(watched, None)
        })
    }

    fn findings<'w>(
        &self,
        works: &'w [Work],
        deadline: Instant,
    ) -> Result<Vec<(&'w Work, Finding)>> {
        let mut findings = Vec::new();
        let Some(since) = works.iter().map(|work| work.thread.started_at).min() else {
            return Ok(findings);
        };
        let repository =
            Repository::read(self.project, &self.refs, &self.default, since, deadline)?;
        let author = Author::configured(&repository.git, self.config)?;
        for work in works {
            ensure!(Instant::now() < deadline, OutOfTime);
            let progress = repository.progress_since(work);
            let whereabouts = merged::find(&repository, work, &progress, &author)?;
            if let Whereabouts::Merged(merged) = whereabouts {
                findings.push((work, Finding::Merged(merged)));
                continue;
            }
            // Another clone, which has fetched more, may have found a sign.
            let sign = stale::find(&repository, work, &progress, &author);
            let Some(sign) = sign.or_else(|| work.thread.local.stale.clone()) else { continue };
            let waits = matches!(whereabouts, Whereabouts::Waiting)
                || stale::is_set_aside(&repository, work, &author)?;
            findings.push((work, if waits { Finding::Waiting } else { Finding::Stale(sign) }));
        }
        Ok(findings)
    }

    fn apply(&self, work: &Work, finding: Option<&Finding>) -> Result<()> {
        let mut thread: Session = work.thread.clone();
        thread.local.stale = None;
        match finding {
            Some(Finding::Merged(Merged { because, at, .. })) => {
                let because = Some(because.clone());
                thread.closure = Some(Closure { at: Timestamp::now(), successor: None, because });
                thread.local.merged_at = Some(work.stopped_at.max(*at));
                thread.local.default_tips = self.default.tips();
            }
            Some(Finding::Stale(sign)) => thread.local.stale = Some(sign.clone()),
            Some(Finding::Waiting) | None => {}
        }
        // It may have been resumed or closed meanwhile.
        if thread == work.thread || self.store.session(&thread.id)?.as_ref() != Some(&work.thread) {
            return Ok(());
        }
        // It may have run in another clone, which is excluded by now.
        let Some(project) = self.admitted.or_that_of(&thread.project, &thread.project_key) else {
            return Ok(());
        };
        if thread.closure.is_some() {
            sessions::save(self.store, &project, &thread)
        } else {
            sessions::save_at_home(self.store, &project, &thread)
        }
    }

    /// Takes the weak signs off the threads whose files were edited, without running git.
    fn offer_again(&self, mut last: Review, edited: &[PathBuf]) -> Result<()> {
        let is_edited = |file: &EditedFile| match &file.work_tree {
            Some(root) => edited.contains(&root.join(&file.path)),
            None => false,
        };
        let works = self.works(Reach::Offered)?;
        watch::mark_uncommitted(&mut last.watched, is_edited);
        self.store.write(|_| {
            for work in works.iter().filter(|work| work.files.iter().any(is_edited)) {
                self.apply(work, None)?;
            }
            self.save(last.watched, None)
        })
    }

    /// A git that is missing or failing is logged, and not tried at a start until a ref moves.
    fn settle(&self, result: Result<()>) -> Result<()> {
        match result {
            Err(error) if !store::is_failing(&error) && !store::is_locked(&error) => {
                log::warn(error);
                self.save(Vec::new(), None)
            }
            result => result,
        }
    }

    fn save(&self, watched: Vec<WatchedTree>, unfinished_in: Option<String>) -> Result<()> {
        let review = Review { tips: self.default.tips(), watched, unfinished_in };
        self.store.save_review(&self.repository_name(), &self.project.key, self.moved_at(), &review)
    }
}

fn offered_since() -> Timestamp {
    Timestamp::now() - DAY * THREAD_DAYS
}
