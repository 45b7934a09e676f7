//! The commands that people run, one short file each.

mod blame;
mod brief;
mod browse;
mod commands;
mod completions;
mod discover;
mod doctor;
mod export;
mod first_run;
mod forget;
mod guards;
mod help;
mod import;
mod install;
mod learnings;
mod link;
mod listing;
mod man;
mod migrate;
mod output;
mod placings;
mod process_turn;
mod projects;
mod read;
mod recap;
mod report;
mod resume;
mod review;
mod search;
mod sessions;
mod show;
mod stats;
mod status;
mod symbols;
mod sync;
mod table;
mod target;
mod threads;
mod uninstall;
mod workers;
mod wrapping;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use strum::VariantArray;

use crate::config::Config;
use crate::hook::{BACKGROUND_INDEX_COMMAND, Hook};
use crate::ingest::queue;
use crate::log;
use crate::text::redact::Redacted;

#[derive(Parser)]
#[command(name = "orion-hook", version, about)]
struct Program {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Register the hooks and the MCP server with your agents
    Install(install::Args),
    /// Remove what `install` registered. What was recorded stays
    Uninstall(uninstall::Args),
    /// Check the set-up, and name the fix for each problem
    Doctor(doctor::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// Write the man pages
    Man(man::Args),
    /// Show the running sessions of all projects, and which of them need you
    Status(status::Args),
    /// Find a session as you type, read it, and carry it on with one key
    Browse(browse::Args),
    /// List sessions, newest first
    Sessions(sessions::Args),
    /// List unfinished work, or close a thread
    Threads(threads::Args),
    /// Show one session or learning
    Show(show::Args),
    /// Print all that an agent needs to carry a session's work on
    Brief(brief::Args),
    /// Start an agent on a session's work, in the session's folder
    Resume(resume::Args),
    /// Search learnings, and what was asked, answered and run
    Search(search::Args),
    /// Show what a session asked, answered and ran, in order
    Read(read::Args),
    /// Say which session wrote a line, and what it had been asked
    Blame(blame::Args),
    /// Sum up your work by day and branch, for a stand-up
    Recap(recap::Args),
    /// List the commands that built, tested and linted this project
    Commands(commands::Args),
    /// List and curate what was learned
    Learnings(learnings::Args),
    /// List the projects that are known, choose which are shared, or join two
    Projects(projects::Args),
    /// Find where a function, type or constant is defined
    Symbols(symbols::Args),
    #[command(name = BACKGROUND_INDEX_COMMAND, hide = true)]
    BackgroundIndex(symbols::BackgroundArgs),
    /// Erase sessions or learnings for good
    Forget(forget::Args),
    /// Read past sessions' transcripts, or an export
    Import(import::Args),
    /// Start, hear and end worker sessions
    Workers(workers::Args),
    /// Let other computers run workers on this one
    Relay,
    /// Serve the MCP tools on stdin and stdout
    Mcp,
    /// Exchange changes with the sync folder and the PostgreSQL database now
    Sync(sync::Args),
    /// Set up a PostgreSQL database for sharing
    Migrate(migrate::Args),
    /// Write out sessions, their turns and learnings
    Export(export::Args),
    /// Count outcomes, threads and costs, by week and project
    Stats(stats::Args),
    /// Write one HTML page of open threads, sessions and learnings
    Report(report::Args),
    /// Do all queued work now
    ProcessTurn(process_turn::Args),
}

impl Command {
    fn shows_other_computers_work(&self) -> bool {
        matches!(
            self,
            Self::Browse(_)
                | Self::Sessions(_)
                | Self::Threads(_)
                | Self::Show(_)
                | Self::Brief(_)
                | Self::Resume(_)
                | Self::Search(_)
                | Self::Read(_)
                | Self::Blame(_)
                | Self::Recap(_)
                | Self::Commands(_)
                | Self::Learnings(_)
                | Self::Projects(_)
                | Self::Export(_)
                | Self::Stats(_)
                | Self::Report(_)
        )
    }

    fn may_change_what_is_shared(&self) -> bool {
        matches!(
            self,
            Self::Threads(_)
                | Self::Learnings(_)
                | Self::Projects(_)
                | Self::Forget(_)
                | Self::Import(_)
        )
    }

    fn run(self, config: &Config) -> Result<()> {
        match self {
            Self::Install(args) => args.run(config),
            Self::Uninstall(args) => args.run(config),
            Self::Doctor(args) => args.run(config),
            Self::Completions(args) => args.run(),
            Self::Man(args) => args.run(),
            Self::Status(args) => args.run(config),
            Self::Browse(args) => args.run(config),
            Self::Sessions(args) => args.run(config),
            Self::Threads(args) => args.run(config),
            Self::Search(args) => args.run(config),
            Self::Read(args) => args.run(config),
            Self::Blame(args) => args.run(config),
            Self::Recap(args) => args.run(config),
            Self::Show(args) => args.run(config),
            Self::Brief(args) => args.run(config),
            Self::Resume(args) => args.run(config),
            Self::Commands(args) => args.run(config),
            Self::Learnings(args) => args.run(config),
            Self::Projects(args) => args.run(config),
            Self::Symbols(args) => args.run(config),
            Self::BackgroundIndex(args) => args.run(config),
            Self::Forget(args) => args.run(config),
            Self::Import(args) => args.run(config),
            Self::Workers(args) => args.run(config),
            Self::Relay => crate::worker::relay::serve(config),
            Self::Mcp => crate::mcp::serve(),
            Self::Sync(args) => args.run(config),
            Self::Migrate(args) => args.run(config),
            Self::Export(args) => args.run(config),
            Self::Stats(args) => args.run(config),
            Self::Report(args) => args.run(config),
            Self::ProcessTurn(args) => args.run(config),
        }
    }
}

/// Every command and hook. Hooks are here for `--help` and completions; `main` runs them itself.
pub fn definition() -> clap::Command {
    help::complete(Program::command().subcommands(Hook::VARIANTS.iter().map(|hook| hook.command())))
}

fn parse(args: &[OsString]) -> Result<Option<Command>, clap::Error> {
    // A status bar runs this all day, and the parser takes time to build.
    if args.get(1..).is_some_and(|args| args == ["status", "--line"]) {
        return Ok(Some(Command::Status(status::Args::LINE)));
    }
    Ok(Program::from_arg_matches(&definition().try_get_matches_from(args)?)?.command)
}

pub fn run(args: &[OsString]) -> ExitCode {
    let command = match parse(args) {
        Ok(command) => command,
        // clap's own exit code, 2, would tell a host to block the user.
        Err(error) => {
            return if error.print().is_ok() && !error.use_stderr() {
                ExitCode::SUCCESS
            } else {
                ExitCode::FAILURE
            };
        }
    };
    let result = match (Config::load(), command) {
        (Ok(config), command) => {
            log::init(&config.log_file(), config.log.clone());
            config.problems.iter().for_each(output::complain);
            if command.as_ref().is_none_or(Command::shows_other_computers_work) {
                sync::read_folder(&config);
            }
            let Some(command) = command else { return finish(status::overview(&config)) };
            let shares = command.may_change_what_is_shared();
            command.run(&config).map(|()| {
                if shares {
                    queue::push_soon(&config).unwrap_or_else(log::warn);
                }
            })
        }
        (Err(error), Some(Command::Doctor(args))) => args.run_without_config(&error),
        (Err(error), _) => Err(error),
    };
    finish(result)
}

fn finish(result: Result<()>) -> ExitCode {
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<output::ReaderLeft>() => ExitCode::SUCCESS,
        Err(error) => {
            output::complain(&Redacted::new(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}
