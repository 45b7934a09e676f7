//! `process-turn`.

use anyhow::Result;

use crate::config::Config;
use crate::dispatch;
use crate::log;
use crate::store::Store;

#[derive(clap::Args)]
pub struct Args {
    /// As hooks start it: leave the work to a drainer that is already running
    #[arg(long, hide = true)]
    background: bool,
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        if self.background {
            // Nobody reads a detached process's stderr, so its errors go to the log.
            Store::open(config)
                .and_then(|store| dispatch::drain_in_background(&store, config))
                .unwrap_or_else(log::warn);
            return Ok(());
        }
        dispatch::drain_now(&Store::open(config)?, config)
    }
}
