//! `threads`, with `close` and `reopen`.

use anyhow::Result;

use super::listing::{self, Coverage};
use super::output;
use crate::config::Config;
use crate::continuity::{review, threads};
use crate::host::resume_command;
use crate::memory::{self, Reach};
use crate::model::project::Project;
use crate::model::session::{Session, SessionId};
use crate::store::Store;
use crate::text::count;
use crate::time::Timestamp;

/// As many as a bare `orion-hook` shows.
const OVERVIEW: usize = 5;

#[derive(Default, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    verb: Option<Verb>,
    /// Only your own, by the setting `person`
    #[arg(long, global = true)]
    mine: bool,
    /// At most this many
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    coverage: Coverage,
    /// Print one JSON array
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Stop offering threads. Their sessions stay
    Close {
        /// A session's id, or a unique start of it
        #[arg(value_name = "ID", required_unless_present = "before")]
        ids: Vec<String>,
        /// All of your own that were last active before then: 12h, 7d, 2w, today, yesterday or a date
        #[arg(long, value_name = "WHEN", value_parser = listing::since, conflicts_with = "ids")]
        before: Option<Timestamp>,
        /// With --before, cover every project
        #[arg(long, conflicts_with = "project")]
        all: bool,
        /// With --before, close other people's too
        #[arg(long)]
        others: bool,
    },
    /// Open closed threads again, and offer stale ones again
    Reopen {
        /// A session's id, or a unique start of it
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
    },
}

/// This project's threads for a bare `orion-hook`, but for those that it has `shown` already. Stale
/// ones are only counted.
pub fn print_worth_resuming(store: &Store, config: &Config, shown: &[&SessionId]) -> Result<()> {
    let args = Args::default();
    let (here, mut threads) = (args.coverage.project(config), args.open_threads(store, config)?);
    if threads.is_empty() && shown.is_empty() {
        return args.print_none(store, &here);
    }
    threads.retain(|thread| !shown.contains(&&thread.id));
    let (fresh, stale): (Vec<_>, Vec<_>) =
        threads.iter().partition(|thread| thread.local.stale.is_none());
    output::say(match (fresh.is_empty(), shown.is_empty()) {
        (false, _) => "To resume:",
        (true, true) => "Nothing to resume here.",
        (true, false) => "Nothing else to resume here.",
    })?;
    for thread in fresh.iter().take(OVERVIEW) {
        args.print(thread, config, &here)?;
    }
    let mut rest = Vec::new();
    if fresh.len() > OVERVIEW {
        rest.push(format!("{} more", fresh.len() - OVERVIEW));
    }
    if !stale.is_empty() {
        rest.push(count(stale.len(), "stale thread"));
    }
    if rest.is_empty() {
        return Ok(());
    }
    output::say(format_args!("{}; `orion-hook threads` lists them all.", rest.join(", and ")))
}

impl Args {
    pub fn run(mut self, config: &Config) -> Result<()> {
        let store = listing::current_store(config)?;
        match self.verb.take() {
            Some(Verb::Close { ids, before, all, others }) => {
                self.coverage.all |= all;
                self.close(&store, config, ids, before, Reach::with(others))
            }
            Some(Verb::Reopen { ids }) => {
                threads::reopen_all(&store, config, &ids)?.iter().try_for_each(|thread| {
                    output::say(format_args!("Reopened {}.", thread.id.short()))
                })
            }
            None => self.list(&store, config),
        }
    }

    fn open_threads(&self, store: &Store, config: &Config) -> Result<Vec<Session>> {
        let scope = self.coverage.scope(store, config)?;
        review::thoroughly(store, config, &scope, &self.coverage.project(config));
        let mut threads = threads::open_threads(store, &scope)?;
        threads.retain(|thread| !self.mine || thread.is_own(config));
        Ok(threads)
    }

    fn close(
        &self,
        store: &Store,
        config: &Config,
        mut ids: Vec<String>,
        before: Option<Timestamp>,
        reach: Reach,
    ) -> Result<()> {
        if let Some(before) = before {
            for thread in self.open_threads(store, config)? {
                if thread.last_heartbeat < before && reach.covers(config, &thread.person) {
                    ids.push(thread.id.to_string());
                }
            }
        }
        if ids.is_empty() {
            return output::say(self.coverage.nothing(
                "open threads of your own that old",
                "`orion-hook threads` lists the others.",
            ));
        }
        for thread in threads::close_all(store, &ids)? {
            output::say(format_args!("Closed {}.", thread.id.short()))?;
        }
        Ok(())
    }

    fn list(&self, store: &Store, config: &Config) -> Result<()> {
        let here = self.coverage.project(config);
        let threads = self.open_threads(store, config)?;
        let shown = &threads[..threads.len().min(self.limit.unwrap_or(usize::MAX))];
        if self.json {
            return listing::sessions_as_json(shown, &here);
        }
        if threads.is_empty() {
            return self.print_none(store, &here);
        }
        for thread in shown {
            self.print(thread, config, &here)?;
        }
        match threads.len() - shown.len() {
            0 => Ok(()),
            more => output::say(format_args!("{more} more; `orion-hook threads` lists them all.")),
        }
    }

    fn print_none(&self, store: &Store, here: &Project) -> Result<()> {
        let next = if store.recent_sessions(&memory::scope(store, here)?, 1)?.is_empty() {
            listing::IMPORT_HINT
        } else {
            "`orion-hook sessions` lists the finished work too."
        };
        output::say(self.coverage.nothing("open threads", next))
    }

    fn print(&self, thread: &Session, config: &Config, here: &Project) -> Result<()> {
        let now = Timestamp::now();
        let running = threads::caveat(thread, now);
        let title = thread.working_on.text.clone().unwrap_or_default().line(200);
        output::say(format_args!("{}  {title}", thread.id.short()))?;
        output::fields(&[
            ("  active", Some(format!("{}{running}", thread.last_heartbeat.age(now)))),
            ("  project", self.coverage.all.then(|| thread.project.clone())),
            ("  branch", thread.branch.as_ref().map(ToString::to_string)),
            ("  person", thread.other_person(config).map(str::to_owned)),
            ("  computer", thread.computer.clone().filter(|computer| *computer != config.computer)),
            ("  why", thread.reason()),
            ("  not offered", thread.local.stale.as_ref().map(ToString::to_string)),
            ("  left", thread.left().map(ToString::to_string)),
            ("  resume", resume_command(thread, &here.dir)),
        ])
    }
}
