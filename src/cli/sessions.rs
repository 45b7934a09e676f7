//! `sessions`.

use anyhow::Result;

use super::listing::{self, Coverage};
use super::output;
use crate::config::Config;
use crate::model::session::{Outcome, Session};
use crate::time::Timestamp;

#[derive(clap::Args)]
pub struct Args {
    /// Only those that ended so: completed, abandoned, error or handoff
    #[arg(long)]
    outcome: Option<Outcome>,
    /// Only those active since then: 30m, 12h, 7d, 2w, today, yesterday or a date
    #[arg(long, value_name = "WHEN", value_parser = listing::since)]
    since: Option<Timestamp>,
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
        let mut sessions = store.sessions(
            &self.coverage.scope(&store, config)?,
            self.since.unwrap_or(Timestamp(i64::MIN)),
        )?;
        sessions.retain(|session| self.outcome.is_none() || session.outcome() == self.outcome);
        sessions.retain(|session| !self.mine || session.is_own(config));
        sessions.truncate(self.limit.unwrap_or(usize::MAX));
        if self.json {
            return listing::sessions_as_json(&sessions, &self.coverage.project(config));
        }
        let now = Timestamp::now();

        let header = [
            "ID",
            "ACTIVE",
            "STATUS",
            if self.coverage.all { "PROJECT" } else { "BRANCH" },
            "WORKING ON",
        ];
        output::table(
            &header,
            sessions.iter().map(|session| self.row(session, now)).collect(),
            &self.coverage.nothing("sessions"),
        )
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
            Some(title) => title.line(70).to_string(),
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
