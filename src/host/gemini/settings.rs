//! Gemini CLI's settings: where they are, what we register, and what can turn that off.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{DESCRIPTION, Gemini, PROGRAM};
use crate::config::{self, HostFolders};
use crate::host::install::audit::{Audit, Defect, Layer, check_switch};
use crate::host::install::command_hooks::CommandHooks;
use crate::host::install::events::{
    END, NOTIFY, PROMPT, START, STOP, SUBAGENT, TOOL, TimedHook, before_tools, on, on_tools,
};
use crate::host::install::file::Syntax;
use crate::host::install::hooks::HookEntry;
use crate::host::install::mcp::{self, JsonServersWith};
use crate::host::install::program::NAME;
use crate::host::install::read_tools::{AllowList, ToolApprovals};
use crate::host::install::{self, Attachment, Installer, NO_HOME, SettingsPaths, Site};

const FOLDER: &str = ".gemini";
const TOOLS: &str = "^(replace|write_file|run_shell_command)$";

const HOOKS: CommandHooks = CommandHooks {
    events: &[
        on("SessionStart", START),
        on("BeforeAgent", PROMPT),
        // Context given before a tool runs never reaches the model.
        on_tools("AfterTool", TOOLS, TOOL),
        on_tools("BeforeTool", "^invoke_agent$", SUBAGENT),
        before_tools("BeforeTool", TOOLS),
        on("Notification", NOTIFY),
        on("AfterAgent", STOP),
        on("SessionEnd", END),
    ],
    grouped: true,
    handler,
    servers: &JsonServersWith(hidden_variables),
    takes_args: false,
    local_file: None,
    enables_plugin: |_| false,
    check_switches,
};

const APPROVALS: AllowList = AllowList {
    section: "tools",
    list: "allowed",
    rule: |server, tool| format!("mcp_{server}_{tool}"),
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
    match folders.chosen(DESCRIPTION.folder_variable) {
        Some(home) => Some(home.join(FOLDER)),
        None => folders.in_home(FOLDER),
    }
}

impl Installer for Gemini {
    fn is_present(&self, folders: &HostFolders) -> bool {
        install::has_folder_or_program(user_folder(folders), PROGRAM, folders)
    }

    fn files(&self, project: Option<&Path>, folders: &HostFolders) -> Result<SettingsPaths> {
        let folder = match project {
            Some(project) => project.join(FOLDER),
            None => user_folder(folders).context(NO_HOME)?,
        };
        let file = folder.join("settings.json");
        Ok(SettingsPaths { hooks_file: file.clone(), mcp_file: file })
    }

    fn is_guest(&self) -> bool {
        false
    }

    fn syntax(&self, _: &Path) -> Syntax {
        Syntax::JsonWithComments
    }

    fn server_names(&self, content: &Value, _: &[&Path]) -> Vec<String> {
        mcp::names(HOOKS.servers, content)
    }

    fn attachment(&self) -> &dyn Attachment {
        &HOOKS
    }

    fn tool_approvals(&self) -> Option<&dyn ToolApprovals> {
        Some(&APPROVALS)
    }

    fn advice(&self) -> Option<String> {
        None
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
