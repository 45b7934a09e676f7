//! Which project a folder belongs to, read from git's own files without running git.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::model::project::{Project, ProjectKey, tidy};
use crate::text::redact::Redacted;
use crate::time::Timestamp;

pub fn locate(dir: &Path, user_home: Option<&Path>) -> Project {
    let absolute = std::path::absolute(dir).unwrap_or_else(|_| dir.to_owned());
    let real = fs::canonicalize(&absolute).unwrap_or_else(|_| tidy(&absolute));
    let dir = if dir.is_absolute() { dir } else { &real }.to_string_lossy().into_owned();
    // A repository of dotfiles in the home folder must not swallow every folder below it.
    let own_folder = |folder: &&Path| {
        *folder == real || (Some(*folder) != user_home && folder.parent().is_some())
    };
    let found = real
        .ancestors()
        .take_while(own_folder)
        .find_map(|root| Some((root, git_dir_and_head(root)?)));
    let Some((root, (own_git_dir, head))) = found else {
        return Project {
            dir,
            key: ProjectKey::of_dir(&real),
            root: real,
            branch: None,
            git_dir: None,
        };
    };
    let git_dir = fs::read_to_string(own_git_dir.join("commondir"))
        .and_then(|common| fs::canonicalize(own_git_dir.join(common.trim())))
        .unwrap_or(own_git_dir);
    let config = fs::read(git_dir.join("config")).unwrap_or_default();
    let key = remote_url(&String::from_utf8_lossy(&config))
        .map_or_else(|| ProjectKey::of_git_dir(&git_dir), |url| remote_key(url, &git_dir));
    let branch = head.strip_prefix("ref: refs/heads/").filter(|name| name.trim() != ".invalid");
    Project {
        dir,
        root: root.to_owned(),
        key,
        branch: branch.and_then(Redacted::non_empty),
        git_dir: Some(git_dir),
    }
}

/// Names this very checkout: it survives a change of remote, but not a new clone at the same path.
pub fn checkout_id(project: &Project) -> Option<String> {
    let metadata = fs::metadata(project.git_dir.as_ref()?).ok()?;
    let born = metadata.created().map_or(0, |time| Timestamp::from(time).0);
    let place = if born == 0 { project.git_dir.as_ref()?.to_string_lossy() } else { "".into() };
    Some(format!("{}:{born}:{place}", metadata.ino()))
}

fn git_dir_and_head(root: &Path) -> Option<(PathBuf, String)> {
    let mut git_dir = root.join(".git");
    if fs::metadata(&git_dir).ok()?.is_file() {
        git_dir =
            tidy(&root.join(fs::read_to_string(&git_dir).ok()?.strip_prefix("gitdir:")?.trim()));
    }
    let head = fs::read_to_string(git_dir.join("HEAD")).ok()?;
    Some((git_dir, head))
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

fn remote_key(url: &str, git_dir: &Path) -> ProjectKey {
    let (authority, path) = match url.split_once("://") {
        Some(("file", path)) => ("", path),
        Some((_, rest)) => {
            let rest =
                rest.rsplit_once('@').map_or(rest, |(_, after_credentials)| after_credentials);
            rest.split_once('/').unwrap_or((rest, ""))
        }
        None => url.split_once(':').filter(|(host, _)| !host.contains('/')).unwrap_or(("", url)),
    };
    if authority.is_empty() {
        // A clone of a folder gets the key that the folder's own repository has.
        let origin = tidy(&git_dir.parent().unwrap_or(git_dir).join(path));
        let origin = fs::canonicalize(origin.join(".git"))
            .or_else(|_| fs::canonicalize(&origin))
            .unwrap_or(origin);
        return ProjectKey::of_git_dir(&origin);
    }
    let host =
        authority.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
    let path = path.split(['?', '#']).next().unwrap_or_default().trim_matches('/');
    ProjectKey(format!("{host}/{}", path.strip_suffix(".git").unwrap_or(path)).to_lowercase())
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
