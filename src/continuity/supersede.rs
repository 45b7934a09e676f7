//! Closes the threads that a session has taken up. Closing one wrongly hides work, so it takes
//! evidence: a shared file or a few shared words are none.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::threads::is_at_work;
use crate::config::Config;
use crate::git::{self, refs::Refs};
use crate::memory::{self, Admitted, sessions};
use crate::model::project::Project;
use crate::model::session::succession::{self, Link, LinkKind};
use crate::model::session::transcript_state::TranscriptState;
use crate::model::session::{Closure, Session, SessionId};
use crate::store::Store;
use crate::text::redact::Redacted;
use crate::time::{DAY, Timestamp};

const MAX_THREADS: usize = 30;
const MAX_AGE_DAYS: u32 = 60;
/// A host may write a session's last lines just after the first line of the one that follows it.
const HANDOVER_TIME: Duration = Duration::from_secs(5);

/// Why a later session supersedes a thread.
#[derive(Clone, Copy)]
enum Evidence {
    Fork,
    Link(LinkKind),
    SameBranch,
    SameTaskEdited,
    SameTaskCompleted,
    TookTheOffer,
}

impl Evidence {
    fn sentence(self, later: &Session) -> Redacted {
        let deed = match self {
            Self::Fork => "is a fork of it, and went further".into(),
            Self::Link(LinkKind::StartedFromBrief) => "was started from its brief".into(),
            Self::Link(LinkKind::PlanNamesTranscript | LinkKind::SamePlan) => {
                "was started to carry out its plan".into()
            }
            Self::Link(LinkKind::FetchedBrief | LinkKind::FetchedAmongOthers) => {
                "fetched its brief, and then edited files".into()
            }
            Self::SameBranch => {
                format!("went on editing on its branch {}", later.branch.as_deref().unwrap_or(""))
            }
            Self::SameTaskEdited => "was given the same task, and edited files for it".into(),
            Self::SameTaskCompleted => "completed the same task".into(),
            Self::TookTheOffer => "was offered this thread alone, and went on with it".into(),
        };
        Redacted::assembled(format!("Session {} {deed}.", later.id.short()))
    }
}

/// Safe to repeat, so it need not share a transaction with the read that it follows.
pub fn supersede(store: &Store, config: &Config, id: &SessionId) -> Result<()> {
    let Some(session) = store.session(id)? else { return Ok(()) };
    if session.remote {
        return Ok(());
    }
    let Some(project) = Admitted::of_session(config, &session) else { return Ok(()) };
    let state = store.transcript_state(id)?.unwrap_or_default();
    let later = LaterSession { store, config, project, session, state };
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
        if thread.has_open_work() && self.stopped_by(&thread, link)? {
            return hand_over(self, &thread, Evidence::Link(link.kind));
        }
        if self.session.working_on.text.is_none() {
            self.store.write(|_| pass_title_on(self, &thread))?;
        }
        Ok(())
    }

    fn evidence_for(&self, thread: &Session) -> Result<Option<Evidence>> {
        for link in &self.state.links.found {
            if self.leads_to(link, thread)? && self.stopped_by(thread, link)? {
                return Ok(Some(Evidence::Link(link.kind)));
            }
        }
        if is_at_work(thread) {
            return Ok(None);
        }
        // Only a fork, which starts with copied lines, can begin before the thread stopped.
        let start = self.session.started_at;
        if thread.last_heartbeat > start || thread.started_at == start {
            return Ok(if self.is_fork_of(thread)? { Some(Evidence::Fork) } else { None });
        }
        if !thread.is_own(self.config) || !self.session.is_own(self.config) {
            return Ok(None);
        }
        self.same_work(thread)
    }

    fn leads_to(&self, link: &Link, thread: &Session) -> Result<bool> {
        let is_named = thread.id.as_str().starts_with(&link.target);
        Ok(match link.kind {
            LinkKind::StartedFromBrief => false, // Followed already.
            LinkKind::PlanNamesTranscript | LinkKind::FetchedBrief => is_named,
            LinkKind::FetchedAmongOthers => {
                is_named && !self.files_of(thread)?.is_disjoint(&self.own_files())
            }
            LinkKind::SamePlan => {
                let theirs = self.store.transcript_state(&thread.id)?.unwrap_or_default();
                theirs.stopped_at_a_plan()
                    && succession::plan_key(&theirs.turn.answer).as_ref() == Some(&link.target)
            }
        })
    }

    /// A thread that went on after it was linked to has work that the later session never saw.
    fn stopped_by(&self, thread: &Session, link: &Link) -> Result<bool> {
        // The process that made a plan lives on, to carry it out.
        let is_plan = matches!(link.kind, LinkKind::PlanNamesTranscript | LinkKind::SamePlan);
        if !is_plan && is_at_work(thread) {
            return Ok(false);
        }
        let theirs = self.store.transcript_state(&thread.id)?.unwrap_or_default();
        let last_line_at = theirs.last_at.unwrap_or(thread.last_heartbeat);
        Ok(thread.prompted_at <= link.at && last_line_at <= link.at + HANDOVER_TIME)
    }

    fn is_fork_of(&self, thread: &Session) -> Result<bool> {
        if self.state.lineage.is_none() {
            return Ok(false);
        }
        let Some(theirs) = self.store.transcript_state(&thread.id)? else { return Ok(false) };
        Ok(theirs.lineage == self.state.lineage
            && self.store.goes_beyond(&self.session.id, &thread.id)?)
    }

    /// Whether the thread's own person went on with its work, after it had stopped.
    fn same_work(&self, thread: &Session) -> Result<Option<Evidence>> {
        let files = self.own_files();
        let same_branch = thread.branch == self.session.branch;
        if same_branch && !files.is_empty() && self.is_on_a_feature_branch() {
            return Ok(Some(Evidence::SameBranch));
        }
        if self.took_the_offer(thread)? {
            return Ok(Some(Evidence::TookTheOffer));
        }
        let Some(theirs) = &thread.working_on.text else { return Ok(None) };
        // Once it is finished, its title may be a commit's subject.
        let ours = [self.session.working_on.text.clone(), self.state.subject.request()];
        let ours = || ours.iter().flatten();
        // "Address the review comments" is other work on another branch.
        let is_completed = !self.session.has_open_work() && self.session.closure.is_none();
        if same_branch
            && is_completed
            && ours().any(|ours| ours.to_lowercase() == theirs.to_lowercase())
        {
            return Ok(Some(Evidence::SameTaskCompleted));
        }
        if !files.is_empty() && ours().any(|ours| succession::repeats_task(ours, theirs)) {
            let their_files = self.files_of(thread)?;
            if !their_files.is_disjoint(&files) || (their_files.is_empty() && same_branch) {
                return Ok(Some(Evidence::SameTaskEdited));
            }
        }
        Ok(None)
    }

    fn is_on_a_feature_branch(&self) -> bool {
        let Some(branch) = &self.session.branch else { return false };
        if matches!(&**branch, "main" | "master" | "trunk" | "develop" | "dev") {
            return false;
        }
        match Refs::of(&self.project).and_then(|refs| refs.default_branch()) {
            Some(default) => default.name != **branch,
            None => true,
        }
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

    fn files_of(&self, thread: &Session) -> Result<BTreeSet<String>> {
        let state = self.store.transcript_state(&thread.id)?.unwrap_or_default();
        if thread.project == self.project.dir {
            return Ok(files_in(&self.project, &state));
        }
        Ok(files_in(&git::project_at(self.config, &thread.project), &state))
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
    to.store.write(|store| {
        let Some(thread) = store.session(&seen.id)? else { return Ok(()) };
        if thread != *seen || store.session(&later.id)?.is_none() {
            return Ok(()); // One of them was resumed, closed or forgotten meanwhile.
        }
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
