//! `commands`.

use anyhow::Result;

use super::listing::{self, Coverage};
use super::{output, table};
use crate::config::Config;
use crate::time::Timestamp;

#[derive(clap::Args)]
pub struct Args {
    /// At most this many commands
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
    #[command(flatten)]
    coverage: Coverage,
    /// Print one JSON array
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let store = listing::settled_store(config)?;
        let mut checks = store.passed_checks(&self.coverage.scope(&store, config)?)?;
        checks.truncate(self.limit);
        if self.json {
            return output::json(&checks);
        }
        let now = Timestamp::now();
        let mut rows = Vec::new();
        for check in &checks {
            let age = check.last_passed_at.age(now);
            rows.push(vec![check.sessions.to_string(), age, check.command.to_string()]);
        }
        let nothing = if config.tool_evidence {
            self.coverage.nothing("build, test or lint command has passed", listing::IMPORT_HINT)
        } else {
            "No commands are stored while `tool_evidence` is off. Turn it on, and run \
             `orion-hook import --rebuild`."
                .to_string()
        };
        table::print(&["SESSIONS", "LAST PASSED", "COMMAND"], rows, &nothing)
    }
}
