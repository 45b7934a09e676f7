//! A repository's key, made from the URL of its remote.
//!
//! The URL is taken as written in the repository's own config file, without includes or
//! `insteadOf`. Stored rows are found by that key, so reading it any other way moves projects.
//! Starting git would cost a hook too much time, and a full parser is slow to build.

use std::fs;
use std::path::Path;

use crate::model::project::{ProjectKey, tidy};

pub fn project_key(git_dir: &Path) -> ProjectKey {
    let config = fs::read(git_dir.join("config")).unwrap_or_default();
    match remote_url(&String::from_utf8_lossy(&config)) {
        Some(url) => remote_key(url, git_dir),
        None => ProjectKey::of_git_dir(git_dir),
    }
}

/// The URL of `origin`, else of the first remote.
fn remote_url(config: &str) -> Option<&str> {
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

struct RemoteUrl<'a> {
    /// Empty for a folder on this computer.
    authority: &'a str,
    path: &'a str,
}

impl<'a> RemoteUrl<'a> {
    /// Takes `scheme://host/path`, `host:path` or a folder's path.
    fn parse(url: &'a str) -> Self {
        if let Some(path) = url.strip_prefix("file://") {
            return Self { authority: "", path };
        }
        if let Some((_, rest)) = url.split_once("://") {
            let rest = without_credentials(rest);
            let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
            return Self { authority, path };
        }
        match url.split_once(':') {
            Some((authority, path)) if !authority.contains('/') => Self { authority, path },
            _ => Self { authority: "", path: url },
        }
    }
}

fn without_credentials(text: &str) -> &str {
    match text.rsplit_once('@') {
        Some((_, rest)) => rest,
        None => text,
    }
}

fn remote_key(url: &str, git_dir: &Path) -> ProjectKey {
    let RemoteUrl { authority, path } = RemoteUrl::parse(url);
    if authority.is_empty() {
        return folder_key(&tidy(&git_dir.parent().unwrap_or(git_dir).join(path)));
    }
    let host = without_credentials(authority).split(':').next().unwrap_or_default();
    let path = path.split(['?', '#']).next().unwrap_or_default().trim_matches('/');
    ProjectKey(format!("{host}/{}", path.strip_suffix(".git").unwrap_or(path)).to_lowercase())
}

/// A clone of a folder gets the key that the folder's own repository has.
fn folder_key(origin: &Path) -> ProjectKey {
    match fs::canonicalize(origin.join(".git")).or_else(|_| fs::canonicalize(origin)) {
        Ok(git_dir) => ProjectKey::of_git_dir(&git_dir),
        Err(_) => ProjectKey::of_git_dir(origin),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_remote_gives_one_key() {
        for url in [
            "git@example.com:Team/shop.git",
            "ssh://git@example.com:2222/team/shop",
            "https://example.com/team/shop.git/",
            "https://user:pa/ss@Example.com/team/shop.git?token=1",
        ] {
            assert_eq!(remote_key(url, Path::new("/x/.git")).0, "example.com/team/shop", "{url}");
        }
    }

    #[test]
    fn origin_wins_among_remotes() {
        let config =
            "[remote \"fork\"]\n\turl = a\n[remote \"origin\"]\n\tpushurl = c\n\turl = b\n";
        assert_eq!(remote_url(config), Some("b"));
    }
}
