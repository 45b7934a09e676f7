//! A project, and the key under which its rows are stored.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::platform::paths::with_slashes;
use crate::text::redact::Redacted;

const GLOBAL: &str = "global";

/// The normalised remote (`example.com/team/shop`), else `git:` and the common git directory,
/// else `dir:` and the path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProjectKey(pub String);

impl ProjectKey {
    /// The key of a folder outside git, and of a row that names only its folder.
    pub fn of_dir(dir: impl AsRef<Path>) -> Self {
        let key = format!("dir:{}", tidy(dir.as_ref()).display());
        // A Unix folder keeps its key on Windows, where tidying turns its slashes round.
        if is_of_another_system(&dir.as_ref().to_string_lossy()) {
            return Self(with_slashes(&key).into_owned());
        }
        Self(key)
    }

    /// The key of another program's learning that names no project and no known session.
    pub fn unknown() -> Self {
        Self("unknown".into())
    }

    /// The key of the learnings that follow their person into every project.
    pub fn global() -> Self {
        Self(GLOBAL.into())
    }

    pub fn is_global(&self) -> bool {
        self.0 == GLOBAL
    }

    /// The remote or the folder, for people.
    pub fn label(&self) -> &str {
        match self.0.strip_prefix("git:") {
            Some(dir) => dir.strip_suffix("/.git").unwrap_or(dir),
            None => self.0.strip_prefix("dir:").unwrap_or(&self.0),
        }
    }

    pub fn of_git_dir(dir: &Path) -> Self {
        Self(format!("git:{}", dir.display()))
    }

    /// Whether it is made from a path, for want of a remote.
    pub fn is_folder(&self) -> bool {
        self.0.starts_with("dir:") || self.0.starts_with("git:")
    }

    /// The one key of a repository that its hosting service offers under several addresses.
    pub fn canonical(&self) -> Self {
        let Some((host, path)) = self.0.split_once('/').filter(|_| !self.is_folder()) else {
            return self.clone();
        };
        let parts: Vec<&str> = path.split('/').collect();
        if let Some(key) = azure_key(host, &parts) {
            return Self(key);
        }
        Self(match (host, &parts[..]) {
            ("ssh.github.com" | "www.github.com", _) => format!("github.com/{path}"),
            ("altssh.gitlab.com" | "www.gitlab.com", _) => format!("gitlab.com/{path}"),
            ("altssh.bitbucket.org" | "www.bitbucket.org", _) => format!("bitbucket.org/{path}"),
            // A Bitbucket server puts `scm` before the path over https. On GitLab it is a group.
            (_, ["scm", project, name] | ["bitbucket" | "stash" | "git", "scm", project, name])
                if !host.contains("gitlab") =>
            {
                format!("{host}/{project}/{name}")
            }
            _ => return self.clone(),
        })
    }
}

/// Azure DevOps has a present and a former address, each with its own form for ssh and for https.
fn azure_key(host: &str, parts: &[&str]) -> Option<String> {
    let (organisation, rest) = match (host, parts) {
        ("ssh.dev.azure.com" | "vs-ssh.visualstudio.com", ["v3", organisation, rest @ ..])
        | ("dev.azure.com", [organisation, rest @ ..]) => (*organisation, rest),
        (_, ["defaultcollection", rest @ ..] | rest) => {
            (host.strip_suffix(".visualstudio.com")?, rest)
        }
    };
    let (project, name) = match rest {
        ["_git", name] => (name, name),
        [project, "_git", name] | [project, name] => (project, name),
        _ => return None,
    };
    Some(format!("dev.azure.com/{organisation}/{project}/_git/{name}"))
}

/// Names one clone of a repository, or one folder outside git. It survives a change of remote, but
/// not a new clone at the same path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckoutId(pub String);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Project {
    /// The folder as it was given, existing or not.
    pub dir: String,
    /// The top of the work tree, or the folder itself outside git.
    pub root: PathBuf,
    pub key: ProjectKey,
    pub branch: Option<Redacted>,
    /// The git directory that all of the repository's work trees share.
    pub git_dir: Option<PathBuf>,
    /// None if the folder is not here.
    #[serde(default)]
    pub checkout: Option<CheckoutId>,
    /// The keys that were merged into it.
    #[serde(default)]
    pub other_keys: Vec<ProjectKey>,
}

impl Project {
    /// One that is known only from a row or a transcript.
    pub fn without_checkout(dir: &str, key: ProjectKey) -> Self {
        Self {
            dir: dir.into(),
            root: dir.into(),
            key,
            branch: None,
            git_dir: None,
            checkout: None,
            other_keys: Vec::new(),
        }
    }

    /// The project that a stored row belongs to: this one, or what the row says if it is another.
    pub fn or_that_of(&self, dir: &str, key: &ProjectKey) -> Self {
        if self.keys().contains(key) {
            return self.clone();
        }
        Self::without_checkout(dir, key.clone())
    }

    pub fn has_key(&self, key: &ProjectKey) -> bool {
        self.key == *key || self.other_keys.contains(key)
    }

    /// Its keys, and those of the rows that meet it by path: rows that name only a folder and, if it
    /// has no remote, those of a repository at its path that has none either.
    pub fn keys(&self) -> Vec<ProjectKey> {
        let mut keys =
            vec![self.key.clone(), ProjectKey::of_dir(&self.dir), ProjectKey::of_dir(&self.root)];
        keys.extend(self.other_keys.iter().cloned());
        if self.key.is_folder() {
            keys.extend(self.git_dir.as_deref().map(ProjectKey::of_git_dir));
        }
        keys
    }

    /// A file's path from the top of the work tree, if it is inside.
    pub fn relative<'a>(&self, file: &'a str) -> &'a str {
        if let Some(relative) = path_from(&self.root, file) {
            return relative;
        }
        if self.git_dir.is_none()
            && let Some(relative) = path_from(Path::new(&self.dir), file)
        {
            return relative;
        }
        self.root_as_given().and_then(|root| path_from(root, file)).unwrap_or(file)
    }

    /// The root by way of a link at the top of the disk: on macOS, `/var` is `/private/var`.
    fn root_as_given(&self) -> Option<&Path> {
        let mut folders = Path::new(&self.dir).ancestors();
        folders.find(|folder| match folder.strip_prefix("/") {
            Ok(below_top) => below_top != Path::new("") && self.root.ends_with(below_top),
            Err(_) => false,
        })
    }
}

fn path_from<'a>(root: &Path, file: &'a str) -> Option<&'a str> {
    Path::new(file).strip_prefix(root).ok()?.to_str()
}

/// Such as `C:\Users\dev` or `\\server\share`, whichever system this runs on.
pub fn is_windows_path(path: &str) -> bool {
    match path.as_bytes() {
        [drive, b':', b'\\' | b'/', ..] => drive.is_ascii_alphabetic(),
        bytes => bytes.starts_with(br"\\"),
    }
}

/// An absolute path of Windows on Unix, or one of Unix on Windows. It names no folder here.
pub fn is_of_another_system(path: &str) -> bool {
    !Path::new(path).is_absolute() && (is_windows_path(path) || path.starts_with('/'))
}

/// Resolves `.` and `..` and drops doubled and trailing slashes, without looking at the disk.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for part in path.components() {
        if part != Component::ParentDir || !tidied.pop() {
            tidied.push(part);
        }
    }
    tidied
}
