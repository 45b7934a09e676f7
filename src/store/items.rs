//! Finds a session or learning by a prefix of its id.

use anyhow::{Context, Result, bail, ensure};
use rusqlite::Row;
use strum::VariantArray;

use super::scope::{IN_SCOPE, VISITS_SCOPE};
use super::{Scope, Store};
use crate::model::learning::Learning;
use crate::model::project::ProjectKey;
use crate::model::session::Session;
use crate::named::named;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[derive(strum::Display, strum::EnumIter, strum::IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Item {
    Session,
    Learning,
}
named!(Item, "kind");

/// A session or learning that a prefix names.
#[derive(Clone)]
pub struct ItemId {
    pub kind: Item,
    pub id: String,
}

impl Store {
    /// The one item among `kinds` whose id is `prefix`, or starts with it.
    pub fn resolve(&self, kinds: &[Item], prefix: &str) -> Result<ItemId> {
        self.resolve_in(&Scope::ALL, kinds, prefix)
    }

    /// As [`Store::resolve`], as if the store held nothing outside the scope.
    pub fn resolve_in(&self, scope: &Scope, kinds: &[Item], prefix: &str) -> Result<ItemId> {
        ensure!(!prefix.is_empty(), "the id is empty; give an id, or the start of one");
        let mut found = Vec::new();
        for &kind in kinds {
            let visits = if kind == Item::Session { VISITS_SCOPE } else { "0" };
            let sql = format!(
                "SELECT id FROM {kind}s WHERE id >= ?2 AND id < ?2 || char(1114111) \
                 AND ({IN_SCOPE} OR {visits}) ORDER BY id LIMIT 4"
            );
            let values = (scope.parameter(), prefix);
            found.extend(self.rows(&sql, values, |row| Ok(ItemId { kind, id: row.get("id")? }))?);
        }
        if let Some(exact) = found.iter().find(|item| item.id == prefix) {
            return Ok(exact.clone());
        }
        match &found[..] {
            [only] => Ok(only.clone()),
            [] => {
                let names: Vec<_> = kinds.iter().map(Item::to_string).collect();
                let commands: Vec<_> =
                    kinds.iter().map(|kind| format!("`orion-hook {kind}s --all`")).collect();
                bail!(
                    "no {} has an id that starts with {prefix:?}; see {}",
                    names.join(" or "),
                    commands.join(" and ")
                )
            }
            several => {
                let ids: Vec<&str> = several.iter().map(|item| item.id.as_str()).collect();
                bail!("{prefix:?} is ambiguous ({}); give more of the id", ids.join(", "))
            }
        }
    }

    pub fn ids_of(&self, kind: Item) -> Result<Vec<String>> {
        self.rows(&format!("SELECT id FROM {kind}s"), [], |row| row.get("id"))
    }

    pub fn find_session(&self, prefix: &str) -> Result<Session> {
        self.session(&self.resolve(&[Item::Session], prefix)?.id.parse()?)?
            .context("the session has just been forgotten")
    }

    pub fn find_learning(&self, prefix: &str) -> Result<Learning> {
        self.learning(&self.resolve(&[Item::Learning], prefix)?.id.parse()?)?
            .context("the learning has just been forgotten")
    }

    /// None if it is not stored.
    pub fn project_of_item(&self, kind: Item, id: &str) -> Result<Option<ProjectKey>> {
        let sql = format!("SELECT project_key FROM {kind}s WHERE id = ?");
        self.row(&sql, [id], |row| row.get("project_key"))
    }

    pub fn person_of_item(&self, kind: Item, id: &str) -> Result<Option<String>> {
        let sql = format!("SELECT person FROM {kind}s WHERE id = ?");
        Ok(self.row(&sql, [id], |row| row.get("person"))?.flatten())
    }

    /// As [`Store::resolve`], but it may name what is forgotten already. A forgotten id that is given
    /// in full is never taken for the start of another.
    pub fn resolve_even_forgotten(&self, prefix: &str) -> Result<ItemId> {
        let starts = "id >= ?1 AND id < ?1 || char(1114111)";
        let sql = format!("SELECT id, kind FROM forgotten WHERE {starts} ORDER BY id LIMIT 2");
        let forgotten = self.rows(&sql, [prefix], item_id)?;
        let sql = format!(
            "SELECT 1 FROM sessions WHERE {starts} UNION ALL SELECT 1 FROM learnings WHERE {starts}"
        );
        match (self.resolve(Item::VARIANTS, prefix), &forgotten[..]) {
            (Ok(stored), _) if stored.id == prefix => Ok(stored),
            (_, [first, ..]) if first.id == prefix => Ok(first.clone()),
            (Err(_), [only]) if !prefix.is_empty() && !self.exists(&sql, [prefix])? => {
                Ok(only.clone())
            }
            (stored, _) => stored,
        }
    }
}

pub(super) fn item_id(row: &Row) -> rusqlite::Result<ItemId> {
    Ok(ItemId { kind: row.get("kind")?, id: row.get("id")? })
}
