//! `workers`: the worker tools from a shell.

use std::io;

use anyhow::{Context, Result};

use super::{output, table};
use crate::config::Config;
use crate::log;
use crate::model::session::SessionId;
use crate::platform::detach;
use crate::worker::request::{
    ReadParams, SendParams, SessionParams, StartParams, WorkerRequest, WorkerResponse,
};
use crate::worker::{self, LOCAL, Outsider, Workers};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    verb: Option<WorkersCommand>,
    /// The computer to act on
    #[arg(long, global = true, value_name = "NAME", default_value = LOCAL)]
    computer: String,
    /// Print the JSON object that the MCP tool returns
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum WorkersCommand {
    /// List running workers and sessions (the default)
    List,
    /// List the computers that are online
    Computers,
    /// Start a worker, listen to it and print its id
    Start {
        /// Its first prompt, or - to read that from stdin
        message: String,
        /// The folder to work in
        #[arg(long, value_name = "DIR", default_value = ".")]
        project: String,
        /// A name for the work [default: the start of the message]
        #[arg(long)]
        title: Option<String>,
        /// The agent's model
        #[arg(long)]
        model: Option<String>,
        /// Brief it on this session's thread, and close that
        #[arg(long, value_name = "ID")]
        continue_from: Option<String>,
    },
    /// Give a worker its next prompt
    Send {
        id: String,
        /// The prompt, or - to read it from stdin
        message: String,
        /// Listen again after `mute`
        #[arg(long)]
        listen: bool,
    },
    /// Show a session's state and the end of its conversation
    Read {
        id: String,
        /// Only what was said from this ISO 8601 time on
        #[arg(long, value_name = "TIME")]
        since: Option<String>,
        /// How many characters to show [default: 5000]
        #[arg(long, value_name = "CHARS")]
        tail: Option<usize>,
        /// Listen again after `mute`
        #[arg(long)]
        listen: bool,
    },
    /// Wait for notifications
    Wait {
        #[arg(long, value_name = "SECONDS", default_value_t = 600.0)]
        timeout: f64,
    },
    /// Stop listening to a session, and leave it running
    Mute { id: String },
    /// End a worker and free all that it holds
    End { id: String },
    /// Look in on a worker on this computer; leave with Ctrl-b d
    Attach { id: String },
    /// Become the worker's agent; tmux runs this
    #[command(hide = true)]
    Launch { id: SessionId },
    /// Look after a worker until it is gone
    #[command(hide = true)]
    Keep {
        id: SessionId,
        #[arg(long)]
        detach: bool,
    },
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let computer = &self.computer;
        let prints_id = matches!(self.verb, Some(WorkersCommand::Start { .. }));
        let answer = match self.verb.unwrap_or(WorkersCommand::List) {
            WorkersCommand::List => call(config, computer, WorkerRequest::ListSessions),
            WorkersCommand::Computers => Workers::open(config)?.list_computers(),
            WorkersCommand::Start { message, project, title, model, continue_from } => call(
                config,
                computer,
                WorkerRequest::StartSession(StartParams {
                    project_dir: project,
                    title: title.unwrap_or_default(),
                    message: or_stdin(message)?,
                    model,
                    continue_from,
                }),
            ),
            WorkersCommand::Send { id, message, listen } => call(
                config,
                computer,
                WorkerRequest::SendMessage(SendParams {
                    session_id: id,
                    message: or_stdin(message)?,
                    listen: listen.then_some(true),
                }),
            ),
            WorkersCommand::Read { id, since, tail, listen } => call(
                config,
                computer,
                WorkerRequest::GetSessionData(ReadParams {
                    session_id: id,
                    since_timestamp: since,
                    tail_chars: tail,
                    listen: listen.then_some(true),
                }),
            ),
            WorkersCommand::Wait { timeout } => wait(config, timeout),
            WorkersCommand::Mute { id } => call(
                config,
                computer,
                WorkerRequest::StopNotifications(SessionParams { session_id: id }),
            ),
            WorkersCommand::End { id } => {
                call(config, computer, WorkerRequest::EndSession(SessionParams { session_id: id }))
            }
            WorkersCommand::Attach { id } => match Workers::open(config)?.attach(computer, &id)? {},
            WorkersCommand::Launch { id } => match worker::launch(config, &id)? {},
            WorkersCommand::Keep { id, detach: true } => {
                return detach::spawn_detached(
                    &["workers", "keep", id.as_str()].map(AsRef::as_ref),
                );
            }
            // Nobody reads a detached process's stderr, so its errors go to the log.
            WorkersCommand::Keep { id, .. } => {
                return keep(config, &id).inspect_err(|error| log::warn(error));
            }
        };
        if self.json {
            output::json(&WorkerResponse::json(&answer))?;
            return answer.map(drop);
        }
        match answer? {
            WorkerResponse { session_id: Some(id), .. } if prints_id => output::say(id),
            answer => show(answer),
        }
    }
}

fn call(config: &Config, computer: &str, request: WorkerRequest) -> Result<WorkerResponse> {
    let workers = Workers::open(config)?;
    workers.call(&workers.caller(Outsider::Shell, None)?, computer, request)
}

fn wait(config: &Config, seconds: f64) -> Result<WorkerResponse> {
    let workers = Workers::open(config)?;
    workers.wait(&workers.caller(Outsider::Shell, None)?, seconds, || false)
}

fn keep(config: &Config, id: &SessionId) -> Result<()> {
    Workers::open(config)?.keep(id)
}

fn or_stdin(message: String) -> Result<String> {
    if message == "-" {
        io::read_to_string(io::stdin()).context("cannot read the message from stdin")
    } else {
        Ok(message)
    }
}

fn show(answer: WorkerResponse) -> Result<()> {
    if let Some(sessions) = answer.sessions {
        let rows = sessions.into_iter().map(|session| {
            let kind = if session.worker { "worker" } else { "session" };
            let title = session.title.unwrap_or_default().line(usize::MAX).to_string();
            vec![
                session.session_id.short().into(),
                kind.into(),
                session.state.to_string(),
                session.project_dir,
                title,
            ]
        });
        return table::print(
            &["ID", "KIND", "STATE", "PROJECT", "TITLE"],
            rows.collect(),
            "Nothing is running. `orion-hook workers start MESSAGE` starts a worker.",
        );
    }
    if let Some(computers) = answer.computers {
        let rows = computers.into_iter().map(|computer| {
            vec![
                computer.name,
                if computer.local { "this computer".into() } else { computer.last_seen },
            ]
        });
        return table::print(&["NAME", "LAST SEEN"], rows.collect(), "");
    }
    for notification in answer.notifications.unwrap_or_default() {
        output::say(format_args!(
            "[{} on {}: {}]\n{}\n",
            notification.session_id.short(),
            notification.computer,
            notification.event,
            notification.text
        ))?;
    }
    if let Some(messages) = answer.messages.filter(|messages| !messages.is_empty()) {
        output::say(format_args!("{}\n", crate::text::without_controls(&messages)))?;
    }
    output::say(answer.message)
}
