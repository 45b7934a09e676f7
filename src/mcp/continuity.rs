//! The tool that hands an earlier session's work over.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::CallToolResult;
use rmcp::schemars::{self, JsonSchema};
use rmcp::{tool, tool_router};
use serde::Deserialize;
use serde_json::json;

use super::McpServer;
use super::checked::Checked;
use crate::continuity::brief;

#[derive(Deserialize, JsonSchema)]
struct BriefParams {
    /// Or its start.
    #[serde(alias = "session_id", alias = "thread_id")]
    id: String,
}

#[tool_router(router = continuity_tools, vis = "pub(super)")]
impl McpServer {
    /// Get what is needed to carry on an earlier session's work.
    #[tool(annotations(read_only_hint = true))]
    async fn brief(&self, Parameters(args): Parameters<Checked<BriefParams>>) -> CallToolResult {
        self.with_memory(args, |memory, args| {
            let session = memory.session_to_read(&args.id)?;
            let parts =
                brief::gather_in(&memory.store, memory.config, &memory.readable()?, &session)?;
            Ok(json!({
                "status": "success",
                "message": format!("The brief of session {}", session.id.short()),
                "id": session.id,
                "text": brief::render(&session, &parts),
            }))
        })
        .await
    }
}
