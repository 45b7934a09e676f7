//! The store as a tool's caller may see it.

use std::cell::Cell;

use anyhow::{Context, Result, ensure};
use rmcp::model::{CallToolResult, ContentBlock};
use serde::Serialize;
use serde_json::{Value, json};

use super::McpServer;
use super::checked::Checked;
use crate::config::Config;
use crate::host::install::read_tools;
use crate::ingest::caller::calling_session;
use crate::ingest::{catch_up, queue};
use crate::memory::{self, Admitted, checkouts};
use crate::model::session::{Session, SessionId};
use crate::store::{Scope, Store};
use crate::text::redact::Redacted;
use crate::{git, host, log};

const MAX_ERROR: usize = 600;
const CONFINED: &str = "these tools read only this project, because the host calls them without \
    asking; the setting `mcp_all_projects` lifts that";

pub(super) struct Memory<'a> {
    pub config: &'a Config,
    pub store: Store,
    session: Option<Session>,
    pub project: Admitted<'a>,
    /// The call asked for every project, and got this one.
    was_narrowed: Cell<bool>,
}

impl Memory<'_> {
    pub fn scope(&self, all_projects: bool) -> Result<Scope> {
        if all_projects && !self.is_confined() {
            return memory::all_but_excluded(&self.store, self.config);
        }
        self.was_narrowed.set(all_projects);
        memory::scope(&self.store, &self.project)
    }

    /// Where nobody approves a call, text in a repository could have the agent read other projects.
    fn is_confined(&self) -> bool {
        !self.config.mcp_all_projects && read_tools::are_allowed(&self.project, &self.config.hosts)
    }

    /// The session that a prefix names, with all that its transcript has to add.
    pub fn find_session(&self, prefix: &str) -> Result<Session> {
        let session = catch_up::find_current(&self.store, self.config, prefix)?;
        ensure!(
            Admitted::of_row(self.config, &session.project, &session.project_key).is_some(),
            "that session's project is excluded by the `exclude` setting"
        );
        let is_of_project =
            memory::scope(&self.store, &self.project)?.contains(&session.project_key);
        ensure!(
            is_of_project || !self.is_confined(),
            "that is another project's session: {CONFINED}"
        );
        Ok(session)
    }

    pub fn session_id(&self) -> Option<&SessionId> {
        self.session.as_ref().map(|session| &session.id)
    }

    pub fn changed(&self, message: &str, id: impl Serialize) -> Result<Value> {
        queue::push_soon(self.config).unwrap_or_else(log::warn);
        Ok(json!({"status": "success", "message": message, "id": id}))
    }
}

impl McpServer {
    pub(super) async fn with_memory<T: Send + 'static>(
        &self,
        args: Checked<T>,
        tool: impl FnOnce(&Memory, T) -> Result<Value> + Send + 'static,
    ) -> CallToolResult {
        let named = self.named_caller.clone();
        let answer = self.blocking(move |config| {
            let store = Store::open(config)?;
            let session = calling_session(&store, named.as_ref())?;
            let launch_dir = host::launch_dir();
            let project = match &session {
                Some(session) => git::project_of(config, session),
                None => git::project_at(config, launch_dir.as_deref().unwrap_or(".")),
            };
            let project = Admitted::new(config, project)
                .context("this project is excluded by the `exclude` setting")?;
            store.briefly(|store| checkouts::follow(store, &project))?.unwrap_or_else(log::warn);
            let memory = Memory { config, store, session, project, was_narrowed: Cell::new(false) };
            let mut answer = tool(&memory, args.0?)?;
            if memory.was_narrowed.get() {
                answer["note"] = format!("`all_projects` had no effect: {CONFINED}").into();
            }
            Ok(answer)
        });
        match answer.await {
            Ok(answer) => CallToolResult::success(vec![ContentBlock::text(answer.to_string())]),
            Err(error) => {
                let message = Redacted::new(&format!("{error:#}")).line(MAX_ERROR);
                CallToolResult::error(vec![ContentBlock::text(
                    json!({"status": "error", "message": message}).to_string(),
                )])
            }
        }
    }
}
