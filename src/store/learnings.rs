//! Learning rows, and the terms by which hooks find them.

use std::cmp::Reverse;

use anyhow::Result;
use rusqlite::{Params, Row, params};

use super::columns::Json;
use super::scope::{IN_SCOPE, Scope};
use super::{Edits, Item, Store};
use crate::model::learning::{Learning, LearningId};
use crate::model::session::SessionId;
use crate::text::terms::Terms;
use crate::time::Timestamp;

/// A learning's row number, for use within one transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LearningNumber(pub(super) i64);

impl Store {
    pub fn learning(&self, id: &LearningId) -> Result<Option<Learning>> {
        self.row("SELECT * FROM learnings WHERE id = ?", [id], learning)
    }

    pub fn learning_by_number(&self, number: LearningNumber) -> Result<Option<Learning>> {
        self.row("SELECT * FROM learnings WHERE number = ?", [number.0], learning)
    }

    pub fn save_learning(&self, learning: &Learning) -> Result<()> {
        self.write(|store| {
            let edits = store
                .learning(&learning.id)?
                .map_or(Edits::NONE, |old| Edits::between(&old, learning));
            store.put_learning(learning)?;
            store.note_change(
                (Item::Learning, learning.id.as_str()),
                Some(&learning.project_key),
                edits,
            )
        })
    }

    pub(super) fn put_learning(&self, learning: &Learning) -> Result<()> {
        self.write(|store| {
            let old = store.unindex_learning(&learning.id)?;
            store.execute(
                "INSERT OR REPLACE INTO learnings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                params![
                    old,
                    learning.id,
                    learning.project,
                    learning.project_key,
                    learning.content,
                    learning.context,
                    learning.kind,
                    learning.origin,
                    learning.pinned,
                    learning.times_seen,
                    learning.session,
                    learning.line,
                    Json(&learning.prerequisites),
                    learning.rating,
                    learning.replaced_by,
                    learning.created_at,
                    learning.seen_at,
                    learning.updated_at,
                    learning.is_active(),
                ],
            )?;
            if learning.is_active() {
                let number = store.conn.last_insert_rowid();
                for term in learning.index_terms() {
                    let row = (&learning.project_key, term, number);
                    store.execute("INSERT OR IGNORE INTO learning_terms VALUES (?, ?, ?)", row)?;
                }
                store.index_words(-number, &Terms::of(&learning.full_text()))?;
            }
            Ok(())
        })
    }

    /// Takes a learning out of both indexes, and returns its number.
    pub(super) fn unindex_learning(&self, id: &LearningId) -> Result<Option<i64>> {
        let read = |row: &Row| Ok((row.get::<_, i64>(0)?, learning(row)?));
        let Some((number, old)) = self.row("SELECT * FROM learnings WHERE id = ?", [id], read)?
        else {
            return Ok(None);
        };
        if old.is_active() {
            for term in old.index_terms() {
                let sql = "DELETE FROM learning_terms WHERE project_key = ? AND term = ? AND learning = ?";
                self.execute(sql, (&old.project_key, term, number))?;
            }
            self.unindex_words(-number)?;
        }
        Ok(Some(number))
    }

    /// Newest first, with the retired and the replaced.
    pub fn learnings(&self, scope: &Scope) -> Result<Vec<Learning>> {
        self.select_learnings(IN_SCOPE, -1, [scope.parameter()])
    }

    /// The active ones, pinned or not, that were last seen since then.
    pub fn recent_learnings(
        &self,
        scope: &Scope,
        pinned: bool,
        since: Timestamp,
        limit: usize,
    ) -> Result<Vec<Learning>> {
        let condition = "project_key = ? AND active AND pinned = ? AND seen_at >= ?";
        let mut found = scope
            .gather(|key| self.select_learnings(condition, limit as i64, (key, pinned, since)))?;
        found.sort_by_key(|learning| Reverse(learning.seen_at));
        found.truncate(limit);
        Ok(found)
    }

    /// The newest active learnings that have the term, at most `limit` a key.
    pub fn learnings_with(
        &self,
        scope: &Scope,
        term: &str,
        limit: usize,
    ) -> Result<Vec<LearningNumber>> {
        let sql = format!(
            "SELECT learning FROM learning_terms WHERE project_key = ? AND term = ? ORDER BY 1 DESC LIMIT {limit}"
        );
        scope.gather(|key| self.rows(&sql, (key, term), |row| row.get(0).map(LearningNumber)))
    }

    /// Records that a lesson was seen at one place. False if it had been already.
    pub fn sight(&self, hash: &str) -> Result<bool> {
        Ok(self.execute("INSERT OR IGNORE INTO sightings VALUES (?)", [hash])? == 1)
    }

    /// Records that a session came from an export or a damaged store, and so without its sightings.
    pub fn note_restored(&self, session: &SessionId) -> Result<()> {
        self.sight(&restored(session)).map(drop)
    }

    pub fn is_restored(&self, session: &SessionId) -> Result<bool> {
        self.exists("SELECT 1 FROM sightings WHERE hash = ?", [restored(session)])
    }

    pub(super) fn select_learnings(
        &self,
        condition: &str,
        limit: i64,
        params: impl Params,
    ) -> Result<Vec<Learning>> {
        let sql = format!(
            "SELECT * FROM learnings WHERE {condition} ORDER BY seen_at DESC, number DESC LIMIT {limit}"
        );
        self.rows(&sql, params, learning)
    }
}

fn restored(session: &SessionId) -> String {
    crate::text::fingerprint(format!("restored\n{session}"))
}

pub(super) fn learning(row: &Row) -> rusqlite::Result<Learning> {
    Ok(Learning {
        id: row.get(1)?,
        project: row.get(2)?,
        project_key: row.get(3)?,
        content: row.get(4)?,
        context: row.get(5)?,
        kind: row.get(6)?,
        origin: row.get(7)?,
        pinned: row.get(8)?,
        times_seen: row.get(9)?,
        session: row.get(10)?,
        line: row.get(11)?,
        prerequisites: row.get::<_, Json<_>>(12)?.0,
        rating: row.get(13)?,
        replaced_by: row.get(14)?,
        created_at: row.get(15)?,
        seen_at: row.get(16)?,
        updated_at: row.get(17)?,
    })
}
