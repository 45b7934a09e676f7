//! Fetches the rows that changed in the database, and merges them into the store.

use anyhow::Result;
use serde::Deserialize;
use tokio_postgres::types::Type;

use super::connection::Connection;
use super::cursor::{Cursor, Position, Snapshot};
use super::learning_row::{self, LearningRow};
use super::schema::{self, LearningKey};
use super::session_row::{self, OurCopy, SessionRow};
use super::wire::lenient;
use crate::host;
use crate::model::project::{Project, ProjectKey};
use crate::model::session::SessionId;
use crate::store::{Edits, Item, Remote, Store};
use crate::time::Timestamp;

/// Rows a table. It bounds the time that a hook spends, and that the store stays locked.
const PAGE: usize = 100;
/// Rows a table, several times what a briefing shows.
const FOR_HOOK: usize = 40;

#[derive(Deserialize)]
struct Tombstone {
    orion_change: i64,
    id: String,
    #[serde(deserialize_with = "lenient")]
    kind: Option<Item>,
}

#[derive(Default, Deserialize)]
pub struct Rows {
    sessions: Vec<SessionRow>,
    learnings: Vec<LearningRow>,
    forgotten: Vec<Tombstone>,
}

#[derive(Deserialize)]
struct Answer {
    version: usize,
    instance: String,
    snapshot: Snapshot,
    #[serde(flatten)]
    rows: Rows,
}

/// One statement, so that all of it is one snapshot. `pick` says which rows of a table to take,
/// given the table's number and its key.
fn select(key: LearningKey, pick: impl Fn(usize, &str) -> String) -> String {
    let all = |rows: String| format!("to_json(ARRAY(SELECT r FROM ({rows}) r))");
    format!(
        "SELECT json_build_object('version', version, 'snapshot', txid_current_snapshot()::text, \
         'instance', concat_ws(':', instance, 'sessions'::regclass::oid, 'archival_memory'::regclass::oid), \
         'sessions', {}, 'learnings', {}, 'forgotten', {}) FROM orion_schema",
        all(format!("{} {}", session_row::select(), pick(0, "t.id"))),
        all(format!("{} {}", learning_row::select(key), pick(1, &format!("t.{key}")))),
        all(format!("SELECT orion_change, id, kind FROM orion_forgotten t {}", pick(2, "t.id"))),
    )
}

pub enum Page {
    Rows {
        rows: Rows,
        next: Box<Cursor>,
        more: bool,
    },
    /// The database was made anew or restored, so the cursor means nothing there.
    Replaced,
    /// Its tables need migrating.
    Outdated,
}

pub fn page(connection: &Connection, cursor: &Cursor) -> Result<Page> {
    let key = cursor.learning_key;
    let sql = select(key, |table, id| {
        let (change, after, cast) =
            (2 * table + 1, 2 * table + 2, if table == 1 { "::uuid" } else { "" });
        format!(
            "WHERE (t.orion_change, {id}) > (${change}, ${after}{cast}) ORDER BY t.orion_change, {id} LIMIT {PAGE}"
        )
    });
    let parameters: Vec<_> = [&cursor.sessions, &cursor.learnings, &cursor.forgotten]
        .into_iter()
        .flat_map(|position| [(&position.change as _, Type::INT8), (&position.id as _, Type::TEXT)])
        .collect();
    let Answer { version, instance, snapshot, mut rows } = connection.ask(&sql, &parameters)?;
    schema::check_version(version)?;
    if version < schema::VERSION {
        return Ok(Page::Outdated);
    }
    if cursor.instance.as_ref().is_some_and(|known| *known != instance)
        || cursor.newest_change() >= snapshot.horizon
    {
        return Ok(Page::Replaced);
    }
    let last = |row: Option<(i64, &String)>, old: &Position| {
        row.map_or(old.clone(), |(change, id)| Position { change, id: id.clone() })
    };
    let mut next = Cursor {
        instance: Some(instance),
        sessions: last(
            rows.sessions.last().map(|row| (row.orion_change, &row.id)),
            &cursor.sessions,
        ),
        learnings: last(
            rows.learnings.last().map(|row| (row.orion_change, &row.id)),
            &cursor.learnings,
        ),
        forgotten: last(
            rows.forgotten.last().map(|row| (row.orion_change, &row.id)),
            &cursor.forgotten,
        ),
        ..cursor.clone()
    };
    if next.newest_change() >= snapshot.horizon {
        restamp(connection, snapshot.horizon)?;
        return Ok(Page::Rows {
            rows: Rows::default(),
            next: Box::new(cursor.clone()),
            more: true,
        });
    }
    next.note_unfinished(&snapshot);
    let more = [rows.sessions.len(), rows.learnings.len(), rows.forgotten.len()].contains(&PAGE);
    let late = cursor.late_commits(&snapshot);
    if !late.is_empty() {
        let sql = select(key, |_, _| "WHERE t.orion_change = ANY($1)".into());
        let late = connection.ask::<Answer>(&sql, &[(&late, Type::INT8_ARRAY)])?.rows;
        rows.sessions.extend(late.sessions);
        rows.learnings.extend(late.learnings);
        rows.forgotten.extend(late.forgotten);
    }
    Ok(Page::Rows { rows, next: Box::new(next), more })
}

/// Rows restored from another server carry its transaction ids, which may lie in this one's future.
fn restamp(connection: &Connection, horizon: i64) -> Result<()> {
    ["sessions", "archival_memory", "orion_forgotten"].iter().try_for_each(|table| {
        let sql =
            format!("UPDATE {table} SET orion_change = txid_current() WHERE orion_change >= $1");
        connection.execute(&sql, &[(&horizon, Type::INT8)])
    })
}

/// What one hook needs, out of turn, from a database with too much news to pull at once.
pub fn for_hook(
    connection: &Connection,
    key: LearningKey,
    session: Option<&SessionId>,
    project: &Project,
) -> Result<Rows> {
    let sql = select(key, |table, _| match table {
        0 => format!(
            "WHERE id = $1 OR project_key = ANY($2) OR 'dir:' || project = ANY($2) ORDER BY id = $1 DESC, \
             (working_on <> '' AND closed_at IS NULL AND coalesce(outcome, orion->>'verdict', '') <> 'completed') IS TRUE DESC, \
             t.last_heartbeat DESC NULLS LAST LIMIT {FOR_HOOK}"
        ),
        1 => format!(
            "WHERE coalesce(t.project_key, s.project_key) = ANY($2) OR 'dir:' || coalesce(project_path, s.project) = ANY($2) \
             ORDER BY t.orion @> '{{\"pinned\": true}}' IS TRUE DESC, t.created_at DESC NULLS LAST LIMIT {FOR_HOOK}"
        ),
        _ => format!("ORDER BY orion_change DESC LIMIT {FOR_HOOK}"),
    });
    let keys: Vec<String> = project.keys().into_iter().map(|key| key.0).collect();
    let session = session.map(SessionId::as_str);
    Ok(connection.ask::<Answer>(&sql, &[(&session, Type::TEXT), (&keys, Type::TEXT_ARRAY)])?.rows)
}

impl Rows {
    pub fn is_empty(&self) -> bool {
        self.sessions.is_empty() && self.learnings.is_empty() && self.forgotten.is_empty()
    }

    /// Returns how many items that changed. `running` is the session whose hook this is.
    pub fn merge_into(
        &self,
        store: &Store,
        link: &Remote,
        running: Option<&SessionId>,
    ) -> Result<usize> {
        let mut changed = 0;
        for row in &self.forgotten {
            changed += usize::from(merge_tombstone(store, link, row)?);
        }
        for row in &self.sessions {
            changed += usize::from(merge_session(store, link, row, running)?);
        }
        if changed > 0 {
            rehome_learnings(store, link)?;
        }
        for row in &self.learnings {
            changed += usize::from(merge_learning(store, link, row)?);
        }
        Ok(changed)
    }
}

fn merge_tombstone(store: &Store, link: &Remote, row: &Tombstone) -> Result<bool> {
    let (kind, project) = match (row.kind, row.id.parse(), row.id.parse()) {
        (Some(kind @ Item::Session), Ok(id), _) => {
            (kind, store.session(&id)?.map(|found| found.project_key))
        }
        (Some(kind @ Item::Learning), _, Ok(id)) => {
            (kind, store.learning(&id)?.map(|found| found.project_key))
        }
        _ => return Ok(false),
    };
    if !store.is_forgotten(kind, &row.id)? {
        // This owes the tombstone back, which also deletes a copy that we pushed at the same moment.
        store.forget(
            kind,
            &row.id,
            project.as_ref().unwrap_or(&ProjectKey::unknown()),
            Timestamp::now(),
        )?;
    }
    if project.is_some() {
        store.set_needs_scrub(link, true)?;
    }
    Ok(project.is_some())
}

fn merge_session(
    store: &Store,
    link: &Remote,
    row: &SessionRow,
    running: Option<&SessionId>,
) -> Result<bool> {
    let Ok(id) = row.id.parse() else { return Ok(false) };
    let stored = store.session(&id)?;
    if stored.is_none() && store.is_forgotten(Item::Session, &row.id)? {
        return store.owe_tombstone(link, Item::Session, &row.id).map(|()| false);
    }
    let is_owed = store.owed(link, Item::Session, &row.id)?.is_some();
    let copy = stored.clone().map(|session| OurCopy {
        is_owed,
        is_running: running == Some(&id) || host::is_alive(&session),
        session,
    });
    match row.merged(copy, &link.writer) {
        Some(merged) if stored.as_ref() != Some(&merged) => {
            store.keep_pulled_session(link, &merged).map(|()| true)
        }
        _ => store.note_held(link, Item::Session, &row.id).map(|()| false),
    }
}

fn merge_learning(store: &Store, link: &Remote, row: &LearningRow) -> Result<bool> {
    let Ok(id) = row.id.parse() else { return Ok(false) };
    let stored = store.learning(&id)?;
    let source_is_forgotten =
        || row.session_id().map_or(Ok(false), |id| store.is_forgotten(Item::Session, id.as_str()));
    if stored.is_none() && (store.is_forgotten(Item::Learning, &row.id)? || source_is_forgotten()?)
    {
        store.forget(Item::Learning, &row.id, &ProjectKey::unknown(), Timestamp::now())?;
        return store.owe_tombstone(link, Item::Learning, &row.id).map(|()| false);
    }
    let edits = store.owed(link, Item::Learning, &row.id)?.map_or(Edits::NONE, |owed| owed.edits);
    match row.merged(stored.as_ref(), edits) {
        Some(merged) if stored.as_ref() != Some(&merged) => {
            store.keep_pulled_learning(link, &merged).map(|()| true)
        }
        _ => store.note_held(link, Item::Learning, &row.id).map(|()| false),
    }
}

fn rehome_learnings(store: &Store, link: &Remote) -> Result<()> {
    for mut learning in store.learnings_to_rehome(&ProjectKey::unknown())? {
        if let Some(session) =
            learning.session.as_ref().map(|id| store.session(id)).transpose()?.flatten()
        {
            (learning.project, learning.project_key) = (session.project, session.project_key);
            store.keep_pulled_learning(link, &learning)?;
        }
    }
    Ok(())
}
