//! A checkout's identity, branches, history and uncommitted changes.

mod checkout;
pub mod command;
pub mod history;
pub mod message;
pub mod patch;
pub mod refs;
pub mod remote;
pub mod status;

use std::path::Path;

use globset::{Glob, GlobMatcher};

use crate::config::Config;
use crate::model::project::Project;
use crate::model::session::Session;
pub use checkout::{checkout_id, locate};

pub fn project_at(config: &Config, dir: impl AsRef<Path>) -> Project {
    checkout::locate(dir.as_ref(), config.user_home.as_deref())
}

/// Its folder may be gone, or hold another repository by now.
pub fn project_of(config: &Config, session: &Session) -> Project {
    project_at(config, &session.project).or_that_of(&session.project, &session.project_key)
}

/// Excluding a folder excludes what is below it, and its repository's other work trees.
pub fn is_excluded(config: &Config, project: &Project) -> bool {
    let mut folders: Vec<&Path> = Path::new(&project.dir).ancestors().collect();
    folders.extend(project.root.ancestors());
    if let Some(git_dir) = &project.git_dir {
        folders.extend(git_dir.ancestors());
    }
    config.exclude.iter().any(|pattern| matches_any(pattern, &folders))
}

fn matches_any(pattern: &Path, folders: &[&Path]) -> bool {
    if folders.contains(&pattern) {
        return true;
    }
    if let Ok(real) = pattern.canonicalize()
        && folders.contains(&real.as_path())
    {
        return true;
    }
    let Some(glob) = glob(&pattern.to_string_lossy()) else { return false };
    folders.iter().any(|folder| glob.is_match(folder))
}

/// `None` for a plain path.
fn glob(pattern: &str) -> Option<GlobMatcher> {
    if !pattern.contains(['*', '?', '[']) {
        return None;
    }
    Some(Glob::new(pattern.trim_end_matches('/')).ok()?.compile_matcher())
}
