//! Copilot CLI's settings: where they are, what we register, and what can turn that off.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{Copilot, DESCRIPTION, PROGRAM};
use crate::config::HostFolders;
use crate::host::install::audit::{Audit, Defect, Layer, check_switch};
use crate::host::install::command_hooks::CommandHooks;
use crate::host::install::events::{
    COMPACTION, END, NOTIFY, POST_TOOL, PROMPT, START, STOP, SUBAGENT, TOOL, TimedHook,
    before_tools, on, on_tools,
};
use crate::host::install::file::Syntax;
use crate::host::install::hooks::HookEntry;
use crate::host::install::mcp::{self, JsonServersWith};
use crate::host::install::program::NAME;
use crate::host::install::read_tools::ToolApprovals;
use crate::host::install::versioned::VersionedHooks;
use crate::host::install::{self, Attachment, Installer, NO_HOME, SettingsPaths, Site};

const TOOLS: &str = "Bash|Edit|Write|bash|powershell|edit|create|apply_patch";

const HOOKS: VersionedHooks = VersionedHooks(CommandHooks {
    events: &[
        on("SessionStart", START),
        on("UserPromptSubmit", PROMPT),
        before_tools("PreToolUse", TOOLS),
        on_tools("PostToolUse", TOOLS, if cfg!(windows) { TOOL } else { POST_TOOL }),
        on("SubagentStart", SUBAGENT),
        on("PreCompact", COMPACTION),
        on_tools("Notification", "permission_prompt|elicitation_dialog", NOTIFY),
        on("Stop", STOP),
        on("SessionEnd", END),
    ],
    grouped: false,
    handler,
    servers: &JsonServersWith(|| json!({"type": "local", "tools": ["*"]})),
    takes_args: false,
    local_file: None,
    enables_plugin: |_| false,
    check_switches,
});

pub fn user_folder(folders: &HostFolders) -> Option<PathBuf> {
    folders.chosen(DESCRIPTION.folder_variable).or_else(|| folders.in_home(".copilot"))
}

impl Installer for Copilot {
    fn is_present(&self, folders: &HostFolders) -> bool {
        install::has_folder_or_program(user_folder(folders), PROGRAM, folders)
    }

    /// It reads every file in `hooks`, so we have one of our own.
    fn files(&self, project: Option<&Path>, folders: &HostFolders) -> Result<SettingsPaths> {
        let (folder, servers) = match project {
            Some(project) => (project.join(".github"), "mcp.json"),
            None => (user_folder(folders).context(NO_HOME)?, "mcp-config.json"),
        };
        Ok(SettingsPaths {
            hooks_file: folder.join("hooks").join(format!("{NAME}.json")),
            mcp_file: folder.join(servers),
        })
    }

    fn is_guest(&self) -> bool {
        false
    }

    fn syntax(&self, _: &Path) -> Syntax {
        Syntax::JsonWithComments
    }

    fn server_names(&self, content: &Value, _: &[&Path]) -> Vec<String> {
        mcp::names(HOOKS.0.servers, content)
    }

    fn attachment(&self) -> &dyn Attachment {
        &HOOKS
    }

    fn tool_approvals(&self) -> Option<&dyn ToolApprovals> {
        None
    }

    fn advice(&self) -> Option<String> {
        None
    }
}

fn handler(command: String, timed: &TimedHook) -> Value {
    json!({"type": "command", "command": command, "timeoutSec": timed.seconds})
}

fn check_switches(site: &Site, audit: &Audit, _: &[HookEntry]) -> Result<Vec<Defect>> {
    const SWITCH: &str = "disableAllHooks";
    let project = audit.project.join(".github/copilot");
    let mut files = vec![project.join("settings.local.json"), project.join("settings.json")];
    if let Some(user) = user_folder(audit.folders) {
        files.extend([user.join("settings.json"), user.join("config.json")]);
    }
    let layers: Result<Vec<Layer>> =
        files.into_iter().map(|file| Layer::read(site, file)).collect();
    let own = [Layer::read(site, site.hooks_file.clone())?];
    let defect = check_switch(&own, SWITCH, true).or(check_switch(&layers?, SWITCH, true));
    Ok(Vec::from_iter(defect))
}
