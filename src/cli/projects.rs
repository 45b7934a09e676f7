//! `projects`.

use anyhow::Result;
use serde_json::json;

use super::{listing, output, table};
use crate::config::Config;
use crate::memory::projects::{self, KnownProject, Moved};
use crate::text::count;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    verb: Option<Verb>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Join two projects for good, as after a folder was renamed
    Merge {
        /// The project that is given up: a key, or a folder that need not exist
        from: String,
        /// The project that gets its sessions and learnings: a key or a folder
        into: String,
    },
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let store = listing::settled_store(config)?;
        listing::follow_checkouts(&store, config, None)?;
        let known = projects::known(&store, config)?;
        let Some(Verb::Merge { from, into }) = &self.verb else { return self.list(known) };
        let from = projects::key_named(config, &known, from)?;
        let into = projects::key_named(config, &known, into)?;
        let Moved { sessions, learnings } = projects::merge(&store, config, &from, &into)?;
        if self.json {
            return output::json(
                &json!({"from": from, "into": into, "sessions": sessions, "learnings": learnings}),
            );
        }
        if from == into {
            return output::say(format_args!("Both are the project {} already.", into.0));
        }
        output::say(format_args!(
            "Merged {} into {}: {} and {} moved.",
            from.0,
            into.0,
            count(sessions, "session"),
            count(learnings, "learning")
        ))
    }

    fn list(&self, known: Vec<KnownProject>) -> Result<()> {
        if self.json {
            return output::json(&known);
        }
        let mut rows = Vec::new();
        for KnownProject { key, folders, sessions, learnings } in known {
            let folders = Vec::from_iter(folders).join(", ");
            rows.push(vec![key.0, sessions.to_string(), learnings.to_string(), folders]);
        }
        table::print(
            &["KEY", "SESSIONS", "LEARNINGS", "FOLDERS"],
            rows,
            &format!("No projects yet. {}", listing::IMPORT_HINT),
        )
    }
}
