//! The hooks: an event in, a reply out. Whatever goes wrong, each answers by its deadline.

mod ask;
mod compaction;
mod context;
mod end;
mod failure;
mod guards;
mod moves;
mod notify;
mod post_tool;
mod pre_tool;
mod prompt_submit;
mod register;
mod responder;
mod screen;
mod shared;
mod start_continuity;
mod stdin;
mod stop_turn;
mod subagent_start;
mod symbol_index;
mod waiting;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use clap::{Args, Parser};

use crate::config::{self, Config};
pub use crate::host::event::Hook;
use crate::host::event::{self, Dialect, HookEvent, Overrides};
use crate::host::reply::Reply;
use crate::host::wire::json;
use crate::host::{self, Host, protocol};
use crate::ingest::heard::Stamp;
use crate::ingest::withheld::{Reason, Withheld};
use crate::log;
use crate::time::Timestamp;
use context::HookContext;
pub use failure::last_failure;
use responder::Responder;
pub use symbol_index::BACKGROUND_COMMAND as BACKGROUND_INDEX_COMMAND;

impl Hook {
    /// Its flags, for `--help` and completions.
    pub fn command(self) -> clap::Command {
        let command =
            HookArgs::augment_args(clap::Command::new(self.as_str())).about(self.spec().about);
        let help = format!(
            "This is a hook. Its payload, one JSON object, comes on stdin or in HOOK_PAYLOAD.\n\n\
             Example:\n  echo '{{\"sessionId\": \"s1\"}}' | orion-hook {self}"
        );
        command.after_help(help).mut_arg("wait", |wait| wait.hide(self != Self::SymbolIndex))
    }

    fn is_in_foreground(self, args: &[OsString]) -> bool {
        self == Self::SymbolIndex && args.iter().any(|arg| arg == "--wait")
    }

    fn usual_deadline(self) -> Duration {
        Duration::from_secs(if self.is_at_start() { 2 } else { 1 })
    }

    fn answer(self, context: &HookContext) -> Result<Reply> {
        match self {
            Self::SessionRegister => register::run(context),
            Self::SessionStartContinuity => start_continuity::run(context),
            Self::SymbolIndex => symbol_index::run(context),
            Self::PromptSubmit => prompt_submit::run(context),
            Self::PreTool => pre_tool::run(context),
            Self::PostTool => post_tool::run(context),
            Self::SubagentStart => subagent_start::run(context),
            Self::Notify => notify::run(context),
            Self::StopTurn => stop_turn::run(context),
            Self::EndCleanup | Self::Outcome => end::run(context),
        }
    }
}

#[derive(Default, Parser)]
#[command(no_binary_name = true, args_override_self = true)]
struct HookArgs {
    #[command(flatten)]
    overrides: Overrides,
    /// Exit with 1, not 0, if something goes wrong
    #[arg(long)]
    strict: bool,
    /// Index in the foreground, with no deadline. Implies --strict
    #[arg(long, hide = true)]
    wait: bool,
}

pub fn run(hook: Hook, args: &[OsString]) -> ExitCode {
    let started = Instant::now();
    let strict = hook.is_in_foreground(args) || args.iter().any(|arg| arg == "--strict");
    let responder = Arc::new(Responder::new(hook, strict));
    responder.answer_panics();
    responder.finish(prepare_and_answer(hook, args, started, &responder))
}

/// Cursor on Windows runs Claude Code's entries without their `args`, and blocks a tool on any
/// answer but JSON. None if no payload has come, and so a person has run the bare program.
pub fn run_unnamed() -> Option<ExitCode> {
    stdin::has_payload(Instant::now() + Duration::from_millis(500)).then(|| {
        let _ = writeln!(io::stdout(), "{{}}");
        ExitCode::SUCCESS
    })
}

fn prepare_and_answer(
    hook: Hook,
    args: &[OsString],
    started: Instant,
    responder: &Arc<Responder>,
) -> Result<Reply> {
    let config = Config::load().map(Arc::new);
    let span = match &config {
        Ok(config) => config.deadline.unwrap_or(hook.usual_deadline()),
        Err(_) => hook.usual_deadline(),
    };
    let disabled = match &config {
        Ok(config) => config.disabled,
        Err(_) => config::is_disabled_by_variable(),
    };
    if let Ok(config) = &config
        && !disabled
    {
        log::init(&config.log_file(), config.log.clone());
        responder.set_config(config);
    }
    if !hook.is_in_foreground(args) {
        responder.answer_by(started, span);
    }
    let has_no_values = args.iter().all(|arg| arg == "--strict");
    let flags =
        if has_no_values { Ok(HookArgs::default()) } else { HookArgs::try_parse_from(args) };

    // The dialect comes first, because even an error must be given in it.
    let (text, arrived) = stdin::payload(started + span / 2);
    let payload = arrived.and_then(|()| {
        json::objects(&text).next().transpose().context("the payload is not one JSON object")
    });
    let chosen_host = match &flags {
        Ok(flags) => flags.overrides.host,
        Err(_) => host_flag(args),
    };
    let dialect = match &payload {
        Ok(Some(fields)) => Dialect::of(fields, chosen_host, hook),
        _ => Dialect::without_payload(&text, chosen_host, hook),
    };
    responder.set_dialect(dialect.clone());

    if disabled {
        let overrides = flags.map(|flags| flags.overrides).unwrap_or_default();
        let payload = payload.unwrap_or_default().unwrap_or_default();
        if let Some(id) = event::named_session(&payload, &dialect, &overrides) {
            Withheld::of(&config::home_folder()?, &id).pause(Reason::Disabled)?;
        }
        return Ok(Reply::saying("orion-hook is disabled"));
    }
    if dialect.is_unknown {
        return Ok(Reply::saying("The program that ran this hook is not a known host"));
    }
    let config = config?;
    let flags = flags.map_err(|error| {
        let cause = error.to_string();
        let cause = cause.lines().next().unwrap_or_default().trim_start_matches("error: ");
        anyhow!("{cause}; see `orion-hook {hook} --help`")
    })?;
    let payload = payload?;
    if payload.is_none() && has_no_values {
        log::warn("the payload is empty; going by the environment alone");
    }
    let now = Timestamp::now();
    let payload = payload.unwrap_or_default();
    let event = HookEvent::read(&payload, &dialect, &flags.overrides, &config, now)?;
    if screen::pause_for_excluded_root(&config, &event)? {
        return Ok(Reply::saying("This project is excluded"));
    }
    let Some(project) = moves::current_project(&config, hook, &event)? else {
        return Ok(Reply::saying("This project is excluded"));
    };
    Stamp::Hook.set(&config, event.host.name);
    let mut context =
        HookContext::new(hook, &config, event, project, now, started + span, responder);
    if hook == Hook::PreTool {
        context.breach = context.warn_on_error(guards::check(&context, &payload)).flatten();
        if let Some(breach) = &context.breach
            && protocol::is_before_call(&dialect.event)
        {
            return Ok(Reply { refusal: Some(breach.refusal()), ..Reply::saying("Call refused") });
        }
    }
    if context.event.of_subagent && hook != Hook::SubagentStart {
        return Ok(Reply::saying("A subagent's events are not recorded"));
    }
    if context.stays_paused()? {
        return Ok(Reply::saying("This session is not recorded until its next prompt"));
    }
    context.screen(&payload);
    if hook.is_in_foreground(args) {
        symbol_index::run_in_foreground(&context)
    } else {
        hook.answer(&context)
    }
}

/// `--host` among flags that do not parse as a whole.
fn host_flag(args: &[OsString]) -> Option<&'static Host> {
    let words = args.iter().filter_map(|arg| arg.to_str()).flat_map(|arg| arg.splitn(2, '='));
    host::parse(words.skip_while(|word| *word != "--host").nth(1)?).ok()
}
