//! A remote's URL, and the key that it gives.

use std::path::Path;

use crate::model::project::{ProjectKey, tidy};

pub struct RemoteUrl<'a> {
    /// Without user and port. Empty for a folder on this computer.
    pub host: &'a str,
    path: &'a str,
    pub is_ssh: bool,
}

impl<'a> RemoteUrl<'a> {
    /// Takes `scheme://host/path`, `host:path` or a folder's path.
    pub fn parse(url: &'a str) -> Self {
        if let Some(path) = url.strip_prefix("file://") {
            return Self { host: "", path, is_ssh: false };
        }
        if let Some((scheme, rest)) = url.split_once("://") {
            let split = |rest: &'a str| rest.split_once('/').unwrap_or((rest, ""));
            let (mut authority, mut path) = split(rest);
            if has_slash_in_credentials(authority, path) {
                (authority, path) = split(without_credentials(rest));
            }
            return Self { host: host_of(authority), path, is_ssh: scheme.contains("ssh") };
        }
        match url.split_once(':') {
            Some((authority, path)) if !authority.contains('/') => {
                Self { host: host_of(authority), path, is_ssh: true }
            }
            _ => Self { host: "", path: url, is_ssh: false },
        }
    }

    /// A relative folder is meant from the work tree of `git_dir`.
    pub fn key(&self, git_dir: &Path) -> ProjectKey {
        if self.host.is_empty() {
            return folder_key(&tidy(&git_dir.parent().unwrap_or(git_dir).join(self.path)));
        }
        let host = self.host;
        let path = self.path.split(['?', '#']).next().unwrap_or_default().trim_matches('/');
        ProjectKey(format!("{host}/{}", path.strip_suffix(".git").unwrap_or(path)).to_lowercase())
    }
}

/// A password may hold a slash, and then what stands before the first one is no host.
fn has_slash_in_credentials(authority: &str, path: &str) -> bool {
    let address = without_credentials(authority);
    let (host, port) = address.split_once(':').unwrap_or((address, "0"));
    if !port.is_empty() && port.parse::<u16>().is_err() {
        return true;
    }
    !host.contains('.') && path.split('/').any(|part| part.rfind('@').is_some_and(|at| at > 0))
}

fn host_of(authority: &str) -> &str {
    without_credentials(authority).split(':').next().unwrap_or_default()
}

fn without_credentials(text: &str) -> &str {
    match text.rsplit_once('@') {
        Some((_, rest)) => rest,
        None => text,
    }
}

/// A clone of a folder gets the key that the folder's own repository has.
fn folder_key(origin: &Path) -> ProjectKey {
    match dunce::canonicalize(origin.join(".git")).or_else(|_| dunce::canonicalize(origin)) {
        Ok(git_dir) => ProjectKey::of_git_dir(&git_dir),
        Err(_) => ProjectKey::of_git_dir(origin),
    }
}
