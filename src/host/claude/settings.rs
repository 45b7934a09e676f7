//! Claude Code's settings: where they are, what we register, and what can turn that off.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::{FOLDER_VARIABLE, HOST};
use crate::config::HostFolders;
use crate::host::event::Moment::*;
use crate::host::install::audit::{Audit, Defect, Layer, check_switch};
use crate::host::install::command_hooks::CommandHooks;
use crate::host::install::events::on;
use crate::host::install::file::{SettingsFile, Syntax};
use crate::host::install::hooks::{self, HookEntry};
use crate::host::install::program::NAME;
use crate::host::install::read_tools::AllowList;
use crate::host::install::{Settings, Site};
use crate::model::learning::LearningScope;

const FOLDER: &str = ".claude";
const LOCAL_FILE: &str = "settings.local.json";

pub const SETTINGS: Settings = Settings {
    hooks_file: "settings.json",
    mcp_file: |_, project, folders| match project {
        Some(project) => project.join(".mcp.json"),
        None => state_file(folders).unwrap_or_default(),
    },
    syntax: Syntax::Json,
    projects_key: Some("projects"),
    tool_approvals: Some(&APPROVALS),
    ..Settings::new(FOLDER, &HOOKS)
};

const HOOKS: CommandHooks = CommandHooks {
    events: &[
        on("SessionStart", &[Start]),
        on("UserPromptSubmit", &[Prompt]),
        on("PreToolUse", &[BeforeTool])
            .matching("Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell"),
        // A pipe hides an exit code, and no matcher can tell which commands have one.
        on("PostToolUse", &[AfterTool]).matching("Bash|PowerShell"),
        on("PostToolUseFailure", &[AfterTool]).matching("Bash|PowerShell"),
        on("SubagentStart", &[Subagent]),
        on("Notification", &[Wait]),
        on("Stop", &[TurnEnd]),
        on("StopFailure", &[TurnEnd]),
        on("SessionEnd", &[End]),
    ],
    takes_args: true,
    local_file: Some(LOCAL_FILE),
    enables_plugin,
    check_switches,
    ..CommandHooks::USUAL
};

const APPROVALS: AllowList = AllowList {
    section: "permissions",
    list: "allow",
    rule: |server, tool| format!("mcp__{server}__{tool}"),
};

/// It lies beside the default folder, but inside a chosen one.
fn state_file(folders: &HostFolders) -> Option<PathBuf> {
    let folder = folders.chosen(FOLDER_VARIABLE).or_else(|| folders.home.clone())?;
    Some(folder.join(".claude.json"))
}

/// A setting's text in the strongest file that has it, and whether that file is for all projects.
/// `places` are the folders in which the project's own settings may be.
pub fn text_in_force(
    folders: &HostFolders,
    places: &[&Path],
    key: &str,
) -> Option<(String, LearningScope)> {
    let text_in = |file: PathBuf| Some(content_of(&file)?[key].as_str()?.to_owned());
    let user_file = HOST.folder(folders).map(|folder| folder.join("settings.json"));
    if let Some(text) = managed_files(folders).into_iter().find_map(text_in) {
        return Some((text, LearningScope::Global));
    }
    for place in places {
        let shared_file = place.join(FOLDER).join("settings.json");
        let local = text_in(shared_file.with_file_name(LOCAL_FILE));
        // This one comes with a clone, and in the home folder it is the user's.
        let shared = Some(shared_file).filter(|file| Some(file) != user_file.as_ref());
        if let Some(text) =
            local.or_else(|| text_in(shared?).filter(|_| is_trusted(folders, place)))
        {
            return Some((text, LearningScope::Project));
        }
    }
    Some((text_in(user_file?)?, LearningScope::Global))
}

/// Whether the person told the host to trust the folder, or one above it.
fn is_trusted(folders: &HostFolders, place: &Path) -> bool {
    let Some(state) = state_file(folders).and_then(|file| content_of(&file)) else { return false };
    let mut projects = state["projects"].as_object().into_iter().flatten();
    projects.any(|(folder, it)| it["hasTrustDialogAccepted"] == true && place.starts_with(folder))
}

fn content_of(file: &Path) -> Option<Value> {
    // Opening a pipe would block.
    file.is_file().then(|| SettingsFile::read(file, Syntax::Json).ok()?.content().ok())?
}

fn enables_plugin(settings: &Value) -> bool {
    let Some(plugins) = settings["enabledPlugins"].as_object() else { return false };
    plugins.iter().any(|(id, enabled)| id.split('@').next() == Some(NAME) && *enabled == true)
}

fn check_switches(site: &Site, audit: &Audit, _: &[HookEntry]) -> Result<Vec<Defect>> {
    let mut managed = Vec::new();
    for file in managed_files(audit.folders) {
        // Only an administrator may be able to read it.
        managed.extend(Layer::read(site, file).ok());
    }
    let is_managed =
        managed.iter().any(|layer| !hooks::entries(&layer.content["hooks"], audit.ours).is_empty());
    if !is_managed && let Some(defect) = check_switch(&managed, "allowManagedHooksOnly", true) {
        return Ok(vec![defect]);
    }
    let [project, user] = audit.layers(site, |site| site.hooks_file)?;
    let local = Layer::read(site, project.file.with_file_name(LOCAL_FILE))?;
    let layers = Vec::from_iter(managed.into_iter().chain([local, project, user]));
    Ok(Vec::from_iter(check_switch(&layers, "disableAllHooks", true)))
}

/// The settings that an organisation imposes, strongest first.
fn managed_files(folders: &HostFolders) -> Vec<PathBuf> {
    let usual = match std::env::consts::OS {
        "macos" => "/Library/Application Support/ClaudeCode",
        "windows" => r"C:\Program Files\ClaudeCode",
        _ => "/etc/claude-code",
    };
    let folder = folders.chosen("CLAUDE_CODE_MANAGED_SETTINGS_PATH").unwrap_or(usual.into());
    let mut files = vec![folder.join("managed-settings.json")];
    for entry in fs::read_dir(folder.join("managed-settings.d")).into_iter().flatten().flatten() {
        files.extend(Some(entry.path()).filter(|path| path.extension() == Some("json".as_ref())));
    }
    files[1..].sort();
    files.extend(HOST.folder(folders).map(|user| user.join("remote-settings.json")));
    files.reverse();
    files
}
