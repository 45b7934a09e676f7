//! Tells which learnings were pulled, in an export that says so only of its sessions.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::model::learning::Learning;
use crate::model::session::{Session, SessionId};

/// What an export's sessions show. They come before its learnings.
#[derive(Default)]
pub struct Owners {
    was_pulled: HashMap<SessionId, bool>,
    /// For each project key with a session, the folders of those that were the exporter's own.
    own_folders: HashMap<String, HashSet<String>>,
}

impl Owners {
    pub fn note(&mut self, session: &Session, was_pulled: bool) {
        self.was_pulled.insert(session.id.clone(), was_pulled);
        let folders = self.own_folders.entry(session.project_key.0.clone()).or_default();
        if !was_pulled {
            folders.insert(session.project.clone());
        }
    }

    /// Its session decides, or else whether the exporter worked in its folder.
    pub fn seems_pulled(&self, learning: &Learning) -> bool {
        if let Some(id) = &learning.session
            && let Some(was_pulled) = self.was_pulled.get(id)
        {
            return *was_pulled;
        }
        let Some(folders) = self.own_folders.get(&learning.project_key.0) else { return false };
        let its = Path::new(&learning.project);
        !folders.iter().any(|own| its.starts_with(own) || Path::new(own).starts_with(its))
    }
}
