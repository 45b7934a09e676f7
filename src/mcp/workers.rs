//! The worker tools.

use std::sync::Arc;

use anyhow::Result;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolResult, ContentBlock};
use rmcp::schemars::{self, JsonSchema};
use rmcp::service::RequestContext;
use rmcp::{RoleServer, tool, tool_router};
use serde::Deserialize;

use super::McpServer;
use super::checked::Checked;
use crate::platform::stdio;
use crate::worker::request::{
    ReadParams, SendParams, SessionParams, StartParams, WorkerRequest, WorkerResponse,
};
use crate::worker::{Caller, Outsider, Workers};

#[derive(Deserialize, JsonSchema)]
struct OnComputer<T> {
    /// "local", or from list_computers.
    computer: String,
    #[serde(flatten)]
    arguments: T,
}

#[derive(Deserialize, JsonSchema)]
struct ListParams {
    /// "local" by default.
    computer: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct WaitParams {
    /// Up to 3600. 0 only looks.
    timeout_seconds: f64,
}

#[tool_router(router = worker_tools, vis = "pub(super)")]
impl McpServer {
    /// List the computers on which workers can be started.
    #[tool(name = "teleclaude__list_computers", annotations(read_only_hint = true))]
    async fn list_computers(&self) -> CallToolResult {
        self.with_workers(|workers, _| workers.list_computers()).await
    }

    /// List the workers and other agent sessions that run on a computer.
    #[tool(name = "teleclaude__list_sessions", annotations(read_only_hint = true))]
    async fn list_sessions(
        &self,
        Parameters(list): Parameters<Checked<ListParams>>,
    ) -> CallToolResult {
        self.with_workers(|workers, caller| {
            workers.call(caller, &list.0?.computer.unwrap_or_default(), WorkerRequest::ListSessions)
        })
        .await
    }

    /// Start an agent as a worker and listen to it. Returns at once: wait_for_notifications gives
    /// its answer. Call end_session when done.
    #[tool(name = "teleclaude__start_session")]
    async fn start_session(
        &self,
        Parameters(on): Parameters<Checked<OnComputer<StartParams>>>,
    ) -> CallToolResult {
        self.ask(on, WorkerRequest::StartSession).await
    }

    /// Give a worker its next prompt and listen to it. It waits while the worker is busy, and
    /// cannot answer a dialog.
    #[tool(name = "teleclaude__send_message")]
    async fn send_message(
        &self,
        Parameters(on): Parameters<Checked<OnComputer<SendParams>>>,
    ) -> CallToolResult {
        self.ask(on, WorkerRequest::SendMessage).await
    }

    /// Read a session's state and last messages, and listen to it.
    #[tool(
        name = "teleclaude__get_session_data",
        annotations(destructive_hint = false, idempotent_hint = true)
    )]
    async fn get_session_data(
        &self,
        Parameters(on): Parameters<Checked<OnComputer<ReadParams>>>,
    ) -> CallToolResult {
        self.ask(on, WorkerRequest::GetSessionData).await
    }

    /// Wait until a session you listen to ends a turn, needs a person or ends. Empty on time-out.
    #[tool(name = "teleclaude__wait_for_notifications", annotations(destructive_hint = false))]
    async fn wait_for_notifications(
        &self,
        Parameters(wait): Parameters<Checked<WaitParams>>,
        call: RequestContext<RoleServer>,
    ) -> CallToolResult {
        let waits = Arc::clone(&self.waits);
        self.with_workers(move |workers, caller| {
            let own = waits.begin(caller.name());
            workers.wait(caller, wait.0?.timeout_seconds, || {
                // The SDK lets a call run on after the client has gone.
                own.is_overtaken() || call.ct.is_cancelled() || stdio::is_stdout_closed()
            })
        })
        .await
    }

    /// Stop listening to a session and drop its pending notifications. It keeps running.
    #[tool(
        name = "teleclaude__stop_notifications",
        annotations(destructive_hint = false, idempotent_hint = true)
    )]
    async fn stop_notifications(
        &self,
        Parameters(on): Parameters<Checked<OnComputer<SessionParams>>>,
    ) -> CallToolResult {
        self.ask(on, WorkerRequest::StopNotifications).await
    }

    /// End a worker and free all that it holds. To replace it, call start_session with continue_from.
    #[tool(
        name = "teleclaude__end_session",
        annotations(destructive_hint = true, idempotent_hint = true)
    )]
    async fn end_session(
        &self,
        Parameters(on): Parameters<Checked<OnComputer<SessionParams>>>,
    ) -> CallToolResult {
        self.ask(on, WorkerRequest::EndSession).await
    }
}

impl McpServer {
    async fn ask<T: Send + 'static>(
        &self,
        on: Checked<OnComputer<T>>,
        request: fn(T) -> WorkerRequest,
    ) -> CallToolResult {
        self.with_workers(move |workers, caller| {
            let on = on.0?;
            workers.call(caller, &on.computer, request(on.arguments))
        })
        .await
    }

    async fn with_workers(
        &self,
        tool: impl FnOnce(&Workers, &Caller) -> Result<WorkerResponse> + Send + 'static,
    ) -> CallToolResult {
        let named = self.named_caller.clone();
        let answer = self.blocking(move |config| {
            let workers = Workers::open(config)?;
            tool(&workers, &workers.caller(Outsider::Client, named.as_ref())?)
        });
        let answer = answer.await;
        let content = vec![ContentBlock::text(WorkerResponse::json(&answer).to_string())];
        if answer.is_ok() {
            CallToolResult::success(content)
        } else {
            CallToolResult::error(content)
        }
    }
}
