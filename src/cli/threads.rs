//! `threads` and `threads close`.

use anyhow::Result;

use super::listing::{self, Coverage};
use super::output;
use crate::config::Config;
use crate::continuity::{review, threads};
use crate::host::{self, resume_command};
use crate::time::Timestamp;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    verb: Option<Verb>,
    #[command(flatten)]
    coverage: Coverage,
    /// Print one JSON array
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Stop offering a thread. Its session stays
    Close {
        /// The session's id, or a unique start of it
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
    },
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let store = listing::settled_store(config)?;
        if let Some(Verb::Close { ids }) = &self.verb {
            return ids.iter().try_for_each(|id| {
                output::say(format_args!("Closed {}.", threads::close(&store, id)?.id.short()))
            });
        }
        let here = self.coverage.project(config);
        let scope = self.coverage.scope(&store, config)?;
        review::thoroughly(&store, config, &scope, &here);
        let threads = threads::open_threads(&store, &scope)?;
        if self.json {
            return listing::sessions_as_json(&threads, &here);
        }
        if threads.is_empty() {
            return output::say(self.coverage.nothing("open threads"));
        }
        let now = Timestamp::now();
        for thread in &threads {
            let running =
                if host::may_be_running(thread, now) { ", may still be running" } else { "" };
            output::say(format_args!(
                "{}  {}",
                thread.id.short(),
                thread.working_on.text.clone().unwrap_or_default().line(200)
            ))?;
            output::fields(&[
                ("  active", Some(format!("{}{running}", thread.last_heartbeat.age(now)))),
                ("  project", self.coverage.all.then(|| thread.project.clone())),
                ("  branch", thread.branch.as_ref().map(ToString::to_string)),
                (
                    "  computer",
                    thread.computer.clone().filter(|computer| *computer != config.computer),
                ),
                ("  why", thread.reason()),
                ("  not offered", thread.local.stale.as_ref().map(ToString::to_string)),
                ("  left", thread.left().map(ToString::to_string)),
                ("  resume", resume_command(thread, &here.dir)),
            ])?;
        }
        Ok(())
    }
}
