//! The lines of an export. This is a promise to later releases: fields and types may be added,
//! and anything else needs a new version.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Deserializer, Serialize};

use crate::model::learning::prerequisites::Prerequisites;
use crate::model::learning::{Kind, Learning, LearningScope, Origin, Status};
use crate::model::project::ProjectKey;
use crate::model::session::brief::Brief;
use crate::model::session::commit::{SessionCommit, is_hash};
use crate::model::session::entry::Speaker;
use crate::model::session::evidence::{Evidence, EvidenceKind, RunResult};
use crate::model::session::verdict::Verdict;
use crate::model::session::{Closure, Field, HostName, Local, Outcome, Session, SessionId, State};
use crate::store::{StoredTurn, Tombstone};
use crate::text::redact::Redacted;
use crate::time::{Rfc3339, Timestamp};

pub const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum ExportLine {
    #[serde(rename = "orion-hook-export")]
    Header {
        version: u32,
    },
    Forgotten(Tombstone),
    Session(Box<SessionLine>),
    Turn(TurnLine),
    Evidence(EvidenceLine),
    Learning(Box<LearningLine>),
    /// A suggestion or a personal learning. Release 0.1.0 would put it in use for the whole team,
    /// and skips a type that it does not know.
    #[serde(rename = "private_learning")]
    PrivateLearning(Box<LearningLine>),
    /// Added by a later release.
    #[serde(other)]
    Unknown,
}

/// Anyone may have written the file, so its text is redacted as it is read.
#[derive(Serialize)]
struct ExportedText(Redacted);

impl<'de> Deserialize<'de> for ExportedText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Ok(Self(Redacted::new(&text)))
    }
}

fn non_empty(text: Option<ExportedText>) -> Option<Redacted> {
    let ExportedText(text) = text?;
    if text.is_empty() { None } else { Some(text) }
}

fn without_nul(text: &str) -> String {
    text.replace('\0', "")
}

fn project_key(key: Option<String>, project: &str) -> ProjectKey {
    match key {
        Some(key) => ProjectKey(without_nul(&key)).canonical(),
        None => ProjectKey::of_dir(project),
    }
}

#[derive(Serialize, Deserialize)]
pub struct SessionLine {
    id: String,
    project: String,
    project_key: Option<String>,
    computer: Option<String>,
    person: Option<String>,
    host: Option<HostName>,
    branch: Option<ExportedText>,
    state: State,
    outcome: Option<Outcome>,
    working_on: Option<ExportedText>,
    summary: Option<ExportedText>,
    /// Which of `outcome`, `working_on` and `summary` were given outright.
    #[serde(default)]
    stated: StatedFields,
    verdict: Option<ExportedVerdict>,
    #[serde(default)]
    cleared: bool,
    #[serde(default)]
    pub remote: bool,
    transcript: Option<PathBuf>,
    started_at: Rfc3339,
    prompted_at: Option<Rfc3339>,
    last_heartbeat: Rfc3339,
    closed_at: Option<Rfc3339>,
    closed_because: Option<ExportedText>,
    superseded_by: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub brief: Option<Brief>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    commits: Vec<ExportedCommit>,
}

#[derive(Serialize, Deserialize)]
struct ExportedCommit {
    hash: String,
    branch: Option<ExportedText>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StatedFields {
    working_on: bool,
    summary: bool,
    outcome: Option<Outcome>,
}

#[derive(Serialize, Deserialize)]
struct ExportedVerdict {
    outcome: Outcome,
    reason: ExportedText,
    left: Option<ExportedText>,
}

impl From<Session> for SessionLine {
    fn from(session: Session) -> Self {
        let mut commits = Vec::new();
        for SessionCommit { hash, branch } in session.local.commits.iter().cloned() {
            commits.push(ExportedCommit { hash, branch: branch.map(ExportedText) });
        }
        let was_prompted = session.prompted_at != Timestamp::default();
        Self {
            id: session.id.to_string(),
            brief: None,
            commits,
            outcome: session.outcome(),
            project: session.project,
            project_key: Some(session.project_key.0),
            computer: session.computer,
            person: session.person,
            host: session.host,
            branch: session.branch.map(ExportedText),
            state: session.state,
            stated: StatedFields {
                working_on: session.working_on.stated,
                summary: session.summary.stated,
                outcome: session.stated_outcome,
            },
            working_on: session.working_on.text.map(ExportedText),
            summary: session.summary.text.map(ExportedText),
            verdict: session.verdict.map(|Verdict { outcome, reason, left }| ExportedVerdict {
                outcome,
                reason: ExportedText(reason),
                left: left.map(ExportedText),
            }),
            cleared: session.local.cleared,
            remote: session.remote,
            transcript: session.local.transcript.filter(|path| path.to_str().is_some()),
            started_at: Rfc3339(session.started_at),
            prompted_at: if was_prompted { Some(Rfc3339(session.prompted_at)) } else { None },
            last_heartbeat: Rfc3339(session.last_heartbeat),
            closed_at: session.closure.as_ref().map(|closure| Rfc3339(closure.at)),
            closed_because: session
                .closure
                .as_ref()
                .and_then(|closure| closure.because.clone())
                .map(ExportedText),
            superseded_by: session
                .closure
                .and_then(|closure| closure.successor)
                .map(|id| id.to_string()),
        }
    }
}

impl SessionLine {
    /// As the named computer sees it.
    pub fn into_session(self, computer: &str) -> Result<Session> {
        let project = without_nul(&self.project);
        let project_key = project_key(self.project_key, &project);
        let successor = self.superseded_by.map(|id| id.parse()).transpose()?;
        let because = non_empty(self.closed_because);
        let mut session = Session {
            id: self.id.parse()?,
            project,
            project_key,
            remote: self.remote || self.computer.as_ref().is_some_and(|own| own != computer),
            computer: self.computer.as_deref().map(without_nul),
            person: self.person.as_deref().map(without_nul),
            host: self.host,
            branch: non_empty(self.branch),
            state: self.state,
            working_on: Field { text: non_empty(self.working_on), stated: self.stated.working_on },
            summary: Field { text: non_empty(self.summary), stated: self.stated.summary },
            verdict: self.verdict.map(|ExportedVerdict { outcome, reason, left }| Verdict {
                outcome,
                reason: reason.0,
                left: non_empty(left),
            }),
            stated_outcome: self.stated.outcome,
            closure: self.closed_at.map(|at| Closure { at: at.0, successor, because }),
            started_at: self.started_at.0,
            prompted_at: self.prompted_at.map(|at| at.0).unwrap_or_default(),
            last_heartbeat: self.last_heartbeat.0,
            process: None,
            local: Local { transcript: self.transcript, cleared: self.cleared, ..Local::default() },
        };
        for ExportedCommit { hash, branch } in self.commits {
            if is_hash(&hash) {
                session.local.commits.push(SessionCommit { hash, branch: non_empty(branch) });
            }
        }
        // It follows from the other fields, unless somebody has written it by hand.
        if self.outcome.is_some() && self.outcome != session.outcome() {
            session.stated_outcome = self.outcome;
        }
        Ok(session)
    }
}

#[derive(Serialize, Deserialize)]
pub struct TurnLine {
    pub session_id: String,
    line: u32,
    speaker: Speaker,
    uid: Option<String>,
    at: Option<Rfc3339>,
    text: ExportedText,
}

impl TurnLine {
    pub fn new(
        session: &SessionId,
        StoredTurn { line, speaker, uid, at, text }: StoredTurn,
    ) -> Self {
        Self {
            session_id: session.to_string(),
            line,
            speaker,
            uid,
            at: at.map(Rfc3339),
            text: ExportedText(text),
        }
    }

    pub fn into_turn(self) -> StoredTurn {
        let Self { line, speaker, uid, at, text, .. } = self;
        StoredTurn { line: line.max(1), speaker, uid, at: at.map(|at| at.0), text: text.0 }
    }
}

#[derive(Serialize, Deserialize)]
pub struct EvidenceLine {
    pub session_id: String,
    line: u32,
    at: Option<Rfc3339>,
    kind: EvidenceKind,
    text: ExportedText,
    result: Option<RunResult>,
    errors: Option<ExportedText>,
}

impl EvidenceLine {
    pub fn new(session: &SessionId, evidence: Evidence) -> Self {
        Self {
            session_id: session.to_string(),
            line: evidence.line,
            at: evidence.at.map(Rfc3339),
            kind: evidence.kind,
            text: ExportedText(evidence.text),
            result: evidence.result,
            errors: evidence.errors.map(ExportedText),
        }
    }

    pub fn into_evidence(self) -> Evidence {
        const MAX_CHARS: usize = 2000;
        Evidence {
            line: self.line.max(1),
            at: self.at.map(|at| at.0),
            kind: self.kind,
            text: self.text.0.cut(MAX_CHARS),
            result: self.result,
            errors: non_empty(self.errors).map(|errors| errors.cut(MAX_CHARS)),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct LearningLine {
    id: String,
    project: String,
    project_key: Option<String>,
    content: ExportedText,
    context: Option<ExportedText>,
    kind: Kind,
    origin: Origin,
    /// Missing from the exports of a release that put every guess in use.
    status: Option<Status>,
    scope: Option<LearningScope>,
    /// Tells a rejected suggestion from a retired learning.
    #[serde(default)]
    suggested: bool,
    #[serde(default)]
    pinned: bool,
    times_seen: Option<u32>,
    session_id: Option<String>,
    line: Option<u32>,
    #[serde(default)]
    prerequisites: Prerequisites,
    #[serde(default)]
    rating: i32,
    replaced_by: Option<String>,
    created_at: Rfc3339,
    last_seen_at: Option<Rfc3339>,
    updated_at: Option<Rfc3339>,
    /// It was pulled from somebody else's store. Release 0.1.0 did not say.
    pub remote: Option<bool>,
}

impl From<Learning> for LearningLine {
    fn from(learning: Learning) -> Self {
        Self {
            id: learning.id.to_string(),
            status: Some(learning.status()),
            scope: Some(learning.scope()),
            suggested: learning.suggested,
            project: learning.project,
            project_key: Some(learning.project_key.0),
            content: ExportedText(learning.content),
            context: learning.context.map(ExportedText),
            kind: learning.kind,
            origin: learning.origin,
            pinned: learning.pinned,
            times_seen: Some(learning.times_seen),
            session_id: learning.session.map(|id| id.to_string()),
            line: learning.line,
            prerequisites: learning.prerequisites,
            rating: learning.rating,
            replaced_by: learning.replaced_by.map(|id| id.to_string()),
            created_at: Rfc3339(learning.created_at),
            last_seen_at: Some(Rfc3339(learning.seen_at)),
            updated_at: Some(Rfc3339(learning.updated_at)),
            remote: None,
        }
    }
}

impl LearningLine {
    pub fn into_learning(self) -> Result<Learning> {
        anyhow::ensure!(!self.content.0.is_empty(), "the learning's content is empty");
        let project = without_nul(&self.project);
        let project_key = match self.scope {
            Some(LearningScope::Global) => ProjectKey::global(),
            _ => project_key(self.project_key, &project),
        };
        let seen_at = self.last_seen_at.unwrap_or(self.created_at).0;
        let mut learning = Learning {
            id: self.id.parse()?,
            project,
            project_key,
            content: self.content.0,
            context: non_empty(self.context),
            kind: self.kind,
            origin: self.origin,
            suggested: self.suggested || self.status == Some(Status::Suggested),
            pinned: self.pinned,
            times_seen: self.times_seen.unwrap_or(1),
            session: self.session_id.map(|id| id.parse()).transpose()?,
            line: self.line,
            prerequisites: self.prerequisites.cleaned(),
            rating: self.rating,
            replaced_by: self.replaced_by.map(|id| id.parse()).transpose()?,
            created_at: self.created_at.0,
            seen_at,
            updated_at: self.updated_at.map_or(seen_at, |at| at.0),
        };
        if self.status.is_none() {
            learning.judge_again();
        }
        Ok(learning)
    }
}
