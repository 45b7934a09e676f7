//! What listings share: which projects they cover, and the form of their output.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::output;
use crate::config::Config;
use crate::dispatch;
use crate::git;
use crate::log;
use crate::model::project::Project;
use crate::model::session::Session;
use crate::store::{Scope, Store};
use crate::time::{DAY, HOUR, MINUTE, Timestamp};
use crate::view::SessionView;

#[derive(clap::Args)]
pub struct Coverage {
    /// Cover this folder's project [default: the current folder's]
    #[arg(long, value_name = "DIR", global = true)]
    project: Option<PathBuf>,
    /// Cover every project
    #[arg(long, conflicts_with = "project")]
    pub all: bool,
}

impl Coverage {
    pub fn project(&self, config: &Config) -> Project {
        git::project_at(config, self.project.clone().unwrap_or_else(|| ".".into()))
    }

    pub fn scope(&self, store: &Store, config: &Config) -> Result<Scope> {
        if self.all { Ok(Scope::ALL) } else { store.scope(&self.project(config)) }
    }

    /// What to print for an empty listing.
    pub fn nothing(&self, things: &str) -> String {
        if self.all {
            format!("No {things}.")
        } else {
            format!("No {things} in this project; --all covers every project.")
        }
    }
}

/// Opens the store with dead sessions ended, as far as it can be written to.
pub fn settled_store(config: &Config) -> Result<Store> {
    let store = Store::open(config)?;
    store.briefly(|store| dispatch::settle_running(store, config))?.unwrap_or_else(log::warn);
    Ok(store)
}

pub fn sessions_as_json(sessions: &[Session], here: &Project) -> Result<()> {
    output::json(
        &sessions.iter().map(|session| SessionView::new(session, &here.dir)).collect::<Vec<_>>(),
    )
}

/// Reads `30m`, `12h`, `7d`, `2w`, `today`, `yesterday`, or a date or time.
pub fn since(text: &str) -> Result<Timestamp> {
    for (word, days_ago) in [("today", 0), ("yesterday", 1)] {
        if text.trim().eq_ignore_ascii_case(word) {
            return Timestamp::start_of_local_day(days_ago)
                .context("that day is not in this time zone's calendar; give a date");
        }
    }
    let units =
        [('s', Duration::from_secs(1)), ('m', MINUTE), ('h', HOUR), ('d', DAY), ('w', DAY * 7)];
    for (suffix, unit) in units {
        if let Some(number) = text.strip_suffix(suffix)
            && let Ok(number) = number.parse::<u32>()
        {
            return Ok(Timestamp::now() - unit * number);
        }
    }
    match Timestamp::parse(text) {
        Some(date) if text.contains('-') => Ok(date),
        _ => bail!("give a span such as 30m, 12h, 7d or 2w, today, yesterday or a date"),
    }
}
