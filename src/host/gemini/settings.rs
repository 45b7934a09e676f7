//! Gemini CLI's settings: where they are, what we register, and what can turn that off.

use anyhow::Result;
use serde_json::{Value, json};

use super::policy::Policy;
use crate::config;
use crate::host::event::Moment::*;
use crate::host::install::audit::{Audit, Defect, check_switch};
use crate::host::install::command_hooks::CommandHooks;
use crate::host::install::events::{TimedHook, before_tools, on};
use crate::host::install::hooks::HookEntry;
use crate::host::install::mcp::JsonServers;
use crate::host::install::program::NAME;
use crate::host::install::{Settings, Site};

const FOLDER: &str = ".gemini";
const FILE: &str = "settings.json";
const TOOLS: &str = "^(replace|write_file|run_shell_command)$";

pub const SETTINGS: Settings = Settings {
    user_folder: |host, folders| Some(host.folder(folders)?.join(FOLDER)),
    hooks_file: FILE,
    mcp_file: |folder, _, _| folder.join(FILE),
    servers: &JsonServers::with(hidden_variables),
    tool_approvals: Some(&Policy),
    ..Settings::new(FOLDER, &HOOKS)
};

const HOOKS: CommandHooks = CommandHooks {
    events: &[
        on("SessionStart", &[Start]),
        on("BeforeAgent", &[Prompt]),
        // Context given before a tool runs never reaches the model.
        on("AfterTool", &[BeforeTool, AfterTool]).matching(TOOLS),
        on("BeforeTool", &[Subagent]).matching("^invoke_agent$"),
        before_tools("BeforeTool", TOOLS),
        on("Notification", &[Wait]),
        on("AfterAgent", &[TurnEnd]),
        on("SessionEnd", &[End]),
    ],
    handler,
    check_switches,
    ..CommandHooks::USUAL
};

/// It hides from a server each variable whose name suggests a secret, unless the entry asks for it.
fn hidden_variables() -> Value {
    let mut env = json!({});
    for name in config::setting_variables() {
        let is_hidden = ["KEY", "PASSWORD", "CERT", "AUTH"].iter().any(|word| name.contains(word));
        if is_hidden || name == "DATABASE_URL" {
            env[&name] = format!("${name}").into();
        }
    }
    json!({"env": env})
}

fn handler(command: String, timed: &TimedHook) -> Value {
    json!({
        "name": format!("{NAME}-{}", timed.hook),
        "type": "command",
        "command": command,
        "timeout": timed.seconds * 1000,
    })
}

fn check_switches(site: &Site, audit: &Audit, entries: &[HookEntry]) -> Result<Vec<Defect>> {
    let layers = audit.layers(site, |site| site.hooks_file)?;
    let mut defects = Vec::from_iter(check_switch(&layers, "hooksConfig.enabled", false));
    for layer in &layers {
        let Some(disabled) = layer.content["hooksConfig"]["disabled"].as_array() else { continue };
        for name in disabled.iter().filter_map(Value::as_str) {
            if entries.iter().any(|entry| entry.name.as_ref().unwrap_or(&entry.command) == name) {
                defects.push(layer.disabled_by(format!("{name:?} under hooksConfig.disabled")));
            }
        }
    }
    Ok(defects)
}
