//! Copilot CLI's settings: where they are, what we register, and what can turn that off.

use anyhow::Result;
use serde_json::{Value, json};

use crate::host::event::Moment::*;
use crate::host::install::audit::{Audit, Defect, Layer, check_switch};
use crate::host::install::command_hooks::CommandHooks;
use crate::host::install::events::{TimedHook, before_tools, on, on_compaction};
use crate::host::install::hooks::HookEntry;
use crate::host::install::mcp::JsonServers;
use crate::host::install::{Settings, Site};

const TOOLS: &str = "Bash|Edit|Write|bash|powershell|edit|create|apply_patch";

pub const SETTINGS: Settings = Settings {
    // It reads every file in `hooks`, so we have one of our own.
    hooks_file: "hooks/orion-hook.json",
    mcp_file: |folder, project, _| {
        folder.join(if project.is_some() { "mcp.json" } else { "mcp-config.json" })
    },
    servers: &JsonServers::with(|| json!({"type": "local", "tools": ["*"]})),
    ..Settings::new(".github", &HOOKS)
};

const HOOKS: CommandHooks = CommandHooks {
    events: &[
        on("SessionStart", &[Start]),
        on("UserPromptSubmit", &[Prompt]),
        before_tools("PreToolUse", TOOLS),
        on("PostToolUse", if cfg!(windows) { &[BeforeTool, AfterTool] } else { &[AfterTool] })
            .matching(TOOLS),
        on("SubagentStart", &[Subagent]),
        on_compaction("PreCompact"),
        on("Notification", &[Wait]).matching("permission_prompt|elicitation_dialog"),
        on("Stop", &[TurnEnd]),
        on("SessionEnd", &[End]),
    ],
    grouped: false,
    handler,
    is_versioned: true,
    check_switches,
    ..CommandHooks::USUAL
};

fn handler(command: String, timed: &TimedHook) -> Value {
    json!({"type": "command", "command": command, "timeoutSec": timed.seconds})
}

fn check_switches(site: &Site, audit: &Audit, _: &[HookEntry]) -> Result<Vec<Defect>> {
    const SWITCH: &str = "disableAllHooks";
    let project = audit.project.join(".github/copilot");
    let mut files = vec![project.join("settings.local.json"), project.join("settings.json")];
    if let Some(user) = site.host.folder(audit.folders) {
        files.extend([user.join("settings.json"), user.join("config.json")]);
    }
    let layers: Result<Vec<Layer>> =
        files.into_iter().map(|file| Layer::read(site, file)).collect();
    let own = [Layer::read(site, site.hooks_file.clone())?];
    let defect = check_switch(&own, SWITCH, true).or(check_switch(&layers?, SWITCH, true));
    Ok(Vec::from_iter(defect))
}
