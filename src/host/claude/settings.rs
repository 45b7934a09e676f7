//! Claude Code's settings: where they are, what we register, and what can turn that off.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::{Claude, DESCRIPTION, PROGRAM};
use crate::config::HostFolders;
use crate::host::install::audit::{Audit, Defect, Layer, check_switch};
use crate::host::install::command_hooks::CommandHooks;
use crate::host::install::events::{
    END, NOTIFY, POST_TOOL, PRE_TOOL, PROMPT, START, STOP, on, on_tools,
};
use crate::host::install::file::Syntax;
use crate::host::install::hooks::{self, HookEntry};
use crate::host::install::mcp::{self, JsonServers};
use crate::host::install::program::NAME;
use crate::host::install::{self, Attachment, Installer, NO_HOME, SettingsPaths, Site};

const FOLDER: &str = ".claude";

const HOOKS: CommandHooks = CommandHooks {
    events: &[
        on("SessionStart", START),
        on("UserPromptSubmit", PROMPT),
        on_tools("PreToolUse", "Edit|MultiEdit|Write|NotebookEdit|Bash", PRE_TOOL),
        on_tools("PostToolUseFailure", "Bash", POST_TOOL),
        on("Notification", NOTIFY),
        on("Stop", STOP),
        on("StopFailure", STOP),
        on("SessionEnd", END),
    ],
    grouped: true,
    handler: hooks::handler,
    servers: &JsonServers,
    enables_plugin,
    check_switches,
};

pub fn user_folder(folders: &HostFolders) -> Option<PathBuf> {
    folders.chosen(DESCRIPTION.folder_variable).or_else(|| folders.in_home(FOLDER))
}

impl Installer for Claude {
    fn is_present(&self, folders: &HostFolders) -> bool {
        install::has_folder_or_program(user_folder(folders), PROGRAM, folders)
    }

    fn files(&self, project: Option<&Path>, folders: &HostFolders) -> Result<SettingsPaths> {
        let folder = match project {
            Some(project) => project.join(FOLDER),
            None => user_folder(folders).context(NO_HOME)?,
        };
        let mcp_file = match project {
            Some(project) => project.join(".mcp.json"),
            None => state_file(folders).context(NO_HOME)?,
        };
        Ok(SettingsPaths { hooks_file: folder.join("settings.json"), mcp_file })
    }

    fn is_guest(&self) -> bool {
        false
    }

    fn syntax(&self, _: &Path) -> Syntax {
        Syntax::Json
    }

    /// The user's file also keeps servers for single projects.
    fn server_names(&self, content: &Value, projects: &[&Path]) -> Vec<String> {
        let mut names = mcp::names(HOOKS.servers, content);
        for project in projects {
            let of_project = &content["projects"][&*project.to_string_lossy()];
            names.extend(mcp::names(HOOKS.servers, of_project));
        }
        names
    }

    fn attachment(&self) -> &dyn Attachment {
        &HOOKS
    }

    fn advice(&self) -> Option<String> {
        None
    }
}

/// It lies beside the default folder, but inside a chosen one.
fn state_file(folders: &HostFolders) -> Option<PathBuf> {
    let folder = folders.chosen(DESCRIPTION.folder_variable).or_else(|| folders.home.clone())?;
    Some(folder.join(".claude.json"))
}

fn enables_plugin(settings: &Value) -> bool {
    let Some(plugins) = settings["enabledPlugins"].as_object() else { return false };
    plugins.iter().any(|(id, enabled)| id.split('@').next() == Some(NAME) && *enabled == true)
}

fn check_switches(site: &Site, audit: &Audit, _: &[HookEntry]) -> Result<Vec<Defect>> {
    let user = audit.user_site(site)?.hooks_file;
    let project = audit.project_site(site)?.hooks_file;
    let local = project.with_file_name("settings.local.json");
    let layers = [Layer::read(site, local)?, Layer::read(site, project)?, Layer::read(site, user)?];
    Ok(Vec::from_iter(check_switch(&layers, "disableAllHooks", true)))
}
