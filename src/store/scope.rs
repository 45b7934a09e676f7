//! The projects that a query covers.

use anyhow::Result;

use super::columns::Json;
use crate::model::project::ProjectKey;

/// The keys under which a project's rows may be stored, or every project.
#[derive(Clone, Debug)]
pub struct Scope(Option<Vec<ProjectKey>>);

impl Scope {
    pub const ALL: Self = Self(None);

    /// Only the global learnings.
    pub fn global() -> Self {
        Self(Some(vec![ProjectKey::global()]))
    }

    /// With the global learnings, unless it covers no project at all.
    pub fn and_global(&self) -> Self {
        let mut wider = self.clone();
        if let Some(keys) = &mut wider.0
            && !keys.is_empty()
            && !keys.iter().any(ProjectKey::is_global)
        {
            keys.push(ProjectKey::global());
        }
        wider
    }

    pub fn of(mut keys: Vec<ProjectKey>) -> Self {
        keys.sort_by(|a, b| a.0.cmp(&b.0));
        keys.dedup();
        Self(Some(keys))
    }

    /// Empty for every project.
    pub fn keys(&self) -> &[ProjectKey] {
        self.0.as_deref().unwrap_or_default()
    }

    pub fn contains(&self, key: &ProjectKey) -> bool {
        self.0.as_ref().is_none_or(|keys| keys.contains(key))
    }

    /// For `?1` in [`IN_SCOPE`].
    pub(super) fn parameter(&self) -> Option<Json<&[ProjectKey]>> {
        self.0.as_deref().map(Json)
    }

    /// Runs a query once a key, so that each can follow an index in its order.
    pub(super) fn gather<T>(
        &self,
        mut query: impl FnMut(&ProjectKey) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        for key in self.keys() {
            rows.extend(query(key)?);
        }
        Ok(rows)
    }
}

/// A condition for listings. It uses no index, so hooks use [`Scope::gather`].
pub(super) const IN_SCOPE: &str = "(?1 ISNULL OR project_key IN (SELECT value FROM json_each(?1)))";

/// The keys that start with `dir:`, as a range, which an index can follow.
pub(super) const OUTSIDE_GIT: &str = "project_key >= 'dir:' AND project_key < 'dir;'";

/// A session that ran outside git, and made all its edits in a repository of the scope.
pub(super) const VISITS_SCOPE: &str = "local->>'edits_in' IN (SELECT value FROM json_each(?1))";
