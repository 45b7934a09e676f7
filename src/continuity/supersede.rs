//! Closes the threads that a session has taken up.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::threads::is_at_work;
use crate::config::Config;
use crate::git::{self, feature::is_feature_branch, refs};
use crate::memory::{self, Admitted, sessions};
use crate::model::project::Project;
use crate::model::session::same_task::{self, Effort, Relation, Task};
use crate::model::session::succession::{self, Link, LinkKind};
use crate::model::session::transcript_state::TranscriptState;
use crate::model::session::{Closure, Session, SessionId, State, summary, title};
use crate::store::Store;
use crate::text::redact::Redacted;
use crate::time::{DAY, Timestamp};
use crate::{host, log};

const MAX_THREADS: usize = 30;
const MAX_AGE_DAYS: u32 = 60;
/// A host may write a session's last lines just after the first line of the one that follows it.
const HANDOVER_TIME: Duration = Duration::from_secs(5);

/// What shows that a later session has taken a thread up.
#[derive(Clone, Copy)]
enum Evidence {
    Fork,
    Link(LinkKind),
    SameBranch,
    Task(Relation),
    TookTheOffer,
}

impl Evidence {
    fn sentence(self, later: &Session) -> Redacted {
        let deed = match self {
            Self::Fork => "is a fork of it, and went further".into(),
            Self::Link(LinkKind::StartedFromBrief) => "was started from its brief".into(),
            Self::Link(
                LinkKind::PlanNamesTranscript | LinkKind::NamesTranscript | LinkKind::SamePlan,
            ) => "was started to carry out its plan".into(),
            Self::Link(LinkKind::FetchedBrief | LinkKind::FetchedAmongOthers) => {
                "fetched its brief, and then edited files".into()
            }
            Self::SameBranch => {
                format!("went on editing on its branch {}", later.branch.as_deref().unwrap_or(""))
            }
            Self::Task(Relation::CarriedOn) => {
                "was given the same task, and edited files for it".into()
            }
            Self::Task(Relation::Overtook) => "finished related work in most of its files".into(),
            Self::Task(Relation::Completed) => "completed the same task".into(),
            Self::TookTheOffer => "was offered this thread alone, and went on with it".into(),
        };
        Redacted::assembled(format!("Session {} {deed}.", later.id.short()))
    }
}

/// Safe to repeat, so it need not share a transaction with the read that it follows.
pub fn supersede(store: &Store, config: &Config, id: &SessionId) -> Result<()> {
    let Some(session) = store.session(id)?.filter(|session| !session.remote) else { return Ok(()) };
    let Some(project) = Admitted::of_session(config, &session) else { return Ok(()) };
    let state = store.transcript_state(id)?.unwrap_or_default();
    let later = LaterSession { store, config, project, session, state, efforts: OnceCell::new() };
    later.follow_its_brief()?;
    let Session { started_at, last_heartbeat, .. } = later.session;
    let span = started_at - DAY * MAX_AGE_DAYS..=last_heartbeat + HANDOVER_TIME;
    let scope = memory::scope(store, &later.project)?;
    for thread in store.recent_open_sessions(&scope, span, MAX_THREADS)? {
        if thread.id != *id
            && let Some(evidence) = later.evidence_for(&thread)?
        {
            hand_over(&later, &thread, evidence)?;
        }
    }
    Ok(())
}

/// For an import, which may bring a thread after the session that took it up. The oldest session
/// goes first, so that titles pass along a chain.
pub fn supersede_imported(store: &Store, config: &Config, ids: &BTreeSet<SessionId>) -> Result<()> {
    let mut by_start = BTreeSet::new();
    let mut oldest_threads = BTreeMap::new();
    for id in ids {
        let Some(session) = store.session(id)? else { continue };
        by_start.insert((session.started_at, session.id.clone()));
        // One that began with a brief has no title yet, and so does not count as open.
        if !session.has_open_work() && session.working_on.text.is_some() {
            continue;
        }
        let oldest = oldest_threads.entry(session.project_key.0.clone()).or_insert(session.clone());
        if session.started_at < oldest.started_at {
            *oldest = session;
        }
    }
    for thread in oldest_threads.values() {
        let scope = memory::scope(store, &git::project_of(config, thread))?;
        for later in store.sessions(&scope, thread.started_at)? {
            by_start.insert((later.started_at, later.id));
        }
    }
    for (_, id) in &by_start {
        supersede(store, config, id)?;
    }
    Ok(())
}

/// What is known of the later session, against which each thread is compared.
struct LaterSession<'a> {
    store: &'a Store,
    config: &'a Config,
    project: Admitted<'a>,
    session: Session,
    /// Empty for a session without a transcript.
    state: TranscriptState,
    efforts: OnceCell<Efforts>,
}

struct Efforts {
    /// With every request that it has finished.
    whole: Effort,
    /// With the last only: the others may be older than a thread that ran beside it.
    latest: Effort,
}

impl LaterSession<'_> {
    /// A brief names its session in full, so that one may be of any age, and closed or finished.
    fn follow_its_brief(&self) -> Result<()> {
        let Some(link) = self.state.links.found.first() else { return Ok(()) };
        if link.kind != LinkKind::StartedFromBrief {
            return Ok(());
        }
        let Ok(id) = link.target.parse() else { return Ok(()) };
        let Some(thread) = self.store.session(&id)? else { return Ok(()) };
        if thread.has_open_work() && stopped_by(&thread, &self.state_of(&thread)?, link) {
            return hand_over(self, &thread, Evidence::Link(link.kind));
        }
        if self.session.working_on.text.is_none() {
            self.store.write(|_| pass_title_on(self, &thread))?;
        }
        Ok(())
    }

    fn evidence_for(&self, thread: &Session) -> Result<Option<Evidence>> {
        if !self.state.links.found.is_empty() {
            let theirs = self.state_of(thread)?;
            for link in &self.state.links.found {
                if self.leads_to(link, thread, &theirs)? && stopped_by(thread, &theirs, link) {
                    return Ok(Some(Evidence::Link(link.kind)));
                }
            }
        }
        // The person who reopened it knew of the sessions up to then.
        if thread.local.reopened_at >= Some(self.session.started_at) {
            return Ok(None);
        }
        let is_at_work = is_at_work(thread);
        if !is_at_work && self.is_fork_of(thread)? {
            return Ok(Some(Evidence::Fork));
        }
        if !thread.is_own(self.config) || !self.session.is_own(self.config) {
            return Ok(None);
        }
        let evidence = self.same_work(thread)?;
        if evidence.is_none() || !(is_at_work || may_work_unseen(thread)) {
            return Ok(evidence);
        }
        // While its window stands open, only a finished task counts. Its next prompt undoes that.
        let written = self.state_of(thread)?;
        let is_idle = thread.state == State::Idle
            && !thread.local.pending.overlay(&written, None).turn.awaits_agent;
        Ok(evidence.filter(|it| is_idle && matches!(it, Evidence::Task(Relation::Completed))))
    }

    fn state_of(&self, thread: &Session) -> Result<TranscriptState> {
        Ok(self.store.transcript_state(&thread.id)?.unwrap_or_default())
    }

    /// A fork starts with copied lines, and so before the thread stopped.
    fn is_fork_of(&self, thread: &Session) -> Result<bool> {
        Ok(self.state.lineage.is_some()
            && thread.last_heartbeat >= self.session.started_at
            && self.state_of(thread)?.lineage == self.state.lineage
            && self.store.goes_beyond(&self.session.id, &thread.id)?)
    }

    fn leads_to(&self, link: &Link, thread: &Session, theirs: &TranscriptState) -> Result<bool> {
        let is_named = thread.id.as_str().starts_with(&link.target);
        let is_planner = || {
            theirs.stopped_at_a_plan()
                || (self.files_of(thread, theirs).is_empty() && !self.own_files().is_empty())
        };
        Ok(match link.kind {
            LinkKind::StartedFromBrief => false, // Followed already.
            LinkKind::PlanNamesTranscript | LinkKind::FetchedBrief => is_named,
            LinkKind::NamesTranscript => is_named && is_planner() && !self.own_files().is_empty(),
            LinkKind::FetchedAmongOthers => {
                is_named && !self.files_of(thread, theirs).is_disjoint(&self.own_files())
            }
            LinkKind::SamePlan if theirs.stopped_at_a_plan() => {
                let plan = self.store.brief(&thread.id)?.and_then(|brief| brief.plan);
                let mut texts = plan.iter().map(|plan| &plan.text).chain([&theirs.turn.answer]);
                texts.any(|text| succession::plan_key(text).as_ref() == Some(&link.target))
            }
            LinkKind::SamePlan => false,
        })
    }

    /// Whether the thread's own person went on with its work, after it had stopped.
    fn same_work(&self, thread: &Session) -> Result<Option<Evidence>> {
        if thread.last_heartbeat <= self.session.started_at && self.took_the_offer(thread)? {
            return Ok(Some(Evidence::TookTheOffer));
        }
        let Efforts { whole, latest } = self.efforts()?;
        let branch = thread.branch.as_ref().filter(|branch| {
            whole.branch.as_ref() == Some(branch) && !refs::has_trunk_name(branch)
        });
        let title = Task::new(thread.working_on.text.as_deref().unwrap_or_default());
        if branch.is_none() && !whole.tasks.iter().any(|task| task.has_a_word_of(&title)) {
            return Ok(None);
        }
        let state = self.state_of(thread)?;
        let tasks = titles(thread, &state);
        let tasks = tasks.iter().map(|title| title::task_of(title));
        let theirs = effort(thread, &state, tasks, self.files_of(thread, &state));
        let stopped_at = thread.stopped_at(&state);
        if self.session.started_at < stopped_at {
            // It ran beside the thread, so it has to have outlasted it, and to be done.
            let counts = latest.is_finished
                && self.session.stopped_at(&self.state) > stopped_at
                && (self.state.edited_at >= Some(thread.started_at) || theirs.files.is_empty());
            return Ok(same_task::relation(latest, &theirs).filter(|_| counts).map(Evidence::Task));
        }
        if let Some(relation) = same_task::relation(whole, &theirs) {
            return Ok(Some(Evidence::Task(relation)));
        }
        let only_talked =
            state.last_at.is_some() && theirs.files.is_empty() && state.commits.is_empty();
        let goes_on =
            branch.filter(|_| only_talked && !whole.files.is_empty()).is_some_and(|branch| {
                is_feature_branch(self.config, &self.project, branch).map_err(log::warn) == Ok(true)
            });
        Ok(goes_on.then_some(Evidence::SameBranch))
    }

    fn efforts(&self) -> Result<&Efforts> {
        if let Some(efforts) = self.efforts.get() {
            return Ok(efforts);
        }
        let Self { session, state, .. } = self;
        let brief = self.store.brief(&session.id)?.filter(|_| !session.left_work());
        let requests = brief.unwrap_or_default().requests;
        let requests: Vec<_> =
            requests.iter().filter_map(|it| title::provisional(&it.text)).collect();
        let with = |requests: &[Redacted]| {
            let tasks = [titles(session, state), requests.to_vec()].concat();
            effort(session, state, tasks.iter().map(|task| &**task), self.own_files())
        };
        let last = &requests[requests.len().saturating_sub(1)..];
        Ok(self.efforts.get_or_init(|| Efforts { whole: with(&requests), latest: with(last) }))
    }

    /// Work after nothing but "continue" or "yes" can only be the work that was offered.
    fn took_the_offer(&self, thread: &Session) -> Result<bool> {
        let has_worked = !self.state.files.is_empty() || self.state.check.is_some();
        if self.state.subject.has_task() || !has_worked {
            return Ok(false);
        }
        let offered = self.store.offered_threads(&self.session.id)?;
        Ok(matches!(&offered[..], [only] if *only == thread.id))
    }

    fn own_files(&self) -> BTreeSet<String> {
        files_in(&self.project, &self.state)
    }

    fn files_of(&self, thread: &Session, state: &TranscriptState) -> BTreeSet<String> {
        if thread.remote {
            let summary = thread.summary.text.as_deref().unwrap_or_default();
            return summary::named_files(summary).into_iter().map(String::from).collect();
        }
        if thread.project == self.project.dir || state.files.is_empty() {
            return files_in(&self.project, state);
        }
        files_in(&git::project_of(self.config, thread), state)
    }
}

/// Whether it is in a turn where its process cannot be seen: in a container, or on another computer.
fn may_work_unseen(thread: &Session) -> bool {
    (thread.remote || thread.process.is_some())
        && thread.state != State::Idle
        && !thread.is_stopped_by_error()
        && host::may_be_running(thread, Timestamp::now())
}

/// A thread that went on or was reopened after it was linked to has work that the later session
/// never saw.
fn stopped_by(thread: &Session, state: &TranscriptState, link: &Link) -> bool {
    // The process that made a plan lives on, to carry it out.
    let is_plan = matches!(link.kind, LinkKind::PlanNamesTranscript | LinkKind::SamePlan);
    (is_plan || !is_at_work(thread))
        && thread.prompted_at <= link.at
        && thread.local.reopened_at < Some(link.at)
        && state.last_at.unwrap_or(thread.last_heartbeat) <= link.at + HANDOVER_TIME
}

/// Once it is finished, its own title may be a commit's subject.
fn titles(session: &Session, state: &TranscriptState) -> Vec<Redacted> {
    let subject = &state.subject;
    let titles =
        [session.working_on.text.clone(), subject.request(), subject.typed_task().cloned()];
    titles.into_iter().flatten().collect()
}

fn effort<'a>(
    session: &Session,
    state: &TranscriptState,
    tasks: impl Iterator<Item = &'a str>,
    files: BTreeSet<String>,
) -> Effort {
    let check = state.check.as_ref();
    Effort {
        tasks: BTreeSet::from_iter(tasks).into_iter().map(Task::new).collect(),
        files,
        branch: session.branch.clone(),
        failed_check: check.and_then(|check| check.failed().cloned()),
        passed_check: check.filter(|it| it.passed == Some(true)).map(|it| it.command.clone()),
        is_finished: !session.left_work(),
    }
}

/// The edited files of the project, from its top. An agent's notes and plans lie outside.
fn files_in(project: &Project, state: &TranscriptState) -> BTreeSet<String> {
    let mut files = BTreeSet::new();
    for file in &state.files {
        let path = project.relative(file);
        if Path::new(path).is_relative() {
            files.insert(path.to_owned());
        }
    }
    files
}

fn hand_over(to: &LaterSession, seen: &Session, evidence: Evidence) -> Result<()> {
    let later = &to.session;
    let is_weak = matches!(evidence, Evidence::Task(Relation::Overtook));
    if is_weak && seen.local.stale_by_session {
        return Ok(());
    }
    to.store.write(|store| {
        let Some(mut thread) = store.session(&seen.id)? else { return Ok(()) };
        if thread != *seen || store.session(&later.id)?.is_none() {
            return Ok(()); // One of them was resumed, closed or forgotten meanwhile.
        }
        if is_weak {
            (thread.local.stale, thread.local.stale_by_session) =
                (Some(evidence.sentence(later)), true);
            let project = to.project.or_that_of(&thread.project, &thread.project_key);
            return project.map_or(Ok(()), |it| sessions::save_at_home(store, &it, &thread));
        }
        thread.offer_again();
        let closure = Closure {
            at: Timestamp::now(),
            successor: Some(later.id.clone()),
            because: Some(evidence.sentence(later)),
        };
        pass_title_on(to, &sessions::close(store, thread, closure)?)
    })
}

/// Without a title the later session could never be a thread, and the work would be lost.
fn pass_title_on(to: &LaterSession, thread: &Session) -> Result<()> {
    if let Some(mut later) = to.store.session(&to.session.id)?
        && later.working_on.text.is_none()
    {
        let mut thread = thread.clone();
        // The later session may be open, so it takes the request and never a commit's subject.
        if let Some(state) = to.store.transcript_state(&thread.id)?
            && thread
                .working_on
                .text
                .as_ref()
                .is_some_and(|title| state.subject.has_delivered(title))
        {
            thread.working_on.derive(state.subject.request());
        }
        later.working_on.derive(thread.working_on.text);
        sessions::save(to.store, &to.project, &later)?;
    }
    Ok(())
}
