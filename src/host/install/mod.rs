//! Registering our hooks and our MCP server in each host's settings.

pub mod audit;
pub(super) mod command_hooks;
pub(super) mod events;
pub(super) mod file;
pub(super) mod guard;
pub(super) mod hooks;
mod json;
pub(super) mod mcp;
pub mod program;
pub mod read_tools;
mod versioned;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::event::Hook;
use super::{ALL, DEFAULT, Host};
use crate::config::{Config, HostFolders};
use crate::model::project::Project;
use crate::text::fingerprint;
use audit::{Audit, Registration};
use events::EventHooks;
pub use file::SettingsFile;
use file::Syntax;
use mcp::{JsonServers, ServerList};
pub use program::Program;
use read_tools::ToolApprovals;

/// Where a host keeps its settings, and how we get into them.
pub struct Settings {
    pub user_folder: fn(&Host, &HostFolders) -> Option<PathBuf>,
    pub project_folder: &'static str,
    /// The file in either folder that makes the host run us.
    pub hooks_file: &'static str,
    /// The file that lists the MCP servers, given either folder and the project, if it is one's.
    pub mcp_file: fn(&Path, Option<&Path>, &HostFolders) -> PathBuf,
    /// Of its files that are not TOML.
    pub syntax: Syntax,
    /// The files are another host's, which this one reads too.
    pub is_guest: bool,
    pub attachment: &'static dyn Attachment,
    pub servers: &'static dyn ServerList,
    /// The key under which the user's `mcp_file` keeps servers for single projects.
    pub projects_key: Option<&'static str>,
    /// None if its settings have no place for them that we can write.
    pub tool_approvals: Option<&'static dyn ToolApprovals>,
    /// What the person must know or do after `install`.
    pub advice: Option<&'static str>,
}

impl Settings {
    pub(super) const fn new(
        project_folder: &'static str,
        attachment: &'static dyn Attachment,
    ) -> Self {
        Self {
            user_folder: Host::folder,
            project_folder,
            hooks_file: "hooks.json",
            mcp_file: |folder, _, _| folder.join("mcp.json"),
            syntax: Syntax::JsonWithComments,
            is_guest: false,
            attachment,
            servers: &JsonServers::USUAL,
            projects_key: None,
            tool_approvals: None,
            advice: None,
        }
    }
}

/// How a host is made to run us. `CommandHooks` does it with command lines in a settings file; a
/// host that loads a plugin file has its own.
pub trait Attachment: Sync {
    fn install(&self, site: &Site, plan: &mut Plan) -> Result<()>;

    fn uninstall(&self, site: &Site, plan: &mut Plan) -> Result<()>;

    fn events(&self) -> &'static [EventHooks];

    /// What is registered, for `doctor`.
    fn audit(&self, site: &Site, audit: &Audit) -> Result<Registration>;

    /// The name of a file beside a project's, which holds one person's hooks and is not committed.
    fn local_file(&self) -> Option<&'static str> {
        None
    }
}

/// The hosts that are on this computer.
pub fn found_hosts(folders: &HostFolders) -> Vec<&'static Host> {
    ALL.iter().copied().filter(|host| host.is_present(folders)).collect()
}

/// The MCP servers that a host is set up with in a project. A file that cannot be read names none.
pub fn mcp_server_names(
    host: &'static Host,
    project: &Project,
    folders: &HostFolders,
) -> Vec<String> {
    let projects = [Path::new(&project.dir), &project.root];
    let mut names = Vec::new();
    for scope in [None, Some(projects[0]), Some(projects[1])] {
        if let Ok(site) = Site::locate(host, scope, folders)
            && let Ok(content) = site.content(&site.mcp_file)
        {
            names.extend(mcp::names(site.servers(), &content));
            let Some(key) = host.settings.projects_key else { continue };
            for project in projects {
                names
                    .extend(mcp::names(site.servers(), &content[key][&*project.to_string_lossy()]));
            }
        }
    }
    names
}

/// One host's settings, for the user or for one project.
pub struct Site {
    pub host: &'static Host,
    pub project: Option<PathBuf>,
    pub hooks_file: PathBuf,
    /// It may be the same file.
    pub mcp_file: PathBuf,
    /// Its hooks file is a project's, but not committed.
    is_local: bool,
}

impl Site {
    pub fn locate(
        host: &'static Host,
        project: Option<&Path>,
        folders: &HostFolders,
    ) -> Result<Self> {
        let settings = &host.settings;
        let folder = match project {
            Some(project) => project.join(settings.project_folder),
            None => (settings.user_folder)(host, folders)
                .context("no home folder was found; set HOME or pass --project")?,
        };
        Ok(Self {
            host,
            project: project.map(Path::to_owned),
            hooks_file: folder.join(settings.hooks_file.split('/').collect::<PathBuf>()),
            mcp_file: (settings.mcp_file)(&folder, project, folders),
            is_local: false,
        })
    }

    /// The user's site and those of the projects, each once: a project may be the home folder.
    pub fn of_user_and_projects(
        host: &'static Host,
        projects: &[&Path],
        folders: &HostFolders,
    ) -> Vec<Self> {
        let mut sites: Vec<Self> = Self::locate(host, None, folders).into_iter().collect();
        for project in projects {
            let Ok(site) = Self::locate(host, Some(project), folders) else { continue };
            let is_known = sites
                .iter()
                .any(|known| program::is_same_file(&known.hooks_file, &site.hooks_file));
            if !is_known {
                sites.push(site);
            }
        }
        sites
    }

    /// The same project's settings that are not committed, if the host has such.
    pub fn local(&self) -> Option<Self> {
        Some(Self {
            host: self.host,
            project: Some(self.project.clone()?),
            hooks_file: self.hooks_file.with_file_name(self.attachment().local_file()?),
            mcp_file: self.mcp_file.clone(),
            is_local: true,
        })
    }

    pub fn attachment(&self) -> &'static dyn Attachment {
        self.host.settings.attachment
    }

    pub(super) fn servers(&self) -> &'static dyn ServerList {
        self.host.settings.servers
    }

    /// What follows the program in a hook's command line.
    pub fn arguments(&self, hook: Hook) -> String {
        let is_default = self.host.name == DEFAULT.name;
        if is_default { hook.to_string() } else { format!("{hook} --host {}", self.host.name) }
    }

    pub fn has_file(&self, path: &Path) -> bool {
        path == self.hooks_file || path == self.mcp_file
    }

    /// Whether its hooks need the shell guard. A guest's runner may have no shell.
    pub fn needs_guard(&self) -> bool {
        self.project.is_some() && !self.is_local && !self.host.settings.is_guest
    }

    pub(super) fn content(&self, path: &Path) -> Result<Value> {
        self.read(path)?.content()
    }

    pub(super) fn read(&self, path: &Path) -> Result<SettingsFile> {
        let is_toml = path.extension() == Some("toml".as_ref());
        SettingsFile::read(path, if is_toml { Syntax::Toml } else { self.host.settings.syntax })
    }
}

/// Edits made in memory, so that a file that must be refused leaves all the others untouched too.
pub struct Plan<'a> {
    pub ours: &'a Program,
    pub(super) config: &'a Config,
    files: Vec<SettingsFile>,
}

impl<'a> Plan<'a> {
    pub fn new(ours: &'a Program, config: &'a Config) -> Self {
        Self { ours, config, files: Vec::new() }
    }

    /// A project's file in which nothing is left goes, unless it was there and blank before.
    pub fn delete_emptied(&mut self) {
        for file in &mut self.files {
            if file.project.is_some() && file.is_changed() && file.is_blank() {
                match file.backups().into_iter().rfind(SettingsFile::is_blank) {
                    Some(before) => file.set_text(before.text().to_owned()),
                    None => file.delete(),
                }
            }
        }
    }

    pub fn changes(&self) -> impl Iterator<Item = &SettingsFile> {
        self.files.iter().filter(|file| file.is_changed())
    }

    /// Takes the changes out that cannot be saved, so that the others still are.
    pub fn take_read_only(&mut self) -> Vec<SettingsFile> {
        self.files.extract_if(.., |file| file.is_changed() && file.is_read_only()).collect()
    }

    /// One of a site's files, with the edits planned so far.
    pub(super) fn file(&mut self, site: &Site, path: &Path) -> Result<&mut SettingsFile> {
        let known = self.files.iter().position(|file| file.path == path);
        let index = known.unwrap_or(self.files.len());
        if known.is_none() {
            let mut file = site.read(path)?;
            // Backups stay out of a repository.
            file.project = site.project.clone().filter(|project| path.starts_with(project));
            if file.project.is_some() {
                let name = fingerprint(path.as_os_str().as_encoded_bytes());
                file.backup_folder = Some(self.config.home.join("backups").join(name));
            }
            self.files.push(file);
        }
        Ok(&mut self.files[index])
    }
}
