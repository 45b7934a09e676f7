//! Weak signs that a thread's work has moved on. They stop the offer, and close nothing.

use std::collections::BTreeSet;

use anyhow::Result;

use super::repository::{Progress, Repository};
use super::work::Work;
use crate::config::Config;
use crate::git::command::Git;
use crate::git::history::Commit;
use crate::text::count;
use crate::text::redact::Redacted;

const MIN_LATER_COMMITS: usize = 2;

/// Whose commits count. In a busy team, other people's would hide a thread within minutes.
#[derive(Default)]
pub struct Author {
    emails: Vec<String>,
    name: Option<String>,
}

impl Author {
    /// The person whom git would name in a commit made here, and the `person` setting.
    pub fn configured(git: &Git, config: &Config) -> Result<Self> {
        let mut author = Self::default();
        for setting in git.settings()? {
            match setting.key.as_str() {
                "user.email" => author.emails.push(setting.value),
                "user.name" => author.name = Some(setting.value),
                _ => {}
            }
        }
        // The default, `login@computer`, signs no commit.
        if !config.person.ends_with(&format!("@{}", config.computer)) && config.person.contains('@')
        {
            author.emails.push(config.person.clone());
        }
        Ok(author)
    }

    /// Where git knows nobody, every commit counts.
    pub fn wrote(&self, commit: &Commit) -> bool {
        // A code host signs a squash with an address of its own, and the person's name.
        let is_hidden = commit.author_email.contains("noreply");
        self.emails.is_empty()
            || self.emails.iter().any(|email| email.eq_ignore_ascii_case(&commit.author_email))
            || (is_hidden && self.name.as_ref() == Some(&commit.author_name))
    }
}

/// The sign, as a sentence.
pub fn find(repository: &Repository, work: &Work, progress: &Progress) -> Option<Redacted> {
    if !work.knows_files {
        return None;
    }
    let Repository { refs, trunks, author, reflogs, .. } = repository;
    let feature = work.branch.as_ref().filter(|branch| !trunks.has(branch));
    let mut commits = progress.later.clone();
    commits.retain(|commit| author.wrote(commit) && !work.made(commit));
    if feature.is_none() {
        // A rebase gives the session's own commits new hashes, but keeps their authors' times.
        commits.retain(|commit| commit.authored_at >= work.since);
    }
    // What lands on `main` says nothing of work on `staging`.
    if let Some(own) = work.ended_on_trunk.as_deref().filter(|own| refs.branch_tip(own).is_some()) {
        commits.retain(|commit| repository.trunk_of(&commit.hash) == own);
    }
    let trunk = repository.trunk_of(&commits.first()?.hash);
    let edited: BTreeSet<&String> = work.files.iter().map(|file| &file.path).collect();
    let paths = commits.iter().flat_map(|commit| &commit.paths);
    let changed = paths.filter(|path| edited.contains(path)).collect::<BTreeSet<_>>().len();
    let gained = count(commits.len(), "commit");
    // A session may commit on a branch and then go back to a trunk. Its work waits there.
    let has_own_branch = || {
        let log = feature.map(|name| reflogs.branch(name, work.edited_at..=work.stopped_at));
        log.is_some_and(|log| refs.branch_tip(&log.name).is_some())
    };
    let sentence = if changed * 2 > edited.len() {
        let files = count(edited.len(), "file");
        format!("Later commits on {trunk} changed {changed} of the {files} that it edited.")
    } else if commits.len() < MIN_LATER_COMMITS {
        return None;
    } else if work.ended_on_trunk.is_some() && !has_own_branch() {
        format!("It ended on {trunk}, which has since gained {gained}.")
    } else if edited.is_empty() && work.commits.is_empty() {
        format!("It edited nothing, and {trunk} has since gained {gained}.")
    } else {
        return None;
    };
    Some(Redacted::new(&sentence))
}
