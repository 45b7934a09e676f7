//! What the store holds about some projects, for `stats`, `report` and `export`.

use std::collections::HashMap;

use anyhow::Result;

use crate::config::Config;
use crate::git;
use crate::memory;
use crate::model::learning::Learning;
use crate::model::project::ProjectKey;
use crate::model::session::Session;
use crate::store::{DailyTotal, Scope, Store};
use crate::time::Timestamp;

/// Newest first. Each row has the key that its project has today, so a checkout that has gained
/// or changed its remote is one project.
pub struct Snapshot {
    pub sessions: Vec<Session>,
    /// With the retired and the replaced.
    pub learnings: Vec<Learning>,
    pub totals: Vec<DailyTotal>,
}

impl Snapshot {
    pub fn take(store: &Store, config: &Config, scope: &Scope) -> Result<Self> {
        let mut sessions = store.sessions(scope, Timestamp(i64::MIN))?;
        let mut learnings = store.learnings(scope)?;
        let mut totals = store.daily_totals(scope)?;
        let (mut projects, mut renamed) = (HashMap::new(), HashMap::<String, ProjectKey>::new());
        let of_sessions =
            sessions.iter_mut().map(|session| (&session.project, &mut session.project_key));
        let of_learnings =
            learnings.iter_mut().map(|learning| (&learning.project, &mut learning.project_key));
        for (dir, key) in of_sessions.chain(of_learnings) {
            if !projects.contains_key(dir) {
                let project = git::project_named(config, dir, None);
                projects.insert(dir, (memory::scope(store, &project)?, project.key));
            }
            let (own_keys, present) = &projects[dir];
            if key != present && own_keys.contains(key) {
                renamed.insert(std::mem::replace(key, present.clone()).0, present.clone());
            }
        }
        for total in &mut totals {
            total.project = renamed.get(&total.project.0).unwrap_or(&total.project).clone();
        }
        Ok(Self { sessions, learnings, totals })
    }
}
