//! What happened in a session, in terms that hold for every host. All text is already redacted.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::added_lines::AddedLines;
use super::commit::SessionCommit;
use super::output::Output;
use crate::named::named;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

/// The text of an [`Entry::Choice`], from questions and their answers.
pub fn choice(answered: &[(impl AsRef<str>, impl AsRef<str>)]) -> Redacted {
    let mut lines = Vec::new();
    for (question, answer) in answered {
        let answer = Redacted::answer_to(question.as_ref(), answer.as_ref());
        lines.push(format!("Asked: {} Answered: {answer}", question.as_ref()));
    }
    Redacted::new(&lines.join("\n"))
}

/// Opens every message that one agent sends to another.
pub const AGENT_PREFIX: &str = "[orion-hook message from ";

/// Opens the first prompt of a session that was started from a brief. The full id of the brief's
/// session and a `]` follow.
pub const BRIEF_MARK: &str = "[orion-hook brief of ";

/// Opens the model extractor's prompt, so that a nested agent's transcript is never imported.
pub const EXTRACTOR_MARK: &str = "[orion-hook lesson extraction]";

/// One object of a transcript.
#[derive(Debug, Default)]
pub struct Record {
    /// The host's id for it, which a fork's copy shares.
    pub uid: Option<String>,
    pub at: Option<Timestamp>,
    pub session_id: Option<String>,
    pub cwd: Option<String>,
    pub branch: Option<String>,
    /// The URL of its repository's remote.
    pub repository: Option<String>,
    pub entries: Vec<Entry>,
    pub branching: Option<Branching>,
    /// Set in place of `entries` if a subagent wrote it.
    pub delegated: Option<Delegated>,
    /// The id of a subagent that it tells of, whose transcript is found by that id.
    pub started: Option<String>,
    /// In the header of a subagent's transcript, the session that it works for.
    pub parent: Option<String>,
}

/// What a subagent said or did.
#[derive(Debug)]
pub struct Delegated {
    /// The host's id for it. It may be empty in the subagent's own transcript.
    pub agent: String,
    pub entries: Vec<Entry>,
}

/// What a record says about which turns still count.
#[derive(Clone, Debug, PartialEq)]
pub enum Branching {
    /// A turn begins at the place that has this name. A prompt at a place where an earlier turn
    /// began takes that turn back, and all after it.
    Turn(Option<String>),
    /// The turn that began at this place is taken back, and all after it.
    BackTo(String),
    /// So many of the last turns are taken back.
    BackBy(u32),
}

impl Record {
    /// The same as a subagent's, which neither begins a turn nor names the session.
    pub fn of_subagent(self, agent: String) -> Self {
        let Self { at, cwd, entries, started, .. } = self;
        Self { at, cwd, started, delegated: Some(Delegated { agent, entries }), ..Self::default() }
    }

    /// The main agent's or a subagent's.
    pub fn all_entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().chain(self.delegated.iter().flat_map(|delegated| &delegated.entries))
    }

    /// Its other text gave up its secrets when it was redacted.
    pub fn note_secrets(&self) {
        for entry in self.all_entries() {
            if let Entry::Result { result: CallResult::Done { output, .. }, .. } = entry {
                output.note_secrets();
            }
        }
    }

    pub fn is_conversation(&self) -> bool {
        self.entries.iter().any(|entry| {
            !matches!(
                entry,
                Entry::Title(_)
                    | Entry::Renamed(_)
                    | Entry::Tasks(_)
                    | Entry::Synopsis(_)
                    | Entry::Recap(_)
                    | Entry::Summary(_)
                    | Entry::Delegation(_)
                    | Entry::Decided(_)
                    | Entry::PullRequest(_)
            )
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(strum::Display, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Speaker {
    Person,
    /// A script, another agent or the host, in the person's place. Never a source of lessons.
    Script,
    Agent,
    /// A subagent's task, or its final report.
    Subagent,
    Plan,
    /// What the person answered in the host's question tool.
    Choice,
    /// What the host kept of the conversation when it compacted it.
    Summary,
    #[strum(transparent)]
    Other(&'static str),
}

named!(Speaker, "speaker", or Other);

impl Speaker {
    /// Whether it takes turns in the conversation. The others' text is kept only to be found and read.
    pub fn converses(self) -> bool {
        matches!(self, Self::Person | Self::Script | Self::Agent)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    /// Starts a turn.
    Prompt {
        text: Redacted,
        speaker: Speaker,
    },
    /// Typed by the person while the agent worked.
    Aside(Redacted),
    /// The host woke the agent, for instance because a background task ended.
    Wake,
    /// A teammate's message. It is the task of a session that it opens, and else wakes the agent.
    Relayed(Redacted),
    /// A timer's prompt. It is the task of a session that it opens. In another, its turn says
    /// nothing of the work.
    Scheduled(Redacted),
    /// `more_follows` if the host says that a tool call comes next.
    Say {
        text: Redacted,
        more_follows: bool,
    },
    Call {
        id: String,
        action: Action,
    },
    /// At this time a call was allowed or refused. It may be written before the call itself.
    Decided(Option<Timestamp>),
    Result {
        id: String,
        result: CallResult,
    },
    /// The text of a plan that the agent proposes.
    Plan(Redacted),
    /// The person approved the newest plan, other than in the result of a call.
    PlanApproved,
    /// What the person answered to a question that was put with the host's tool.
    Choice(Redacted),
    /// The same from a host that does not repeat the question. It comes before the call's result.
    Answer(Redacted),
    /// A subagent's task or report, as its parent's transcript has it.
    Delegation(Redacted),
    /// What the host kept of the conversation when it compacted it.
    Summary(Redacted),
    Interrupt,
    /// The turn died on an API or host error.
    Failure(Redacted),
    /// The host's own title for the session.
    Title(Redacted),
    /// The name that the person gave the session.
    Renamed(Redacted),
    /// The task list as it is now, from a host whose calls do not show it.
    Tasks(Vec<Task>),
    /// A title that the host wrote for this session or for another.
    Synopsis(Redacted),
    /// The host's own account of where the work stands.
    Recap(Redacted),
    PullRequest(Redacted),
}

impl Entry {
    pub fn may_open_a_session(&self) -> bool {
        matches!(self, Self::Prompt { .. } | Self::Relayed(_) | Self::Scheduled(_))
    }
}

/// What a tool call does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Action {
    Edit {
        paths: Vec<String>,
        /// By path.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        added: BTreeMap<String, AddedLines>,
    },
    Read {
        paths: Vec<String>,
    },
    Run {
        command: Redacted,
    },
    ProposePlan,
    Ask {
        question: Redacted,
        /// Every question of the call, each with its options.
        #[serde(default)]
        in_full: Option<Redacted>,
    },
    SetTasks(Vec<Task>),
    AddTask {
        subject: Redacted,
    },
    UpdateTask {
        id: String,
        open: bool,
    },
    /// Our own MCP tool `brief`.
    FetchBrief {
        id: String,
    },
    #[default]
    Other,
}

impl Action {
    /// Whether hosts commonly put it before the person.
    pub fn often_needs_person(&self) -> bool {
        matches!(self, Self::Edit { .. } | Self::Run { .. } | Self::ProposePlan | Self::Ask { .. })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum CallResult {
    Done {
        /// The id that the host gave to an added task.
        task_id: Option<String>,
        /// What its output ends on, read as a check's.
        shows_pass: Option<bool>,
        /// The start and end of an output that ends on a failure.
        error: Option<Redacted>,
        /// The commits that its output announces.
        commits: Vec<SessionCommit>,
        output: Output,
        /// The host's own diff of the one file that it edited. The call may hold only parts of lines.
        added: Option<AddedLines>,
    },
    Failed {
        /// The start and end of all that it printed.
        error: Redacted,
        error_lines: Option<Redacted>,
        /// A hook, a permission rule or a sandbox stopped it.
        denied: bool,
    },
    /// The person refused or stopped the call, perhaps saying what to do instead.
    Refused { words: Option<Redacted> },
}

impl CallResult {
    pub fn error(&self) -> Option<&Redacted> {
        match self {
            Self::Done { error, .. } => error.as_ref(),
            Self::Failed { error, .. } => Some(error),
            Self::Refused { .. } => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub id: Option<String>,
    pub subject: Redacted,
    pub open: bool,
}
