//! Gemini CLI's settings: where they are, what we register, and what can turn that off.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::policy::Policy;
use super::{FOLDER_VARIABLE, PROGRAM};
use crate::config::{self, HostFolders};
use crate::host::event::Moment::*;
use crate::host::install::audit::{Audit, Defect, Layer, check_switch};
use crate::host::install::command_hooks::CommandHooks;
use crate::host::install::events::{TimedHook, before_tools, on};
use crate::host::install::hooks::HookEntry;
use crate::host::install::mcp::JsonServersWith;
use crate::host::install::program::NAME;
use crate::host::install::{Settings, Site};

const FOLDER: &str = ".gemini";
const FILE: &str = "settings.json";
const TOOLS: &str = "^(replace|write_file|run_shell_command)$";

pub const SETTINGS: Settings = Settings {
    program: Some(PROGRAM),
    hooks_file: FILE,
    mcp_file: |folder, _, _| folder.join(FILE),
    servers: &JsonServersWith(hidden_variables),
    tool_approvals: Some(&Policy),
    ..Settings::new(user_folder, FOLDER, &HOOKS)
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

pub fn user_folder(folders: &HostFolders) -> Option<PathBuf> {
    match folders.chosen(FOLDER_VARIABLE) {
        Some(home) => Some(home.join(FOLDER)),
        None => folders.in_home(FOLDER),
    }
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
    let user = audit.user_site(site)?.hooks_file;
    let project = audit.project_site(site)?.hooks_file;
    let layers = [Layer::read(site, project)?, Layer::read(site, user)?];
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
