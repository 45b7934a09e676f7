//! Where opencode looks for plugins and settings.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::plugin::Plugin;
use super::servers::Servers;
use super::{DESCRIPTION, Opencode, PROGRAM};
use crate::config::HostFolders;
use crate::host::install::file::Syntax;
use crate::host::install::program::NAME;
use crate::host::install::read_tools::ToolApprovals;
use crate::host::install::{self, Attachment, Installer, NO_HOME, SettingsPaths, Site, mcp};

const PROJECT_FOLDER: &str = ".opencode";
/// It merges all that are there.
const CONFIG_NAMES: [&str; 2] = ["opencode.json", "opencode.jsonc"];

/// It uses these folders on every operating system.
fn user_folder(folders: &HostFolders) -> Option<PathBuf> {
    if let Some(chosen) = folders.chosen(DESCRIPTION.folder_variable) {
        return Some(chosen);
    }
    let base = folders.chosen("XDG_CONFIG_HOME").or_else(|| folders.in_home(".config"))?;
    Some(base.join(PROGRAM))
}

impl Installer for Opencode {
    fn is_present(&self, folders: &HostFolders) -> bool {
        install::has_folder_or_program(user_folder(folders), PROGRAM, folders)
    }

    fn files(&self, project: Option<&Path>, folders: &HostFolders) -> Result<SettingsPaths> {
        let folder = match project {
            Some(project) => project.join(PROJECT_FOLDER),
            None => user_folder(folders).context(NO_HOME)?,
        };
        let existing = existing_configs(project, &folder);
        let chosen = existing.iter().find(|file| names_us(file)).or(existing.first());
        Ok(SettingsPaths {
            hooks_file: folder.join("plugins").join(format!("{NAME}.js")),
            mcp_file: match chosen {
                Some(file) => file.clone(),
                None => project.unwrap_or(&folder).join(CONFIG_NAMES[0]),
            },
        })
    }

    fn is_guest(&self) -> bool {
        false
    }

    /// It reads both kinds of settings file alike.
    fn syntax(&self, _: &Path) -> Syntax {
        Syntax::JsonWithTrailingCommas
    }

    fn server_names(&self, content: &Value, _: &[&Path]) -> Vec<String> {
        mcp::names(&Servers, content)
    }

    fn attachment(&self) -> &dyn Attachment {
        &Plugin
    }

    fn tool_approvals(&self) -> Option<&dyn ToolApprovals> {
        None
    }

    fn advice(&self) -> Option<String> {
        None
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
