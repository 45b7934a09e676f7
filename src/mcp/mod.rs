//! The MCP server, on stdio. Each file beside this one adds a router of tools.

mod caller;
mod checked;
mod continuity;
mod definitions;
mod history;
mod listed;
mod memory;
mod waits;
mod workers;

use std::sync::Arc;

use anyhow::{Context, Result};
use rmcp::handler::server::tool::{ToolCallContext, ToolRouter};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt, tool_handler};

use crate::config::Config;
use crate::model::session::SessionId;
use crate::tell;
use waits::Waits;

#[derive(Clone)]
struct McpServer {
    tools: ToolRouter<Self>,
    waits: Arc<Waits>,
    /// The session that the present call says it comes from.
    named_caller: Option<SessionId>,
}

impl McpServer {
    fn new() -> Self {
        let mut tools = Self::memory_tools()
            + Self::continuity_tools()
            + Self::history_tools()
            + Self::worker_tools();
        tools.map.values_mut().for_each(|route| definitions::trim(&mut route.attr));
        Self { tools, waits: Arc::default(), named_caller: None }
    }

    /// Runs a tool off the protocol's thread, so that a slow call holds up no other.
    /// A tool loads the settings and finds its caller afresh: a server outlives a change to
    /// `exclude`, and `/clear` changes the session.
    async fn blocking<T: Send + 'static>(
        &self,
        tool: impl FnOnce(&Config) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        tokio::task::spawn_blocking(move || tool(&Config::load()?)).await?
    }
}

#[tool_handler(router = self.tools)]
impl ServerHandler for McpServer {
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        // A host may put its own prefix before the key.
        let named =
            context.meta.iter().find(|(key, _)| *key == "sessionId" || key.ends_with("/sessionID"));
        let named = named.and_then(|(_, id)| id.as_str()?.parse().ok());
        let server = Self { named_caller: named, ..self.clone() };
        self.tools.call(ToolCallContext::new(&server, request, context)).await
    }

    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(
                env!("CARGO_PKG_NAME"),
                env!("CARGO_PKG_VERSION"),
            ))
            .with_instructions(tell::server::INSTRUCTIONS)
    }
}

/// Returns when the client closes stdin.
pub fn serve() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let served = runtime.block_on(async {
        match McpServer::new().serve(rmcp::transport::stdio()).await {
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            started => {
                let running = started.context("the client did not begin an MCP session")?;
                running.waiting().await?;
                Ok(())
            }
        }
    });
    // Calls that still wait have nobody left to answer.
    runtime.shutdown_background();
    served
}
