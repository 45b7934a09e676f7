//! `doctor`: hooks fail quietly, so this looks for every reason why they might do nothing.

mod extractor;
mod finding;
mod folder;
mod history;
mod hooks;
mod redact;
mod relay;
mod repair;
mod state;
mod sync;
mod sync_folder;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::output;
use crate::config::Config;
use crate::git;
use crate::memory::redaction::RedactMode;
use crate::model::project::Project;
use crate::store::Store;
use crate::text::count;
use crate::time::Timestamp;
use finding::{Finding, Status};

/// A store that stays locked for this long keeps hooks out as well.
const LOCK_TIMEOUT: Duration = Duration::from_secs(5);

/// What the checks look at.
struct Subject<'a> {
    config: &'a Config,
    project: Project,
    store: Result<Store>,
    now: Timestamp,
}

type CheckFn = fn(&Subject) -> Result<Vec<Finding>>;

/// Each check under its name in the output. One that returns an error fails with that as its cause.
const CHECKS: &[(&str, CheckFn)] = &[
    ("hooks", hooks::check),
    ("history", history::check),
    ("config", state::config),
    ("store", folder::check),
    ("store", state::store),
    ("store", state::unfinished_work),
    ("queue", state::queue),
    ("sync", sync::check),
    ("folder", sync_folder::check),
    ("relay", relay::check),
    ("extractor", extractor::check),
    ("log", state::log),
];

#[derive(clap::Args)]
pub struct Args {
    /// Check this project's settings along with the user's [default: the current folder's]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// First set a damaged store aside, and rebuild it from what it still holds, PostgreSQL and
    /// transcripts
    #[arg(long)]
    repair: bool,
    /// Instead of the checks, show the secrets that today's rules find in what was stored earlier
    #[arg(long, conflicts_with_all = ["repair", "project"])]
    redact: bool,
    /// With --redact, mask them for good
    #[arg(long, requires = "redact")]
    yes: bool,
    /// Print one JSON array
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        if self.redact {
            let mode = if self.yes { RedactMode::Mask } else { RedactMode::Show };
            return redact::run(config, mode, self.json);
        }
        let repairs = if self.repair {
            repair::run(config).unwrap_or_else(|error| vec![Finding::of_error(&error)])
        } else {
            Vec::new()
        };
        let repairs = repairs.into_iter().map(|finding| finding.under("repair"));
        let subject = Subject {
            config,
            project: git::project_at(config, self.project.as_deref().unwrap_or(".".as_ref())),
            store: Store::open_within(config, LOCK_TIMEOUT),
            now: Timestamp::now(),
        };
        let findings = CHECKS.iter().flat_map(|(name, check)| {
            let findings = check(&subject).unwrap_or_else(|error| vec![Finding::of_error(&error)]);
            findings.into_iter().map(|finding| finding.under(name))
        });
        self.print(&repairs.chain(findings).collect::<Vec<_>>())
    }

    /// Settings that cannot be loaded stop every hook, and leave nothing else to check.
    pub fn run_without_config(self, error: &anyhow::Error) -> Result<()> {
        self.print(&[Finding::of_error(error).under("config")])
    }

    fn print(&self, findings: &[Finding]) -> Result<()> {
        let printed = if self.json {
            output::json(&findings)
        } else {
            findings.iter().try_for_each(output::say)
        };
        let failing = findings.iter().filter(|finding| finding.status == Status::Fail).count();
        ensure!(failing == 0, "found {}", count(failing, "problem"));
        printed
    }
}
