//! `recap`.

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;

use super::listing::{self, Coverage};
use super::output;
use crate::config::Config;
use crate::continuity::{review, threads};
use crate::history::recap::{self, Heading, MadeCommit, Recap, Work};
use crate::model::session::Session;
use crate::text;
use crate::time::Timestamp;
use crate::view::SessionView;

const MAX_TEXT: usize = 120;

#[derive(clap::Args)]
pub struct Args {
    /// From then on: 12h, 7d, today, yesterday or a date [default: your last working day]
    #[arg(long, value_name = "WHEN", value_parser = listing::since)]
    since: Option<Timestamp>,
    #[command(flatten)]
    coverage: Coverage,
    /// Print one JSON array
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct WorkView<'a> {
    day: String,
    project: &'a str,
    branch: &'a Option<String>,
    sessions: Vec<SessionView>,
    commits: &'a [MadeCommit],
    pull_requests: &'a [String],
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let store = listing::settled_store(config)?;
        let here = self.coverage.project(config);
        let scope = self.coverage.scope(&store, config)?;
        review::thoroughly(&store, config, &scope, &here);
        let recap = match self.since {
            Some(start) => recap::since(&store, config, &scope, start)?,
            None => recap::since_last_working_day(&store, config, &scope)?,
        };
        if self.json {
            let views = recap.iter().map(|(heading, work)| view(heading, work, &here.dir));
            return output::json(&views.collect::<Vec<_>>());
        }
        if recap.is_empty() {
            return output::say(
                self.coverage
                    .nothing("work of yours from that time", "--since looks further back."),
            );
        }
        output::say(self.lines(&recap).join("\n"))
    }

    /// A Markdown list under each day.
    fn lines(&self, recap: &Recap) -> Vec<String> {
        let mut lines = Vec::new();
        let mut day = None;
        for (heading, work) in recap {
            if day != Some(heading.day) {
                if day.is_some() {
                    lines.push(String::new());
                }
                lines.push(heading.day.format("%A %Y-%m-%d").to_string());
                day = Some(heading.day);
            }
            lines.push(format!("- {}", self.place(heading)));
            for session in &work.sessions {
                lines.push(format!("  - {}", task(session, heading.day, recap)));
            }
            for MadeCommit { hash, subject, .. } in &work.commits {
                lines.push(match hash {
                    Some(hash) => format!("  - Commit {hash}: {subject}"),
                    None => format!("  - Commit: {subject}"),
                });
            }
            lines.extend(work.pull_requests.iter().map(|url| format!("  - Pull request: {url}")));
        }
        lines
    }

    fn place(&self, heading: &Heading) -> String {
        let name = heading.project.rsplit('/').next().unwrap_or_default();
        let place = match &heading.branch {
            Some(branch) if self.coverage.all => format!("{name}, {branch}"),
            Some(branch) => branch.clone(),
            None => name.to_owned(),
        };
        text::line(&text::without_controls(&place), MAX_TEXT)
    }
}

fn view<'a>(heading: &'a Heading, work: &'a Work, here: &str) -> WorkView<'a> {
    WorkView {
        day: heading.day.to_string(),
        project: &heading.project,
        branch: &heading.branch,
        sessions: work.sessions.iter().map(|session| SessionView::new(session, here)).collect(),
        commits: &work.commits,
        pull_requests: &work.pull_requests,
    }
}

/// What is open is said once, on the session's last day.
fn task(session: &Session, day: NaiveDate, recap: &Recap) -> String {
    let title = session.working_on.text.clone().unwrap_or_default().line(MAX_TEXT);
    let task = format!("{title} ({})", session.id.short());
    let goes_on = recap.iter().any(|(heading, work)| {
        heading.day > day && work.sessions.iter().any(|other| other.id == session.id)
    });
    if goes_on || !threads::is_open(session) {
        return task;
    }
    match session.left() {
        Some(left) => format!("{task}. Still open: {}", left.line(MAX_TEXT)),
        None => format!("{task}. Still open"),
    }
}
