//! What listings share: which projects they cover, and the form of their output.

use std::path::PathBuf;

use anyhow::Result;

use super::output;
use crate::config::Config;
use crate::dispatch;
use crate::git;
use crate::ingest::catch_up;
use crate::log;
use crate::memory::{self, checkouts};
use crate::model::project::Project;
use crate::model::session::Session;
use crate::store::{Scope, Store};
use crate::time::Timestamp;
use crate::view::SessionView;

pub const IMPORT_HINT: &str = "`orion-hook import` reads your earlier sessions.";

#[derive(Default, clap::Args)]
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
        let project = self.project(config);
        follow_checkouts(store, config, Some(&project))?;
        if self.all { Ok(Scope::ALL) } else { memory::scope(store, &project) }
    }

    /// What to print for an empty listing. `next` says what to do about it.
    pub fn nothing(&self, things: &str, next: &str) -> String {
        if self.all {
            format!("No {things}.\n{next}")
        } else {
            format!("No {things} in this project; --all covers every project.\n{next}")
        }
    }
}

/// Opens the store with dead sessions ended, as far as it can be written to.
pub fn settled_store(config: &Config) -> Result<Store> {
    let store = Store::open(config)?;
    store.briefly(|store| dispatch::settle_running(store, config))?.unwrap_or_else(log::warn);
    Ok(store)
}

/// The same, with what running sessions have written since their last hook.
pub fn current_store(config: &Config) -> Result<Store> {
    let store = Store::open(config)?;
    let read = store.briefly(|store| {
        dispatch::settle_running(store, config)?;
        catch_up::read_live(store, config, Timestamp::now())
    })?;
    read.unwrap_or_else(log::warn);
    Ok(store)
}

/// Moves the rows of checkouts whose remote has changed, as far as the store can be written to.
pub fn follow_checkouts(store: &Store, config: &Config, here: Option<&Project>) -> Result<()> {
    let followed = store.briefly(|store| {
        if let Some(here) = here {
            checkouts::follow(store, here)?;
        }
        checkouts::follow_all(store, config)
    })?;
    followed.unwrap_or_else(log::warn);
    Ok(())
}

pub fn sessions_as_json(sessions: &[Session], here: &Project) -> Result<()> {
    output::json(
        &sessions.iter().map(|session| SessionView::new(session, &here.dir)).collect::<Vec<_>>(),
    )
}

pub fn since(text: &str) -> Result<Timestamp> {
    Timestamp::parse_typed(text)
}
