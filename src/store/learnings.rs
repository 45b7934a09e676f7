//! Learning rows, and the terms by which hooks find them.

use std::cmp::Reverse;

use anyhow::Result;
use rusqlite::{Params, named_params};

use super::Store;
use super::columns::Json;
use super::named_row::{NamedRow, by_name};
use super::scope::{IN_SCOPE, Scope};
use crate::model::learning::guard::Guards;
use crate::model::learning::{Learning, LearningId};
use crate::model::project::ProjectKey;
use crate::model::session::SessionId;
use crate::time::Timestamp;

/// A learning's row number, for use within one transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LearningNumber(pub(super) i64);

/// The two sets of learnings that can be found by their terms.
#[derive(Clone, Copy, PartialEq)]
pub enum TermIndex {
    InUse,
    /// With the rejected, so that they are known when they are said again.
    Suggested,
}

impl TermIndex {
    pub fn of(learning: &Learning) -> Option<Self> {
        if learning.suggested || learning.disputed_by.is_some() {
            Some(Self::Suggested)
        } else if learning.is_active() {
            Some(Self::InUse)
        } else {
            None
        }
    }

    fn table(self) -> &'static str {
        match self {
            Self::InUse => "learning_terms",
            Self::Suggested => "suggestion_terms",
        }
    }
}

impl Store {
    pub fn learning(&self, id: &LearningId) -> Result<Option<Learning>> {
        self.row(
            "SELECT * FROM learnings WHERE id = ?",
            [id],
            by_name(|row| self.read_learning(row)),
        )
    }

    pub fn learning_by_number(&self, number: LearningNumber) -> Result<Option<Learning>> {
        self.row(
            "SELECT * FROM learnings WHERE number = ?",
            [number.0],
            by_name(|row| self.read_learning(row)),
        )
    }

    /// Writes the row and its terms, and queues nothing.
    pub fn put_learning(&self, learning: &Learning) -> Result<()> {
        self.write(|store| {
            let old_number = store.unindex_learning(&learning.id)?;
            let number = store.insert_learning(old_number, learning)?;
            if learning.is_active() {
                store.index_learning_text(LearningNumber(number), learning)?;
            }
            if !learning.suggested {
                let sql = "INSERT OR REPLACE INTO notices VALUES ('learnings changed', ?)";
                store.execute(sql, [Timestamp::now()])?;
            }
            if let Some(table) = TermIndex::of(learning).map(TermIndex::table) {
                let sql = format!("INSERT OR IGNORE INTO {table} VALUES (?, ?, ?)");
                for term in learning.index_terms() {
                    store.execute(&sql, (&learning.project_key, term, number))?;
                }
            }
            Ok(())
        })
    }

    pub fn delete_learning(&self, id: &LearningId) -> Result<bool> {
        self.unindex_learning(id)?;
        self.execute("DELETE FROM learning_checkouts WHERE learning_id = ?", [id])?;
        Ok(self.execute("DELETE FROM learnings WHERE id = ?", [id])? > 0)
    }

    /// Returns the row's number, which is a new one if none is given.
    fn insert_learning(&self, number: Option<i64>, learning: &Learning) -> Result<i64> {
        let sql = "INSERT OR REPLACE INTO learnings \
                   VALUES (:number, :id, :project, :project_key, :content, :context, :kind, \
                   :origin, :pinned, :times_seen, :session_id, :line, :prerequisites, :rating, \
                   :replaced_by, :created_at, :seen_at, :updated_at, :active, :suggested, \
                   :person, :remote, :curated, :retired_here, :disputed_by, :guards)";
        let values = named_params! {
            ":number": number,
            ":id": learning.id,
            ":project": learning.project,
            ":project_key": learning.project_key,
            ":content": learning.content,
            ":context": learning.context,
            ":kind": learning.kind,
            ":origin": learning.origin,
            ":pinned": learning.pinned,
            ":times_seen": learning.times_seen,
            ":session_id": learning.session,
            ":line": learning.line,
            ":prerequisites": Json(&learning.prerequisites),
            ":rating": learning.rating,
            ":replaced_by": learning.replaced_by,
            ":created_at": learning.created_at,
            ":seen_at": learning.seen_at,
            ":updated_at": learning.updated_at,
            ":active": learning.is_active(),
            ":suggested": learning.suggested,
            ":person": self.person_of(&learning.person, learning.remote),
            ":remote": learning.remote,
            ":curated": learning.curated,
            ":retired_here": learning.retired_here,
            ":disputed_by": learning.disputed_by,
            ":guards": (learning.guards != Guards::default()).then_some(Json(&learning.guards)),
        };
        self.execute(sql, values)?;
        Ok(self.conn.last_insert_rowid())
    }

    /// Takes a learning out of both indexes, and returns its number.
    fn unindex_learning(&self, id: &LearningId) -> Result<Option<i64>> {
        let read = by_name(|row| Ok((row.get::<i64>("number")?, learning(row)?)));
        let Some((number, old)) = self.row("SELECT * FROM learnings WHERE id = ?", [id], read)?
        else {
            return Ok(None);
        };
        if let Some(table) = TermIndex::of(&old).map(TermIndex::table) {
            let sql =
                format!("DELETE FROM {table} WHERE project_key = ? AND term = ? AND learning = ?");
            for term in old.index_terms() {
                self.execute(&sql, (&old.project_key, term, number))?;
            }
        }
        if old.is_active() {
            self.unindex_learning_text(LearningNumber(number))?;
        }
        Ok(Some(number))
    }

    /// Newest first, whatever their status.
    pub fn learnings(&self, scope: &Scope) -> Result<Vec<Learning>> {
        self.select_learnings(IN_SCOPE, -1, [scope.parameter()])
    }

    pub fn learnings_under(&self, key: &ProjectKey) -> Result<Vec<Learning>> {
        self.select_learnings("project_key = ?", -1, [key])
    }

    pub fn learnings_of_session(&self, id: &SessionId) -> Result<Vec<Learning>> {
        self.select_learnings("session_id = ?", -1, [id])
    }

    pub fn learnings_replaced_by(&self, id: &LearningId) -> Result<Vec<Learning>> {
        self.select_learnings("replaced_by = ?", -1, [id])
    }

    pub fn learnings_disputed_by(&self, id: &LearningId) -> Result<Vec<Learning>> {
        self.select_learnings("disputed_by = ? AND id != disputed_by", -1, [id])
    }

    /// Global ones too, at most `limit` a key: pinned first, then those said most often, then the newest.
    pub fn learnings_in_use(
        &self,
        scope: &Scope,
        since: Timestamp,
        limit: usize,
    ) -> Result<Vec<Learning>> {
        let sql = format!(
            "SELECT * FROM learnings WHERE project_key = ? AND active AND seen_at >= ? \
             ORDER BY pinned DESC, times_seen DESC, seen_at DESC LIMIT {limit}"
        );
        let mut found = scope
            .and_global()
            .gather(|key| self.rows(&sql, (key, since), by_name(|row| self.read_learning(row))))?;
        found.sort_by_key(|learning| {
            Reverse((learning.pinned, learning.times_seen, learning.seen_at))
        });
        Ok(found)
    }

    /// Those whose guards hold, of every project. Only this person lifts a guard, so it stays when
    /// a colleague takes their learning out of use.
    pub fn guarded_learnings(&self) -> Result<Vec<Learning>> {
        let mut found = Vec::new();
        for learning in self.select_learnings("guards NOTNULL", -1, [])? {
            if learning.is_guarded()
                && (learning.is_active() || !self.was_set_aside_by_user(&learning)?)
            {
                found.push(learning);
            }
        }
        Ok(found)
    }

    /// For a learning that is out of use.
    fn was_set_aside_by_user(&self, learning: &Learning) -> Result<bool> {
        let rival = match learning.disputed_by.as_ref().or(learning.replaced_by.as_ref()) {
            Some(id) => self.learning(id)?,
            None => None,
        };
        Ok(self.is_user(&learning.person)
            || learning.retired_here
            || rival.is_some_and(|rival| self.is_user(&rival.person)))
    }

    /// Counts no further than `limit` a key.
    pub fn count_learnings_in_use(&self, scope: &Scope, limit: usize) -> Result<usize> {
        let sql = format!(
            "SELECT count(*) AS count FROM (SELECT 1 FROM learnings WHERE project_key = ? AND active LIMIT {limit})"
        );
        let counts: Vec<u32> =
            scope.and_global().gather(|key| self.rows(&sql, [key], |row| row.get("count")))?;
        Ok(counts.into_iter().sum::<u32>() as usize)
    }

    /// Whether a learning other than a suggestion was saved since then, in any project.
    pub fn have_learnings_changed(&self, since: Timestamp) -> Result<bool> {
        self.exists("SELECT 1 FROM notices WHERE name = 'learnings changed' AND at >= ?", [since])
    }

    /// Whether any is in use.
    pub fn has_global_learnings(&self) -> Result<bool> {
        let sql = "SELECT 1 FROM learning_terms WHERE project_key = ? LIMIT 1";
        self.exists(sql, [ProjectKey::global()])
    }

    /// The newest learnings that have the term, at most `limit` a key.
    pub fn learnings_with(
        &self,
        index: TermIndex,
        scope: &Scope,
        term: &str,
        limit: usize,
    ) -> Result<Vec<LearningNumber>> {
        let sql = format!(
            "SELECT learning FROM {} WHERE project_key = ? AND term = ? \
             ORDER BY learning DESC LIMIT {limit}",
            index.table()
        );
        scope.gather(|key| {
            self.rows(&sql, (key, term), |row| row.get("learning").map(LearningNumber))
        })
    }

    /// Records that a lesson was seen at one place. False if it had been already.
    pub fn sight(&self, hash: &str) -> Result<bool> {
        Ok(self.execute("INSERT OR IGNORE INTO sightings VALUES (?)", [hash])? == 1)
    }

    pub fn was_sighted(&self, hash: &str) -> Result<bool> {
        self.exists("SELECT 1 FROM sightings WHERE hash = ?", [hash])
    }

    /// Records that a session came from an export or a damaged store, and so without its sightings.
    pub fn note_restored(&self, session: &SessionId) -> Result<()> {
        self.sight(&restored(session))?;
        Ok(())
    }

    pub fn is_restored(&self, session: &SessionId) -> Result<bool> {
        self.was_sighted(&restored(session))
    }

    pub(super) fn select_learnings(
        &self,
        condition: &str,
        limit: i64,
        params: impl Params,
    ) -> Result<Vec<Learning>> {
        let sql = format!(
            "SELECT * FROM learnings WHERE {condition} \
             ORDER BY seen_at DESC, number DESC LIMIT {limit}"
        );
        self.rows(&sql, params, by_name(|row| self.read_learning(row)))
    }

    fn read_learning(&self, row: &NamedRow) -> rusqlite::Result<Learning> {
        let stored = learning(row)?;
        Ok(Learning { person: self.person_of(&stored.person, stored.remote), ..stored })
    }
}

fn restored(session: &SessionId) -> String {
    crate::text::fingerprint(format!("restored\n{session}"))
}

pub(super) fn learning(row: &NamedRow) -> rusqlite::Result<Learning> {
    Ok(Learning {
        id: row.get("id")?,
        project: row.get("project")?,
        project_key: row.get("project_key")?,
        content: row.get("content")?,
        context: row.get("context")?,
        kind: row.get("kind")?,
        origin: row.get("origin")?,
        suggested: row.get("suggested")?,
        pinned: row.get("pinned")?,
        times_seen: row.get("times_seen")?,
        session: row.get("session_id")?,
        line: row.get("line")?,
        prerequisites: row.json("prerequisites")?,
        rating: row.get("rating")?,
        replaced_by: row.get("replaced_by")?,
        created_at: row.get("created_at")?,
        seen_at: row.get("seen_at")?,
        updated_at: row.get("updated_at")?,
        person: row.get("person")?,
        remote: row.get("remote")?,
        curated: row.get("curated")?,
        retired_here: row.get("retired_here")?,
        disputed_by: row.get("disputed_by")?,
        guards: row.get::<Option<Json<Guards>>>("guards")?.map(|json| json.0).unwrap_or_default(),
    })
}
