//! The file that is asked about, and the stored edits that were made to it.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::config::Config;
use crate::git;
use crate::memory::{self, Admitted};
use crate::model::project::tidy;
use crate::model::session::added_lines::LineHash;
use crate::platform::paths::with_slashes;
use crate::store::{Scope, Store, StoredEdit};
use crate::time::{DAY, Timestamp};

/// How long before its first commit a file is looked for under another name.
const DRAFT_AGE: Duration = DAY.saturating_mul(14);

pub struct File<'a> {
    pub project: Admitted<'a>,
    pub path: PathBuf,
    /// From the top of its work tree.
    pub name: String,
}

/// A project whose sessions may have edited the file: its own, or one whose folder holds that.
pub(super) struct Holder {
    pub scope: Scope,
    /// From its root to that of the file's project.
    prefix: PathBuf,
}

impl<'a> File<'a> {
    /// It need not exist.
    pub fn at(config: &'a Config, path: &Path) -> Result<Self> {
        let absolute = std::path::absolute(path).context("the path is empty; give a file")?;
        let real = dunce::canonicalize(&absolute).unwrap_or_else(|_| tidy(&absolute));
        let (project, path) = git::project_of_file(config, &real);
        let name = path.strip_prefix(&project.root).unwrap_or(&path).to_string_lossy();
        let name = with_slashes(&name).into_owned();
        Ok(Self { project: Admitted::require(config, project)?, path, name })
    }

    /// As far as `readable` covers them.
    pub(super) fn holders(&self, store: &Store, readable: &Scope) -> Result<Vec<Holder>> {
        let mut holders = Vec::new();
        let mut next = Some((*self.project).clone());
        while let Some(project) = next {
            let mut keys = memory::scope(store, &project)?.keys().to_vec();
            keys.retain(|key| readable.contains(key));
            if let Ok(prefix) = self.project.root.strip_prefix(&project.root)
                && !keys.is_empty()
            {
                holders.push(Holder { scope: Scope::of(keys), prefix: prefix.to_owned() });
            }
            next = project.root.parent().map(|above| git::project_at(self.project.config(), above));
        }
        Ok(holders)
    }

    /// Those made under any of its names.
    pub(super) fn edits(
        &self,
        store: &Store,
        holders: &[Holder],
        names: &BTreeSet<String>,
    ) -> Result<Vec<StoredEdit>> {
        let everywhere = holders.iter().flat_map(|holder| holder.scope.keys().to_vec());
        let everywhere = Scope::of(everywhere.collect());
        let mut edits = Vec::new();
        for name in names {
            let mut found = store.edits_of_paths_ending(&everywhere, last_part(name))?;
            found.retain(|edit| {
                let holds = |holder: &&Holder| holder.scope.contains(&edit.project_key);
                holders.iter().filter(holds).any(|holder| self.is_edit_of(edit, holder, name))
            });
            edits.append(&mut found);
        }
        Ok(edits)
    }

    fn is_edit_of(&self, edit: &StoredEdit, holder: &Holder, name: &str) -> bool {
        let (path, name) = (Path::new(&edit.path), holder.prefix.join(name));
        if path == name {
            return true;
        }
        if path.ends_with(&name) {
            // What stands before is another work tree, unless it leads to another file of this one.
            let mut longer = ends(path).filter(|end| end.iter().count() > name.iter().count());
            return !longer.any(|end| self.has_file(end));
        }
        // A session that began below the top of a work tree which was gone when it was read.
        name.ends_with(path) && Path::new(&edit.project_dir).join(path).ends_with(&name)
    }

    /// Git knows nothing of a rename before a file's first commit, or within a squash. So these are
    /// the files that a session wrote by then, that are gone, and most of whose lines this one has.
    pub(super) fn drafts(
        &self,
        store: &Store,
        holders: &[Holder],
        lines: &HashSet<LineHash>,
        until: Timestamp,
    ) -> Result<BTreeSet<String>> {
        let mut names = BTreeSet::new();
        for holder in holders.iter().filter(|holder| holder.prefix.as_os_str().is_empty()) {
            for write in store.whole_file_writes(&holder.scope, until - DRAFT_AGE, until)? {
                let hashes = write.added.hashes();
                let shared = hashes.iter().filter(|hash| lines.contains(hash)).count();
                if shared >= 2
                    && shared * 2 > hashes.len()
                    && !ends(write.path.as_ref()).any(|end| self.has_file(end))
                {
                    names.insert(write.path);
                }
            }
        }
        Ok(names)
    }

    /// One in a work tree that lies within this one does not count.
    fn has_file(&self, name: &Path) -> bool {
        let root = &self.project.root;
        let mut folders = name.ancestors().filter(|folder| !folder.as_os_str().is_empty());
        root.join(name).is_file() && !folders.any(|folder| root.join(folder).join(".git").exists())
    }
}

/// The relative paths with which a path ends.
fn ends(path: &Path) -> impl Iterator<Item = &Path> {
    let ends = path.ancestors().skip(1).filter_map(|start| path.strip_prefix(start).ok());
    ends.filter(|end| end.is_relative())
}

pub(super) fn last_part(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}
