//! A learning as it travels.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Text, name, non_empty, project_key, without_nul};
use crate::config::Config;
use crate::model::learning::guard::{Guard, Guards};
use crate::model::learning::prerequisites::Prerequisites;
use crate::model::learning::version::Stamps;
use crate::model::learning::{Kind, Learning, LearningScope, Origin, Status};
use crate::model::project::ProjectKey;
use crate::model::version::Stamp;
use crate::store::Store;
use crate::time::Rfc3339;

#[derive(Serialize, Deserialize)]
pub struct LearningRecord {
    id: String,
    project: String,
    project_key: Option<String>,
    content: Text,
    context: Option<Text>,
    kind: Kind,
    origin: Origin,
    /// Missing from the records of a release that put every guess in use.
    status: Option<Status>,
    scope: Option<LearningScope>,
    /// Tells a rejected suggestion from a retired learning.
    #[serde(default)]
    suggested: bool,
    #[serde(default)]
    pinned: bool,
    times_seen: Option<u32>,
    session_id: Option<String>,
    line: Option<u32>,
    #[serde(default)]
    prerequisites: Prerequisites,
    #[serde(default)]
    rating: i32,
    replaced_by: Option<String>,
    created_at: Rfc3339,
    last_seen_at: Option<Rfc3339>,
    updated_at: Option<Rfc3339>,
    #[serde(skip_serializing_if = "Option::is_none")]
    person: Option<String>,
    curated: Option<bool>,
    /// By the names of the parts, of which a later release may have more.
    stamps: Option<BTreeMap<String, Stamp>>,
    /// Missing from the oldest exports.
    pub remote: Option<bool>,
    #[serde(default)]
    retired_here: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    guards: Option<GuardsRecord>,
}

/// Only the person who set them takes them in again.
#[derive(Serialize, Deserialize)]
struct GuardsRecord {
    person: Option<String>,
    list: Vec<Guard>,
    changed_at: Rfc3339,
}

impl GuardsRecord {
    fn open(self, config: &Config) -> Option<Guards> {
        let Self { person, mut list, changed_at } = self;
        list.retain(|guard| guard.check().is_ok());
        let is_own = person.is_some() && config.colleague(&person).is_none();
        is_own.then_some(Guards { list, changed_at: changed_at.0 })
    }
}

impl LearningRecord {
    /// What only an export has, since it means something to this store alone.
    pub const HOME_FIELDS: [&str; 3] = ["remote", "retired_here", "guards"];

    pub fn of(store: &Store, learning: &Learning) -> Result<Self> {
        let stamps = store.learning_version(&learning.id)?.all_stamps();
        let (status, scope) = (learning.as_shared().status(), learning.scope());
        // No `..`, so that a new field does not compile until it is placed here.
        let Learning {
            id,
            project,
            project_key,
            content,
            context,
            kind,
            origin,
            suggested,
            pinned,
            times_seen,
            session,
            line,
            prerequisites,
            rating,
            replaced_by,
            created_at,
            seen_at,
            updated_at,
            person,
            remote,
            curated,
            retired_here,
            disputed_by: _,
            guards,
        } = learning.clone();
        Ok(Self {
            id: id.to_string(),
            project,
            project_key: Some(project_key.0),
            content: Text(content),
            context: context.map(Text),
            kind,
            origin,
            status: Some(status),
            scope: Some(scope),
            suggested,
            pinned,
            times_seen: Some(times_seen),
            session_id: session.map(|id| id.to_string()),
            line,
            prerequisites,
            rating,
            replaced_by: replaced_by.map(|id| id.to_string()),
            created_at: Rfc3339(created_at),
            last_seen_at: Some(Rfc3339(seen_at)),
            updated_at: Some(Rfc3339(updated_at)),
            person,
            curated: Some(curated),
            stamps: Some(
                stamps.into_iter().map(|(part, stamp)| (part.to_string(), stamp)).collect(),
            ),
            remote: Some(remote),
            retired_here,
            guards: (guards != Guards::default()).then(|| GuardsRecord {
                person: store.person_of(&None, false),
                list: guards.list,
                changed_at: Rfc3339(guards.changed_at),
            }),
        })
    }

    /// As this person sees it, with the stamps of its edits if it has them.
    pub fn open(self, config: &Config) -> Result<(Learning, Option<Stamps>)> {
        ensure!(!self.content.0.is_empty(), "the learning's content is empty");
        let project = without_nul(&self.project);
        let project_key = match self.scope {
            Some(LearningScope::Global) => ProjectKey::global(),
            _ => project_key(self.project_key, &project),
        };
        let seen_at = self.last_seen_at.unwrap_or(self.created_at).0;
        let person = name(self.person);
        let is_colleagues = config.colleague(&person).is_some();
        let mut learning = Learning {
            id: self.id.parse()?,
            project,
            project_key,
            content: self.content.0,
            context: non_empty(self.context),
            kind: self.kind,
            origin: self.origin,
            suggested: self.suggested || self.status == Some(Status::Suggested),
            pinned: self.pinned,
            times_seen: self.times_seen.unwrap_or(1).max(1),
            curated: self
                .curated
                .unwrap_or(self.origin == Origin::Manual && self.session_id.is_none()),
            session: self.session_id.map(|id| id.parse()).transpose()?,
            line: self.line,
            prerequisites: self.prerequisites.cleaned(),
            rating: self.rating,
            replaced_by: self.replaced_by.map(|id| id.parse()).transpose()?,
            created_at: self.created_at.0,
            seen_at,
            updated_at: self.updated_at.map_or(seen_at, |at| at.0),
            person,
            remote: self.remote == Some(true) || is_colleagues,
            retired_here: self.retired_here && is_colleagues,
            disputed_by: None,
            guards: self.guards.and_then(|guards| guards.open(config)).unwrap_or_default(),
        };
        // An earlier release's record shows an acceptance only by a later time without a repeat.
        let was_accepted = self.curated.is_none()
            && self.status == Some(Status::Active)
            && learning.origin == Origin::Rule
            && learning.times_seen == 1
            && learning.seen_at > learning.created_at;
        learning.curated |= was_accepted;
        learning.judge_again();
        let known = |(part, stamp): (String, Stamp)| Some((part.parse().ok()?, stamp));
        Ok((learning, self.stamps.map(|stamps| stamps.into_iter().filter_map(known).collect())))
    }
}
