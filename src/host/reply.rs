//! What a hook has to say, and the two JSON forms from which hosts build what it prints.

use serde_json::{Map, Value, json};

use super::event::Dialect;
use crate::model::session::{Session, SessionId};

#[derive(Debug, Default)]
pub struct Reply {
    /// What was done, for a runner's log.
    pub message: String,
    /// For the model.
    pub context: Option<String>,
    /// Why the host is to refuse the tool call, for the model.
    pub refusal: Option<String>,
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

    /// None if nothing is to be printed.
    pub fn render(&self, dialect: &Dialect) -> Option<String> {
        if dialect.is_unknown {
            return None;
        }
        dialect.host.protocol.render_reply(self, dialect)
    }

    /// The form that agents read: the context under `hookSpecificOutput`, and the notice.
    pub(super) fn nested_keys(&self, event: &str, with_context: bool) -> Map<String, Value> {
        let mut keys = Map::new();
        if with_context && let Some(context) = &self.context {
            let output = json!({"hookEventName": event, "additionalContext": context});
            keys.insert("hookSpecificOutput".into(), output);
        }
        if self.refusal.is_some() {
            let mut output = self.refusal_keys();
            output.insert("hookEventName".into(), json!(event));
            keys.insert("hookSpecificOutput".into(), output.into());
        }
        if let Some(notice) = &self.notice {
            keys.insert("systemMessage".into(), json!(notice));
        }
        keys
    }

    /// Empty without a refusal: to an agent, "allow" would skip the person's own permission rules.
    pub(super) fn refusal_keys(&self) -> Map<String, Value> {
        let mut keys = Map::new();
        if let Some(reason) = &self.refusal {
            keys.insert("permissionDecision".into(), json!("deny"));
            keys.insert("permissionDecisionReason".into(), json!(reason));
        }
        keys
    }

    /// The form that runners and scripts read: all that was done, at the top level.
    pub(super) fn flat_keys(&self, with_context: bool) -> Map<String, Value> {
        let context = if with_context { self.context.as_deref() } else { None };
        let mut keys = Map::new();
        keys.insert("permissionDecision".into(), json!("allow"));
        keys.extend(self.refusal_keys());
        keys.insert("message".into(), json!(self.message));
        keys.insert("additionalContext".into(), json!(context));
        if let Some(id) = &self.registered {
            keys.insert("sessionId".into(), json!(id));
        }
        if let Some(thread) = &self.continuation {
            keys.insert("continuationSuggested".into(), json!(thread.is_some()));
        }
        if let Some(Some(thread)) = &self.continuation {
            let previous = json!({
                "sessionId": thread.id,
                "workingOn": thread.working_on.text,
                "timestamp": thread.last_heartbeat.to_string(),
            });
            keys.insert("previousContext".into(), previous);
        }
        if let Some(error) = &self.error {
            keys.insert("error".into(), json!(error));
        }
        keys
    }
}

/// The keys as one JSON object; none if there are no keys.
pub(super) fn to_json(keys: Map<String, Value>) -> Option<String> {
    if keys.is_empty() {
        return None;
    }
    Some(Value::Object(keys).to_string())
}
