//! The setting `share_projects`, as it is written. `sync::choice` says which rows it covers.

use std::env;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::Config;
use super::source::{self, variable};

pub const KEY: &str = "share_projects";
const VARIABLE: &str = "ORION_SHARE_PROJECTS";
const EVERY_PROJECT: &str = "*";

/// What may stand before a `:` in one entry.
const SCHEMES: &[&str] = &["dir", "git", "http", "https", "ssh"];

/// One entry of the list.
#[derive(Clone, Debug)]
pub struct SharedProject {
    pub text: String,
    /// None for a key, a URL or `*`.
    pub folder: Option<PathBuf>,
}

impl SharedProject {
    /// `expanded` is the text with the home folder filled in.
    pub(super) fn parse(text: &str, expanded: PathBuf) -> Result<Self> {
        let folder = Some(expanded).filter(|path| path.is_absolute());
        ensure!(
            folder.is_some() || !text.starts_with(['.', '~', '$', '[']),
            "{text:?} is no key, and no folder such as \"~/shop\""
        );
        ensure!(
            text == EVERY_PROJECT || !text.contains('*'),
            "{text:?} is a pattern; name each project, or write \"*\" for all"
        );
        Ok(Self { text: text.into(), folder })
    }

    pub fn every_project() -> Self {
        Self { text: EVERY_PROJECT.into(), folder: None }
    }

    /// None if the list would read it as something else than a key.
    pub fn of_key(key: &str) -> Option<Self> {
        let entry = Self::parse(key.trim(), key.trim().into()).ok()?;
        (entry.folder.is_none() && !entry.is_every_project()).then_some(entry)
    }

    pub fn is_every_project(&self) -> bool {
        self.text == EVERY_PROJECT
    }
}

/// Splits as `PATH` is split, but not inside a key such as `dir:/notes`.
pub(super) fn split(text: &str) -> Vec<String> {
    let mut entries: Vec<String> = Vec::new();
    for part in env::split_paths(text) {
        let part = part.display().to_string();
        match entries.last_mut() {
            Some(last) if SCHEMES.contains(&last.trim()) => *last = format!("{last}:{part}"),
            _ => entries.push(part),
        }
    }
    entries
}

impl Config {
    /// Fails if a change to the file's list would have no effect.
    pub fn check_share_projects_is_ours(&self) -> Result<()> {
        ensure!(
            variable(VARIABLE).is_none(),
            "{VARIABLE} decides which projects are shared; change it, or unset it"
        );
        Ok(())
    }

    pub fn store_share_projects(&self, list: &[SharedProject]) -> Result<()> {
        self.check_share_projects_is_ours()?;
        source::store_list(&self.file, KEY, list.iter().map(|entry| entry.text.as_str()))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_not_split_inside_a_key() {
        assert_eq!(
            split("example.com/a/b:dir:/notes:/shop:git:/blog/.git:https://example.com/c"),
            ["example.com/a/b", "dir:/notes", "/shop", "git:/blog/.git", "https://example.com/c"]
        );
    }

    #[test]
    fn an_entry_that_would_depend_on_the_current_folder_or_match_many_is_refused() {
        for text in [".", "../shop", "~ann/shop", "$WORK/shop", "/work/*", "example.com/team/*"] {
            assert!(SharedProject::parse(text, text.into()).is_err(), "{text}");
        }
    }
}
