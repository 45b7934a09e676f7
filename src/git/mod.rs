//! A checkout's identity and branch.

mod checkout;

use std::path::Path;

use globset::Glob;

use crate::config::Config;
use crate::model::project::Project;
use crate::model::session::Session;
pub use checkout::checkout_id;

pub fn project_at(config: &Config, dir: impl AsRef<Path>) -> Project {
    checkout::locate(dir.as_ref(), config.user_home.as_deref())
}

/// Its folder may be gone, or hold another repository by now.
pub fn project_of(config: &Config, session: &Session) -> Project {
    project_at(config, &session.project).or_that_of(&session.project, &session.project_key)
}

/// Excluding a folder excludes what is below it, and its repository's other work trees.
pub fn is_excluded(config: &Config, project: &Project) -> bool {
    let folders = [Some(Path::new(&project.dir)), Some(&project.root), project.git_dir.as_deref()];
    let mut folders = folders.into_iter().flatten().flat_map(Path::ancestors).collect::<Vec<_>>();
    folders.dedup();
    config.exclude.iter().any(|pattern| {
        let text = pattern.to_string_lossy();
        let glob = text
            .contains(['*', '?', '['])
            .then(|| Glob::new(text.trim_end_matches('/')).ok())
            .flatten();
        let matcher = glob.map(|glob| glob.compile_matcher());
        let real = pattern.canonicalize().unwrap_or_else(|_| pattern.clone());
        folders.iter().any(|folder| {
            *folder == pattern
                || *folder == real
                || matcher.as_ref().is_some_and(|glob| glob.is_match(folder))
        })
    })
}
