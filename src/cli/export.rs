//! `export`.

use std::path::PathBuf;

use anyhow::Result;

use super::listing::{self, Coverage};
use super::output;
use crate::archive;
use crate::config::Config;
use crate::history::snapshot::Snapshot;
use crate::text::count;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// JSON Lines, which `import` reads
    Jsonl,
    /// For people
    #[value(alias = "md")]
    Markdown,
}

#[derive(clap::Args)]
pub struct Args {
    /// [default: markdown for a FILE that ends in .md, else jsonl]
    #[arg(long)]
    format: Option<Format>,
    /// The file to write, or - for stdout
    #[arg(long, short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    coverage: Coverage,
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let by_name = if self.output.extension().is_some_and(|end| end == "md") {
            Format::Markdown
        } else {
            Format::Jsonl
        };
        let store = listing::settled_store(config)?;
        let scope = self.coverage.scope(&store, config)?;
        store.read(|store| {
            let snapshot = Snapshot::take(store, config, &scope)?;
            let what = format!(
                "{} and {}",
                count(snapshot.sessions.len(), "session"),
                count(snapshot.learnings.len(), "learning")
            );
            output::document(&self.output, &what, |out| match self.format.unwrap_or(by_name) {
                Format::Jsonl => archive::write(out, store, config, &scope, &snapshot),
                Format::Markdown => archive::markdown::write(out, store, &snapshot),
            })
        })
    }
}
