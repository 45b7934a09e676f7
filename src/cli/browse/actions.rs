//! What keys do to sessions and learnings. Each calls what its command calls.

use anyhow::{Context, Result, ensure};

use crate::cli::{forget, learnings};
use crate::config::Config;
use crate::continuity::resume::{self, Launch};
use crate::continuity::threads;
use crate::host::Host;
use crate::ingest::{catch_up, queue};
use crate::lessons::curate;
use crate::log;
use crate::memory::Reach;
use crate::model::session::Session;
use crate::platform::{clipboard, programs};
use crate::store::Store;
use crate::text::short_id;

pub struct Action {
    pub id: String,
    pub deed: Deed,
}

pub enum Deed {
    /// In this host, or else in its own.
    Resume(Option<&'static Host>),
    Copy,
    PlanForgetting,
    Forget,
    Change(Change),
}

pub enum Change {
    Close,
    Reopen,
    Accept,
    Edit(String),
    Pin,
    Unpin,
    Retire,
}

pub enum Done {
    Said(Vec<String>),
    /// What forgetting this id would take.
    Planned(String, Vec<String>),
    Ready(Box<Ready>),
}

/// A session, and how to resume it once the terminal is free.
pub struct Ready {
    pub session: Session,
    pub launch: Launch,
}

pub fn perform(store: &Store, config: &Config, Action { id, deed }: Action) -> Result<Done> {
    // An error may speak of the command's options, so it names the command.
    let forget = |dry_run| forget::by_id(config, &id, dry_run).context("`orion-hook forget`");
    let said = match deed {
        Deed::Resume(host) => return Ok(Done::Ready(Box::new(ready(store, config, &id, host)?))),
        Deed::Copy if clipboard::copy(&id) => return Ok(Done::Said(vec![format!("Copied {id}")])),
        Deed::Copy => return Ok(Done::Said(vec![format!("Asked the terminal to copy {id}")])),
        Deed::PlanForgetting => return Ok(Done::Planned(id.clone(), forget(true)?)),
        Deed::Forget => forget(false)?,
        Deed::Change(change) => {
            vec![format!("{} {}.", apply(store, config, &id, change)?, short_id(&id))]
        }
    };
    queue::push_soon(config).unwrap_or_else(log::warn);
    Ok(Done::Said(said))
}

/// Returns the word for what was done.
fn apply(store: &Store, config: &Config, id: &str, change: Change) -> Result<&'static str> {
    match change {
        Change::Close => threads::close_all(store, &[id.into()]).map(|_| "Closed"),
        Change::Reopen => threads::reopen_all(store, config, &[id.into()]).map(|_| "Reopened"),
        Change::Accept => curate::accept(store, config, id).map(|_| "Accepted"),
        Change::Edit(text) => {
            let content = learnings::content(store, config, &text)?;
            let edited = curate::edit(store, config, Reach::Own, id, content);
            edited.context("`orion-hook learnings edit`").map(|_| "Edited")
        }
        Change::Pin => curate::pin(store, config, id).map(|_| "Pinned"),
        Change::Unpin => curate::change(store, config, id, |learning| learning.pinned = false)
            .map(|_| "Unpinned"),
        Change::Retire => curate::retire(store, config, Reach::Own, id).map(|_| "Retired"),
    }
}

/// What can go wrong is found out here, while the person can still choose otherwise.
fn ready(store: &Store, config: &Config, id: &str, host: Option<&'static Host>) -> Result<Ready> {
    let session = catch_up::find_current(store, config, id)?;
    let launch =
        resume::launch(store, config, &session, host, None).context("`orion-hook resume`")?;
    ensure!(
        !launch.would_run_twice(&session),
        "It is still running in {}. Go there, or start a new session from its brief with ^R.",
        session.project
    );
    for program in launch.invocation.commands.iter().filter_map(|line| line.split(' ').next()) {
        ensure!(
            programs::is_on_path(program),
            "`{program}` is not on PATH. Install it, or choose another agent with ^R."
        );
    }
    Ok(Ready { session, launch })
}
