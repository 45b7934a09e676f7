//! Conditions on where a learning holds.

use serde::{Deserialize, Serialize};

use crate::text::phrases::{Words, is_among};
use crate::text::redact::Redacted;

const MAX_CONDITIONS: usize = 16;
const MAX_CONDITION_CHARS: usize = 300;

/// Each system as Rust names it, with the names that people and models use.
const SYSTEMS: &[(&str, &str)] = &[
    ("linux", "linux|ubuntu|debian|fedora|wsl|unix|posix"),
    ("macos", "macos|mac|darwin|osx|mac os|mac os x|unix|posix"),
    ("windows", "windows|win32"),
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
        let names_it =
            |names: &str| words.opens_with("on") && words.skipping("on").opens_with(names);
        let os = SYSTEMS
            .iter()
            .filter(|(_, names)| names_it(names))
            .map(|(system, _)| (*system).to_owned());
        Self { os: os.collect(), ..Self::default() }
    }

    /// For conditions from a model or a person: bounded, and without secrets.
    pub fn cleaned(self) -> Self {
        let clean = |list: Vec<String>| {
            let texts = list.iter().filter_map(|text| Redacted::non_empty(text));
            texts
                .map(|text| text.line(MAX_CONDITION_CHARS).to_string())
                .take(MAX_CONDITIONS)
                .collect()
        };
        Self { os: clean(self.os), paths: clean(self.paths), mcp_servers: clean(self.mcp_servers) }
    }

    /// Adds the systems and paths for which the same lesson was given again.
    pub fn widen(&mut self, other: &Self) {
        for (own, more) in [(&mut self.os, &other.os), (&mut self.paths, &other.paths)] {
            for condition in more {
                if (1..MAX_CONDITIONS).contains(&own.len()) && !own.contains(condition) {
                    own.push(condition.clone());
                }
            }
        }
    }

    pub fn are_met(&self, here: &impl Surroundings) -> bool {
        let own_names = SYSTEMS
            .iter()
            .find(|(system, _)| *system == std::env::consts::OS)
            .map_or(std::env::consts::OS, |(_, names)| names);
        (self.os.is_empty()
            || self.os.iter().any(|system| is_among(&system.to_lowercase(), own_names)))
            && (self.paths.is_empty() || self.paths.iter().any(|path| here.has_path(path)))
            && self.mcp_servers.iter().all(|name| here.has_mcp_server(name))
    }
}
