//! `sync`.

use anyhow::{Result, ensure};

use super::{listing, output};
use crate::config::Config;
use crate::sync;
use crate::text::{self, count};

#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let database = sync::configured(config)?;
        let store = listing::settled_store(config)?;
        let remote = store.remote(database)?;
        sync::note_current_project(config, &store, &remote)?;
        store.retry_refused(&remote)?;
        let counts = sync::now(config, &store, database)?;
        let news = sync::take_news(config, &store, &remote, None)?;
        if self.json {
            news.iter().for_each(|line| eprintln!("{}", text::without_controls(line)));
            output::json(&counts)?;
        } else {
            news.iter().try_for_each(|line| output::say(text::without_controls(line)))?;
            output::say(format_args!(
                "Synced with {}: {} pushed, {} pulled.",
                database.address, counts.pushed, counts.pulled
            ))?;
        }
        sync::followers::warn(config, database);
        let refusals = sync::refusals(&store, &remote)?;
        ensure!(
            refusals.is_empty(),
            "the server refused {}, kept here until the next change or `sync`:\n  {}",
            count(refusals.len(), "row"),
            refusals.join("\n  ")
        );
        Ok(())
    }
}
