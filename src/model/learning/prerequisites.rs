//! Conditions on where a learning holds.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::text::phrases::{Words, is_among};
use crate::text::redact::Redacted;

const MAX_CONDITIONS: usize = 16;
const MAX_CONDITION_CHARS: usize = 300;

struct System {
    /// As Rust names it.
    name: &'static str,
    /// The names that people and models use.
    aliases: &'static str,
}

const SYSTEMS: &[System] = &[
    System { name: "linux", aliases: "linux|ubuntu|debian|fedora|wsl|unix|posix" },
    System { name: "macos", aliases: "macos|mac|darwin|osx|mac os|mac os x|unix|posix" },
    System { name: "windows", aliases: "windows|win32" },
];

/// An empty list sets no condition.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Prerequisites {
    /// One of these is the operating system.
    pub os: Vec<String>,
    /// One of these exists in the project, or holds it.
    pub paths: Vec<String>,
    /// All of these are configured.
    pub mcp_servers: Vec<String>,
}

/// What prerequisites are checked against.
pub trait Surroundings {
    fn has_path(&self, path: &str) -> bool;
    fn has_mcp_server(&self, name: &str) -> bool;
}

impl Prerequisites {
    /// For a lesson that opens by naming a system, as in "On macOS, use gsed".
    pub fn named_in(content: &str) -> Self {
        let words = Words::new(content);
        let mut named = Self::default();
        for system in SYSTEMS {
            if words.opens_with("on") && words.skipping("on").opens_with(system.aliases) {
                named.os.push(system.name.to_owned());
            }
        }
        named
    }

    /// For conditions from a model or a person: bounded, and without secrets.
    pub fn cleaned(self) -> Self {
        Self { os: clean(self.os), paths: clean(self.paths), mcp_servers: clean(self.mcp_servers) }
    }

    /// A misspelt system would hide the learning everywhere.
    pub fn check_systems(&self) -> Result<()> {
        for given in &self.os {
            let name = given.trim().to_lowercase();
            let is_known = SYSTEMS.iter().any(|system| is_among(&name, system.aliases));
            let names: Vec<&str> = SYSTEMS.iter().map(|system| system.name).collect();
            ensure!(
                is_known || name == std::env::consts::OS,
                "unknown system {given:?}; use one of: {}",
                names.join(", ")
            );
        }
        Ok(())
    }

    /// Adds the systems and paths for which the same lesson was given again.
    pub fn widen(&mut self, other: &Self) {
        widen(&mut self.os, &other.os);
        widen(&mut self.paths, &other.paths);
    }

    /// Takes the conditions with which the same lesson was added again. Where both name systems,
    /// or both name paths, it holds for all of those.
    pub fn restate(&mut self, later: &Self) {
        for (own, given) in [(&mut self.os, &later.os), (&mut self.paths, &later.paths)] {
            if own.is_empty() || given.is_empty() {
                own.clone_from(given);
            }
        }
        self.widen(later);
        self.mcp_servers.clone_from(&later.mcp_servers);
    }

    pub fn are_met(&self, here: &impl Surroundings) -> bool {
        (self.os.is_empty() || self.os.iter().any(|name| is_this_system(name)))
            && (self.paths.is_empty() || self.paths.iter().any(|path| here.has_path(path)))
            && self.mcp_servers.iter().all(|name| here.has_mcp_server(name))
    }
}

fn is_this_system(name: &str) -> bool {
    let name = name.to_lowercase();
    match SYSTEMS.iter().find(|system| system.name == std::env::consts::OS) {
        Some(system) => is_among(&name, system.aliases),
        None => name == std::env::consts::OS,
    }
}

fn clean(conditions: Vec<String>) -> Vec<String> {
    let texts = conditions.iter().filter_map(|text| Redacted::non_empty(text));
    texts.take(MAX_CONDITIONS).map(|text| text.line(MAX_CONDITION_CHARS).to_string()).collect()
}

/// An empty list already allows everything, and stays empty.
fn widen(own: &mut Vec<String>, more: &[String]) {
    for condition in more {
        if (1..MAX_CONDITIONS).contains(&own.len()) && !own.contains(condition) {
            own.push(condition.clone());
        }
    }
}
