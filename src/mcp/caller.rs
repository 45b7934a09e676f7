//! The store as a tool's caller may see it.

use std::cell::Cell;

use anyhow::{Context, Result, ensure};
use rmcp::model::{CallToolResult, ContentBlock};
use serde::Serialize;
use serde_json::{Value, json};

use super::McpServer;
use super::checked::Checked;
use crate::config::Config;
use crate::ingest::caller::calling_session;
use crate::ingest::withheld::Withheld;
use crate::ingest::{catch_up, queue, secrets, survey};
use crate::memory::{self, Admitted, checkouts};
use crate::model::learning::Learning;
use crate::model::session::{Session, SessionId};
use crate::store::{Item, Scope, Store};
use crate::text::redact::Redacted;
use crate::{git, host, log};

const MAX_ERROR: usize = 600;
const CONFINED: &str =
    "these tools read only this project, unless the person sets `mcp_all_projects`";
const OWN_ONLY: &str = "these tools change only this project";

pub(super) struct Memory<'a> {
    pub config: &'a Config,
    pub store: Store,
    session: Option<Session>,
    pub project: Admitted<'a>,
    /// The call asked for every project, and got this one.
    was_narrowed: Cell<bool>,
}

impl Memory<'_> {
    /// What a listing covers. A host may call a tool without asking anybody, so text in a
    /// repository must not be able to widen it.
    pub fn scope(&self, all_projects: bool) -> Result<Scope> {
        self.was_narrowed.set(all_projects && !self.config.mcp_all_projects);
        if all_projects { self.readable() } else { self.own() }
    }

    /// All that the caller may read.
    pub fn readable(&self) -> Result<Scope> {
        if self.config.mcp_all_projects {
            return memory::all_but_excluded(&self.store, self.config);
        }
        self.own()
    }

    fn own(&self) -> Result<Scope> {
        memory::scope(&self.store, &self.project)
    }

    /// The session that a prefix names, with all that its transcript has to add.
    pub fn session_to_read(&self, prefix: &str) -> Result<Session> {
        let mut found = self.session_in(&self.readable()?, prefix);
        if !self.config.mcp_all_projects {
            found = found.context(CONFINED);
        }
        catch_up::find_current(&self.store, self.config, found?.id.as_str())
    }

    pub fn session_to_change(&self, prefix: &str) -> Result<Session> {
        self.session_in(&self.own()?, prefix).context(OWN_ONLY)
    }

    /// One of this project, or a global one.
    pub fn learning_to_change(&self, prefix: &str) -> Result<Learning> {
        let found = self.store.resolve_in(&self.own()?.and_global(), &[Item::Learning], prefix);
        self.store.find_learning(&found.context(OWN_ONLY)?.id)
    }

    fn session_in(&self, scope: &Scope, prefix: &str) -> Result<Session> {
        let found = self.store.resolve_in(scope, &[Item::Session], prefix)?;
        let session = self.store.find_session(&found.id)?;
        ensure!(
            Admitted::of_row(self.config, &session.project, &session.project_key).is_some(),
            "that session's folder is excluded by the `exclude` setting"
        );
        Ok(session)
    }

    /// Without the secrets of the calling session either. `None` for blank text.
    pub fn redacted(&self, text: &str) -> Result<Option<Redacted>> {
        secrets::as_part_of(&self.store, self.session.as_ref(), || Redacted::non_empty(text))
    }

    /// What the agent writes may be about an excluded project that it has just looked into.
    pub fn check_may_keep<'t>(&self, texts: impl IntoIterator<Item = &'t String>) -> Result<()> {
        const REFUSAL: &str = "nothing was kept, since the `exclude` setting covers a project \
                               that this text names or this turn has touched";
        let Some(mut fence) = git::Fence::new(self.config) else { return Ok(()) };
        ensure!(!texts.into_iter().any(|text| fence.is_named_in(text, &self.project.dir)), REFUSAL);
        if let Some(session) = &self.session {
            let is_paused = Withheld::of(&self.config.home, session.host_id()).is_paused();
            ensure!(
                !is_paused && !survey::has_crossed(&self.store, &self.project, session)?,
                REFUSAL
            );
        }
        Ok(())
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
