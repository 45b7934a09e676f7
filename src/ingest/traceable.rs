//! The files of whose lines hashes may be kept: those in one of the project's work trees that git
//! does not ignore.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::transcript::TranscriptSource;
use crate::git;
use crate::model::project::{Project, tidy};
use crate::model::session::entry::{Action, CallResult};
use crate::model::session::evidence::{CallSite, Evidence};

/// The answers so far, by path.
#[derive(Default)]
pub(super) struct Traceable(HashMap<PathBuf, bool>);

impl Traceable {
    /// What a call leaves behind, with only the hashes that may be kept.
    pub fn sift(
        &mut self,
        source: &TranscriptSource,
        site: &CallSite,
        action: &Action,
        result: &CallResult,
    ) -> Vec<Evidence> {
        let mut evidence = site.evidence(action, result);
        for item in &mut evidence {
            item.added
                .take_if(|_| !self.holds(source, &site.project.root.join(&*item.text), site.cwd));
        }
        evidence
    }

    /// `cwd` is where the agent was at the time.
    pub fn holds(&mut self, source: &TranscriptSource, file: &Path, cwd: &str) -> bool {
        source.config.tool_evidence
            && *self.0.entry(tidy(file)).or_insert_with_key(|file| is_traceable(source, file, cwd))
    }
}

fn is_traceable(source: &TranscriptSource, file: &Path, cwd: &str) -> bool {
    let project: &Project = source.project;
    if let Some(top) = gone_work_tree(project, file, cwd.as_ref()) {
        let name = file.strip_prefix(top).unwrap_or(file);
        return match project.git_dir {
            Some(_) => !git::is_ignored(project, name),
            None => !is_usually_ignored(name),
        };
    }
    let (holder, real) = git::project_of_file(source.config, file);
    let is_same_repository = holder.git_dir.is_some()
        && (holder.checkout == project.checkout || project.has_key(&holder.key));
    (is_same_repository || real.starts_with(&project.root))
        && !git::is_ignored(&holder, real.strip_prefix(&holder.root).unwrap_or(&real))
}

/// The folder that held the file, if that is gone and the session worked in it as in its project.
fn gone_work_tree<'a>(project: &Project, file: &'a Path, cwd: &Path) -> Option<&'a Path> {
    let gone: Vec<&Path> = file.ancestors().skip(1).take_while(|folder| !folder.exists()).collect();
    let holds_work_trees = |folder: &Path| {
        folder.file_name().is_some_and(|name| name.to_string_lossy().ends_with("worktrees"))
    };
    let is_top = |folder: &&Path| {
        folder.parent().is_some_and(holds_work_trees)
            || *folder == Path::new(&project.dir)
            || (*folder == cwd && !cwd.starts_with(&project.root))
            || (cwd.starts_with(folder) && folder.parent() == project.root.parent())
    };
    gone.into_iter().find(is_top)
}

/// For a project whose rules are gone with its folder.
fn is_usually_ignored(name: &Path) -> bool {
    name.iter().filter_map(|part| part.to_str()).any(|part| {
        matches!(part, ".git" | ".env" | ".envrc" | ".venv" | "node_modules")
            || (part.starts_with(".env.") && !part.ends_with(".example"))
            || part.split('.').skip(1).any(|word| matches!(word, "local" | "pem" | "key"))
    })
}
