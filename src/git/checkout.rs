//! Which project a folder belongs to, read from git's own files without running git.

use std::fs;
use std::path::{Path, PathBuf};

use super::remote;
use crate::model::project::{Project, ProjectKey, tidy};
use crate::platform::metadata::file_id;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

struct WorkTree {
    root: PathBuf,
    /// A linked work tree has one of its own, beside the repository's.
    git_dir: PathBuf,
    /// The text of its `HEAD` file.
    head: String,
}

pub fn locate(dir: &Path, user_home: Option<&Path>) -> Project {
    let absolute = std::path::absolute(dir).unwrap_or_else(|_| dir.to_owned());
    let real = fs::canonicalize(&absolute).unwrap_or_else(|_| tidy(&absolute));
    let dir = if dir.is_absolute() { dir } else { &real }.to_string_lossy().into_owned();
    let Some(work_tree) = WorkTree::enclosing(&real, user_home) else {
        return Project {
            dir,
            key: ProjectKey::of_dir(&real),
            root: real,
            branch: None,
            git_dir: None,
        };
    };
    let git_dir = work_tree.common_git_dir();
    Project {
        dir,
        key: remote::project_key(&git_dir),
        branch: work_tree.branch(),
        root: work_tree.root,
        git_dir: Some(git_dir),
    }
}

/// Names this very checkout: it survives a change of remote, but not a new clone at the same path.
pub fn checkout_id(project: &Project) -> Option<String> {
    let git_dir = project.git_dir.as_ref()?;
    let metadata = fs::metadata(git_dir).ok()?;
    let created = match metadata.created() {
        Ok(time) => Timestamp::from(time).0,
        Err(_) => 0,
    };
    let place = if created == 0 { git_dir.to_string_lossy() } else { "".into() };
    Some(format!("{}:{created}:{place}", file_id(&metadata)))
}

/// The git directory that holds a work tree's own HEAD and index.
pub fn own_git_dir(root: &Path) -> Option<PathBuf> {
    Some(WorkTree::at(root)?.git_dir)
}

impl WorkTree {
    fn enclosing(dir: &Path, user_home: Option<&Path>) -> Option<Self> {
        for folder in dir.ancestors() {
            // A repository of dotfiles in the home folder must not swallow every folder below it.
            let is_too_wide = Some(folder) == user_home || folder.parent().is_none();
            if is_too_wide && folder != dir {
                break;
            }
            if let Some(work_tree) = Self::at(folder) {
                return Some(work_tree);
            }
        }
        None
    }

    fn at(root: &Path) -> Option<Self> {
        let mut git_dir = root.join(".git");
        if fs::metadata(&git_dir).ok()?.is_file() {
            let pointer = fs::read_to_string(&git_dir).ok()?;
            git_dir = tidy(&root.join(pointer.strip_prefix("gitdir:")?.trim()));
        }
        let head = fs::read_to_string(git_dir.join("HEAD")).ok()?;
        Some(Self { root: root.to_owned(), git_dir, head })
    }

    /// The folder that all of the repository's work trees share.
    fn common_git_dir(&self) -> PathBuf {
        if let Ok(relative) = fs::read_to_string(self.git_dir.join("commondir"))
            && let Ok(common) = fs::canonicalize(self.git_dir.join(relative.trim()))
        {
            return common;
        }
        self.git_dir.clone()
    }

    fn branch(&self) -> Option<Redacted> {
        let name = self.head.strip_prefix("ref: refs/heads/")?;
        // A reftable repository keeps its branch elsewhere.
        if name.trim() == ".invalid" {
            return None;
        }
        Redacted::non_empty(name)
    }
}
