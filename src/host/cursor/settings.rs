//! Cursor's settings: where they are, and what we register.

use serde_json::json;

use super::PROJECT_VARIABLE;
use crate::host::event::Moment::*;
use crate::host::install::Settings;
use crate::host::install::command_hooks::CommandHooks;
use crate::host::install::events::{before_tools, on, on_compaction};
use crate::host::install::mcp::JsonServers;

const FOLDER: &str = ".cursor";
const TOOLS: &str = "^(Write|Delete|Shell)$";

pub const SETTINGS: Settings = Settings {
    // Its variable moves only its data.
    user_folder: |_, folders| folders.in_home(FOLDER),
    // It does not start a server in the project's folder.
    servers: &JsonServers::with(|| json!({"env": {PROJECT_VARIABLE: "${workspaceFolder}"}})),
    ..Settings::new(FOLDER, &HOOKS)
};

const HOOKS: CommandHooks = CommandHooks {
    events: &[
        on("sessionStart", &[Start]),
        on("beforeSubmitPrompt", &[Prompt]),
        before_tools("preToolUse", TOOLS),
        // Before a tool, a hook can give no context.
        on("postToolUse", &[BeforeTool, AfterTool]).matching(TOOLS),
        on("postToolUseFailure", &[AfterTool]).matching("^Shell$"),
        on_compaction("preCompact"),
        // The first has the answer's text, and the second how the turn ended.
        on("afterAgentResponse", &[TurnEnd]),
        on("stop", &[TurnEnd]),
        on("sessionEnd", &[End]),
    ],
    grouped: false,
    is_versioned: true,
    ..CommandHooks::USUAL
};
