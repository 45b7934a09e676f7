//! What can be asked of a computer and what it answers. The relay carries both as they are.

use rmcp::schemars::{self, JsonSchema};
use serde::{Deserialize, Serialize};

use crate::model::session::{Outcome, SessionId, State};
use crate::store::{Notification, NotificationKind};
use crate::text::redact::Redacted;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "tool", rename_all = "snake_case")]
pub enum WorkerRequest {
    ListSessions,
    StartSession(StartParams),
    SendMessage(SendParams),
    GetSessionData(ReadParams),
    StopNotifications(SessionParams),
    EndSession(SessionParams),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StartParams {
    /// On that computer.
    pub project_dir: String,
    /// A few words.
    pub title: String,
    /// The worker's first prompt. It knows nothing of your conversation.
    pub message: String,
    /// Such as "sonnet".
    pub model: Option<String>,
    /// A session whose work it takes over.
    pub continue_from: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SendParams {
    pub session_id: String,
    pub message: String,
    /// true listens again; false does not start to.
    pub listen: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReadParams {
    pub session_id: String,
    /// ISO 8601.
    pub since_timestamp: Option<String>,
    /// 5000 by default.
    pub tail_chars: Option<usize>,
    /// true listens again; false does not start to.
    pub listen: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SessionParams {
    pub session_id: String,
}

/// Each tool fills in its own fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WorkerResponse {
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<SessionId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<State>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub messages: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sessions: Option<Vec<ListedSession>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub computers: Option<Vec<Computer>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notifications: Option<Vec<ListedNotification>>,
}

impl WorkerResponse {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    pub fn about(session: &SessionId, message: impl Into<String>) -> Self {
        Self { session_id: Some(session.clone()), ..Self::new(message) }
    }

    /// The one object that a tool returns.
    pub fn json(result: &anyhow::Result<Self>) -> serde_json::Value {
        #[derive(Serialize)]
        struct WithStatus<'a> {
            status: &'a str,
            #[serde(flatten)]
            answer: &'a WorkerResponse,
        }
        match result {
            Ok(answer) => serde_json::json!(WithStatus { status: "success", answer }),
            Err(error) => {
                let answer = &Self::new(Redacted::new(&format!("{error:#}")).to_string());
                serde_json::json!(WithStatus { status: "error", answer })
            }
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListedSession {
    pub session_id: SessionId,
    pub computer: String,
    pub project_dir: String,
    pub title: Option<Redacted>,
    pub state: State,
    /// Only a worker can be messaged or ended.
    pub worker: bool,
    pub started_at: String,
    pub last_heartbeat: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Computer {
    pub name: String,
    pub last_seen: String,
    pub local: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListedNotification {
    pub computer: String,
    pub session_id: SessionId,
    pub event: NotificationKind,
    pub text: Redacted,
    pub at: String,
}

impl From<Notification> for ListedNotification {
    fn from(Notification { computer, session, event, text, at, .. }: Notification) -> Self {
        Self { computer, session_id: session, event, text, at: at.to_string() }
    }
}
