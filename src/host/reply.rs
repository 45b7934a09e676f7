//! What a hook prints, in the dialect of whoever called it.

use serde_json::{Map, Value, json};

use crate::model::session::{HostName, Session, SessionId};

#[derive(Clone, Debug)]
pub struct Dialect {
    pub host: HostName,
    /// The host's name for the event.
    pub event: String,
}

#[derive(Debug, Default)]
pub struct Reply {
    /// What was done, for Orion's runner.
    pub message: String,
    /// For the model.
    pub context: Option<String>,
    /// One line for the person.
    pub notice: Option<String>,
    pub registered: Option<SessionId>,
    /// Set by the briefing: the first open thread, if there is one.
    pub continuation: Option<Option<Box<Session>>>,
    pub error: Option<String>,
}

impl Reply {
    pub fn saying(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    /// None if nothing is to be printed. `is_lifecycle` holds for the start, stop and end hooks.
    pub fn render(&self, dialect: &Dialect, is_lifecycle: bool) -> Option<String> {
        let event = dialect.event.as_str();
        if dialect.host == HostName::Orion {
            return Some(Value::Object(self.orion_keys(self.context.as_deref())).to_string());
        }
        // On Stop, context would make the model take another turn; on SessionEnd it is an error.
        let takes_context = matches!(
            event,
            "SessionStart" | "UserPromptSubmit" | "PreToolUse" | "BeforeAgent" | "AfterTool"
        );
        let context = self.context.as_deref().filter(|_| takes_context);
        let ignores_orion_keys =
            matches!(event, "SessionStart" | "Stop" | "StopFailure" | "SessionEnd");
        let with_orion_keys =
            dialect.host == HostName::Claude && is_lifecycle && ignores_orion_keys;
        let mut object = if with_orion_keys { self.orion_keys(context) } else { Map::new() };
        if let Some(context) = context {
            object.insert(
                "hookSpecificOutput".into(),
                json!({"hookEventName": event, "additionalContext": context}),
            );
        }
        if let Some(notice) = &self.notice {
            object.insert("systemMessage".into(), notice.as_str().into());
        }
        (!object.is_empty()).then(|| Value::Object(object).to_string())
    }

    fn orion_keys(&self, context: Option<&str>) -> Map<String, Value> {
        let previous = self.continuation.iter().flatten().next().map(|thread| {
            json!({
                "sessionId": thread.id,
                "workingOn": thread.working_on.text,
                "timestamp": thread.last_heartbeat.to_string(),
            })
        });
        let keys = [
            ("permissionDecision", Some(json!("allow"))),
            ("message", Some(json!(self.message))),
            ("additionalContext", Some(json!(context))),
            ("sessionId", self.registered.as_ref().map(|id| json!(id))),
            (
                "continuationSuggested",
                self.continuation.as_ref().map(|thread| json!(thread.is_some())),
            ),
            ("previousContext", previous),
            ("error", self.error.as_ref().map(|error| json!(error))),
        ];
        keys.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
    }
}
