//! Where opencode looks for plugins and settings.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::FOLDER_VARIABLE;
use super::plugin::Plugin;
use crate::config::HostFolders;
use crate::host::Host;
use crate::host::install::file::Syntax;
use crate::host::install::mcp::JsonServers;
use crate::host::install::program::NAME;
use crate::host::install::{Settings, Site};

/// It merges all that are there.
pub const CONFIG_NAMES: [&str; 2] = ["opencode.json", "opencode.jsonc"];

pub const SETTINGS: Settings = Settings {
    user_folder,
    hooks_file: "plugins/orion-hook.js",
    mcp_file,
    // It reads both kinds of settings file alike.
    syntax: Syntax::JsonWithTrailingCommas,
    servers: &JsonServers {
        key: "mcp",
        command: |words| json!({"command": words}),
        more: || json!({"type": "local"}),
    },
    ..Settings::new(".opencode", &Plugin)
};

/// It uses these folders on every operating system.
fn user_folder(host: &Host, folders: &HostFolders) -> Option<PathBuf> {
    let moved = || Some(folders.chosen("XDG_CONFIG_HOME")?.join("opencode"));
    folders.chosen(FOLDER_VARIABLE).or_else(moved).or_else(|| host.folder(folders))
}

fn mcp_file(folder: &Path, project: Option<&Path>, _: &HostFolders) -> PathBuf {
    let existing = existing_configs(project, folder);
    match existing.iter().find(|file| names_us(file)).or(existing.first()) {
        Some(file) => file.clone(),
        None => project.unwrap_or(folder).join(CONFIG_NAMES[0]),
    }
}

/// The settings files that a site has.
pub fn config_files(site: &Site) -> Vec<PathBuf> {
    match site.hooks_file.ancestors().nth(2) {
        Some(folder) => existing_configs(site.project.as_deref(), folder),
        None => Vec::new(),
    }
}

/// `folder` is the one that holds `plugins`.
fn existing_configs(project: Option<&Path>, folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for folder in project.into_iter().chain([folder]) {
        files.extend(CONFIG_NAMES.map(|name| folder.join(name)));
    }
    files.retain(|file| file.is_file());
    files
}

/// Of several files, an earlier `install` wrote to this one.
fn names_us(file: &Path) -> bool {
    fs::read_to_string(file).is_ok_and(|text| text.contains(&format!("{NAME}\"")))
}
