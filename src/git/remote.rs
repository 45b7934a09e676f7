//! A repository's key, made from the URL of its remote as git and ssh resolve it.
//!
//! Most config files name the URL plainly, and are read here. For any other git is asked, once.
//! Starting git costs as much as a whole hook, and gix-config would add 28 crates to the build.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};

use super::cache::{self, Sources};
use super::command::Git;
use super::ssh;
use super::url::RemoteUrl;
use crate::config::{Config, global_git_files, variable};
use crate::model::project::ProjectKey;

/// Stands before a key in the cache if ssh is still to resolve its host.
const OVER_SSH: &str = "ssh ";

pub fn key(config: &Config, git_dir: &Path) -> ProjectKey {
    let own_config = read(&git_dir.join("config"));
    let shared_files = shared_config_files(config);
    let is_plain = names_remotes_plainly(&own_config)
        && !shared_files.iter().any(|file| redirects(&read(file)));
    let mut address = None;
    if !is_plain {
        let question = format!("remote of {} with {shared_files:?}", git_dir.display());
        address = cache::answer(config, &question, |sources, deadline| {
            for file in &shared_files {
                sources.add(file);
            }
            let url = ask_git(config, git_dir, sources, deadline)?;
            Ok(url.map(|url| address_of(&url, git_dir)))
        });
    }
    match address.or_else(|| Some(address_of(written_url(&own_config)?, git_dir))) {
        Some(address) => key_at(config, &address),
        None => ProjectKey::of_git_dir(git_dir),
    }
}

/// The key for a URL that a transcript or a person gives. None if it names no host.
pub fn key_of_url(config: &Config, url: &str) -> Option<ProjectKey> {
    if RemoteUrl::parse(url).host.is_empty() {
        return None;
    }
    Some(key_at(config, &address_of(url, Path::new("/"))))
}

/// A URL in a form that holds no credentials, and so may be cached.
fn address_of(url: &str, git_dir: &Path) -> String {
    let url = RemoteUrl::parse(url);
    let key = url.key(git_dir).0;
    match key.split_once('/') {
        // Aliases are case-sensitive, and keys are not.
        Some((_, path)) if url.is_ssh && !url.host.is_empty() => {
            format!("{OVER_SSH}{}/{path}", url.host)
        }
        _ => key,
    }
}

fn key_at(config: &Config, address: &str) -> ProjectKey {
    let Some((alias, path)) = address.strip_prefix(OVER_SSH).and_then(|rest| rest.split_once('/'))
    else {
        return ProjectKey(address.into()).canonical();
    };
    let host = ssh::real_host(config, alias).unwrap_or_else(|| alias.into());
    ProjectKey(format!("{}/{path}", host.to_lowercase())).canonical()
}

fn read(file: &Path) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned()
}

fn shared_config_files(config: &Config) -> Vec<PathBuf> {
    let mut files = global_git_files(config.user_home.as_deref());
    files.push(variable("GIT_CONFIG_SYSTEM").unwrap_or_else(|| "/etc/gitconfig".into()).into());
    files
}

/// Whether a config file may rewrite a URL, or bring in another file.
fn redirects(config: &str) -> bool {
    let config = config.to_ascii_lowercase();
    config.contains("insteadof") || config.contains("[include")
}

/// Whether [`written_url`] reads the file as git does.
fn names_remotes_plainly(config: &str) -> bool {
    for line in config.lines().map(str::trim) {
        let lower = line.to_ascii_lowercase();
        if lower.contains("[remote") && !(line.starts_with("[remote \"") && line.ends_with("\"]")) {
            return false;
        }
        if lower.starts_with("url") && line.contains(['#', ';', '"', '\\']) {
            return false;
        }
    }
    !redirects(config)
}

/// The URL of `origin`, else of the first remote, as it is written.
pub fn written_url(config: &str) -> Option<&str> {
    let mut section = "";
    let mut first = None;
    for line in config.lines().map(str::trim) {
        if let Some(header) = line.strip_prefix('[') {
            section = header;
        } else if let Some(name) = section.strip_prefix("remote ")
            && let Some((key, value)) = line.split_once('=')
            && key.trim().eq_ignore_ascii_case("url")
        {
            let url = value.trim().trim_matches('"');
            if name.starts_with("\"origin\"") {
                return Some(url);
            }
            first = first.or(Some(url));
        }
    }
    first
}

/// The URL that git fetches `origin` from, else the first remote.
fn ask_git(
    config: &Config,
    git_dir: &Path,
    sources: &mut Sources,
    deadline: Instant,
) -> Result<Option<String>> {
    sources.add(&git_dir.join("config"));
    let git = Git::new(git_dir, deadline)?;
    let git_dir_option = format!("--git-dir={}", git_dir.display());
    let listing = git
        .output(&[&git_dir_option, "config", "--list", "--show-origin", "-z"])?
        .with_context(|| format!("git cannot read the settings of {}", git_dir.display()))?;
    let mut remote = None;
    let mut fields = listing.split_terminator('\0');
    while let (Some(origin), Some(setting)) = (fields.next(), fields.next()) {
        let (key, value) = setting.split_once('\n').unwrap_or((setting, ""));
        if let Some(file) = origin.strip_prefix("file:") {
            let file = git_dir.join(file);
            sources.add(&file);
            // An included file that is missing or empty is no setting's origin.
            if key.starts_with("include") && key.ends_with(".path") {
                sources.add(&match (value.strip_prefix("~/"), &config.user_home) {
                    (Some(below_home), Some(home)) => home.join(below_home),
                    _ => file.with_file_name(value),
                });
            }
        }
        if key.starts_with("includeif.onbranch:") {
            sources.add(&git_dir.join("HEAD"));
        }
        if let Some(name) = key.strip_prefix("remote.").and_then(|key| key.strip_suffix(".url"))
            && (remote.is_none() || name == "origin")
        {
            remote = Some(name);
        }
    }
    let Some(remote) = remote else { return Ok(None) };
    // With `--get-url` it only applies `insteadOf`, and does not connect.
    let url = git.output(&[&git_dir_option, "ls-remote", "--get-url", "--", remote])?;
    Ok(url.map(|url| url.trim().to_owned()))
}
