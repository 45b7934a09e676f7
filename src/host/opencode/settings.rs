//! Where opencode looks for plugins and settings.

use std::fs;
use std::path::{Path, PathBuf};

use super::plugin::Plugin;
use super::servers::Servers;
use super::{FOLDER_VARIABLE, PROGRAM};
use crate::config::HostFolders;
use crate::host::install::file::Syntax;
use crate::host::install::program::NAME;
use crate::host::install::{Settings, Site};

const PROJECT_FOLDER: &str = ".opencode";
/// It merges all that are there.
pub const CONFIG_NAMES: [&str; 2] = ["opencode.json", "opencode.jsonc"];

pub const SETTINGS: Settings = Settings {
    program: Some(PROGRAM),
    hooks_file: "plugins/orion-hook.js",
    mcp_file,
    // It reads both kinds of settings file alike.
    syntax: Syntax::JsonWithTrailingCommas,
    servers: &Servers,
    ..Settings::new(user_folder, PROJECT_FOLDER, &Plugin)
};

/// It uses these folders on every operating system.
fn user_folder(folders: &HostFolders) -> Option<PathBuf> {
    if let Some(chosen) = folders.chosen(FOLDER_VARIABLE) {
        return Some(chosen);
    }
    let base = folders.chosen("XDG_CONFIG_HOME").or_else(|| folders.in_home(".config"))?;
    Some(base.join(PROGRAM))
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
