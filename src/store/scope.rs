//! Which rows count as a project's.

use anyhow::Result;

use super::Store;
use super::columns::Json;
use crate::config::Config;
use crate::git;
use crate::model::project::{Project, ProjectKey};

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

    /// For what is listed in `project`: an excluded one is shown no global learnings.
    pub fn with_global_in(&self, config: &Config, project: &Project) -> Self {
        if git::is_excluded(config, project) { self.clone() } else { self.and_global() }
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

impl Store {
    pub fn scope(&self, project: &Project) -> Result<Scope> {
        let mut keys = project.keys();
        if let Some(checkout) = git::checkout_id(project) {
            keys.extend(self.rows(
                "SELECT project_key FROM aliases WHERE checkout = ?",
                [checkout],
                |row| row.get("project_key"),
            )?);
        }
        keys.sort_by(|a, b| a.0.cmp(&b.0));
        keys.dedup();
        Ok(Scope(Some(keys)))
    }

    /// Lets the checkout keep what it stores under its present key, should that change.
    pub fn remember_key(&self, project: &Project) -> Result<()> {
        if let Some(checkout) = git::checkout_id(project) {
            self.execute("INSERT OR IGNORE INTO aliases VALUES (?, ?)", (checkout, &project.key))?;
        }
        Ok(())
    }
}
