//! A real MCP client, connected to `orion-hook mcp`.

use std::process::Command;

use rmcp::model::{CallToolRequestParams, Tool};
use rmcp::service::RunningService;
use rmcp::transport::TokioChildProcess;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::Home;
use super::agent::Agent;

pub struct Client {
    service: Option<RunningService<RoleClient, ()>>,
    runtime: Runtime,
}

pub struct ToolResult {
    pub text: String,
    pub is_error: bool,
}

impl Home {
    pub fn mcp(&self) -> Client {
        Client::connect(self.command(&["mcp"]))
    }

    /// Makes the agent's session the caller of every server that this test program starts in this home.
    pub fn call_as(&self, agent: &Agent) {
        let mut register = agent.command("session-register");
        register.env("CLAUDE_PID", std::process::id().to_string());
        super::Run::of(&mut register, agent.payload("SessionStart", json!({"source": "startup"})))
            .ok();
    }
}

impl Client {
    pub fn connect(server: Command) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let connect = async {
            ().serve(TokioChildProcess::new(tokio::process::Command::from(server)).unwrap()).await
        };
        Self { service: Some(runtime.block_on(connect).unwrap()), runtime }
    }

    pub fn tools(&self) -> Vec<Tool> {
        self.runtime.block_on(self.service.as_ref().unwrap().list_all_tools()).unwrap()
    }

    pub fn instructions(&self) -> String {
        self.service.as_ref().unwrap().peer_info().unwrap().instructions.clone().unwrap()
    }

    pub fn call(&self, tool: &str, arguments: Value) -> ToolResult {
        self.send(request(tool, &arguments))
    }

    /// Names the calling session in `_meta`, as Codex does.
    pub fn call_for(&self, session: &str, tool: &str, arguments: Value) -> ToolResult {
        let mut call = request(tool, &arguments);
        call.meta = Some(serde_json::from_value(json!({"sessionId": session})).unwrap());
        self.send(call)
    }

    fn send(&self, call: CallToolRequestParams) -> ToolResult {
        let result = self.runtime.block_on(self.service.as_ref().unwrap().call_tool(call)).unwrap();
        let text =
            result.content.iter().map(|block| block.as_text().unwrap().text.as_str()).collect();
        ToolResult { text, is_error: result.is_error == Some(true) }
    }
}

fn request(tool: &str, arguments: &Value) -> CallToolRequestParams {
    CallToolRequestParams::new(tool.to_owned())
        .with_arguments(arguments.as_object().unwrap().clone())
}

impl Drop for Client {
    fn drop(&mut self) {
        if let Some(service) = self.service.take() {
            let _ = self.runtime.block_on(service.cancel());
        }
    }
}
