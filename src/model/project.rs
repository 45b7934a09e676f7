//! A project, and the key under which its rows are stored.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::text::redact::Redacted;

const GLOBAL: &str = "global";

/// The normalised remote (`example.com/team/shop`), else `git:` and the common git directory,
/// else `dir:` and the path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProjectKey(pub String);

impl ProjectKey {
    /// The key of a folder outside git, and of a row that names only its folder.
    pub fn of_dir(dir: impl AsRef<Path>) -> Self {
        Self(format!("dir:{}", tidy(dir.as_ref()).display()))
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
}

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
}

impl Project {
    /// The project that a stored row belongs to: this one, or what the row says if it is another.
    pub fn or_that_of(&self, dir: &str, key: &ProjectKey) -> Self {
        if self.keys().contains(key) || (self.dir == dir && self.git_dir.is_some()) {
            return self.clone();
        }
        Self { dir: dir.into(), root: dir.into(), key: key.clone(), branch: None, git_dir: None }
    }

    /// Its key, and those that its rows got before it had a remote or a repository, or from
    /// programs that know only folders.
    pub fn keys(&self) -> Vec<ProjectKey> {
        let mut keys =
            vec![self.key.clone(), ProjectKey::of_dir(&self.dir), ProjectKey::of_dir(&self.root)];
        keys.extend(self.git_dir.as_deref().map(ProjectKey::of_git_dir));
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
