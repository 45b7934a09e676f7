//! `sessions`.

use anyhow::Result;

use super::listing::{self, Coverage};
use super::{output, table};
use crate::config::Config;
use crate::history::sessions::{self, FoundSession, Lookup, SessionFilter};
use crate::model::session::{Outcome, Session};
use crate::time::Timestamp;
use crate::view::{FoundSessionView, SessionView};

#[derive(clap::Args)]
pub struct Args {
    /// Only those that ended so: completed, abandoned, error or handoff
    #[arg(long)]
    outcome: Option<Outcome>,
    /// Only those active since then: 30m, 12h, 7d, 2w, today, yesterday or a date
    #[arg(long, value_name = "WHEN", value_parser = listing::since)]
    since: Option<Timestamp>,
    /// Only those that had begun by then
    #[arg(long, value_name = "WHEN", value_parser = listing::since)]
    until: Option<Timestamp>,
    /// Only those that wrote or read this file, or one in this folder. Writers come first
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
    /// Only those that ended on this branch or committed to it
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Only those that this commit came from
    #[arg(long, value_name = "SHA")]
    commit: Option<String>,
    /// Only your own, by the setting `person`
    #[arg(long)]
    mine: bool,
    /// At most this many
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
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
        let filter = SessionFilter {
            outcome: self.outcome,
            since: self.since,
            until: self.until,
            mine: self.mine,
            file: self.file.clone(),
            branch: self.branch.clone(),
            commit: self.commit.clone(),
        };
        let mut found = sessions::find(&lookup, &filter)?;
        found.truncate(self.limit.unwrap_or(usize::MAX));
        if self.json {
            let views = found.iter().map(|found| FoundSessionView {
                session: SessionView::new(&found.session, &project.dir),
                found_because: found.because.as_deref(),
            });
            return output::json(&views.collect::<Vec<_>>());
        }

        let place = if self.coverage.all { "PROJECT" } else { "BRANCH" };
        let mut header = vec!["ID", "ACTIVE", "STATUS", place, "WORKING ON"];
        let is_lookup = self.file.is_some() || self.commit.is_some();
        if is_lookup {
            header.push("FOUND BECAUSE IT");
        }
        let now = Timestamp::now();
        let mut rows = Vec::new();
        for FoundSession { session, because } in found {
            let mut row = self.row(&session, now);
            row.extend(because);
            rows.push(row);
        }
        let is_filtered = is_lookup
            || self.mine
            || self.branch.is_some()
            || self.outcome.is_some()
            || self.since.or(self.until).is_some()
            || self.limit == Some(0);
        let nothing = if is_filtered {
            self.coverage.nothing("such sessions", "`orion-hook sessions` lists them all.")
        } else {
            self.coverage.nothing("sessions", listing::IMPORT_HINT)
        };
        table::print(&header, rows, &nothing)
    }

    fn row(&self, session: &Session, now: Timestamp) -> Vec<String> {
        let status = match session.outcome() {
            Some(outcome) => outcome.as_str(),
            None => session.state.as_str(),
        };
        let place = if self.coverage.all {
            &session.project
        } else {
            session.branch.as_deref().unwrap_or_default()
        };
        let title = match &session.working_on.text {
            Some(title) => title.line(usize::MAX).to_string(),
            None => String::new(),
        };
        vec![
            session.id.short().to_owned(),
            session.last_heartbeat.age(now),
            status.to_owned(),
            place.to_owned(),
            title,
        ]
    }
}
