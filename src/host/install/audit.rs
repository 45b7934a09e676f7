//! Whether a host will really run our hooks, judged from its settings files.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::hooks::{self, Entry};
use super::program::{self, NAME, Program};
use super::{Site, events, mcp};
use crate::config::HostFolders;
use crate::model::session::HostName;

#[derive(PartialEq)]
pub enum Defect {
    /// Each as "hook on Event".
    Missing(Vec<String>),
    /// Ours, in Orion's shape but not meant for it.
    Flat,
    /// Orion's entries, in a file that Claude Code reads too.
    SharedWithOrion,
    Disabled {
        setting: String,
        file: PathBuf,
    },
    Untrusted(usize),
    ProgramGone {
        program: String,
        file: PathBuf,
    },
    OtherCopy(PathBuf),
    NoServer,
    /// Claude Code runs the plugin's hooks as well.
    AlsoPlugin,
}

pub enum Registration {
    None,
    Plugin(Vec<Defect>),
    Hooks(Vec<Defect>),
}

pub struct Audit<'a> {
    pub ours: &'a Program,
    pub folders: &'a HostFolders,
    /// The project whose settings may override the user's.
    pub project: &'a Path,
}

impl Audit<'_> {
    pub fn of(&self, site: &Site) -> Result<Registration> {
        let settings = site.read(&site.hooks_file)?.content()?;
        let (entries, others): (Vec<_>, Vec<_>) = hooks::entries(&settings["hooks"], self.ours)
            .into_iter()
            .partition(|entry| entry.serves(site.host));
        let has_plugin = site.host == HostName::Claude && enables_plugin(&settings);
        if entries.is_empty() && !has_plugin {
            return Ok(Registration::None);
        }
        let mut defects = self.switches(site, &entries)?;
        if entries.is_empty() {
            defects.extend(self.program(NAME, &site.hooks_file));
            return Ok(Registration::Plugin(defects));
        }
        if site.host != HostName::Orion && entries.iter().any(|entry| entry.position.1.is_none()) {
            defects.push(Defect::Flat);
        }
        defects.extend(missing(site.host, &entries));
        let server = mcp::find(&site.read(&site.mcp_file)?, self.ours)?;
        let programs = entries.iter().map(|entry| (&entry.program, &site.hooks_file));
        let mut programs: Vec<_> =
            programs.chain(server.iter().map(|s| (&s.program, &site.mcp_file))).collect();
        programs.dedup_by_key(|(program, _)| *program);
        defects
            .extend(programs.into_iter().filter_map(|(program, file)| self.program(program, file)));
        defects.extend(server.is_none().then_some(Defect::NoServer));
        defects.extend(
            (site.host == HostName::Claude && !others.is_empty())
                .then_some(Defect::SharedWithOrion),
        );
        defects.extend(has_plugin.then_some(Defect::AlsoPlugin));
        Ok(Registration::Hooks(defects))
    }

    fn program(&self, program: &str, file: &Path) -> Option<Defect> {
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

    /// What turns registered hooks off, in the user's and the project's settings.
    fn switches(&self, site: &Site, entries: &[Entry]) -> Result<Vec<Defect>> {
        let user = Site::locate(site.host, None, self.folders)?;
        let project = Site::locate(site.host, Some(self.project), self.folders)?;
        let local = project.hooks_file.with_file_name("settings.local.json");
        let (files, switch, off) = match site.host {
            HostName::Claude => {
                (vec![local, project.hooks_file, user.hooks_file], "/disableAllHooks", true)
            }
            HostName::Codex => (vec![project.mcp_file, user.mcp_file], "/features/hooks", false),
            HostName::Gemini => {
                (vec![project.hooks_file, user.hooks_file], "/hooksConfig/enabled", false)
            }
            HostName::Orion => return Ok(Vec::new()),
        };
        let mut layers = Vec::new();
        for file in files {
            layers.push((site.read(&file)?.content()?, file));
        }
        let disabled =
            |setting: String, file: &Path| Defect::Disabled { setting, file: file.to_owned() };
        let mut defects = Vec::new();
        // The most specific file that has a say decides.
        let decided = layers
            .iter()
            .find_map(|(content, file)| Some((content.pointer(switch)?.as_bool()?, file)));
        if let Some((_, file)) = decided.filter(|(value, _)| *value == off) {
            defects.push(disabled(format!("{} = {off}", switch[1..].replace('/', ".")), file));
        }
        for (content, file) in &layers {
            let names = content["hooksConfig"]["disabled"].as_array().into_iter().flatten();
            let is_ours = |name: &&str| {
                entries.iter().any(|entry| entry.name.as_ref().unwrap_or(&entry.command) == name)
            };
            let names = names.filter_map(Value::as_str).filter(is_ours);
            defects.extend(
                names.map(|name| disabled(format!("{name:?} under hooksConfig.disabled"), file)),
            );
        }
        if let (HostName::Codex, Some((config, file))) = (site.host, layers.last()) {
            let states: Vec<_> =
                entries.iter().map(|entry| codex_state(config, &site.hooks_file, entry)).collect();
            if states.iter().any(|state| state["enabled"] == false) {
                defects.push(disabled("enabled = false under hooks.state".into(), file));
            }
            let untrusted =
                states.iter().filter(|state| !state["trusted_hash"].is_string()).count();
            defects.extend((untrusted > 0).then_some(Defect::Untrusted(untrusted)));
        }
        Ok(defects)
    }
}

fn missing(host: HostName, entries: &[Entry]) -> Option<Defect> {
    let absent = events::pairs(host)
        .filter(|(event, hook)| !entries.iter().any(|e| e.event == *event && e.hook == *hook));
    let absent: Vec<String> = absent.map(|(event, hook)| format!("{hook} on {event}")).collect();
    (!absent.is_empty()).then_some(Defect::Missing(absent))
}

fn enables_plugin(settings: &Value) -> bool {
    let mut plugins = settings["enabledPlugins"].as_object().into_iter().flatten();
    plugins.any(|(id, enabled)| id.split('@').next() == Some(NAME) && *enabled == true)
}

/// Codex keeps what the person decided about a hook under `FILE:event_name:GROUP:INDEX`.
fn codex_state<'v>(config: &'v Value, hooks_file: &Path, entry: &Entry) -> &'v Value {
    let (group, index) = entry.position;
    let place = format!("{}:{group}:{}", entry.event.to_lowercase(), index.unwrap_or_default());
    let mut states = config["hooks"]["state"].as_object().into_iter().flatten();
    let state = states.find(|(key, _)| {
        key.rsplit_once(".json:").is_some_and(|(stem, rest)| {
            rest.replace('_', "") == place
                && program::is_same_file(Path::new(&format!("{stem}.json")), hooks_file)
        })
    });
    state.map_or(&Value::Null, |(_, state)| state)
}
