//! Codex.

mod history;
mod names;
mod output;
mod payload;
mod prompt;
mod servers;
mod settings;
mod subagents;
mod tools;
mod transcript;
mod trust;

use std::path::Path;

use anyhow::Result;

use super::Host;
use super::event::PayloadFacts;
use super::protocol::Protocol;
use super::wire::json::Object;
use crate::platform::process::Process;

const PROGRAM: &str = "codex";
const FOLDER_VARIABLE: &str = "CODEX_HOME";

pub const HOST: Host = Host {
    title: "Codex",
    start_command: Some(PROGRAM),
    resume_command: Some("codex resume"),
    process_names: &[PROGRAM],
    folder_variable: Some(FOLDER_VARIABLE),
    can_change_folder: true,
    keeps_names_apart: true,
    line_kinds: "session_meta turn_context compacted world_state token_usage_record token_count \
        task_started turn_started task_complete turn_complete turn_aborted error \
        message user_message UserMessage agent_message AgentMessage reasoning \
        agent_reasoning Reasoning Plan function_call function_call_output \
        custom_tool_call custom_tool_call_output local_shell_call exec_command_end \
        CommandExecution patch_apply_end FileChange mcp_tool_call_end McpToolCall \
        web_search_call web_search_end WebSearch dynamic_tool_call_request \
        dynamic_tool_call_response sub_agent_activity SubAgentActivity \
        collab_agent_spawn_end CollabAgentToolCall thread_rolled_back \
        thread_goal_updated thread_name_updated thread_settings_applied",
    transcript_depth: 4,
    ..Host::new("codex", &Codex, settings::SETTINGS)
};

struct Codex;

impl Protocol for Codex {
    fn read_payload(&self, payload: &Object, event: &str) -> Result<PayloadFacts> {
        payload::read(payload, event)
    }

    fn recognises(&self, payload: &Object) -> bool {
        payload::is_its_own(payload)
    }

    fn is_helper_thread(&self, payload: &Object) -> bool {
        payload.owned("transcript_path").is_none()
    }

    fn seems_scripted(&self, process: Option<Process>, rollout: Option<&Path>) -> bool {
        rollout.and_then(transcript::is_of_script).unwrap_or_else(|| {
            let words = process.map(Process::command_line).unwrap_or_default();
            words.iter().any(|word| matches!(word.as_str(), "exec" | "e" | "mcp-server"))
        })
    }
}
