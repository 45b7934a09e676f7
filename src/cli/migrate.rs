//! `migrate`.

use anyhow::Result;

use super::output;
use crate::config::Config;
use crate::sync::{self, Readiness};

#[derive(clap::Args)]
pub struct Args {
    /// A libpq URL or key=value string [default: the configured database, else continuous_claude on localhost]
    url: Option<String>,
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let database = config.database_to_set_up(self.url.as_deref())?;
        let state = match sync::migrate(config, &database)? {
            Readiness::NeedsMigrating => "is set up",
            Readiness::Current => "is already up to date",
        };
        output::say(format_args!("PostgreSQL at {} {state}.", database.address))?;
        sync::followers::warn(config, &database);
        if !config.uses(&database.address) {
            output::say(
                "To use it, set ORION_DATABASE_URL or run `orion-hook install --postgres URL`.",
            )?;
        }
        Ok(())
    }
}
