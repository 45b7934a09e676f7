//! How a host talks to a hook, and the event names and payload fields that most have in common.

use std::path::Path;

use anyhow::{Context, Result};

use super::event::{Cause, Dialect, Moment, PayloadFacts};
use super::reply::{self, Reply};
use super::wire::json::{self, Object, Value};
use crate::model::session::entry::Action;
use crate::model::session::update::TurnEnd;
use crate::model::session::wait::{Dialog, Need};
use crate::platform::process::Process;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

pub const EVENT_KEY: &str = "hook_event_name";
pub const SESSION_KEY: &str = "session_id";

/// How a host's payloads are read, and its replies written.
pub trait Protocol: Sync {
    /// `event` is the host's name for the event.
    fn read_payload(&self, payload: &Object, event: &str) -> Result<PayloadFacts>;

    /// What the hook prints, if anything.
    fn render_reply(&self, reply: &Reply, dialect: &Dialect) -> Option<String> {
        reply::to_json(reply.nested_keys(&dialect.event, takes_context(&dialect.event)))
    }

    /// Whether a payload shows that this host sent it, without `--host`.
    fn recognises(&self, _payload: &Object) -> bool {
        false
    }

    /// Whether a payload shows that another program ran the hook from this host's settings.
    fn disowns(&self, _payload: &Object) -> bool {
        false
    }

    /// Whether the hook's environment shows that the host runs without its screen.
    fn is_headless(&self) -> bool {
        false
    }

    /// Whether a script gives the prompts, as far as a hook can tell before the transcript has one.
    fn seems_scripted(&self, _process: Option<Process>, _transcript: Option<&Path>) -> bool {
        self.is_headless()
    }
}

/// Of which session, folder and time an event is, as far as its payload says.
#[derive(Default)]
pub struct Envelope {
    pub session: Option<String>,
    pub dir: Option<String>,
    pub at: Option<Timestamp>,
}

/// On Stop, context would make the model take another turn; on SessionEnd it is an error.
pub fn takes_context(event: &str) -> bool {
    use Moment::{AfterTool, BeforeTool, Prompt, Start, Subagent};
    event == "PostToolUse"
        || [Start, Prompt, BeforeTool, AfterTool, Subagent].iter().any(|it| it.event() == event)
}

/// Whether the tool call has yet to run, and so can be refused.
pub fn is_before_call(event: &str) -> bool {
    matches!(event, "PreToolUse" | "preToolUse" | "BeforeTool" | "tool.execute.before")
}

/// A shell call's line, neither cut nor redacted. It is only for matching.
pub fn whole_command(payload: &Object) -> Option<String> {
    let input = payload.any(&["tool_input", "toolArgs", "args"])?;
    let command = |input: Object| input.owned("command").or(input.owned("cmd"));
    match input.text() {
        Some(text) => json::first(&text).and_then(command),
        None => command(input.object()?),
    }
}

/// The value under the first of these keys that the payload has. A blank one counts as none.
pub fn string_field(payload: &Object, keys: &[&str]) -> Result<Option<String>> {
    let Some(value) = payload.any(keys) else { return Ok(None) };
    let text =
        value.scalar().with_context(|| format!("the payload's {} must be a string", keys[0]))?;
    if text.trim().is_empty() {
        return Ok(None);
    }
    Ok(Some(text.into_owned()))
}

/// What the fields that most hosts have in common say.
pub fn usual_facts(payload: &Object, event: &str) -> Result<PayloadFacts> {
    let session = string_field(payload, &[SESSION_KEY])?;
    Ok(PayloadFacts {
        envelope: Envelope { session, dir: string_field(payload, &["cwd"])?, at: None },
        transcript: string_field(payload, &["transcript_path"])?,
        cause: cause(payload),
        of_subagent: event.starts_with("Subagent"),
        turn_end: turn_end(payload, event),
        ..PayloadFacts::default()
    })
}

/// What the payload's tool call does, if it has one. `read` is given its name, input and folder.
pub fn action(
    payload: &Object,
    read: fn(&str, &Object, Option<&str>) -> Option<Action>,
) -> Option<Action> {
    let tool = payload.any(&["tool_name", "tool"])?.text()?;
    let input = payload.any(&["tool_input", "args"]).and_then(Value::object).unwrap_or_default();
    Some(read(&tool, &input, payload.text("cwd").as_deref()).unwrap_or_default())
}

pub fn prompt(payload: &Object) -> Result<Option<String>> {
    if payload.get(EVENT_KEY).is_some() && payload.get(SESSION_KEY).is_some() {
        return string_field(payload, &["prompt"]);
    }
    string_field(payload, &["userMessage", "user_message", "prompt"])
}

fn cause(payload: &Object) -> Cause {
    match payload.any(&["source", "reason"]).and_then(Value::text).as_deref() {
        Some("resume" | "fork") => Cause::Resume,
        Some("compact" | "compress") => Cause::Compaction,
        Some("clear") => Cause::Clear,
        _ => Cause::Other,
    }
}

fn turn_end(payload: &Object, event: &str) -> Option<TurnEnd> {
    match event {
        "Stop" => Some(answered(payload)),
        "StopFailure" => {
            let error = redacted_field(payload, &["last_assistant_message", "error"]);
            Some(TurnEnd::Failed(error.unwrap_or_default()))
        }
        _ => None,
    }
}

pub fn answered(payload: &Object) -> TurnEnd {
    TurnEnd::Answered(redacted_field(payload, &["last_assistant_message"]))
}

/// What a notification says about the session.
#[derive(Clone, Default)]
pub enum Notice {
    /// Nothing is going on.
    #[default]
    Idle,
    /// It needs the person. The text is the host's reason.
    NeedsInput(Redacted, Dialog),
    /// The person has closed a dialog.
    Answered,
    /// It tells of something else, in the middle of a turn or between two.
    Unrelated,
}

/// `subject` is the command, the file or the question, if the payload names it.
pub fn notice(payload: &Object, subject: Option<&str>) -> Notice {
    let kind = payload.text("notification_type").unwrap_or_default();
    let need = match &*kind {
        "idle_prompt" => return Notice::Idle,
        "auth_success" | "agent_completed" => return Notice::Unrelated,
        "elicitation_complete" | "elicitation_response" => return Notice::Answered,
        _ if kind.starts_with("elicitation") || kind.ends_with("needs_input") => Need::Answer,
        _ => Need::Permission,
    };
    match redacted_field(payload, &["message"]).or_else(|| Redacted::non_empty(&kind)) {
        Some(reason) => Notice::NeedsInput(reason, Dialog::new(need, subject)),
        None => Notice::Idle,
    }
}

fn redacted_field(payload: &Object, keys: &[&str]) -> Option<Redacted> {
    Redacted::non_empty(&payload.any(keys)?.text()?)
}
