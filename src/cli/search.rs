//! `search`.

use anyhow::Result;

use super::listing::{self, Coverage};
use super::output;
use crate::config::Config;
use crate::history::search::{Filters, Found, search};
use crate::history::sessions::Lookup;
use crate::ingest::caller::calling_session;
use crate::text::{self, short_id};
use crate::time::Timestamp;

#[derive(clap::Args)]
pub struct Args {
    /// Words, or a whole question. Not all of them need to occur
    #[arg(required = true)]
    query: Vec<String>,
    /// Only what was active since then: 30m, 12h, 7d, 2w, today, yesterday or a date
    #[arg(long, value_name = "WHEN", value_parser = listing::since)]
    since: Option<Timestamp>,
    /// Only sessions that wrote or read this file, or one in this folder
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
    /// At most this many results
    #[arg(long, value_name = "N", default_value_t = 10)]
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
        let project = self.coverage.project(config);
        let lookup = Lookup {
            store: &store,
            config,
            scope: &self.coverage.scope(&store, config)?,
            project: &project,
            cwd: &std::env::current_dir().unwrap_or_else(|_| project.root.clone()),
        };
        let filters = Filters { since: self.since, file: self.file };
        let caller = calling_session(&store, None)?.map(|session| session.id);
        let Found { hits, searched_for } =
            search(&lookup, &filters, caller.as_ref(), &self.query.join(" "), self.limit)?;
        if let Some(query) = searched_for {
            let note = format!("Searched for \"{}\".", text::line(&query, usize::MAX));
            if self.json { eprintln!("{note}") } else { output::say(note)? }
        }
        if self.json {
            return output::json(&hits);
        }
        if hits.is_empty() && self.limit > 0 {
            let next = format!("Try other words. {}", listing::IMPORT_HINT);
            return output::say(self.coverage.nothing("matches", &next));
        }
        let now = Timestamp::now();
        for hit in &hits {
            let title = match &hit.title {
                Some(title) => format!("  {}", title.line(80)),
                None => String::new(),
            };
            let line = match hit.line {
                Some(line) => format!(", line {line}"),
                None => String::new(),
            };
            let by = hit.colleague.as_ref().map(|name| format!(" from {name}")).unwrap_or_default();
            output::say(format_args!(
                "{}  {}{by}, {}{line}{title}\n    {}",
                short_id(&hit.id),
                hit.kind,
                hit.at.age(now),
                hit.text
            ))?;
        }
        Ok(())
    }
}
