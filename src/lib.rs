//! Memory for coding agents. The library is the `orion-hook` program, and has no API of its own.
//! docs/architecture.md describes the modules.

mod archive;
mod cli;
mod config;
mod continuity;
mod crypto;
mod dispatch;
mod folder;
mod git;
mod history;
mod hook;
mod host;
mod ingest;
mod lessons;
mod log;
mod mcp;
mod memory;
mod model;
mod named;
mod platform;
#[cfg(test)]
mod properties;
mod report;
mod store;
mod symbols;
mod sync;
mod tell;
mod text;
mod time;
mod view;
mod worker;

use std::ffi::OsString;
use std::process::ExitCode;

/// Runs the program. `args` starts with its name.
#[doc(hidden)]
pub fn run(args: &[OsString]) -> ExitCode {
    // Hooks skip the full parser: it takes time, and they answer even a usage error in their own way.
    match args.get(1).and_then(|name| name.to_str()?.parse().ok()) {
        Some(hook) if !args[2..].iter().any(|arg| arg == "--help" || arg == "-h") => {
            hook::run(hook, &args[2..])
        }
        None if args.len() == 1 => hook::run_unnamed().unwrap_or_else(|| cli::run(args)),
        _ => cli::run(args),
    }
}
