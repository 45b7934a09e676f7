//! The host that an alias in `~/.ssh/config` stands for.

use std::fs;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};
use globset::Glob;

use super::cache::{self, Sources};
use super::command::output_by;
use crate::config::Config;
use crate::platform::programs::ProcessGroup;

/// As in ssh, which so stops files that include each other.
const MAX_INCLUDE_DEPTH: usize = 16;

/// None if the name is no alias.
pub fn real_host(config: &Config, alias: &str) -> Option<String> {
    let home = config.user_home.as_deref()?;
    let file = home.join(".ssh/config");
    if !file.exists() {
        return None;
    }
    let question = format!("host {alias} in {}", file.display());
    let host = cache::answer(config, &question, |sources, deadline| {
        if !may_rename_hosts(&file, home, sources, 0) {
            return Ok(None);
        }
        ask_ssh(&file, alias, deadline)
    })?;
    // A real name that is only pinned to an address is still the one that other clones use.
    if alias.contains('.') && host.parse::<IpAddr>().is_ok() { None } else { Some(host) }
}

/// `-G` prints the settings for a host and does not connect.
fn ask_ssh(file: &Path, alias: &str, deadline: Instant) -> Result<Option<String>> {
    let mut command = Command::new("ssh");
    command.args(["-G", "-o", "CanonicalizeHostname=no", "-F"]).arg(file).args(["--", alias]);
    let settings = output_by(&ProcessGroup::new()?, &mut command, deadline)
        .context("cannot ask ssh which host a remote's alias stands for")?;
    for line in settings.unwrap_or_default().lines() {
        if let Some(host) = line.strip_prefix("hostname ") {
            return Ok(Some(host.to_owned()));
        }
    }
    Ok(None)
}

/// Whether the file, or one that it includes, sets a `HostName`. All of them become sources.
fn may_rename_hosts(file: &Path, home: &Path, sources: &mut Sources, depth: usize) -> bool {
    sources.add(file);
    let mut renames = false;
    for line in String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).lines() {
        let Some((keyword, values)) = line.trim().split_once([' ', '\t', '=']) else { continue };
        renames |= keyword.eq_ignore_ascii_case("hostname");
        if !keyword.eq_ignore_ascii_case("include") || depth == MAX_INCLUDE_DEPTH {
            continue;
        }
        for pattern in shlex::Shlex::new(values.trim_start_matches([' ', '\t', '='])) {
            let pattern = match pattern.strip_prefix("~/") {
                Some(below_home) => home.join(below_home),
                None => home.join(".ssh").join(pattern),
            };
            for included in matching_paths(&pattern, sources) {
                renames |= may_rename_hosts(&included, home, sources, depth + 1);
            }
        }
    }
    renames
}

/// The folders that are listed become sources, because a new file in one may match.
fn matching_paths(pattern: &Path, sources: &mut Sources) -> Vec<PathBuf> {
    let (Some(parent), Some(name)) = (pattern.parent(), pattern.file_name()) else {
        return vec![pattern.to_owned()];
    };
    let name = name.to_string_lossy();
    let mut paths = Vec::new();
    for folder in matching_paths(parent, sources) {
        if !name.contains(['*', '?', '[']) {
            paths.push(folder.join(&*name));
            continue;
        }
        sources.add(&folder);
        let (Ok(glob), Ok(entries)) = (Glob::new(&name), fs::read_dir(&folder)) else { continue };
        let glob = glob.compile_matcher();
        for entry in entries.flatten() {
            if glob.is_match(entry.file_name()) {
                paths.push(entry.path());
            }
        }
    }
    paths
}
