//! A hook's payload, in either dialect, as the event that we act on.

use std::borrow::Cow;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::reply::Dialect;
use super::{claude, codex, gemini};
use crate::config::variable;
use crate::host::wire::json::{Object, Value};
use crate::model::session::entry::{Action, Entry, Speaker};
use crate::model::session::update::{Stated, StatedLearning, TurnEnd};
use crate::model::session::{HostName, SessionId};
use crate::platform::process::Process;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

const MAX_PROMPT: usize = 8000;

/// Values given as flags, which beat the payload's.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Overrides {
    /// The dialect to speak, if the payload is not to decide: claude, codex, gemini or orion
    #[arg(long)]
    pub host: Option<HostName>,
    /// The session's id [default: the payload's, else SESSION_ID]
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    pub session_id: Option<String>,
    /// The project's folder [default: the payload's, else CLAUDE_PROJECT_DIR, else the current one]
    #[arg(long, value_name = "DIR")]
    pub project_dir: Option<String>,
    /// What the session is working on
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub working_on: Option<String>,
    /// What the session did
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub summary: Option<String>,
    /// How it ended: completed, abandoned, error or handoff
    #[arg(long)]
    pub outcome: Option<String>,
}

/// What a start or an end is due to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    Resume,
    Compaction,
    Clear,
    Other,
}

#[derive(Clone, Debug)]
pub struct Event {
    pub host: HostName,
    pub session: Option<SessionId>,
    /// None if neither a flag, the payload nor the environment names it.
    pub dir: Option<String>,
    pub transcript: Option<PathBuf>,
    pub process: Option<Process>,
    /// Whether a script gives the prompts, where only the host's process shows that.
    pub scripted: Option<bool>,
    pub at: Timestamp,
    pub cause: Cause,
    /// The host will not give the model the context that this event is answered with.
    pub drops_context: bool,
    /// It concerns a subagent's turn, not the session's.
    pub of_subagent: bool,
    /// None if nobody asked anything, as when a background task woke the agent.
    pub prompt: Option<Redacted>,
    /// Set if the event ends a turn.
    pub turn_end: Option<TurnEnd>,
    /// An agent that the session started is still at work. A command may be meant to run on.
    pub awaits_agent: bool,
    pub tool: Option<Action>,
    /// Why the host needs the person; none if it is only idle.
    pub request_for_input: Option<Redacted>,
    pub stated: Stated,
}

impl Dialect {
    /// `usual_event` serves where `--host` names a host and the payload no event.
    pub fn of(payload: &Object, chosen: Option<HostName>, usual_event: &str) -> Self {
        let event = payload.text("hook_event_name");
        let host = chosen.unwrap_or_else(|| {
            event.as_ref().map_or(HostName::Orion, |event| guess_host(payload, event))
        });
        Self { host, event: event.map_or_else(|| usual_event.into(), Cow::into_owned) }
    }

    /// For a payload that is missing or cannot be read. Orion's reply says "allow", which must
    /// never be said of a tool call that nobody has seen.
    pub fn without_payload(text: &str, chosen: Option<HostName>, usual_event: &str) -> Self {
        let from_a_host = usual_event == "PreToolUse" || text.contains("\"hook_event_name\"");
        let host = chosen.unwrap_or(if from_a_host { HostName::Claude } else { HostName::Orion });
        Self { host, event: usual_event.into() }
    }
}

fn guess_host(payload: &Object, event: &str) -> HostName {
    let transcript = payload.text("transcript_path").unwrap_or_default();
    if codex::payload::is_its_own(payload, &transcript) {
        HostName::Codex
    } else if gemini::payload::is_its_own(event, &transcript) {
        HostName::Gemini
    } else {
        HostName::Claude
    }
}

impl Event {
    pub fn read(
        payload: &Object,
        dialect: &Dialect,
        flags: &Overrides,
        now: Timestamp,
    ) -> Result<Self> {
        let host = dialect.host;
        let given = |flag: &Option<String>, keys: &[&str]| -> Result<Option<String>> {
            let from_payload = payload.any(keys).map(|value| {
                value
                    .scalar()
                    .map(Cow::into_owned)
                    .with_context(|| format!("the payload's {} must be a string", keys[0]))
            });
            let flag = flag.clone().filter(|text| !text.trim().is_empty());
            Ok(flag.map(Ok).or(from_payload).transpose()?.filter(|text| !text.trim().is_empty()))
        };
        let redacted =
            |flag, keys| anyhow::Ok(given(flag, keys)?.and_then(|text| Redacted::non_empty(&text)));
        // Claude Code's `cwd` follows the agent's `cd`. Under another host, the variable may be an outer agent's.
        let launch_dir = variable("CLAUDE_PROJECT_DIR")
            .filter(|_| matches!(host, HostName::Claude | HostName::Orion));
        let dir = given(&flags.project_dir, &["projectDir", "project_dir"])?
            .or(launch_dir)
            .or(given(&None, &["cwd"])?);
        let session = given(&flags.session_id, &["sessionId", "session_id"])?
            .or_else(|| variable("SESSION_ID"));
        let from_subagent = host == HostName::Codex && codex::payload::is_from_subagent(payload);
        let misnamed = from_subagent
            || (host == HostName::Gemini && gemini::payload::names_another_transcript(payload));
        let transcript =
            given(&None, &["transcriptPath", "transcript_path"])?.filter(|_| !misnamed);
        let process = process(host);
        let prompt = given(&None, &["userMessage", "user_message", "prompt"])?;
        Ok(Self {
            host,
            session: session.map(|id| id.parse()).transpose()?,
            dir: dir.map(|dir| dir.replace('\0', "")),
            transcript: transcript.and_then(|path| std::path::absolute(path).ok()),
            process,
            scripted: process
                .filter(|_| host == HostName::Gemini)
                .map(gemini::payload::is_scripted),
            at: payload.time("timestamp").map_or(now, |at| at.min(now)),
            cause: match payload.any(&["source", "reason"]).and_then(Value::text).as_deref() {
                Some("resume" | "fork") => Cause::Resume,
                Some("compact" | "compress") => Cause::Compaction,
                Some("clear") => Cause::Clear,
                _ => Cause::Other,
            },
            drops_context: host == HostName::Gemini && gemini::payload::drops_context(payload),
            of_subagent: dialect.event.starts_with("Subagent")
                || (from_subagent && payload.get("tool_name").is_none()),
            prompt: match prompt.and_then(|text| classify(host, &text)) {
                Some(Entry::Prompt { text, .. }) => Some(text.cut(MAX_PROMPT)),
                _ => None,
            },
            turn_end: turn_end(payload, dialect),
            awaits_agent: payload
                .objects("background_tasks")
                .iter()
                .any(|task| task.is("type", "subagent") && task.is("status", "running")),
            tool: payload.text("tool_name").map(|tool| action(host, &tool, payload)),
            request_for_input: match host {
                HostName::Codex => codex::payload::request_for_input(payload),
                _ => request_for_input(payload),
            },
            stated: Stated {
                working_on: redacted(&flags.working_on, &["workingOn", "working_on"])?,
                summary: redacted(&flags.summary, &["summary"])?,
                outcome: given(&flags.outcome, &["outcome"])?
                    .map(|outcome| outcome.parse())
                    .transpose()?,
                learnings: learnings(payload)?,
            },
        })
    }
}

fn process(host: HostName) -> Option<Process> {
    match host {
        HostName::Claude => {
            let pid = variable("CLAUDE_PID").and_then(|pid| pid.trim().parse().ok());
            pid.map(Process::identify).or_else(|| Process::caller_named("claude"))
        }
        HostName::Codex | HostName::Gemini => Process::caller_named(host.as_str()),
        HostName::Orion => None,
    }
}

fn classify(host: HostName, prompt: &str) -> Option<Entry> {
    match host {
        HostName::Claude | HostName::Orion => claude::prompt::classify(prompt, Speaker::Person),
        HostName::Codex => codex::prompt::classify(prompt, Speaker::Person),
        HostName::Gemini => gemini::prompt::classify(prompt, Speaker::Person),
    }
}

fn action(host: HostName, tool: &str, payload: &Object) -> Action {
    match host {
        HostName::Claude | HostName::Orion => {
            claude::tools::action(tool, payload.get("tool_input"))
        }
        HostName::Codex => codex::payload::action(tool, payload),
        HostName::Gemini => gemini::payload::action(tool, payload),
    }
}

fn turn_end(payload: &Object, dialect: &Dialect) -> Option<TurnEnd> {
    let text =
        |keys| payload.any(keys).and_then(Value::text).and_then(|text| Redacted::non_empty(&text));
    match (dialect.event.as_str(), dialect.host) {
        ("StopFailure", _) => {
            Some(TurnEnd::Failed(text(&["last_assistant_message", "error"]).unwrap_or_default()))
        }
        ("AfterAgent", _) => Some(TurnEnd::Answered(
            gemini::payload::answer(payload).and_then(|text| Redacted::non_empty(&text)),
        )),
        ("Stop", _) | (_, HostName::Orion) => {
            Some(TurnEnd::Answered(text(&["last_assistant_message"])))
        }
        _ => None,
    }
}

fn request_for_input(payload: &Object) -> Option<Redacted> {
    let kind = payload.text("notification_type").unwrap_or_default();
    let only_informs = matches!(&*kind, "idle_prompt" | "auth_success");
    let message = payload.text("message").and_then(|message| Redacted::non_empty(&message));
    message.or_else(|| Redacted::non_empty(&kind)).filter(|_| !only_informs)
}

fn learnings(payload: &Object) -> Result<Vec<StatedLearning>> {
    let Some(listed) = payload.get("learnings") else { return Ok(Vec::new()) };
    let mut learnings = Vec::new();
    for item in listed.list().unwrap_or_else(|| vec![listed]) {
        let fields = item.object().unwrap_or_default();
        let Some(content) = item.text().or_else(|| fields.text("content")) else {
            bail!(
                "each of the payload's learnings must be a string, or an object with a `content` string"
            );
        };
        let context = fields.text("context").and_then(|context| Redacted::non_empty(&context));
        learnings.extend(
            Redacted::non_empty(&content).map(|content| StatedLearning { content, context }),
        );
    }
    Ok(learnings)
}
