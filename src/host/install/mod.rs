//! Registering our hooks and our MCP server in each host's settings.

pub mod audit;
mod events;
mod file;
mod hooks;
mod json;
mod mcp;
mod program;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::config::HostFolders;
use crate::model::project::Project;
use crate::model::session::HostName;
use file::{SettingsFile, Syntax};
pub use program::Program;

/// What a person must do before Codex runs a new or changed hook.
pub const CODEX_TRUST_STEP: &str = "start `codex`, enter /hooks and trust the orion-hook entries";

/// The host's name as people know it.
pub fn title(host: HostName) -> &'static str {
    match host {
        HostName::Claude => "Claude Code",
        HostName::Codex => "Codex",
        HostName::Gemini => "Gemini CLI",
        HostName::Orion => "Orion",
    }
}

/// The hosts that have a settings folder or a program on `PATH`. Orion has neither of its own.
pub fn found_hosts(folders: &HostFolders) -> Vec<HostName> {
    let is_found = |host: &HostName| {
        user_folder(*host, folders).is_some_and(Path::is_dir)
            || program::locate(host.as_str(), folders).is_some()
    };
    [HostName::Claude, HostName::Codex, HostName::Gemini].into_iter().filter(is_found).collect()
}

/// The MCP servers that a host is set up with in a project. A file that cannot be read names none.
pub fn mcp_server_names(host: HostName, project: &Project, folders: &HostFolders) -> Vec<String> {
    let projects = [Path::new(&project.dir), &project.root];
    let names = |site: &Site| {
        site.read(&site.mcp_file).and_then(|file| mcp::names(&file, &projects)).unwrap_or_default()
    };
    let sites = [None, Some(projects[0]), Some(projects[1])]
        .into_iter()
        .flat_map(|project| Site::locate(host, project, folders));
    sites.flat_map(|site| names(&site)).collect()
}

fn user_folder(host: HostName, folders: &HostFolders) -> Option<&Path> {
    match host {
        HostName::Claude | HostName::Orion => folders.claude.as_deref(),
        HostName::Codex => folders.codex.as_deref(),
        HostName::Gemini => folders.gemini.as_deref(),
    }
}

/// One host's settings, for the user or for one project.
pub struct Site {
    pub host: HostName,
    pub project: Option<PathBuf>,
    pub hooks_file: PathBuf,
    pub mcp_file: PathBuf,
}

impl Site {
    pub fn locate(host: HostName, project: Option<&Path>, folders: &HostFolders) -> Result<Self> {
        const NO_HOME: &str = "no home folder was found; set HOME or pass --project";
        let owner = if host == HostName::Orion { HostName::Claude } else { host };
        let folder = match project {
            Some(project) => project.join(format!(".{owner}")),
            None => user_folder(host, folders).context(NO_HOME)?.to_owned(),
        };
        let hooks_file =
            folder.join(if host == HostName::Codex { "hooks.json" } else { "settings.json" });
        let mcp_file = match (owner, project) {
            (HostName::Codex, _) => folder.join("config.toml"),
            (HostName::Gemini, _) => hooks_file.clone(),
            (_, Some(project)) => project.join(".mcp.json"),
            (_, None) => folders.claude_state.clone().context(NO_HOME)?,
        };
        Ok(Self { host, project: project.map(Path::to_owned), hooks_file, mcp_file })
    }

    /// The user's site and those of the projects, each once: a project may be the home folder.
    pub fn all_over(host: HostName, projects: &[&Path], folders: &HostFolders) -> Vec<Self> {
        let mut sites: Vec<Self> = Self::locate(host, None, folders).into_iter().collect();
        for site in projects.iter().flat_map(|project| Self::locate(host, Some(project), folders)) {
            if !sites.iter().any(|known| program::is_same_file(&known.hooks_file, &site.hooks_file))
            {
                sites.push(site);
            }
        }
        sites
    }

    /// Each event with a command line that `install` registers for it.
    pub fn commands(&self, ours: &Program) -> impl Iterator<Item = (&'static str, String)> {
        events::pairs(self.host).map(|(event, hook)| (event, hooks::command(self.host, hook, ours)))
    }

    fn read(&self, path: &Path) -> Result<SettingsFile> {
        let syntax = match self.host {
            HostName::Codex if path.ends_with("config.toml") => Syntax::Toml,
            HostName::Gemini => Syntax::JsonWithComments,
            _ => Syntax::Json,
        };
        SettingsFile::read(path, syntax)
    }
}

/// Edits made in memory, so that a file that must be refused leaves all the others untouched too.
pub struct Plan<'a> {
    ours: &'a Program,
    files: Vec<SettingsFile>,
}

impl<'a> Plan<'a> {
    pub fn new(ours: &'a Program) -> Self {
        Self { ours, files: Vec::new() }
    }

    pub fn install(&mut self, site: &Site) -> Result<()> {
        let (host, ours) = (site.host, self.ours);
        self.file(site, &site.hooks_file)?
            .edit_json(|root| hooks::register(root, host, events::of(host), ours))?;
        mcp::register(self.file(site, &site.mcp_file)?, ours)
    }

    pub fn uninstall(&mut self, site: &Site) -> Result<()> {
        let ours = self.ours;
        let file = self.file(site, &site.hooks_file)?;
        file.edit_json(|root| hooks::register(root, site.host, &[], ours))?;
        // Claude Code and Orion share one server entry, which goes with the last of them.
        if hooks::entries(&file.content()?["hooks"], ours).is_empty() {
            mcp::remove(self.file(site, &site.mcp_file)?, ours)?;
        }
        Ok(())
    }

    pub fn changes(&self) -> impl Iterator<Item = &SettingsFile> {
        self.files.iter().filter(|file| file.is_changed())
    }

    fn file(&mut self, site: &Site, path: &Path) -> Result<&mut SettingsFile> {
        let known = self.files.iter().position(|file| file.path == path);
        let index = known.unwrap_or(self.files.len());
        if known.is_none() {
            self.files.push(site.read(path)?);
        }
        Ok(&mut self.files[index])
    }
}
