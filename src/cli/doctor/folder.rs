//! Checks of the folder that holds the store: who owns its files, and which disk it is on.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Finding, Subject};
use crate::config::Config;
use crate::platform::{files, metadata, mounts, system};
use crate::text::shell_word;

/// Deep enough for the files in the spool, and for folders that were made on the way to them.
const MAX_DEPTH: usize = 3;

/// It finds nothing if all is well.
pub fn check(Subject { config, .. }: &Subject) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    let mut folders = vec![config.home.as_path()];
    folders.extend(config.file.parent().filter(|folder| *folder != config.home));
    for folder in folders {
        findings.extend(foreign_files(config, folder));
    }
    if let Some(kind) = mounts::network_file_system(&config.home) {
        findings.push(Finding::warn(
            format!(
                "{} is on a network file system ({kind}), where SQLite's locks are unreliable and \
                 two computers can damage the store",
                config.home.display()
            ),
            "move that folder to a local disk and set ORION_HOME to it; \
             share through `install --sync-folder` or PostgreSQL",
        ));
    }
    Ok(findings)
}

/// One run as root with the user's `HOME` leaves files that the user's own hooks cannot open.
fn foreign_files(config: &Config, folder: &Path) -> Option<Finding> {
    let me = system::ordinary_user();
    let user = match (me, &config.user_home) {
        (Some(me), _) => me,
        (None, Some(home)) => owner(home).filter(|owner| *owner != 0)?,
        (None, None) => return None,
    };
    let (path, stranger) = own_paths(config, folder).into_iter().find_map(|path| {
        let stranger = owner(&path).filter(|owner| *owner != user)?;
        Some((path, stranger))
    })?;
    let stranger = if stranger == 0 { "root".to_owned() } else { format!("user {stranger}") };
    let cause = format!(
        "{} belongs to {stranger}, as after a run with sudo, so the hooks of user {user} may not be \
         able to use it",
        path.display()
    );
    let top = if path.starts_with(folder) { folder } else { &path };
    let fix = format!("run `sudo chown -R {user} {}`", shell_word(&top.to_string_lossy()));
    // Root may be the one who always works in this home, as in a container.
    if me.is_some() && !files::is_writable(&path) {
        return Some(Finding::fail(cause, fix));
    }
    Some(Finding::warn(cause, fix))
}

/// The folders that lead to ours within the user's home, then ours and all that is in it.
fn own_paths(config: &Config, folder: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    if let Some(home) = &config.user_home {
        for above in folder.ancestors().skip(1) {
            if above.starts_with(home) && above != home {
                paths.insert(0, above.to_owned());
            }
        }
    }
    paths.push(folder.to_owned());
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false).max_depth(Some(MAX_DEPTH)).sort_by_file_name(Ord::cmp);
    paths.extend(walk.build().flatten().map(ignore::DirEntry::into_path));
    paths
}

fn owner(path: &Path) -> Option<u32> {
    metadata::owner(&path.metadata().ok()?)
}
