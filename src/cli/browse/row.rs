//! One entry of the list, and the words for it.

use crate::cli::learnings;
use crate::config::Config;
use crate::continuity::status::LiveSession;
use crate::continuity::threads;
use crate::history::search::Hit;
use crate::model::learning::{Learning, LearningScope, Status};
use crate::model::session::Session;
use crate::model::session::wait::Activity;
use crate::time::Timestamp;

pub enum Row {
    Session(Box<SessionRow>),
    Learning(Box<Learning>),
}

pub struct SessionRow {
    pub session: Session,
    pub state: State,
    pub hit: Option<Hit>,
}

pub enum State {
    /// With what it needs.
    Waiting(String),
    Working,
    Idle,
    Open,
    Stale,
    Closed,
    Over,
}

/// How much a word should stand out.
#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Urgent,
    Open,
    Live,
    Person,
    Plain,
    Quiet,
}

impl State {
    fn of(session: &Session, activity: Option<&Activity>) -> Self {
        match activity {
            Some(Activity::Needs { need, detail }) => Self::Waiting(match detail {
                Some(detail) => format!("{need}: {detail}"),
                None => need.to_string(),
            }),
            Some(Activity::Working) => Self::Working,
            _ if threads::is_open(session) && session.local.stale.is_some() => Self::Stale,
            _ if threads::is_open(session) => Self::Open,
            Some(Activity::Idle) => Self::Idle,
            None if session.closure.is_some() => Self::Closed,
            None => Self::Over,
        }
    }
}

impl Row {
    pub fn of_session(session: Session, live: &[LiveSession], hit: Option<Hit>) -> Self {
        let activity = live.iter().find(|row| row.session.id == session.id).map(|it| &it.activity);
        Self::Session(Box::new(SessionRow { state: State::of(&session, activity), session, hit }))
    }

    pub fn id(&self) -> &str {
        match self {
            Self::Session(row) => row.session.id.as_str(),
            Self::Learning(learning) => learning.id.as_str(),
        }
    }

    pub fn title(&self) -> &str {
        match self {
            Self::Session(row) => row.session.working_on.text.as_deref().unwrap_or("(no task yet)"),
            Self::Learning(learning) => &learning.content,
        }
    }

    pub fn hit(&self) -> Option<&Hit> {
        match self {
            Self::Session(row) => row.hit.as_ref(),
            Self::Learning(_) => None,
        }
    }

    pub fn at(&self) -> Timestamp {
        match self {
            Self::Session(row) => row.session.last_heartbeat,
            Self::Learning(learning) => learning.seen_at,
        }
    }

    pub fn status(&self) -> (&'static str, Tone) {
        match self {
            Self::Session(row) => match row.state {
                State::Waiting(_) => ("needs you", Tone::Urgent),
                State::Working => ("working", Tone::Live),
                State::Idle => ("idle", Tone::Live),
                State::Open => ("open", Tone::Open),
                State::Stale => ("stale", Tone::Quiet),
                State::Closed => ("closed", Tone::Quiet),
                State::Over => {
                    let outcome = row.session.outcome().map(|outcome| outcome.as_str());
                    (outcome.unwrap_or(row.session.state.as_str()), Tone::Quiet)
                }
            },
            Self::Learning(learning) => {
                let tone = match learning.status() {
                    Status::Suggested => Tone::Open,
                    Status::Active if learning.pinned => Tone::Live,
                    Status::Active => Tone::Plain,
                    Status::Retired | Status::Replaced => Tone::Quiet,
                };
                (learnings::status(learning), tone)
            }
        }
    }

    /// The last part of its project's name.
    pub fn project(&self) -> &str {
        match self {
            Self::Session(row) => last_part(row.session.project_key.label()),
            Self::Learning(learning) if learning.scope() == LearningScope::Global => "global",
            Self::Learning(learning) => last_part(learning.project_key.label()),
        }
    }

    /// A session's branch, or a learning's kind.
    pub fn group(&self) -> &str {
        match self {
            Self::Session(row) => row.session.branch.as_deref().unwrap_or_default(),
            Self::Learning(learning) => learning.kind.as_str(),
        }
    }

    /// What the preview is headed with.
    pub fn facts(&self, config: &Config) -> Vec<String> {
        let mut facts = vec![crate::text::short_id(self.id()).to_owned()];
        match self {
            Self::Session(row) => {
                let session = &row.session;
                facts.extend(session.other_person(config).map(str::to_owned));
                facts.extend(session.computer.clone().filter(|name| *name != config.computer));
                facts.extend(session.host.map(|host| host.to_string()));
                facts.extend(session.branch.as_ref().map(ToString::to_string));
            }
            Self::Learning(learning) => {
                facts.extend([learning.kind.to_string(), learnings::standing(learning, config)]);
            }
        }
        facts
    }

    /// What a session waits for, has left, or was closed by: a label and a text.
    pub fn note(&self) -> Option<(&'static str, String)> {
        let Self::Session(row) = self else { return None };
        let session = &row.session;
        match &row.state {
            State::Waiting(need) => Some(("needs", need.clone())),
            State::Open => match session.left() {
                Some(left) => Some(("left", left.to_string())),
                None => Some(("open", session.reason()?)),
            },
            State::Stale => Some(("stale", session.local.stale.as_ref()?.to_string())),
            State::Closed => Some(("closed", session.closure.as_ref()?.explanation())),
            State::Working | State::Idle | State::Over => None,
        }
    }
}

pub fn last_part(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(path)
}
