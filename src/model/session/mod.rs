//! What a session is, and how updates from hooks and evidence from transcripts change it. No I/O.

pub mod added_lines;
pub mod asked;
pub mod brief;
pub mod checks;
mod closure;
pub mod commit;
pub mod cuts;
pub mod entry;
pub mod error_signature;
pub mod evidence;
pub mod fix;
mod host_name;
pub mod output;
pub mod passage;
pub mod pending_turn;
pub mod request;
pub mod review;
pub mod rewind;
pub mod same_task;
pub mod shell;
pub mod stretch;
pub mod subagent;
pub mod succession;
pub mod summary;
pub mod title;
pub mod topic;
pub mod transcript_state;
pub mod update;
pub mod verdict;
pub mod wait;

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::ensure;
use serde::{Deserialize, Serialize};

use crate::config::{Config, ModelExtractor};
use crate::model::project::{CheckoutId, Project, ProjectKey};
use crate::named::named;
use crate::platform::process::Process;
use crate::text::redact::Redacted;
use crate::time::Timestamp;
pub use closure::Closure;
use commit::SessionCommit;
pub use host_name::HostName;
use pending_turn::PendingTurn;
use review::{Ending, ModelReview, TurnId};
use transcript_state::TranscriptState;
use verdict::Verdict;
use wait::Wait;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SessionId(String);

impl SessionId {
    const MAX_BYTES: usize = 256;

    pub fn random() -> Self {
        Self(uuid::Uuid::new_v4().to_string())
    }

    /// The id of the session that holds the turns which this one spent in another project.
    pub fn part_in(&self, project: &Project) -> Self {
        let folder = project.git_dir.as_ref().unwrap_or(&project.root);
        let name = format!("{self}\n{}", folder.display());
        Self(uuid::Uuid::new_v5(&uuid::Uuid::NAMESPACE_OID, name.as_bytes()).to_string())
    }

    /// None for an id that would lead out of a folder.
    pub fn as_file_name(&self) -> Option<&str> {
        if self.0.starts_with('.') || self.0.contains(['/', '\\', ':']) {
            None
        } else {
            Some(&self.0)
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        crate::text::short_id(&self.0)
    }
}

impl FromStr for SessionId {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        ensure!(
            !text.trim().is_empty()
                && text.len() <= Self::MAX_BYTES
                && !text.contains(char::is_control),
            "a session id takes 1 to {} bytes and no control character",
            Self::MAX_BYTES
        );
        Ok(Self(text.into()))
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(strum::Display, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Completed,
    Abandoned,
    Error,
    Handoff,
    #[strum(transparent)]
    Other(&'static str),
}

named!(Outcome, "outcome", or Other);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(strum::Display, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum State {
    Working,
    Waiting,
    Idle,
    Ended,
    #[strum(transparent)]
    Other(&'static str),
}

named!(State, "state", or Other);

/// A value that is derived from the transcript until a payload or a person states it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Field {
    pub text: Option<Redacted>,
    pub stated: bool,
}

impl Field {
    pub fn state(&mut self, text: Option<Redacted>) {
        if text.is_some() {
            *self = Self { text, stated: true };
        }
    }

    pub fn derive(&mut self, text: Option<Redacted>) {
        if text.is_some() && !self.stated {
            self.text = text;
        }
    }
}

/// What only the session's own computer knows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Local {
    pub transcript: Option<PathBuf>,
    #[serde(rename = "live")]
    pub pending: PendingTurn,
    /// When the newest applied update was made, so that an older, spooled one cannot undo it.
    #[serde(rename = "reported_at")]
    pub updated_at: Timestamp,
    /// The dialog that it showed, until a hook tells that it has gone on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wait: Option<Wait>,
    /// When a hook told that its newest turn is over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_ended_at: Option<Timestamp>,
    /// It ended with `/clear`.
    pub cleared: bool,
    /// A script gives its prompts, which not every host's transcript shows.
    pub scripted: bool,
    /// Its transcript has prompts, and no person typed any of them.
    pub unattended: bool,
    /// The session that its host ran before a `/clear`, under whose name it goes on listening.
    pub listens_as: Option<SessionId>,
    /// The extractor that its hooks were configured with, secrets removed.
    pub extractor: Option<ModelExtractor>,
    /// A weak sign that the work has moved on, as a sentence. Such a thread is listed and counted,
    /// but not offered.
    pub stale: Option<Redacted>,
    /// A later session gave that sign, so git does not take it back.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stale_by_session: bool,
    /// When its thread was last opened again. No evidence from before counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reopened_at: Option<Timestamp>,
    /// The commits that its hooks saw being made, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commits: Vec<SessionCommit>,
    /// Where the default branch stood at its last turn. No commit up to there is news to it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub default_tips: Vec<String>,
    /// Set while git has closed it. Anything that it does after this time opens it again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merged_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<ModelReview>,
    /// Where it ran, so that it follows that checkout and no other to a new remote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkout: Option<CheckoutId>,
    /// The host's session, which began in another project and then moved to this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part_of: Option<SessionId>,
    /// The top of its work tree, as `import` found it after that was removed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work_tree: Option<PathBuf>,
    /// It ran outside git, and all its edits are in this repository. It is a thread there too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edits_in: Option<ProjectKey>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Session {
    pub id: SessionId,
    /// The folder as it was given.
    pub project: String,
    pub project_key: ProjectKey,
    pub computer: Option<String>,
    /// Whose it is. None if another program or an earlier release wrote it elsewhere.
    pub person: Option<String>,
    pub host: Option<HostName>,
    pub branch: Option<Redacted>,
    /// Another computer or program owns the row.
    pub remote: bool,
    pub state: State,
    pub working_on: Field,
    pub summary: Field,
    /// How it would end if it ended now; none without evidence.
    pub verdict: Option<Verdict>,
    pub stated_outcome: Option<Outcome>,
    pub closure: Option<Closure>,
    /// When it last got a prompt, which voids any closure from before, on whichever computer.
    pub prompted_at: Timestamp,
    pub started_at: Timestamp,
    pub last_heartbeat: Timestamp,
    /// The host's process on this computer.
    pub process: Option<Process>,
    pub local: Local,
}

impl Session {
    pub fn new(
        id: SessionId,
        host: HostName,
        project: &Project,
        computer: &str,
        at: Timestamp,
    ) -> Self {
        Self {
            id,
            project: project.dir.clone(),
            project_key: project.key.clone(),
            computer: Some(computer.to_owned()),
            person: None,
            host: Some(host),
            branch: None,
            remote: false,
            state: State::Idle,
            working_on: Field::default(),
            summary: Field::default(),
            verdict: None,
            stated_outcome: None,
            closure: None,
            prompted_at: Timestamp::default(),
            started_at: at,
            last_heartbeat: at,
            process: None,
            local: Local { checkout: project.checkout.clone(), ..Local::default() },
        }
    }

    /// Whether this is the project that it ran in, and not only one at the same path.
    pub fn ran_in(&self, project: &Project) -> bool {
        if project.has_key(&self.project_key) {
            return true;
        }
        match &self.local.checkout {
            Some(checkout) => project.checkout.as_ref() == Some(checkout),
            None => project.keys().contains(&self.project_key),
        }
    }

    /// None until the session has ended.
    pub fn outcome(&self) -> Option<Outcome> {
        if self.state != State::Ended {
            return None;
        }
        if self.stated_outcome.is_some() {
            return self.stated_outcome;
        }
        match self.judged_outcome() {
            Some(Outcome::Abandoned) if self.local.cleared => Some(Outcome::Handoff),
            Some(outcome) => Some(outcome),
            None => Some(Outcome::Completed),
        }
    }

    fn judged_outcome(&self) -> Option<Outcome> {
        Some(self.verdict.as_ref()?.outcome)
    }

    /// Why it counts as finished or not, for a person.
    pub fn reason(&self) -> Option<String> {
        if let Some(stated) = self.stated_outcome
            && self.judged_outcome() != Some(stated)
        {
            return Some(format!("its outcome was stated as {stated}"));
        }
        let reason = &self.verdict.as_ref()?.reason;
        if self.outcome() == Some(Outcome::Handoff) && self.local.cleared {
            return Some(format!("cleared with work unfinished: {reason}"));
        }
        Some(reason.to_string())
    }

    /// What remains to be done, if it is unfinished and that is known.
    pub fn left(&self) -> Option<&Redacted> {
        if self.stated_outcome == Some(Outcome::Completed) {
            return None;
        }
        self.verdict.as_ref()?.left.as_ref()
    }

    /// When it last did or was asked something. The window may have been closed much later.
    pub fn stopped_at(&self, state: &TranscriptState) -> Timestamp {
        match state.last_at {
            Some(last) if self.state != State::Working && !self.remote => {
                last.max(self.prompted_at).min(self.last_heartbeat)
            }
            _ => self.last_heartbeat,
        }
    }

    /// Whether a script, or its host, gave all of its prompts.
    pub fn is_scripted(&self) -> bool {
        self.local.unattended || self.local.scripted
    }

    /// Whether its host runs it for itself, and no person sees it.
    pub fn is_hosts_helper(&self) -> bool {
        self.is_scripted() && self.local.transcript.is_none()
    }

    /// The id by which its host knows it.
    pub fn host_id(&self) -> &SessionId {
        self.local.part_of.as_ref().unwrap_or(&self.id)
    }

    /// Drops what was derived from turns that have been taken back.
    pub fn forget_derived(&mut self) {
        for field in [&mut self.working_on, &mut self.summary] {
            if !field.stated {
                field.text = None;
            }
        }
        self.verdict = None;
        self.local.review = None;
    }

    pub fn listener_name(&self) -> &SessionId {
        self.local.listens_as.as_ref().unwrap_or(self.host_id())
    }

    /// Whether it is the configured person's. One that names nobody is theirs if it ran here.
    pub fn is_own(&self, config: &Config) -> bool {
        match &self.person {
            Some(_) => self.other_person(config).is_none(),
            None => !self.remote || self.computer.as_ref() == Some(&config.computer),
        }
    }

    /// The person's name, if it is known to be somebody else's.
    pub fn other_person(&self, config: &Config) -> Option<&str> {
        self.person.as_deref().filter(|name| !config.names.present.contains(&name.to_lowercase()))
    }

    /// Whether it is an open thread, unless it turns out to be alive.
    pub fn has_open_work(&self) -> bool {
        self.closure.is_none() && self.left_work()
    }

    /// Whether it is a thread, open or closed.
    pub fn left_work(&self) -> bool {
        let expected = self.outcome().or(self.stated_outcome).or(self.judged_outcome());
        self.working_on.text.is_some() && expected != Some(Outcome::Completed)
    }

    /// Takes on what the transcript shows, with the part of the turn that only hooks have told of.
    pub fn refresh_from(&mut self, state: &TranscriptState, project: &Project) {
        self.local.unattended = state.lineage.is_some() && !state.attended;
        let state = self.local.pending.overlay(state, self.working_on.text.as_ref());
        let review = self.local.review.as_ref();
        let ending =
            review.and_then(|review| review.ending_of(&TurnId::of(&state, self.prompted_at)));
        if let Some(verdict) = verdict::judge(&state, ending) {
            if !self.summary.stated {
                self.summary.text = summary::summarize(&state, &verdict, project);
            }
            self.verdict = Some(verdict);
        }
        self.retitle(&state);
    }

    /// Titles it by its request or by its work, as its outcome demands.
    pub fn retitle(&mut self, state: &TranscriptState) {
        let (subject, present) = (&state.subject, self.working_on.text.as_ref());
        let is_finished = self.stated_outcome.or(self.judged_outcome()) == Some(Outcome::Completed);
        let mut title = subject.request();
        if is_finished && !present.is_some_and(|title| subject.has_borrowed(title)) {
            title = subject.work().map(|work| title::with_clue(work, state));
        } else if title.is_none() && present.is_some_and(|title| subject.has_delivered(title)) {
            title = Some(state.turn.request.line(title::MAX_TITLE));
        } else if !state.files.is_empty() {
            title = title.map(|request| title::with_clue(request, state));
        }
        if let Some(review) = &self.local.review {
            title = review.title_at(&TurnId::of(state, self.prompted_at), state).or(title);
        }
        self.working_on.derive(title);
    }

    pub fn latest_turn(&self, state: &TranscriptState) -> TurnId {
        let state = self.local.pending.overlay(state, self.working_on.text.as_ref());
        TurnId::of(&state, self.prompted_at)
    }

    /// Takes on the model's opinion of a turn, unless the session has moved on since.
    pub fn take_review(
        &mut self,
        turn: TurnId,
        ending: Ending,
        state: &TranscriptState,
        project: &Project,
    ) {
        if self.remote || self.latest_turn(state) != turn {
            return;
        }
        self.local.review = Some(ModelReview::new(turn, ending, state));
        self.refresh_from(state, project);
    }

    /// Widens its span to the transcript's. The branch counts only where no hook has told it.
    pub fn take_times(&mut self, state: &TranscriptState, now: Timestamp) {
        if let Some(first) = state.first_at {
            self.started_at = self.started_at.min(first);
        }
        if let Some(last) = state.last_at {
            self.reopen_if_active(last.min(now));
            self.last_heartbeat = self.last_heartbeat.max(last.min(now));
        }
        if self.branch.is_none() || self.local.updated_at == Timestamp::default() {
            self.branch = state.branch.clone().or(self.branch.take());
        }
    }
}
