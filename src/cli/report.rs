//! `report`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use super::listing::{self, Coverage};
use super::output;
use crate::config::Config;
use crate::continuity::{brief, threads};
use crate::history::snapshot::Snapshot;
use crate::report::page::ReportPage;
use crate::store::Scope;
use crate::time::Timestamp;

/// Each brief asks git, so only the newest threads get one.
const MAX_BRIEFS: usize = 50;

#[derive(clap::Args)]
pub struct Args {
    /// The HTML file to write, or - for stdout
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    coverage: Coverage,
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let store = listing::settled_store(config)?;
        let scope = self.coverage.scope(&store, config)?;
        let snapshot = store.read(|store| Snapshot::take(store, config, &scope))?;
        let project = if self.coverage.all { None } else { Some(self.coverage.project(config)) };
        let mut briefs = BTreeMap::new();
        let open = snapshot.sessions.iter().filter(|session| threads::is_open(session));
        for thread in open.take(MAX_BRIEFS) {
            let parts = brief::stored(&store, config, &Scope::ALL, thread)?;
            briefs.insert(thread.id.clone(), brief::render(thread, &parts));
        }
        let page = ReportPage {
            briefs: &briefs,
            snapshot: &snapshot,
            project: project.as_ref(),
            computer: &config.computer,
            now: Timestamp::now(),
        };
        output::document(&self.output, "the report", |out| {
            Ok(out.write_all(page.render().as_bytes())?)
        })
    }
}
