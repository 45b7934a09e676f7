//! Which project a folder belongs to, read from git's own files where that is possible.

use std::fs;
use std::path::{Path, PathBuf};

use super::command::Git;
use super::{cache, jj, remote};
use crate::config::Config;
use crate::model::project::{CheckoutId, Project, ProjectKey, is_of_another_system, tidy};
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

pub fn locate(config: &Config, dir: &Path) -> Project {
    let given = dir.to_string_lossy();
    if is_of_another_system(&given) {
        return Project::without_checkout(&given, ProjectKey::of_dir(dir));
    }
    let real = real_path(dir);
    let dir = if dir.is_absolute() { dir } else { &real }.to_string_lossy().into_owned();
    let Some(work_tree) = WorkTree::enclosing(&real, config.user_home.as_deref()) else {
        let project = Project::without_checkout(&dir, ProjectKey::of_dir(&real));
        return Project { checkout: checkout_id(&real), root: real, ..project };
    };
    let git_dir = work_tree.common_git_dir();
    Project {
        dir,
        key: remote::key(config, &git_dir),
        branch: work_tree.branch(config),
        root: work_tree.root,
        checkout: checkout_id(&git_dir),
        git_dir: Some(git_dir),
        other_keys: Vec::new(),
    }
}

fn real_path(dir: &Path) -> PathBuf {
    let absolute = std::path::absolute(dir).unwrap_or_else(|_| dir.to_owned());
    dunce::canonicalize(&absolute).unwrap_or_else(|_| tidy(&absolute))
}

/// The checkout of the repository that a folder lies in.
pub fn repository_at(dir: &Path) -> Option<CheckoutId> {
    checkout_id(&WorkTree::enclosing(&real_path(dir), None)?.common_git_dir())
}

/// `folder` is a repository's common git directory, or a folder outside git.
pub fn checkout_id(folder: &Path) -> Option<CheckoutId> {
    let metadata = fs::metadata(folder).ok()?;
    let created = match metadata.created() {
        Ok(time) => Timestamp::from(time).0,
        Err(_) => 0,
    };
    let place = if created == 0 { folder.to_string_lossy() } else { "".into() };
    Some(CheckoutId(format!("{}:{created}:{place}", file_id(&metadata))))
}

/// None where the file system does not say.
pub fn created_at(folder: &Path) -> Option<Timestamp> {
    Some(fs::metadata(folder).ok()?.created().ok()?.into())
}

/// The git directory that holds a work tree's own HEAD and index.
pub fn own_git_dir(root: &Path) -> Option<PathBuf> {
    Some(WorkTree::at(root)?.git_dir)
}

/// The tops of the linked work trees. Git lists one that was merely deleted until it is pruned.
pub fn listed_work_trees(repository: &Project) -> Vec<PathBuf> {
    let Some(git_dir) = &repository.git_dir else { return Vec::new() };
    let entries = fs::read_dir(git_dir.join("worktrees")).into_iter().flatten().flatten();
    let top = |entry: fs::DirEntry| {
        let pointer = fs::read_to_string(entry.path().join("gitdir")).ok()?;
        Some(tidy(&entry.path().join(pointer.trim())).parent()?.to_owned())
    };
    entries.filter_map(top).collect()
}

/// The nearest of `tops` at or above a folder, spelled as the folder is: git resolves links.
pub fn work_tree_holding(tops: &[PathBuf], folder: &Path) -> Option<PathBuf> {
    if tops.is_empty() {
        return None;
    }
    let existing = folder.ancestors().find(|part| part.exists())?;
    let real = real_path(existing);
    let is_listed = |top: &&Path| {
        tops.iter().any(|listed| {
            listed == top || top.strip_prefix(existing).is_ok_and(|rest| *listed == real.join(rest))
        })
    };
    folder.ancestors().find(is_listed).map(Path::to_owned)
}

impl WorkTree {
    fn enclosing(dir: &Path, user_home: Option<&Path>) -> Option<Self> {
        for folder in dir.ancestors() {
            // A repository of dotfiles in the home folder must not swallow every folder below it.
            let is_too_wide = Some(folder) == user_home || folder.parent().is_none();
            if is_too_wide && folder != dir {
                break;
            }
            if let Some(work_tree) = Self::at(folder).or_else(|| Self::of_jj(folder)) {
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

    /// It is on no branch, and git's `HEAD` is another workspace's.
    fn of_jj(root: &Path) -> Option<Self> {
        Some(Self { root: root.to_owned(), git_dir: jj::git_dir(root)?, head: String::new() })
    }

    /// The folder that all of the repository's work trees share.
    fn common_git_dir(&self) -> PathBuf {
        if let Ok(relative) = fs::read_to_string(self.git_dir.join("commondir"))
            && let Ok(common) = dunce::canonicalize(self.git_dir.join(relative.trim()))
        {
            return common;
        }
        self.git_dir.clone()
    }

    fn branch(&self, config: &Config) -> Option<Redacted> {
        let name = self.head.strip_prefix("ref: refs/heads/")?;
        if name.trim() != ".invalid" {
            return Redacted::non_empty(name);
        }
        // A reftable repository keeps its branch in a binary format, so git is asked.
        let git_dir_option = format!("--git-dir={}", self.git_dir.display());
        let head =
            cache::answer(config, &format!("HEAD {git_dir_option}"), |sources, deadline| {
                sources.add(&self.git_dir.join("reftable/tables.list"));
                Git::new(&self.root, deadline)?.output(&[
                    &git_dir_option,
                    "symbolic-ref",
                    "-q",
                    "HEAD",
                ])
            })?;
        Redacted::non_empty(head.strip_prefix("refs/heads/")?)
    }
}
