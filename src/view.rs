//! Sessions and learnings as commands and MCP tools give them in JSON.

use serde::Serialize;

use crate::continuity::brief;
use crate::continuity::status::LiveSession;
use crate::host::resume_command;
use crate::model::learning::guard::Guard;
use crate::model::learning::prerequisites::Prerequisites;
use crate::model::learning::{Kind, Learning, LearningId, LearningScope, Origin, Status};
use crate::model::session::brief::{Brief, FailedCheck, Plan};
use crate::model::session::wait::{Activity, Need};
use crate::model::session::{HostName, Outcome, Session, SessionId, State};
use crate::text::redact::Redacted;

#[derive(Serialize)]
pub struct SessionView {
    pub id: SessionId,
    pub project: String,
    pub computer: Option<String>,
    pub person: Option<String>,
    pub host: Option<HostName>,
    pub branch: Option<Redacted>,
    pub state: State,
    pub outcome: Option<Outcome>,
    pub reason: Option<String>,
    pub working_on: Option<Redacted>,
    pub summary: Option<Redacted>,
    pub left: Option<Redacted>,
    pub started_at: String,
    pub last_heartbeat: String,
    pub resume: Option<String>,
    pub closed_at: Option<String>,
    pub closed_because: Option<String>,
    pub superseded_by: Option<SessionId>,
    pub stale_because: Option<Redacted>,
}

impl SessionView {
    /// `here` is the folder from which the resume command would be run.
    pub fn new(session: &Session, here: &str) -> Self {
        Self {
            id: session.id.clone(),
            project: session.project.clone(),
            computer: session.computer.clone(),
            person: session.person.clone(),
            host: session.host,
            branch: session.branch.clone(),
            state: session.state,
            outcome: session.outcome(),
            reason: session.reason(),
            working_on: session.working_on.text.clone(),
            summary: session.summary.text.clone(),
            left: session.left().cloned(),
            started_at: session.started_at.to_string(),
            last_heartbeat: session.last_heartbeat.to_string(),
            resume: resume_command(session, here),
            closed_at: session.closure.as_ref().map(|closure| closure.at.to_string()),
            closed_because: session.closure.as_ref().map(|closure| closure.explanation()),
            stale_because: session.local.stale.clone(),
            superseded_by: session.closure.as_ref().and_then(|closure| closure.successor.clone()),
        }
    }
}

#[derive(Serialize)]
pub struct StatusView<'a> {
    id: &'a SessionId,
    project: &'a str,
    branch: Option<&'a Redacted>,
    host: Option<HostName>,
    working_on: Option<&'a Redacted>,
    state: State,
    needs: Option<Need>,
    detail: Option<&'a Redacted>,
    since: String,
}

impl<'a> StatusView<'a> {
    pub fn new(live: &'a LiveSession) -> Self {
        let session = &live.session;
        Self {
            id: &session.id,
            project: &session.project,
            branch: session.branch.as_ref(),
            host: session.host,
            working_on: session.working_on.text.as_ref(),
            state: match live.activity {
                Activity::Needs { .. } => State::Waiting,
                Activity::Working => State::Working,
                Activity::Idle => State::Idle,
            },
            needs: live.need(),
            detail: live.detail(),
            since: live.since.to_string(),
        }
    }
}

#[derive(Serialize)]
pub struct FoundSessionView<'a> {
    #[serde(flatten)]
    pub session: SessionView,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub found_because: Option<&'a str>,
}

#[derive(Serialize)]
pub struct BriefView<'a> {
    #[serde(flatten)]
    session: SessionView,
    text: String,
    task: Option<&'a Redacted>,
    requests: Vec<&'a Redacted>,
    plan: &'a Option<Plan>,
    open_tasks: &'a [Redacted],
    files: &'a [Redacted],
    commits: &'a [Redacted],
    commit_hashes: &'a [Redacted],
    pull_request: &'a Option<Redacted>,
    failing_checks: &'a [FailedCheck],
    question: &'a Option<Redacted>,
    last_answer: Option<&'a Redacted>,
    commits_since: &'a [Redacted],
    reached_default_branch: Option<bool>,
}

impl<'a> BriefView<'a> {
    pub fn new(session: &'a Session, parts: &'a Brief, here: &str) -> Self {
        Self {
            session: SessionView::new(session, here),
            text: brief::render(session, parts),
            task: parts.task().or(session.working_on.text.as_ref()),
            requests: parts.requests.iter().map(|request| &request.text).collect(),
            plan: &parts.plan,
            open_tasks: &parts.open_tasks,
            files: &parts.files,
            commits: &parts.commits,
            commit_hashes: &parts.commit_hashes,
            pull_request: &parts.pull_request,
            failing_checks: &parts.failing_checks,
            question: &parts.question,
            commits_since: &parts.since.commits,
            reached_default_branch: parts.since.reached,
            last_answer: parts.last_answer.as_ref().or(parts.previous_answer.as_ref()),
        }
    }
}

#[derive(Serialize)]
pub struct LearningView<'a> {
    id: &'a LearningId,
    project: &'a str,
    person: &'a Option<String>,
    content: &'a Redacted,
    context: &'a Option<Redacted>,
    kind: Kind,
    origin: Origin,
    status: Status,
    scope: LearningScope,
    pinned: bool,
    guards: &'a [Guard],
    times_seen: u32,
    source: Option<SourceLine<'a>>,
    prerequisites: &'a Prerequisites,
    rating: i32,
    active: bool,
    replaced_by: &'a Option<LearningId>,
    created_at: String,
    last_seen_at: String,
}

#[derive(Serialize)]
struct SourceLine<'a> {
    session_id: &'a SessionId,
    line: u32,
}

impl<'a> From<&'a Learning> for LearningView<'a> {
    fn from(learning: &'a Learning) -> Self {
        let source = match (&learning.session, learning.line) {
            (Some(session_id), Some(line)) => Some(SourceLine { session_id, line }),
            _ => None,
        };
        Self {
            id: &learning.id,
            project: &learning.project,
            person: &learning.person,
            content: &learning.content,
            context: &learning.context,
            kind: learning.kind,
            origin: learning.origin,
            status: learning.status(),
            scope: learning.scope(),
            pinned: learning.pinned,
            guards: &learning.guards.list,
            times_seen: learning.times_seen,
            source,
            prerequisites: &learning.prerequisites,
            rating: learning.rating,
            active: learning.is_active(),
            replaced_by: &learning.replaced_by,
            created_at: learning.created_at.to_string(),
            last_seen_at: learning.seen_at.to_string(),
        }
    }
}
