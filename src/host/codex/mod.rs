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

use super::Host;

const PROGRAM: &str = "codex";

pub const HOST: Host = Host {
    title: "Codex",
    start_command: Some(PROGRAM),
    resume_command: Some("codex resume"),
    process_names: &[PROGRAM],
    folder_variable: Some("CODEX_HOME"),
    history: &["sessions", history::ARCHIVE],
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
    ..Host::new::<transcript::Decoder>("codex", &Codex, settings::SETTINGS)
};

struct Codex;
