//! Which folder an index covers.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::cache;
use crate::config::Config;
use crate::git;
use crate::memory::Admitted;
use crate::model::project::Project;

/// A folder that may be indexed: it exists, is not excluded, and is neither a home folder nor `/`.
#[derive(Debug)]
pub struct Root {
    pub(super) path: PathBuf,
    pub(super) in_checkout: bool,
    /// None unless something is excluded.
    pub(super) config: Option<Config>,
}

impl Root {
    /// The very folder that the project was located from. The error says why it is declined.
    pub fn at(project: &Project, config: &Config) -> Result<Self> {
        let dir = &project.dir;
        let path = dunce::canonicalize(dir)
            .with_context(|| format!("cannot index {dir}; name a folder that exists"))?;
        ensure!(path.is_dir(), "cannot index {dir}: it is a file; name its project's folder");
        ensure!(
            Admitted::new(config, project.clone()).is_some(),
            "not indexing {dir}: it is excluded; change `exclude` in {} to get a symbol index",
            config.file.display()
        );
        let in_checkout = project.git_dir.is_some();
        let root = Self {
            path,
            in_checkout,
            config: (!config.exclude.is_empty()).then(|| config.clone()),
        };
        ensure!(
            !root.is_too_wide(&root.path, config),
            "not indexing {dir}: a home folder, or one above it, is no project; \
             work in a project's folder"
        );
        Ok(root)
    }

    /// The nearest folder from there upwards that has an index or is the top of the work tree.
    pub fn enclosing(project: &Project, config: &Config) -> Result<Self> {
        let root = Self::at(project, config)?;
        for folder in root.path.ancestors() {
            if root.is_too_wide(folder, config) {
                break;
            }
            let is_top = root.in_checkout && folder == project.root;
            if is_top || cache::has_index(folder) {
                return Ok(Self { path: folder.to_owned(), ..root });
            }
        }
        Ok(root)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// For a folder below it.
    pub(super) fn excludes(&self, folder: &Path) -> bool {
        let config = self.config.as_ref();
        config.is_some_and(|config| git::is_excluded(config, &git::project_at(config, folder)))
    }

    /// A checkout may hold the home folder, as in some containers.
    fn is_too_wide(&self, folder: &Path, config: &Config) -> bool {
        if folder.parent().is_none() {
            return true;
        }
        let Some(home) = &config.user_home else { return false };
        let Ok(home) = dunce::canonicalize(home) else { return false };
        home == folder || (home.starts_with(folder) && !self.in_checkout)
    }
}
