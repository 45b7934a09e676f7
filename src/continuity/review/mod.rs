//! Compares open threads with git: closes those whose work was merged, and marks the stale ones.

mod aside;
mod branch;
mod lingering;
mod merged;
mod repository;
mod since;
mod stale;
mod watch;
mod work;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::threads::THREAD_DAYS;
use crate::config::Config;
use crate::git::command::{Git, OutOfTime};
use crate::git::refs::{Refs, Trunks};
use crate::git::{self, history};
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
pub use since::since;
use watch::Change;
use work::{EditedFile, Work, WorkReader};

/// The newest threads that a start looks at. A command looks at more.
const MAX_THREADS_AT_START: usize = 200;
const MAX_THREADS: usize = 5000;
/// For so long after a thread stopped, a revert of its merge opens it again.
const REVERT_DAYS: u32 = 30;
const COMMAND_TIMEOUT: Duration = Duration::from_secs(20);
/// A file's time comes from a coarser clock than ours.
const CLOCK_SLACK: Duration = Duration::from_secs(1);

pub enum Status {
    /// Git was not run.
    Unchanged,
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
    let Some(reviewer) = Reviewer::new(store, config, project) else {
        return Ok(Status::Unchanged);
    };
    if let Some(last) = store.review(&repository_name(project))?
        && last.tips == reviewer.trunks.tips()
        && last.unfinished_in.is_none()
    {
        match watch::change(&last.watched) {
            Change::None => return Ok(Status::Unchanged),
            Change::Edited(files) => {
                reviewer.offer_again(last, &files)?;
                return Ok(Status::Unchanged);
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

/// Whether git had no time to tell which of the project's threads were merged.
pub fn is_unfinished(store: &Store, project: &Project) -> Result<bool> {
    let review = store.review(&repository_name(project))?;
    Ok(review.is_some_and(|review| review.unfinished_in.is_some()))
}

fn repository_name(project: &Project) -> String {
    project.git_dir.as_ref().unwrap_or(&project.root).to_string_lossy().into_owned()
}

/// For the drainer: does the reviews for which a start had no time.
pub fn finish(store: &Store, config: &Config) -> Result<()> {
    for (repository, folder) in store.unfinished_reviews()? {
        let project = git::project_at(config, folder);
        match Reviewer::new(store, config, &project) {
            Some(reviewer) if repository_name(&project) == repository => {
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
    if session.has_open_work() || session.closure.as_ref().is_some_and(Closure::is_by_git) {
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
            && reviewed.insert(repository_name(project))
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
    /// The merge that closed it was taken back.
    Reverted,
}

impl Finding {
    fn holds_despite(&self, uncommitted: &EditedFile) -> bool {
        match self {
            Self::Merged(merged) => merged.delivered.contains(&uncommitted.path),
            Self::Stale(_) => false,
            Self::Waiting | Self::Reverted => true,
        }
    }
}

struct Reviewer<'a> {
    store: &'a Store,
    config: &'a Config,
    project: &'a Project,
    admitted: Admitted<'a>,
    refs: Refs<'a>,
    trunks: Trunks,
}

impl<'a> Reviewer<'a> {
    /// None outside git, in an excluded project, and where there is no default branch.
    fn new(store: &'a Store, config: &'a Config, project: &'a Project) -> Option<Self> {
        let refs = Refs::of(config, project)?;
        let trunks = refs.trunks()?;
        let admitted = Admitted::new(config, project.clone())?;
        Some(Self { store, config, project, admitted, refs, trunks })
    }

    fn reader(&self) -> WorkReader<'_> {
        WorkReader::new(self.store, self.config, self.project, Some(&self.trunks))
    }

    fn repository(&self, since: Timestamp, deadline: Instant) -> Result<Repository<'_>> {
        Repository::read(self.config, self.project, &self.refs, &self.trunks, since, deadline)
    }

    /// When the default branch last moved, or a little later.
    fn moved_at(&self) -> Timestamp {
        let times = self.trunks.copies.iter().map(|copy| self.refs.written_at(&copy.name));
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
        let mut reader = self.reader();
        threads.into_iter().map(|thread| reader.read(thread)).collect()
    }

    /// The threads that git has lately closed, if anything was reverted or reset since.
    fn merged_works(&self, reach: Reach, deadline: Instant) -> Result<Vec<Work>> {
        let scope = memory::scope(self.store, self.project)?;
        let since = Timestamp::now() - DAY * REVERT_DAYS;
        let threads = self.store.merged_sessions(&scope, since, MAX_THREADS_AT_START)?;
        let Some(since) = threads.iter().map(|thread| thread.started_at).min() else {
            return Ok(Vec::new());
        };
        let git = Git::new(&self.project.root, deadline)?;
        let tips = self.trunks.tips();
        let then = BTreeSet::from_iter(threads.iter().flat_map(tips_when_closed).cloned());
        // A start has no time to judge them all again at each pull, for one old revert.
        let last = self.store.review(&repository_name(self.project))?;
        let last = last.filter(|it| matches!(reach, Reach::Offered) && it.unfinished_in.is_none());
        let seen = last.map(|last| last.tips).unwrap_or_default();
        if !history::has_reverts(&git, &tips, &seen, since)?
            && !history::has_lost(&git, &Vec::from_iter(then), &tips)?
        {
            return Ok(Vec::new());
        }
        let mut reader = self.reader();
        // The tips are those at which it was closed, and so have the merge.
        let read = |thread| Ok(Work { known_tips: Vec::new(), ..reader.read(thread)? });
        threads.into_iter().map(read).collect()
    }

    fn review(&self, reach: Reach, deadline: Instant) -> Result<()> {
        let mut works = self.works(reach)?;
        let moved_at = self.moved_at();
        works.retain(|work| work.stopped_at < moved_at);
        works.extend(self.merged_works(reach, deadline)?);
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
        let repository = self.repository(since, deadline)?;
        for work in works {
            repository.git.check_time()?;
            findings.extend(judge(&repository, work)?.map(|finding| (work, finding)));
        }
        Ok(findings)
    }

    fn apply(&self, work: &Work, finding: Option<&Finding>) -> Result<()> {
        let mut thread: Session = work.thread.clone();
        match finding {
            Some(Finding::Merged(Merged { because, at, .. })) => {
                let because = Some(because.clone());
                thread.offer_again();
                thread.close(Closure { at: Timestamp::now(), successor: None, because });
                thread.local.merged_at = Some(work.stopped_at.max(*at));
                thread.local.default_tips = self.trunks.tips();
            }
            Some(Finding::Reverted) => thread.reopen_thread(Timestamp::now(), self.trunks.tips()),
            _ if thread.local.stale_by_session => {}
            Some(Finding::Stale(sign)) => thread.local.stale = Some(sign.clone()),
            Some(Finding::Waiting) | None => thread.offer_again(),
        }
        // It may have been resumed or closed meanwhile.
        if thread == work.thread || self.store.session(&thread.id)?.as_ref() != Some(&work.thread) {
            return Ok(());
        }
        // It may have run in another clone, which is excluded by now.
        let Some(project) = self.admitted.or_that_of(&thread.project, &thread.project_key) else {
            return Ok(());
        };
        if thread.closure != work.thread.closure {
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
        let review = Review { tips: self.trunks.tips(), watched, unfinished_in };
        self.store.save_review(
            &repository_name(self.project),
            &self.project.key,
            self.moved_at(),
            &review,
        )
    }
}

fn judge(repository: &Repository, work: &Work) -> Result<Option<Finding>> {
    let progress = repository.progress_since(work);
    let is_closed = work.thread.closure.is_some();
    Ok(match merged::find(repository, work, &progress)? {
        Whereabouts::Merged(merged) => (!is_closed).then_some(Finding::Merged(merged)),
        Whereabouts::Waiting if is_closed && was_reset(repository, work)? => {
            Some(Finding::Reverted)
        }
        _ if is_closed => merged::was_reverted(repository, work)?.then_some(Finding::Reverted),
        Whereabouts::Waiting => work.thread.local.stale.is_some().then_some(Finding::Waiting),
        // Another clone, which has fetched more, may have found a sign.
        Whereabouts::Unknown => stale::find(repository, work, &progress)
            .or_else(|| work.thread.local.stale.clone())
            .map(Finding::Stale),
    })
}

fn was_reset(repository: &Repository, work: &Work) -> Result<bool> {
    history::has_lost(&repository.git, tips_when_closed(&work.thread), &repository.trunks.tips())
}

/// Empty if it was closed on another computer.
fn tips_when_closed(thread: &Session) -> &[String] {
    if thread.local.merged_at.is_some() { &thread.local.default_tips } else { &[] }
}

fn offered_since() -> Timestamp {
    Timestamp::now() - DAY * THREAD_DAYS
}
