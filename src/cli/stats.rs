//! `stats`.

use anyhow::Result;

use super::listing::{self, Coverage};
use super::{output, table};
use crate::config::Config;
use crate::history::snapshot::Snapshot;
use crate::report::stats::{Stats, Tally};
use crate::text::grouped;
use crate::time::Timestamp;

#[derive(clap::Args)]
pub struct Args {
    /// Count only what happened since then: 30m, 12h, 7d, 2w, today, yesterday or a date
    #[arg(long, value_name = "WHEN", value_parser = listing::since)]
    since: Option<Timestamp>,
    #[command(flatten)]
    coverage: Coverage,
    /// Print one JSON array, with an item for each project and week
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let store = listing::settled_store(config)?;
        let scope = self.coverage.scope(&store, config)?;
        let snapshot = store.read(|store| Snapshot::take(store, config, &scope))?;
        let stats = Stats::of(&snapshot, self.since.unwrap_or(Timestamp(i64::MIN)));
        if self.json {
            return output::json(&stats.rows());
        }
        let weeks: Vec<_> =
            stats.by_week().into_iter().map(|(week, tally)| (week.to_string(), tally)).collect();
        if weeks.is_empty() {
            return output::say(self.coverage.nothing("activity", listing::IMPORT_HINT));
        }
        summary(&stats.total())?;
        tables("WEEK OF", &weeks)?;
        if self.coverage.all { tables("PROJECT", &stats.by_project()) } else { Ok(()) }
    }
}

fn summary(total: &Tally) -> Result<()> {
    let completed = total
        .percent_completed()
        .map(|percent| format!(" ({percent}% of those that ended were completed)"));
    let [opened, closed, open] =
        [total.threads_opened, total.threads_closed, total.threads_open].map(grouped);
    output::fields(&[
        ("sessions", Some(grouped(total.sessions) + &completed.unwrap_or_default())),
        ("threads", Some(format!("{opened} opened, {closed} closed, {open} still open"))),
        ("learnings", Some(grouped(total.learnings))),
        ("rules repeated", Some(grouped(total.rules_repeated))),
        ("tokens injected", Some(grouped(total.tokens_injected))),
        ("model calls", Some(grouped(total.model_calls))),
    ])
}

/// Two, since one would not fit in 80 columns.
fn tables(first: &str, rows: &[(impl ToString, Tally)]) -> Result<()> {
    figures(first, rows, ["SESSIONS", "COMPLETED", "ABANDONED", "ERROR", "HANDOFF"], |tally| {
        [tally.sessions, tally.completed, tally.abandoned, tally.error, tally.handoff]
    })?;
    figures(first, rows, ["OPENED", "CLOSED", "TOKENS SHOWN", "MODEL CALLS"], |tally| {
        [tally.threads_opened, tally.threads_closed, tally.tokens_injected, tally.model_calls]
    })
}

fn figures<const N: usize>(
    first: &str,
    rows: &[(impl ToString, Tally)],
    headings: [&str; N],
    of: fn(&Tally) -> [u64; N],
) -> Result<()> {
    let mut lines = Vec::new();
    for (name, tally) in rows {
        let mut cells = vec![name.to_string()];
        for (figure, heading) in of(tally).into_iter().zip(headings) {
            cells.push(format!("{:>1$}", grouped(figure), heading.len()));
        }
        lines.push(cells);
    }
    output::say("")?;
    table::print(&[&[first], &headings[..]].concat(), lines, "")
}
