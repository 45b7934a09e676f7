//! Whether a host will really run our hooks, judged from its settings files.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::program::{self, Program};
use super::{Site, mcp};
use crate::config::HostFolders;
use crate::host::Host;

pub enum Defect {
    /// Each as "hook on Event".
    Missing(Vec<String>),
    /// Ours, but outside the groups that the host reads.
    Flat,
    /// A project's hooks fail for whoever has the program elsewhere, or not at all.
    Unguarded,
    /// The file also has this guest's entries, which the host does not understand.
    SharedWith(&'static Host),
    Disabled {
        setting: String,
        file: PathBuf,
    },
    Untrusted {
        hooks: usize,
        fix: &'static str,
    },
    ProgramGone {
        program: String,
        file: PathBuf,
    },
    OtherCopy(PathBuf),
    /// The file that is all ours is not what this release writes.
    Outdated,
    NoServer,
    /// The host runs our plugin's hooks as well.
    AlsoPlugin,
}

pub enum Registration {
    None,
    Plugin(Vec<Defect>),
    Hooks(Vec<Defect>),
}

/// What a site is checked against.
pub struct Audit<'a> {
    pub ours: &'a Program,
    pub folders: &'a HostFolders,
    /// The project whose settings may override the user's.
    pub project: &'a Path,
}

impl Audit<'_> {
    /// Whether the program that `file` names is this one.
    pub fn check_program(&self, program: &str, file: &Path) -> Option<Defect> {
        match program::locate(program, self.folders) {
            Some(found) if program::is_same_file(&found, Path::new(self.ours.path())) => None,
            Some(found) => Some(Defect::OtherCopy(found)),
            // Only the host knows the value of its variables.
            None if program.contains('$') && !program.contains("HOME") => None,
            None => {
                Some(Defect::ProgramGone { program: program.to_owned(), file: file.to_owned() })
            }
        }
    }

    /// The same for a site's own entries. A project's look in more places than `PATH`.
    fn check_in(&self, site: &Site, program: &str, file: &Path) -> Option<Defect> {
        let is_searched = site.needs_guard() && program == program::NAME;
        let found = is_searched.then(|| program::locate_for_project(self.folders)).flatten();
        self.check_program(found.as_deref().and_then(Path::to_str).unwrap_or(program), file)
    }

    /// Whether the hooks, which name `programs`, and the MCP server run this one.
    pub fn check_programs(&self, site: &Site, programs: &[&String]) -> Result<Vec<Defect>> {
        let hooks = programs.iter().filter_map(|it| self.check_in(site, it, &site.hooks_file));
        let of_server = match mcp::find(site.servers(), &site.content(&site.mcp_file)?, self.ours) {
            None => (!site.is_local).then_some(Defect::NoServer),
            Some(server) if programs.contains(&&server.program) => None,
            Some(server) => self.check_in(site, &server.program, &site.mcp_file),
        };
        Ok(hooks.chain(of_server).collect())
    }

    /// One of the host's files, as the project and as the user has it.
    pub fn layers(&self, site: &Site, file: fn(Site) -> PathBuf) -> Result<[Layer; 2]> {
        let read = |scope| Layer::read(site, file(Site::locate(site.host, scope, self.folders)?));
        Ok([read(Some(self.project))?, read(None)?])
    }
}

/// One of several settings files that override each other.
pub struct Layer {
    pub file: PathBuf,
    pub content: Value,
}

impl Layer {
    pub fn read(site: &Site, file: PathBuf) -> Result<Self> {
        Ok(Self { content: site.content(&file)?, file })
    }

    pub fn disabled_by(&self, setting: String) -> Defect {
        Defect::Disabled { setting, file: self.file.clone() }
    }
}

/// Whether a setting such as `a.b` has the value `off`. The first layer that sets it decides.
pub fn check_switch(layers: &[Layer], setting: &str, off: bool) -> Option<Defect> {
    let pointer = format!("/{}", setting.replace('.', "/"));
    for layer in layers {
        match layer.content.pointer(&pointer).and_then(Value::as_bool) {
            Some(value) if value == off => {
                return Some(layer.disabled_by(format!("{setting} = {off}")));
            }
            Some(_) => return None,
            None => {}
        }
    }
    None
}
