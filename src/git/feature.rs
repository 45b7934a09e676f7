//! Whether a branch exists for one piece of work.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::command::Git;
use super::refs::Refs;
use super::{history, message};
use crate::config::Config;
use crate::model::project::Project;
use crate::text::phrases::is_among;
use crate::time::DAY;

const TIMEOUT: Duration = Duration::from_millis(500);
/// Names of environments and of channels.
const LASTING: &str = "stable|prod|preprod|stage|qa|uat|test|testing|integration|sandbox|demo|next|\
                       alpha|beta|canary|nightly|preview|live|release|gh-pages";
const LASTING_FOLDERS: &str = "release|releases|stable|support|env|deploy";
/// A branch with commits of its own over a longer time is long-lived.
const MAX_DAYS: u32 = 60;

/// It forked from a default branch that exists, and is not long-lived.
pub fn is_feature_branch(config: &Config, project: &Project, branch: &str) -> Result<bool> {
    let Some(refs) = Refs::of(config, project) else { return Ok(false) };
    let Some(trunks) = refs.trunks() else { return Ok(false) };
    if trunks.has(branch) || has_lasting_name(branch) {
        return Ok(false);
    }
    let Some(tip) = refs.branch_tip(branch) else { return Ok(true) };
    let git = Git::new(&project.root, Instant::now() + TIMEOUT)?;
    let own = history::line_beyond(&git, &tip, &trunks.tips())?;
    let (Some(newest), Some(oldest)) = (own.first(), own.last()) else { return Ok(true) };
    Ok(!oldest.parents.is_empty()
        && oldest.committed_at + DAY * MAX_DAYS > newest.committed_at
        && !own.iter().any(message::lands_a_pull_request))
}

fn has_lasting_name(branch: &str) -> bool {
    let is_version = |text: &str| {
        let text = text.trim_start_matches('v');
        text.contains('.') && text.split('.').all(|part| part == "x" || part.parse::<u32>().is_ok())
    };
    match branch.split_once('/') {
        Some((folder, _)) => is_among(folder, LASTING_FOLDERS),
        None => is_among(branch, LASTING) || branch.split('-').take(2).any(is_version),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn environments_and_releases_last() {
        for branch in ["qa", "release/2.1", "release-2.1", "1.x", "v2.0-stable", "env/eu"] {
            assert!(has_lasting_name(branch), "{branch}");
        }
        for branch in ["tax", "test/cart", "release-notes", "412-rounding", "bump-serde-1.0"] {
            assert!(!has_lasting_name(branch), "{branch}");
        }
    }
}
