//! Registering our hooks and our MCP server in each host's settings.

pub mod audit;
pub(super) mod command_hooks;
pub(super) mod events;
pub(super) mod file;
pub(super) mod guard;
pub(super) mod hooks;
mod json;
pub(super) mod mcp;
pub(super) mod program;
pub mod read_tools;
pub(super) mod versioned;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::{ALL, Host};
use crate::config::HostFolders;
use crate::model::project::Project;
use audit::{Audit, Registration};
pub use file::SettingsFile;
use file::Syntax;
pub use program::Program;
use read_tools::ToolApprovals;

pub(super) const NO_HOME: &str = "no home folder was found; set HOME or pass --project";

/// Where a host keeps its settings, and how we get into them.
pub trait Installer {
    /// Whether the host is on this computer, so that a plain `install` covers it.
    fn is_present(&self, folders: &HostFolders) -> bool;

    /// The files of a project or, without one, the user's.
    fn files(&self, project: Option<&Path>, folders: &HostFolders) -> Result<SettingsPaths>;

    /// Whether those files are another host's, which this one reads too.
    fn is_guest(&self) -> bool;

    fn syntax(&self, file: &Path) -> Syntax;

    /// The names of everyone's MCP servers, from the content of an `mcp_file`.
    fn server_names(&self, content: &Value, projects: &[&Path]) -> Vec<String>;

    fn attachment(&self) -> &dyn Attachment;

    /// None if its settings have no place for them that we can write.
    fn tool_approvals(&self) -> Option<&dyn ToolApprovals>;

    /// What the person must know or do after `install`.
    fn advice(&self) -> Option<String>;
}

/// How a host is made to run us. `CommandHooks` does it with command lines in a settings file; a
/// host that loads a plugin file has its own.
pub trait Attachment {
    fn install(&self, site: &Site, plan: &mut Plan) -> Result<()>;

    fn uninstall(&self, site: &Site, plan: &mut Plan) -> Result<()>;

    /// What `install` registers, for `--dry-run`.
    fn commands(&self, site: &Site, ours: &Program) -> Vec<EventCommand>;

    /// What is registered, for `doctor`.
    fn audit(&self, site: &Site, audit: &Audit) -> Result<Registration>;

    /// The name of a file beside a project's, which holds one person's hooks and is not committed.
    fn local_file(&self) -> Option<&'static str> {
        None
    }
}

pub struct SettingsPaths {
    /// The file that makes the host run us.
    pub hooks_file: PathBuf,
    /// The file that lists its MCP servers. It may be the same one.
    pub mcp_file: PathBuf,
}

pub struct EventCommand {
    pub event: &'static str,
    pub command: String,
}

/// The hosts that are on this computer.
pub fn found_hosts(folders: &HostFolders) -> Vec<&'static dyn Host> {
    ALL.iter().copied().filter(|host| host.installer().is_present(folders)).collect()
}

/// The usual sign of a host: its settings folder, or its program on `PATH`.
pub(super) fn has_folder_or_program(
    folder: Option<PathBuf>,
    program: &str,
    folders: &HostFolders,
) -> bool {
    folder.as_deref().is_some_and(Path::is_dir) || program::locate(program, folders).is_some()
}

/// The MCP servers that a host is set up with in a project. A file that cannot be read names none.
pub fn mcp_server_names(
    host: &'static dyn Host,
    project: &Project,
    folders: &HostFolders,
) -> Vec<String> {
    let projects = [Path::new(&project.dir), &project.root];
    let mut names = Vec::new();
    for scope in [None, Some(projects[0]), Some(projects[1])] {
        if let Ok(site) = Site::locate(host, scope, folders)
            && let Ok(content) = site.content(&site.mcp_file)
        {
            names.extend(host.installer().server_names(&content, &projects));
        }
    }
    names
}

/// One host's settings, for the user or for one project.
pub struct Site {
    pub host: &'static dyn Host,
    pub project: Option<PathBuf>,
    pub hooks_file: PathBuf,
    pub mcp_file: PathBuf,
    /// Its hooks file is a project's, but not committed.
    is_local: bool,
}

impl Site {
    pub fn locate(
        host: &'static dyn Host,
        project: Option<&Path>,
        folders: &HostFolders,
    ) -> Result<Self> {
        let SettingsPaths { hooks_file, mcp_file } = host.installer().files(project, folders)?;
        Ok(Self {
            host,
            project: project.map(Path::to_owned),
            hooks_file,
            mcp_file,
            is_local: false,
        })
    }

    /// The user's site and those of the projects, each once: a project may be the home folder.
    pub fn of_user_and_projects(
        host: &'static dyn Host,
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
        self.host.installer().attachment()
    }

    pub fn has_file(&self, path: &Path) -> bool {
        path == self.hooks_file || path == self.mcp_file
    }

    /// Whether its hooks need the shell guard. A guest's runner may have no shell.
    fn needs_guard(&self) -> bool {
        self.project.is_some() && !self.is_local && !self.host.installer().is_guest()
    }

    pub(super) fn content(&self, path: &Path) -> Result<Value> {
        self.read(path)?.content()
    }

    pub(super) fn read(&self, path: &Path) -> Result<SettingsFile> {
        SettingsFile::read(path, self.host.installer().syntax(path))
    }
}

/// Edits made in memory, so that a file that must be refused leaves all the others untouched too.
pub struct Plan<'a> {
    pub ours: &'a Program,
    files: Vec<SettingsFile>,
}

impl<'a> Plan<'a> {
    pub fn new(ours: &'a Program) -> Self {
        Self { ours, files: Vec::new() }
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
            self.files.push(site.read(path)?);
        }
        Ok(&mut self.files[index])
    }
}
