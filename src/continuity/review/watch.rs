//! Uncommitted changes, which overrule all that git's history says of a thread. They come and go
//! while no ref moves, so a review leaves a list of files for later starts to watch.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;

use super::work::{EditedFile, Work};
use crate::git::command::Git;
use crate::git::status::{self, file_version, index_version};
use crate::store::{WatchedFile, WatchedTree};

/// Each costs every start one `stat`.
const MAX_WATCHED_FILES: usize = 100;

/// What has happened to the watched files.
pub enum Change {
    None,
    /// Files were written, and git has not touched their work tree, so nothing was committed.
    Edited(Vec<PathBuf>),
    /// Only git can tell.
    Unknown,
}

/// Those of the threads' files that have uncommitted changes.
pub fn uncommitted(works: &[&Work], deadline: Instant) -> Result<BTreeSet<EditedFile>> {
    let mut trees: BTreeMap<&Path, BTreeSet<&str>> = BTreeMap::new();
    for file in works.iter().flat_map(|work| &work.files) {
        if let Some(work_tree) = &file.work_tree {
            trees.entry(work_tree).or_default().insert(&file.path);
        }
    }
    let mut files = BTreeSet::new();
    for (work_tree, paths) in trees {
        let git = Git::new(work_tree, deadline)?;
        for path in status::uncommitted(&git, &Vec::from_iter(paths))? {
            files.insert(EditedFile { work_tree: Some(work_tree.to_owned()), path });
        }
    }
    Ok(files)
}

/// Notes the versions of the first threads' files.
pub fn begin(works: &[&Work]) -> Vec<WatchedTree> {
    let mut seen = BTreeSet::new();
    let mut trees: BTreeMap<&PathBuf, Vec<WatchedFile>> = BTreeMap::new();
    for file in works.iter().flat_map(|work| &work.files) {
        if let Some(root) = &file.work_tree
            && seen.len() < MAX_WATCHED_FILES
            && seen.insert(file)
        {
            let version = file_version(&root.join(&file.path));
            let watched = WatchedFile { path: file.path.clone(), version, uncommitted: false };
            trees.entry(root).or_default().push(watched);
        }
    }
    let tree = |(root, files): (&PathBuf, _)| WatchedTree {
        root: root.to_string_lossy().into_owned(),
        index_version: index_version(root),
        files,
    };
    trees.into_iter().map(tree).collect()
}

pub fn mark_uncommitted(trees: &mut [WatchedTree], is_uncommitted: impl Fn(&EditedFile) -> bool) {
    for tree in trees {
        for file in &mut tree.files {
            let work_tree = Some(PathBuf::from(&tree.root));
            file.uncommitted |= is_uncommitted(&EditedFile { work_tree, path: file.path.clone() });
        }
    }
}

pub fn change(trees: &[WatchedTree]) -> Change {
    let mut edited = Vec::new();
    for tree in trees {
        let root = Path::new(&tree.root);
        let edited_before = edited.len();
        for file in tree.files.iter().filter(|file| !file.uncommitted) {
            let path = root.join(&file.path);
            if file_version(&path) != file.version {
                edited.push(path);
            }
        }
        let is_in_doubt =
            edited.len() > edited_before || tree.files.iter().any(|file| file.uncommitted);
        if is_in_doubt && index_version(root) != tree.index_version {
            return Change::Unknown;
        }
    }
    if edited.is_empty() { Change::None } else { Change::Edited(edited) }
}
