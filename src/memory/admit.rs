//! The one place that asks whether a project may be read, sent to a model or written.

use std::ops::Deref;

use anyhow::{Context, Result, ensure};

use crate::config::Config;
use crate::git;
use crate::model::learning::Learning;
use crate::model::project::{Project, ProjectKey};
use crate::model::session::Session;

/// A project that the `exclude` setting does not cover.
#[derive(Clone)]
pub struct Admitted<'a> {
    config: &'a Config,
    project: Project,
}

impl<'a> Admitted<'a> {
    /// For a folder in which somebody is at work now.
    pub fn new(config: &'a Config, project: Project) -> Option<Self> {
        if git::is_excluded(config, &project) {
            git::note_excluded(config, &project);
            return None;
        }
        Some(Self { config, project })
    }

    /// For a command or a tool, which must say why it does nothing.
    pub fn require(config: &'a Config, project: Project) -> Result<Self> {
        let dir = project.dir.clone();
        Self::new(config, project).with_context(|| refusal(config, &dir))
    }

    /// For a transcript, whose folder may be gone. `branch` is the one that it ran on.
    pub fn of_past(config: &'a Config, project: Project, branch: Option<&str>) -> Option<Self> {
        (!git::was_excluded(config, &project, branch)).then_some(Self { config, project })
    }

    /// The project that a stored session ran in, as it is on the disk now.
    pub fn of_session(config: &'a Config, session: &Session) -> Option<Self> {
        Self::of_past(config, git::project_of(config, session), None)
    }

    /// The project that a row names. This reads the disk only if something is excluded.
    pub fn of_row(config: &'a Config, dir: &str, key: &ProjectKey) -> Option<Self> {
        let project = Project::without_checkout(dir, key.clone());
        (key.is_global() || !git::is_row_excluded(config, dir, key))
            .then_some(Self { config, project })
    }

    /// For a command or a tool that changes the learning.
    pub fn of_learning(config: &'a Config, learning: &Learning) -> Result<Self> {
        Self::of_row(config, &learning.project, &learning.project_key)
            .with_context(|| refusal(config, &learning.project))
    }

    /// For the learnings that belong to no project.
    pub fn global(config: &'a Config) -> Self {
        Self { config, project: Project::without_checkout("", ProjectKey::global()) }
    }

    /// This project if the row is one of its own, else the row's.
    pub fn or_that_of(&self, dir: &str, key: &ProjectKey) -> Option<Self> {
        let of_row = Self::of_row(self.config, dir, key)?;
        Some(if self.keys().contains(key) { self.clone() } else { of_row })
    }

    pub fn config(&self) -> &'a Config {
        self.config
    }

    /// A row may name another folder than the one that was admitted, such as a second clone.
    pub(super) fn check_row(&self, dir: &str, key: &ProjectKey) -> Result<()> {
        let is_admitted = dir == self.dir || Self::of_row(self.config, dir, key).is_some();
        ensure!(is_admitted, refusal(self.config, dir));
        Ok(())
    }
}

impl Deref for Admitted<'_> {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

fn refusal(config: &Config, dir: &str) -> String {
    format!("{dir} is excluded by the `exclude` setting; change it in {}", config.file.display())
}
