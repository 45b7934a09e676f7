//! What the person did, by local day and branch.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;

use crate::config::Config;
use crate::git::command::Git;
use crate::git::{self, history};
use crate::log;
use crate::model::session::commit::SessionCommit;
use crate::model::session::evidence::{Evidence, EvidenceKind};
use crate::model::session::shell::CommandLine;
use crate::model::session::transcript_state::TranscriptState;
use crate::model::session::{Session, summary};
use crate::store::{Scope, Store};
use crate::text::redact::Redacted;
use crate::time::{Timestamp, as_rfc3339};

/// How far back the last working day is looked for.
const MAX_DAYS_OFF: u64 = 7;
const GIT_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_SUBJECT: usize = 100;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Heading {
    pub day: NaiveDate,
    pub project: String,
    pub branch: Option<String>,
}

/// Oldest first.
#[derive(Default)]
pub struct Work {
    pub sessions: Vec<Session>,
    pub commits: Vec<MadeCommit>,
    /// Their addresses.
    pub pull_requests: Vec<String>,
}

#[derive(Serialize)]
pub struct MadeCommit {
    /// None if git printed none, and no hook saw it.
    pub hash: Option<String>,
    pub subject: Redacted,
    #[serde(serialize_with = "as_rfc3339")]
    at: Timestamp,
    #[serde(skip)]
    branch: Option<Redacted>,
}

pub type Recap = BTreeMap<Heading, Work>;

/// Today, and the last day before it on which anything was done: on a Monday, that is Friday.
pub fn since_last_working_day(store: &Store, config: &Config, scope: &Scope) -> Result<Recap> {
    let start = Timestamp::start_of_local_day(MAX_DAYS_OFF).unwrap_or_default();
    let mut recap = since(store, config, scope, start)?;
    let today = Timestamp::now().local_day();
    if let Some(first) = recap.keys().map(|heading| heading.day).rfind(|day| *day < today) {
        recap.retain(|heading, _| heading.day >= first);
    }
    Ok(recap)
}

pub fn since(store: &Store, config: &Config, scope: &Scope, start: Timestamp) -> Result<Recap> {
    let mut recap = Recap::new();
    for session in store.sessions(scope, start)?.iter().rev() {
        if !session.is_own(config) || session.working_on.text.is_none() {
            continue;
        }
        let state = store.transcript_state(&session.id)?.unwrap_or_default();
        let evidence = store.evidence(&session.id, 0, u32::MAX)?;
        let commits = commits(store, config, session, &state, &evidence)?;
        // A script's run that changed nothing is nobody's work.
        if session.local.unattended && commits.is_empty() && state.files.is_empty() {
            continue;
        }
        let project = git::project_of(config, session).key.label().to_owned();
        let heading = |day, branch: &Option<Redacted>| Heading {
            day,
            project: project.clone(),
            branch: branch.as_ref().map(Redacted::to_string),
        };
        let days = active_days(store, session, &evidence, start)?;
        for day in &days {
            recap.entry(heading(*day, &session.branch)).or_default().sessions.push(session.clone());
        }
        // Of another computer's session, only the summary is here.
        let told = session.summary.text.as_deref().and_then(summary::pull_request);
        if let Some(address) = state.pull_request.as_deref().or(told)
            && let Some(day) = pull_request_day(&evidence, &days)
        {
            let work = recap.entry(heading(day, &session.branch)).or_default();
            work.pull_requests.retain(|known| known != address);
            work.pull_requests.push(address.to_owned());
        }
        for commit in commits.into_iter().filter(|commit| commit.at >= start) {
            let work = recap.entry(heading(commit.at.local_day(), &commit.branch)).or_default();
            // An amended commit repeats its subject.
            work.commits.retain(|known| known.subject != commit.subject);
            work.commits.push(commit);
            work.commits.sort_by_key(|commit| commit.at);
        }
    }
    Ok(recap)
}

/// The day on which it was opened, if that is among the days. Else the last of them.
fn pull_request_day(evidence: &[Evidence], days: &BTreeSet<NaiveDate>) -> Option<NaiveDate> {
    let opening = evidence.iter().rfind(|row| {
        row.kind == EvidenceKind::Command && CommandLine::parse(&row.text).opens_pull_request()
    });
    let day = opening.and_then(|row| row.at).map(Timestamp::local_day);
    day.filter(|day| days.contains(day)).or(days.last().copied())
}

/// A window that only stood open over a day was not worked in.
fn active_days(
    store: &Store,
    session: &Session,
    evidence: &[Evidence],
    start: Timestamp,
) -> Result<BTreeSet<NaiveDate>> {
    let mut times: Vec<Timestamp> = evidence.iter().filter_map(|row| row.at).collect();
    times.extend(store.turns(&session.id, 0, u32::MAX)?.iter().filter_map(|turn| turn.at));
    if times.is_empty() {
        times.push(session.last_heartbeat);
    }
    Ok(times.into_iter().filter(|at| *at >= start).map(Timestamp::local_day).collect())
}

/// Git tells of those that it still has. The transcript tells of the rest.
fn commits(
    store: &Store,
    config: &Config,
    session: &Session,
    state: &TranscriptState,
    evidence: &[Evidence],
) -> Result<Vec<MadeCommit>> {
    let mut commits =
        known_to_git(config, session, &session.commits(state)).unwrap_or_else(|error| {
            log::warn(error);
            Vec::new()
        });
    let mut subjects = state.commits.clone();
    if subjects.is_empty()
        && let Some(brief) = store.brief(&session.id)?
    {
        subjects.extend(brief.commits.into_iter().rev());
    }
    let each_printed_a_hash = subjects.len() == state.commit_hashes.len();
    for (index, subject) in subjects.into_iter().enumerate() {
        let start = subject.trim_end_matches('…');
        if start.is_empty() || commits.iter().any(|known| known.subject.starts_with(start)) {
            continue;
        }
        let run = evidence.iter().rfind(|row| {
            row.kind == EvidenceKind::Command
                && row.text.contains("commit")
                && row.text.contains(start)
        });
        let printed = if each_printed_a_hash { state.commit_hashes.get(index) } else { None };
        commits.push(MadeCommit {
            hash: printed.map(|commit| commit.short_hash().to_owned()),
            at: run.and_then(|run| run.at).or(state.last_at).unwrap_or(session.last_heartbeat),
            branch: printed.and_then(|commit| commit.branch.clone()).or(session.branch.clone()),
            subject,
        });
    }
    Ok(commits)
}

fn known_to_git(
    config: &Config,
    session: &Session,
    made: &[SessionCommit],
) -> Result<Vec<MadeCommit>> {
    let project = git::project_of(config, session);
    if made.is_empty() || project.git_dir.is_none() {
        return Ok(Vec::new());
    }
    let git = Git::new(&project.root, Instant::now() + GIT_TIMEOUT)?;
    let hashes: Vec<&str> = made.iter().map(|commit| commit.hash.as_str()).collect();
    let mut commits = Vec::new();
    for commit in history::describe(&git, &hashes)? {
        if let Some(own) = made.iter().find(|own| commit.hash.starts_with(&own.hash)) {
            commits.push(MadeCommit {
                hash: Some(own.short_hash().to_owned()),
                subject: Redacted::new(commit.subject()).line(MAX_SUBJECT),
                at: commit.committed_at,
                branch: own.branch.clone().or(session.branch.clone()),
            });
        }
    }
    Ok(commits)
}
