//! Which sessions read or wrote a file. A file has one name in all of a repository's work trees.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::Lookup;
use crate::config::Config;
use crate::git;
use crate::memory;
use crate::model::project::{Project, tidy};
use crate::model::session::SessionId;
use crate::store::{Scope, TouchedPath};

pub struct Touch {
    pub wrote: bool,
    path: String,
}

impl fmt::Display for Touch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", if self.wrote { "wrote" } else { "read" }, self.path)
    }
}

/// One file or folder that the typed path may mean.
struct Target {
    absolute: PathBuf,
    /// From the top of its work tree.
    name: Option<PathBuf>,
    /// The projects in which `name` means this file.
    scope: Scope,
}

/// A path with the project that holds it.
struct Located {
    project: Project,
    /// Without symbolic links.
    real: PathBuf,
}

/// `typed` is a file or a folder: absolute, or relative to the current folder or the project's
/// root. If that is nothing that exists or was touched, it is taken as the end of a path.
pub fn touching(lookup: &Lookup, typed: &str) -> Result<HashMap<SessionId, Touch>> {
    ensure!(!typed.trim().is_empty(), "the path is empty; give a file or a folder");
    let typed = match (typed.strip_prefix("~/"), &lookup.config.user_home) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(typed),
    };
    let targets = targets(lookup, &typed)?;
    // The root of a work tree is no part of the paths in it.
    let mut part = typed.file_name().unwrap_or_default().to_string_lossy();
    if targets.iter().any(|target| target.name.as_deref() == Some(Path::new(""))) {
        part = "".into();
    }
    let mut paths = lookup.store.touched_paths(lookup.scope, &part)?;
    paths.sort_by_key(|path| !path.wrote);

    let mut matcher = Matcher { config: lookup.config, folders: HashMap::new() };
    let mut found: Vec<&TouchedPath> = Vec::new();
    for path in &paths {
        if targets.iter().any(|target| matcher.is_within(path, target)) {
            found.push(path);
        }
    }
    if found.is_empty() && !targets.iter().any(|target| target.absolute.exists()) {
        found.extend(paths.iter().filter(|path| Path::new(&path.path).ends_with(&typed)));
    }
    let mut touches = HashMap::new();
    for path in found {
        let touch = Touch { wrote: path.wrote, path: path.path.clone() };
        touches.entry(path.session.clone()).or_insert(touch);
    }
    Ok(touches)
}

fn targets(lookup: &Lookup, typed: &Path) -> Result<Vec<Target>> {
    let project = lookup.project;
    let mut paths = Vec::new();
    for base in [lookup.cwd, Path::new(&project.dir), &project.root] {
        paths.push(tidy(&base.join(typed)));
    }
    paths.dedup();
    let mut matcher = Matcher { config: lookup.config, folders: HashMap::new() };
    let mut targets = Vec::new();
    for absolute in paths {
        let Located { project: holder, real } = matcher.locate(&absolute);
        let root = if holder.git_dir.is_some() { &holder.root } else { &project.root };
        let name = real.strip_prefix(root).or(absolute.strip_prefix(&project.root));
        let holder = if holder.git_dir.is_some() { &holder } else { project };
        let is_here = holder.key == project.key;
        let target = Target {
            name: name.ok().map(Path::to_owned),
            scope: if is_here && typed.is_relative() {
                Scope::ALL
            } else {
                memory::scope(lookup.store, holder)?
            },
            absolute,
        };
        if is_here && target.name.is_some() && target.absolute.exists() {
            return Ok(vec![target]);
        }
        targets.push(target);
    }
    Ok(targets)
}

struct Matcher<'a> {
    config: &'a Config,
    /// The project at each folder that was looked up.
    folders: HashMap<PathBuf, Project>,
}

impl Matcher<'_> {
    fn is_within(&mut self, touched: &TouchedPath, target: &Target) -> bool {
        let path = Path::new(&touched.path);
        let own = self.project_at(Path::new(&touched.project_dir));
        let own = own.or_that_of(&touched.project_dir, &touched.project_key);
        let absolute = own.root.join(path);
        if absolute.starts_with(&target.absolute) {
            return true;
        }
        let Some(name) = &target.name else { return false };
        if !target.scope.contains(&touched.project_key) {
            return false;
        }
        if Path::new(own.relative(&absolute.to_string_lossy())).starts_with(name) {
            return true;
        }
        // The session may have reached into another work tree, which may be gone by now.
        let Located { project, real } = self.locate(&absolute);
        if project.git_dir.is_some()
            && project.key == own.key
            && real.strip_prefix(&project.root).is_ok_and(|inside| inside.starts_with(name))
        {
            return true;
        }
        let Some(top) = absolute.ancestors().nth(name.components().count()) else { return false };
        absolute.ends_with(name) && !top.exists() && top.to_string_lossy().contains("worktree")
    }

    fn locate(&mut self, path: &Path) -> Located {
        let folder = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(path);
        let real_folder = dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
        let real = real_folder.join(path.strip_prefix(folder).unwrap_or(path));
        Located { project: self.project_at(folder).clone(), real }
    }

    fn project_at(&mut self, folder: &Path) -> &Project {
        self.folders
            .entry(folder.to_owned())
            .or_insert_with(|| git::project_at(self.config, folder))
    }
}
