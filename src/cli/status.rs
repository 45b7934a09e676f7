//! `status`, and what a bare `orion-hook` prints.

use std::path::Path;

use anyhow::Result;

use super::{listing, output, threads};
use crate::config::Config;
use crate::continuity::status::{LiveSession, live_sessions};
use crate::ingest::catch_up;
use crate::model::session::wait::{Activity, Need};
use crate::store::{self, Store};
use crate::text::{self, count};
use crate::time::Timestamp;
use crate::view::StatusView;
use crate::{dispatch, git, log, memory};

/// What a status bar has room for.
const MAX_NAMED: usize = 2;
const MAX_FOLDER: usize = 20;
const MAX_LINE_DETAIL: usize = 30;

#[derive(clap::Args)]
pub struct Args {
    /// Print one line for a status bar, and nothing if no session is running
    #[arg(long, conflicts_with = "json")]
    line: bool,
    /// Print one JSON array
    #[arg(long)]
    json: bool,
    /// Changes nothing: every project is covered
    #[arg(long, hide = true)]
    all: bool,
}

impl Args {
    pub const LINE: Self = Self { line: true, json: false, all: false };

    pub fn run(self, config: &Config) -> Result<()> {
        if self.line {
            return print_line(config);
        }
        let now = Timestamp::now();
        let live = live_sessions(&listing::current_store(config)?, config, now)?;
        if self.json {
            return output::json(&live.iter().map(StatusView::new).collect::<Vec<_>>());
        }
        if live.is_empty() {
            return output::say("No session is running.\n`orion-hook threads` lists open work.");
        }
        live.iter().try_for_each(|row| print(row, now))
    }
}

/// The sessions of any project that need the person, then this project's threads.
pub fn overview(config: &Config) -> Result<()> {
    let (store, now) = (listing::current_store(config)?, Timestamp::now());
    let mut waiting = live_sessions(&store, config, now)?;
    waiting.retain(|row| row.need().is_some());
    if !waiting.is_empty() {
        output::say("Waiting for you:")?;
        waiting.iter().try_for_each(|row| print(row, now))?;
        output::say("")?;
    }
    let shown: Vec<_> = waiting.iter().map(|row| &row.session.id).collect();
    threads::print_worth_resuming(&store, config, &shown)?;
    let scope = memory::scope(&store, &git::project_at(config, "."))?;
    let suggestions = store.count_suggestions(&scope.and_global())?;
    output::say("")?;
    if suggestions > 0 {
        let suggestions = count(suggestions, "suggested learning");
        output::say(format_args!("`orion-hook learnings review` goes through {suggestions}."))?;
    }
    output::say("`orion-hook --help` lists the commands.")
}

fn print(row: &LiveSession, now: Timestamp) -> Result<()> {
    let session = &row.session;
    let title = session.working_on.text.as_ref().map(|title| title.line(200));
    let id = session.id.short();
    output::say(format_args!("{id}  {}", title.as_deref().unwrap_or("(no task yet)")))?;
    let mut place = session.project.clone();
    place.extend(session.branch.as_ref().map(|branch| format!(", branch {branch}")));
    place.extend(session.host.map(|host| format!(", in {host}")));
    let age = row.since.age(now);
    let (label, what) = match (&row.activity, row.detail()) {
        (Activity::Needs { need, .. }, Some(detail)) => ("  needs", format!("{need}: {detail}")),
        (Activity::Needs { need, .. }, None) => ("  needs", need.to_string()),
        (Activity::Working, _) => ("  state", "working".into()),
        (Activity::Idle, _) => ("  state", "idle".into()),
    };
    let is_error = row.need() == Some(Need::Error);
    output::fields(&[
        (label, Some(what)),
        ("  since", Some(age)),
        ("  where", Some(place)),
        ("  move", is_error.then(|| format!("orion-hook resume {id} --host HOST"))),
    ])
}

/// A status bar asks every few seconds, so this waits for no lock, and leaves the dead to others.
fn print_line(config: &Config) -> Result<()> {
    let (store, now) = (Store::open(config)?, Timestamp::now());
    let read = store.impatiently(|store| {
        dispatch::replay_spool(store, config, usize::MAX)?;
        catch_up::read_live(store, config, now)
    });
    if let Some(error) = read.err().filter(|error| !store::is_locked(error)) {
        log::warn(error);
    }
    let line = line(&live_sessions(&store, config, now)?);
    store.leave_open(false);
    if line.is_empty() { Ok(()) } else { output::say(line) }
}

/// Such as "1 needs you: shop (permission: make deploy) · 2 working".
fn line(live: &[LiveSession]) -> String {
    let mut parts = Vec::new();
    let waiting: Vec<_> = live.iter().filter_map(|row| Some((row, row.need()?))).collect();
    if !waiting.is_empty() {
        let mut named: Vec<_> =
            waiting.iter().take(MAX_NAMED).map(|(row, need)| mention(row, *need)).collect();
        if waiting.len() > MAX_NAMED {
            named.push(format!("+{}", waiting.len() - MAX_NAMED));
        }
        let verb = if waiting.len() == 1 { "needs" } else { "need" };
        parts.push(format!("{} {verb} you: {}", waiting.len(), named.join(", ")));
    }
    for (activity, word) in [(Activity::Working, "working"), (Activity::Idle, "idle")] {
        match live.iter().filter(|row| row.activity == activity).count() {
            0 => {}
            number => parts.push(format!("{number} {word}")),
        }
    }
    parts.join(" · ")
}

fn mention(row: &LiveSession, need: Need) -> String {
    let project = &row.session.project;
    let folder = Path::new(project).file_name().and_then(|name| name.to_str()).unwrap_or(project);
    let detail = row.detail().map(|detail| format!(": {}", inert(detail, MAX_LINE_DETAIL)));
    format!("{} ({need}{})", inert(folder, MAX_FOLDER), detail.unwrap_or_default())
}

/// tmux reads what follows a `#` as a format. `##` would be right there, and wrong in other bars.
fn inert(text: &str, max_chars: usize) -> String {
    text::line(&text::without_controls(text), max_chars).replace('#', "♯")
}
