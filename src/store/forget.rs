//! Finding a session or learning by a prefix of its id, and erasing one for good.

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Row, named_params};
use strum::VariantArray;

use super::Store;
use crate::model::learning::Learning;
use crate::model::project::ProjectKey;
use crate::model::session::{Field, Session, SessionId};
use crate::named::named;
use crate::time::Timestamp;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize
)]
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
        ensure!(!prefix.is_empty(), "the id is empty; give an id, or the start of one");
        let mut found = Vec::new();
        for &kind in kinds {
            let sql = format!(
                "SELECT id FROM {kind}s WHERE id >= ?1 AND id < ?1 || char(1114111) \
                 ORDER BY id LIMIT 4"
            );
            found.extend(self.rows(&sql, [prefix], |row| Ok(ItemId { kind, id: row.get("id")? }))?);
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

    pub fn find_session(&self, prefix: &str) -> Result<Session> {
        self.session(&self.resolve(&[Item::Session], prefix)?.id.parse()?)?
            .context("the session has just been forgotten")
    }

    pub fn find_learning(&self, prefix: &str) -> Result<Learning> {
        self.learning(&self.resolve(&[Item::Learning], prefix)?.id.parse()?)?
            .context("the learning has just been forgotten")
    }

    pub fn is_forgotten(&self, kind: Item, id: &str) -> Result<bool> {
        self.exists("SELECT 1 FROM forgotten WHERE id = ? AND kind = ?", (id, kind))
    }

    /// When it was forgotten, if it was.
    pub fn forgotten_at(&self, kind: Item, id: &str) -> Result<Option<Timestamp>> {
        let sql = "SELECT at FROM forgotten WHERE id = ? AND kind = ?";
        self.row(sql, (id, kind), |row| row.get("at"))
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

    /// Deletes the item and leaves a tombstone. A session takes its turns with it, and the learnings
    /// that there is no reason to spare. The bytes stay in the file until [`Store::finish_erasure`].
    pub fn forget(&self, kind: Item, id: &str, project: &ProjectKey, at: Timestamp) -> Result<()> {
        self.write(|store| {
            match kind {
                Item::Session => store.forget_session_parts(&id.parse()?)?,
                Item::Learning => {
                    store.restore_replaced_by(&id.parse()?)?;
                    store.unindex_learning(&id.parse()?)?;
                    store.execute("DELETE FROM learning_checkouts WHERE learning_id = ?", [id])?;
                }
            }
            if store.execute(&format!("DELETE FROM {kind}s WHERE id = ?"), [id])? > 0 {
                store.owe_scrub()?;
            }
            store.note_change(kind, id, None)?;
            store.forget_version(kind, id)?;
            let sql = "INSERT OR IGNORE INTO forgotten VALUES (:id, :kind, :project_key, :at)";
            let values =
                named_params! { ":id": id, ":kind": kind, ":project_key": project, ":at": at };
            store.execute(sql, values)?;
            // Last, since the outbox sends the newest change first: other computers then hear what
            // became of the learnings before they would decide that for themselves.
            if kind == Item::Session {
                store.forget_learnings_of(&id.parse()?, at)?;
            }
            Ok(())
        })
    }

    /// Erases all that belongs to a session, except its own row and its learnings.
    fn forget_session_parts(&self, id: &SessionId) -> Result<()> {
        if let Some(session) = self.session(id)?
            && session.working_on.text.is_some()
        {
            self.forget_reviews(&session.project_key)?;
        }
        self.take_back_title(id)?;
        self.delete_turns(id)?;
        self.delete_evidence(id)?;
        let sql = "DELETE FROM workers WHERE ?1 IN (id, session_id) AND ended_at NOTNULL";
        self.execute(sql, [id])?;
        // The brief of the session that took it up has its task and plan.
        if let Some(Session { closure: Some(closure), .. }) = self.session(id)?
            && let Some(successor) = &closure.successor
        {
            self.owe_brief(successor)?;
        }
        for table in
            ["readings", "briefs", "jobs", "scratch", "shown", "extractions", "notifications"]
        {
            self.execute(&format!("DELETE FROM {table} WHERE session_id = ?"), [id])?;
        }
        Ok(())
    }

    /// A session that only said "continue" has the title of the one that it took up.
    fn take_back_title(&self, id: &SessionId) -> Result<()> {
        let Some(mut earlier) = self.session(id)? else { return Ok(()) };
        let title = earlier.working_on.text.take();
        while let Some(next) = earlier.closure.and_then(|closure| closure.successor)
            && let Some(mut later) = self.session(&next)?
            && title.is_some()
            && later.working_on == (Field { text: title.clone(), stated: false })
        {
            later.working_on.text =
                self.transcript_state(&next)?.and_then(|state| state.subject.title());
            if later.working_on.text == title {
                break;
            }
            self.save_session(&later)?;
            earlier = later;
        }
        Ok(())
    }
}

pub(super) fn item_id(row: &Row) -> rusqlite::Result<ItemId> {
    Ok(ItemId { kind: row.get("kind")?, id: row.get("id")? })
}
