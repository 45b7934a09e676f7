//! The projects that a person has merged. The list is a file beside the store, because a folder's
//! project is needed before the store is opened, and because nothing could rebuild it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::log;
use crate::model::project::{Project, ProjectKey};
use crate::platform::files;

#[derive(Default, Serialize, Deserialize)]
pub struct Merges(Vec<Merge>);

#[derive(Serialize, Deserialize)]
struct Merge {
    from: ProjectKey,
    into: ProjectKey,
    /// `from` names a folder that was gone. What lies there later is another project.
    #[serde(default)]
    folder_was_gone: bool,
}

impl Merges {
    pub fn load(config: &Config) -> Self {
        let path = file(config);
        let Ok(bytes) = fs::read(&path) else { return Self::default() };
        let mut merges: Self = serde_json::from_slice(&bytes).unwrap_or_else(|error| {
            log::warn(format_args!("{} is ignored ({error}); mend or delete it", path.display()));
            Self::default()
        });
        let before = merges.0.len();
        merges.0.retain(|merge| !merge.folder_was_gone || is_gone(&merge.from));
        if merges.0.len() < before {
            merges.save(config).unwrap_or_else(log::warn);
        }
        merges
    }

    pub fn save(&self, config: &Config) -> Result<()> {
        files::replace(&file(config), &serde_json::to_vec_pretty(self)?)
    }

    pub fn add(&mut self, from: &ProjectKey, into: &ProjectKey) {
        self.0.retain(|merge| merge.from != *from);
        for merge in &mut self.0 {
            if merge.into == *from {
                merge.into = into.clone();
            }
        }
        let folder_was_gone = is_gone(from);
        self.0.push(Merge { from: from.clone(), into: into.clone(), folder_was_gone });
    }

    /// The key that stands for this one now.
    pub fn resolve(&self, key: &ProjectKey) -> ProjectKey {
        match self.0.iter().find(|merge| merge.from == *key) {
            Some(merge) => merge.into.clone(),
            None => key.clone(),
        }
    }

    pub(super) fn applied_to(&self, mut project: Project) -> Project {
        project.key = self.resolve(&project.key);
        for merge in self.0.iter().filter(|merge| merge.into == project.key) {
            project.other_keys.push(merge.from.clone());
        }
        project
    }
}

fn is_gone(key: &ProjectKey) -> bool {
    key.is_folder() && !Path::new(key.label()).exists()
}

fn file(config: &Config) -> PathBuf {
    config.home.join("merged-projects.json")
}
