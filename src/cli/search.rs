//! `search`.

use anyhow::Result;
use console::Style;

use super::listing::{self, Coverage};
use super::output;
use crate::config::{self, Config};
use crate::history::search::{Filters, Found, Hit, Marks, search};
use crate::history::sessions::Lookup;
use crate::ingest::caller::calling_session;
use crate::store::{Item, Store};
use crate::text::redact::Redacted;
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
        let filters = Filters { since: self.since, file: self.file, ..Filters::default() };
        let caller = calling_session(&store, None)?.map(|session| session.id);
        let typed = self.query.join(" ");
        let Found { hits, searched_for } =
            search(&lookup, &filters, caller.as_ref(), &typed, self.limit)?;
        let marks = Marks::of(searched_for.as_ref().unwrap_or(&typed), false);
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
        // A terminal has no room for the title beside the facts.
        let gap = if output::columns().is_some() { "\n" } else { "  " };
        for hit in &hits {
            let title = match &hit.title {
                Some(title) => format!("{gap}{}", title.line(80)),
                None => String::new(),
            };
            let line = match hit.line {
                Some(line) => format!(", line {line}"),
                None => String::new(),
            };
            let by = hit.colleague.as_ref().map(|name| format!(" from {name}")).unwrap_or_default();
            let branch =
                branch(&store, hit)?.map(|name| format!(", on {name}")).unwrap_or_default();
            let facts = format!("{}{by}, {}{branch}{line}", hit.kind, hit.at.age(now));
            let id = format!("{}  ", short_id(&hit.id));
            output::styled(&id, &(facts + &title), |row| marked(row, &marks))?;
            output::styled("    ", &hit.text, |row| marked(row, &marks))?;
        }
        Ok(())
    }
}

/// Only for a terminal, since programs read the piped form.
fn branch(store: &Store, hit: &Hit) -> Result<Option<Redacted>> {
    if hit.kind != Item::Session || output::columns().is_none() {
        return Ok(None);
    }
    Ok(store.session(&hit.id.parse()?)?.and_then(|session| session.branch))
}

/// As grep marks them, and only in bold under `NO_COLOR`.
fn marked(row: &str, marks: &Marks) -> String {
    let mut style = Style::new().bold().red();
    if config::variable("NO_COLOR").is_some() {
        style = Style::new().bold().force_styling(cfg!(unix));
    }
    let piece = |(text, is_match): (&str, bool)| {
        if is_match { style.apply_to(text).to_string() } else { text.to_owned() }
    };
    marks.split(row).into_iter().map(piece).collect()
}
