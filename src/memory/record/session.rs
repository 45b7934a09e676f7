//! A session as it travels.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Text, name, non_empty, project_key, without_nul};
use crate::config::Config;
use crate::model::session::brief::Brief;
use crate::model::session::commit::{SessionCommit, is_hash};
use crate::model::session::verdict::Verdict;
use crate::model::session::{Closure, Field, HostName, Local, Outcome, Session, State};
use crate::store::Store;
use crate::time::{Rfc3339, Timestamp};

#[derive(Serialize, Deserialize)]
pub struct SessionRecord {
    id: String,
    project: String,
    project_key: Option<String>,
    computer: Option<String>,
    person: Option<String>,
    host: Option<HostName>,
    branch: Option<Text>,
    state: State,
    outcome: Option<Outcome>,
    working_on: Option<Text>,
    summary: Option<Text>,
    #[serde(default)]
    stated: Stated,
    verdict: Option<VerdictRecord>,
    #[serde(default)]
    cleared: bool,
    /// No person typed any of its prompts.
    #[serde(default)]
    scripted: bool,
    /// Its host was started by a script, which the transcript may not show.
    #[serde(default)]
    headless: bool,
    #[serde(default)]
    pub remote: bool,
    transcript: Option<PathBuf>,
    started_at: Rfc3339,
    prompted_at: Option<Rfc3339>,
    last_heartbeat: Rfc3339,
    closed_at: Option<Rfc3339>,
    closed_because: Option<Text>,
    superseded_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reopened_at: Option<Rfc3339>,
    #[serde(skip_serializing_if = "Option::is_none")]
    part_of: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    brief: Option<Brief>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    commits: Vec<CommitRecord>,
}

#[derive(Serialize, Deserialize)]
struct CommitRecord {
    hash: String,
    branch: Option<Text>,
}

/// What was given outright.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Stated {
    working_on: bool,
    summary: bool,
    outcome: Option<Outcome>,
}

#[derive(Serialize, Deserialize)]
struct VerdictRecord {
    outcome: Outcome,
    reason: Text,
    left: Option<Text>,
}

impl SessionRecord {
    /// What only an export has, since it means something to this store alone.
    pub const HOME_FIELDS: [&str; 2] = ["remote", "transcript"];

    pub fn of(store: &Store, session: &Session, brief: Option<Brief>) -> Result<Self> {
        let commits = session.commits(&store.transcript_state(&session.id)?.unwrap_or_default());
        let outcome = session.outcome();
        // No `..`, so that a new field does not compile until it is placed here.
        let Session {
            id,
            project,
            project_key,
            computer,
            person,
            host,
            branch,
            remote,
            state,
            working_on,
            summary,
            verdict,
            stated_outcome,
            closure,
            prompted_at,
            started_at,
            last_heartbeat,
            process: _,
            local,
        } = session.clone();
        Ok(Self {
            id: id.to_string(),
            project,
            project_key: Some(project_key.0),
            computer,
            person,
            host,
            branch: branch.map(Text),
            state,
            outcome,
            stated: Stated {
                working_on: working_on.stated,
                summary: summary.stated,
                outcome: stated_outcome,
            },
            working_on: working_on.text.map(Text),
            summary: summary.text.map(Text),
            verdict: verdict.map(|Verdict { outcome, reason, left }| VerdictRecord {
                outcome,
                reason: Text(reason),
                left: left.map(Text),
            }),
            cleared: local.cleared,
            scripted: local.unattended,
            headless: local.scripted,
            remote,
            transcript: local.transcript.filter(|path| path.to_str().is_some()),
            started_at: Rfc3339(started_at),
            prompted_at: (prompted_at != Timestamp::default()).then_some(Rfc3339(prompted_at)),
            last_heartbeat: Rfc3339(last_heartbeat),
            closed_at: closure.as_ref().map(|closure| Rfc3339(closure.at)),
            superseded_by: closure
                .as_ref()
                .and_then(|closure| Some(closure.successor.as_ref()?.to_string())),
            closed_because: closure.and_then(|closure| closure.because).map(Text),
            reopened_at: local.reopened_at.map(Rfc3339),
            part_of: local.part_of.map(|id| id.to_string()),
            brief,
            commits: commits
                .into_iter()
                .map(|SessionCommit { hash, branch }| CommitRecord {
                    hash,
                    branch: branch.map(Text),
                })
                .collect(),
        })
    }

    /// As this person sees it on this computer.
    pub fn open(self, config: &Config) -> Result<(Session, Option<Brief>)> {
        let project = without_nul(&self.project);
        let (computer, person) = (name(self.computer), name(self.person));
        let successor = self.superseded_by.map(|id| id.parse()).transpose()?;
        let because = non_empty(self.closed_because);
        let field = |text, stated: bool| {
            let text = non_empty(text);
            Field { stated: stated && text.is_some(), text }
        };
        let commits = self.commits.into_iter().filter(|commit| is_hash(&commit.hash));
        let mut session = Session {
            id: self.id.parse()?,
            project_key: project_key(self.project_key, &project),
            project,
            remote: self.remote || computer.as_ref().is_some_and(|name| *name != config.computer),
            computer,
            person,
            host: self.host,
            branch: non_empty(self.branch),
            state: self.state,
            working_on: field(self.working_on, self.stated.working_on),
            summary: field(self.summary, self.stated.summary),
            verdict: self.verdict.map(|VerdictRecord { outcome, reason, left }| Verdict {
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
            local: Local {
                transcript: self.transcript,
                cleared: self.cleared,
                reopened_at: self.reopened_at.map(|at| at.0),
                unattended: self.scripted,
                scripted: self.headless,
                part_of: self.part_of.map(|id| id.parse()).transpose()?,
                commits: commits
                    .map(|CommitRecord { hash, branch }| SessionCommit {
                        hash,
                        branch: non_empty(branch),
                    })
                    .collect(),
                ..Local::default()
            },
        };
        session.remote |= config.colleague(&session.person).is_some();
        // It follows from the other fields, unless somebody has written it by hand.
        if self.outcome.is_some() && self.outcome != session.outcome() {
            session.stated_outcome = self.outcome;
        }
        Ok((session, self.brief.map(Brief::cleaned)))
    }
}
