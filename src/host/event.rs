//! A hook's payload, from any host, as the event that we act on.

use std::path::PathBuf;

use anyhow::Result;

pub use super::hook::{Hook, Moment};
use super::install::guard;
use super::protocol::{self, Envelope, Notice};
use super::runner::RunnerFields;
use super::wire::json::Object;
use super::{DEFAULT, Host, RUNNER};
use crate::config::{Config, variable};
use crate::model::learning::remembered;
use crate::model::session::SessionId;
use crate::model::session::entry::{Action, Entry};
use crate::model::session::evidence::Printed;
use crate::model::session::update::{StatedValues, TurnEnd};
use crate::platform::process::Process;
use crate::text::redact::{Redacted, Secrets};
use crate::time::Timestamp;

const MAX_PROMPT: usize = 8000;

/// Values given as flags, which beat the payload's.
#[derive(Clone, Default, clap::Args)]
pub struct Overrides {
    #[arg(long, value_parser = super::parse, help = host_help())]
    pub host: Option<&'static Host>,
    /// The session's id [default: the payload's, else SESSION_ID]
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    pub session_id: Option<String>,
    #[arg(long, value_name = "DIR", help = project_dir_help())]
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

fn host_help() -> String {
    format!("The dialect to speak, if the payload is not to decide: {}", super::choices())
}

fn project_dir_help() -> String {
    let variable = DEFAULT.project_variable.unwrap_or_default();
    format!("The project's folder [default: the payload's, else {variable}, else the current one]")
}

/// Who ran which hook on which event. It decides how the payload is read and the reply is written.
#[derive(Clone)]
pub struct Dialect {
    pub host: &'static Host,
    pub hook: Hook,
    /// The host's name for the event.
    pub event: String,
    /// The arguments of the call that starts a subagent, as JSON, for a reply that must repeat them.
    pub delegation: Option<String>,
    /// A program that we do not know ran the hook, from `host`'s settings. It is ignored.
    pub is_unknown: bool,
    /// The payload is a runner's, or was written by hand.
    has_runner_fields: bool,
}

impl Dialect {
    /// `chosen` is the value of `--host`. It only says whose settings ran the hook, and several
    /// programs run the hooks in another's settings.
    pub fn of(payload: &Object, chosen: Option<&'static Host>, hook: Hook) -> Self {
        let event = payload.owned(protocol::EVENT_KEY);
        let recognised = super::sender_of(payload);
        let usual = if event.is_some() { DEFAULT } else { RUNNER };
        let assumed = chosen.or(recognised).unwrap_or(usual);
        let is_borrowed = assumed.protocol.disowns(payload);
        let host = if is_borrowed { recognised.unwrap_or(assumed) } else { assumed };
        let is_agents = recognised.is_some()
            || (event.is_some() && payload.get(protocol::SESSION_KEY).is_some());
        Self {
            host,
            hook,
            is_unknown: is_borrowed && recognised.is_none(),
            has_runner_fields: host.name == RUNNER.name || !is_agents,
            event: event.unwrap_or_else(|| hook.moment().event().into()),
            delegation: payload
                .get("tool_input")
                .filter(|_| hook == Hook::SubagentStart)
                .map(|input| input.raw().to_owned()),
        }
    }

    /// For a payload that is missing or cannot be read. The runner's reply says "allow", which
    /// must never be said of a tool call that nobody has seen.
    pub fn without_payload(text: &str, chosen: Option<&'static Host>, hook: Hook) -> Self {
        let names_event = text.contains(&format!("\"{}\"", protocol::EVENT_KEY));
        let is_about_tool = matches!(hook.moment(), Moment::BeforeTool | Moment::AfterTool);
        let assumed = if names_event || is_about_tool { DEFAULT } else { RUNNER };
        Self {
            host: chosen.unwrap_or(assumed),
            hook,
            event: hook.moment().event().into(),
            delegation: None,
            is_unknown: false,
            has_runner_fields: true,
        }
    }
}

/// What a start or an end is due to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Cause {
    Resume,
    Compaction,
    Clear,
    #[default]
    Other,
}

/// The part of a payload that each host reads in its own way. `HookEvent` explains the fields.
#[derive(Default)]
pub struct PayloadFacts {
    pub envelope: Envelope,
    pub roots: Vec<String>,
    pub scripted: Option<bool>,
    pub transcript: Option<String>,
    pub prompt: Option<Entry>,
    pub cause: Cause,
    pub drops_context: bool,
    pub may_drop_start: bool,
    pub of_subagent: bool,
    pub agent: Option<String>,
    pub turn_end: Option<TurnEnd>,
    pub awaits_agent: bool,
    pub tool: Option<Action>,
    /// None unless a command ran to its end.
    pub printed: Option<Printed>,
    pub notice: Notice,
}

/// What a hook is told, in our own terms.
#[derive(Clone)]
pub struct HookEvent {
    pub host: &'static Host,
    pub session: Option<SessionId>,
    /// None if neither a flag, the payload nor the environment names it.
    pub dir: Option<String>,
    /// Where the session is now, if it can move and a payload says so.
    pub cwd: Option<String>,
    /// Every folder that its window has open, where that can be several.
    pub roots: Vec<String>,
    pub transcript: Option<PathBuf>,
    pub process: Option<Process>,
    /// Whether a script gives the prompts, where the transcript does not show that.
    pub scripted: Option<bool>,
    pub at: Timestamp,
    pub cause: Cause,
    /// The host will not give the model the context that this event is answered with.
    pub drops_context: bool,
    /// The same may hold for the start of its session, and nothing shows whether it does.
    pub may_drop_start: bool,
    /// It concerns a subagent's turn, not the session's.
    pub of_subagent: bool,
    /// The subagent that starts or calls the tool, if it is not the main agent.
    pub agent: Option<String>,
    /// None if nobody asked anything, as when a background task woke the agent.
    pub prompt: Option<Redacted>,
    /// Set if the event ends a turn.
    pub turn_end: Option<TurnEnd>,
    /// An agent that the session started is still at work. A command may be meant to run on.
    pub awaits_agent: bool,
    pub tool: Option<Action>,
    /// Those of a command that failed, and was neither interrupted nor refused.
    pub error_lines: Option<Redacted>,
    pub notice: Notice,
    pub stated: StatedValues,
    /// Tells apart the settings files from which one host may run the same hook.
    pub entry: &'static str,
    /// What was masked in the payload.
    pub secrets: Secrets,
}

impl HookEvent {
    pub fn read(
        payload: &Object,
        dialect: &Dialect,
        flags: &Overrides,
        config: &Config,
        now: Timestamp,
    ) -> Result<Self> {
        let mut secrets = Secrets::default();
        let event = secrets.watch(|| Self::read_fields(payload, dialect, flags, config, now))?;
        Ok(Self { secrets, ..event })
    }

    fn read_fields(
        payload: &Object,
        dialect: &Dialect,
        flags: &Overrides,
        config: &Config,
        now: Timestamp,
    ) -> Result<Self> {
        let host = dialect.host;
        let mut runner = RunnerFields::default();
        if dialect.has_runner_fields {
            runner = RunnerFields::read(payload)?;
        }
        let facts = host.protocol.read_payload(payload, &dialect.event)?;
        let is_dir_stated = flags.project_dir.is_some() || runner.envelope.dir.is_some();
        let can_move = host.can_change_folder && !is_dir_stated;
        let cwd = facts.envelope.dir.clone().filter(|_| can_move && facts.transcript.is_some());
        let dir = given(&flags.project_dir)
            .or(runner.envelope.dir.take())
            .or_else(|| host.launch_dir())
            .or(facts.envelope.dir)
            .map(|dir| dir.replace('\0', ""));
        let session = given(&flags.session_id)
            .or(runner.envelope.session.take())
            .or(facts.envelope.session)
            .or_else(|| variable("SESSION_ID"));
        let session: Option<SessionId> = session.map(|id| id.parse()).transpose()?;
        let transcript = match (runner.transcript.take().or(facts.transcript), &session) {
            (Some(path), _) => std::path::absolute(path).ok(),
            (None, Some(id)) => host.transcripts.locate(id, dir.as_deref(), config),
            (None, None) => None,
        };
        let process = host.process();
        Ok(Self {
            host,
            session,
            dir,
            cwd,
            roots: facts.roots,
            transcript,
            process,
            scripted: facts.scripted.or_else(|| host.has_script_flag(process?)),
            at: runner.envelope.at.or(facts.envelope.at).unwrap_or(now).min(now),
            cause: facts.cause,
            drops_context: facts.drops_context,
            may_drop_start: facts.may_drop_start,
            of_subagent: facts.of_subagent,
            agent: facts.agent,
            prompt: match facts.prompt {
                Some(Entry::Prompt { text, .. }) => Some(text.cut(MAX_PROMPT)),
                _ => None,
            },
            turn_end: match facts.turn_end {
                Some(TurnEnd::Answered(Some(text))) => {
                    Some(TurnEnd::Answered(Some(remembered::strip(&text))))
                }
                other => other,
            },
            awaits_agent: facts.awaits_agent,
            error_lines: match (dialect.hook, &facts.tool, facts.printed) {
                (Hook::PostTool, Some(Action::Run { command }), Some(printed)) => {
                    printed.error_lines(command)
                }
                _ => None,
            },
            tool: facts.tool,
            notice: facts.notice,
            stated: stated(runner, flags)?,
            secrets: Secrets::default(),
            entry: match (flags.host.is_some(), guard::is_around_us()) {
                (true, true) => "project",
                (true, false) => "user",
                (false, true) => "default-project",
                (false, false) => "default-user",
            },
        })
    }
}

/// The session that a flag or the payload names, for a hook that reads no more of its event.
pub fn named_session(payload: &Object, dialect: &Dialect, flags: &Overrides) -> Option<SessionId> {
    let of_runner = || RunnerFields::read(payload).ok().filter(|_| dialect.has_runner_fields);
    given(&flags.session_id)
        .or_else(|| of_runner()?.envelope.session)
        .or_else(|| {
            dialect.host.protocol.read_payload(payload, &dialect.event).ok()?.envelope.session
        })?
        .parse()
        .ok()
}

/// A blank flag counts as none.
fn given(flag: &Option<String>) -> Option<String> {
    flag.clone().filter(|text| !text.trim().is_empty())
}

fn stated(runner: RunnerFields, flags: &Overrides) -> Result<StatedValues> {
    let working_on = given(&flags.working_on).or(runner.working_on);
    let summary = given(&flags.summary).or(runner.summary);
    let outcome = given(&flags.outcome).or(runner.outcome);
    Ok(StatedValues {
        working_on: working_on.as_deref().and_then(Redacted::non_empty),
        summary: summary.as_deref().and_then(Redacted::non_empty),
        outcome: outcome.map(|outcome| outcome.parse()).transpose()?,
        learnings: runner.learnings,
    })
}
