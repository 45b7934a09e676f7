//! Codex's settings: where they are, what we register, and what can turn that off.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::servers::TomlServers;
use super::{Codex, DESCRIPTION, PROGRAM};
use crate::config::HostFolders;
use crate::host::event::Hook;
use crate::host::install::audit::{Audit, Defect, Layer, check_switch};
use crate::host::install::command_hooks::CommandHooks;
use crate::host::install::events::{
    NOTIFY, POST_TOOL, PRE_TOOL, PROMPT, START, STOP, SUBAGENT, on, on_tools, timed,
};
use crate::host::install::file::Syntax;
use crate::host::install::hooks::{self, HookEntry};
use crate::host::install::read_tools::ToolApprovals;
use crate::host::install::{self, Attachment, Installer, NO_HOME, SettingsPaths, Site};
use crate::host::install::{mcp, program};

/// What a person must do before Codex runs a new or changed hook.
const TRUST_STEP: &str = "start `codex`, enter /hooks and trust the orion-hook entries";

const FOLDER: &str = ".codex";

const HOOKS: CommandHooks = CommandHooks {
    events: &[
        on("SessionStart", START),
        on("UserPromptSubmit", PROMPT),
        on_tools("PreToolUse", "^(apply_patch|Bash)$", PRE_TOOL),
        on_tools("PostToolUse", "^Bash$", POST_TOOL),
        on("SubagentStart", SUBAGENT),
        on("PermissionRequest", NOTIFY),
        on("Stop", STOP),
        // Codex warns at every start about more than 3 seconds for these.
        on("Interrupt", &[timed(Hook::Notify, 3)]),
        on("SessionEnd", &[timed(Hook::EndCleanup, 3), timed(Hook::Outcome, 3)]),
    ],
    grouped: true,
    handler: hooks::handler,
    servers: &TomlServers,
    takes_args: false,
    local_file: None,
    enables_plugin: |_| false,
    check_switches,
};

pub fn user_folder(folders: &HostFolders) -> Option<PathBuf> {
    folders.chosen(DESCRIPTION.folder_variable).or_else(|| folders.in_home(FOLDER))
}

impl Installer for Codex {
    fn is_present(&self, folders: &HostFolders) -> bool {
        install::has_folder_or_program(user_folder(folders), PROGRAM, folders)
    }

    fn files(&self, project: Option<&Path>, folders: &HostFolders) -> Result<SettingsPaths> {
        let folder = match project {
            Some(project) => project.join(FOLDER),
            None => user_folder(folders).context(NO_HOME)?,
        };
        Ok(SettingsPaths {
            hooks_file: folder.join("hooks.json"),
            mcp_file: folder.join("config.toml"),
        })
    }

    fn is_guest(&self) -> bool {
        false
    }

    fn syntax(&self, file: &Path) -> Syntax {
        if file.ends_with("config.toml") { Syntax::Toml } else { Syntax::Json }
    }

    fn server_names(&self, content: &Value, _: &[&Path]) -> Vec<String> {
        mcp::names(HOOKS.servers, content)
    }

    fn attachment(&self) -> &dyn Attachment {
        &HOOKS
    }

    fn tool_approvals(&self) -> Option<&dyn ToolApprovals> {
        Some(&TomlServers)
    }

    fn advice(&self) -> Option<String> {
        Some(format!("Codex skips new or changed hooks until you trust them: {TRUST_STEP}."))
    }
}

fn check_switches(site: &Site, audit: &Audit, entries: &[HookEntry]) -> Result<Vec<Defect>> {
    let user = audit.user_site(site)?.mcp_file;
    let project = audit.project_site(site)?.mcp_file;
    let layers = [Layer::read(site, project)?, Layer::read(site, user)?];
    let mut defects = Vec::from_iter(check_switch(&layers, "features.hooks", false));

    let [_, user] = &layers;
    let states: Vec<&Value> =
        entries.iter().map(|entry| hook_state(&user.content, &site.hooks_file, entry)).collect();
    if states.iter().any(|state| state["enabled"] == false) {
        defects.push(user.disabled_by("enabled = false under hooks.state".into()));
    }
    let untrusted = states.iter().filter(|state| !state["trusted_hash"].is_string()).count();
    if untrusted > 0 {
        defects.push(Defect::Untrusted { hooks: untrusted, fix: TRUST_STEP });
    }
    Ok(defects)
}

/// Codex keeps what the person decided about a hook under `FILE:event_name:GROUP:INDEX`.
fn hook_state<'a>(config: &'a Value, hooks_file: &Path, entry: &HookEntry) -> &'a Value {
    let group = entry.position.in_event;
    let index = entry.position.in_group.unwrap_or_default();
    let place = format!("{}:{group}:{index}", entry.event.to_lowercase());
    for (key, state) in config["hooks"]["state"].as_object().into_iter().flatten() {
        if let Some((stem, rest)) = key.rsplit_once(".json:")
            && rest.replace('_', "") == place
            && program::is_same_file(Path::new(&format!("{stem}.json")), hooks_file)
        {
            return state;
        }
    }
    &Value::Null
}
