//! All that a model hears: what is chosen, and how it is worded. Silence is the default, since a
//! wrong line is worse than none.
//!
//! Each part adds to one [`Message`], which holds the reply's budget. What the message says is then
//! entered in the ledger, so that it is not said twice.

pub mod app;
pub mod ask;
pub mod briefing;
pub mod clashes;
mod closing;
mod commands;
pub mod compaction;
pub mod fixes;
pub mod guards;
mod instructions;
pub mod learnings;
pub mod ledger;
mod mention;
mod message;
mod offer;
mod past_session;
mod ranking;
pub mod recall;
pub mod server;
mod story;

use anyhow::Result;

use crate::config::Config;
use crate::host::Host;
use crate::memory;
use crate::model::project::Project;
use crate::model::session::{Session, SessionId};
use crate::store::{Scope, Store};
use crate::time::Timestamp;
pub use message::{Fact, Message, Told};

/// Who is told, where and when.
pub struct Listener<'a> {
    pub store: &'a Store,
    pub config: &'a Config,
    pub project: &'a Project,
    pub scope: Scope,
    pub host: &'static Host,
    pub session: Option<&'a SessionId>,
    /// The subagent, if it is not the session's main agent.
    pub agent: Option<&'a str>,
    pub now: Timestamp,
}

impl<'a> Listener<'a> {
    pub fn new(
        store: &'a Store,
        config: &'a Config,
        project: &'a Project,
        host: &'static Host,
        now: Timestamp,
    ) -> Result<Self> {
        let scope = memory::scope(store, project)?;
        Ok(Self { store, config, project, scope, host, session: None, agent: None, now })
    }

    fn is(&self, session: &Session) -> bool {
        self.session == Some(&session.id)
    }
}
