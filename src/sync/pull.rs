//! Fetches the rows that changed in the database.

use anyhow::Result;
use serde::Deserialize;
use tokio_postgres::types::Type;

use super::connection::Connection;
use super::cursor::{Position, PullCursor, TransactionSnapshot};
use super::learning_row::{self, LearningRow};
use super::schema::{self, LearningKey};
use super::session_row::{self, SessionRow};
use super::wire::lenient;
use crate::model::project::Project;
use crate::model::session::SessionId;
use crate::store::Item;

/// Rows a table. It bounds the time that a hook spends, and that the store stays locked.
const PAGE: usize = 100;
/// Rows a table, several times what a briefing shows.
const FOR_HOOK: usize = 40;

#[derive(Deserialize)]
pub struct TombstoneRow {
    orion_change: i64,
    pub id: String,
    #[serde(deserialize_with = "lenient")]
    pub kind: Option<Item>,
}

#[derive(Default, Deserialize)]
pub struct Rows {
    pub sessions: Vec<SessionRow>,
    pub learnings: Vec<LearningRow>,
    pub forgotten: Vec<TombstoneRow>,
}

#[derive(Deserialize)]
struct PullResponse {
    version: usize,
    instance: String,
    snapshot: TransactionSnapshot,
    #[serde(flatten)]
    rows: Rows,
}

/// One statement, so that all of it is one snapshot. The clauses say which rows of each table.
fn select(key: LearningKey, sessions: &str, learnings: &str, forgotten: &str) -> String {
    let session_rows = session_row::select();
    let learning_rows = learning_row::select(key);
    format!(
        "SELECT json_build_object(
            'version', version,
            'snapshot', txid_current_snapshot()::text,
            'instance', concat_ws(':',
                instance, 'sessions'::regclass::oid, 'archival_memory'::regclass::oid),
            'sessions', to_json(ARRAY(SELECT r FROM ({session_rows} {sessions}) r)),
            'learnings', to_json(ARRAY(SELECT r FROM ({learning_rows} {learnings}) r)),
            'forgotten', to_json(ARRAY(
                SELECT r FROM (SELECT orion_change, id, kind FROM orion_forgotten t {forgotten}) r))
        ) FROM orion_schema"
    )
}

/// The clauses for one page of a table, after the position that two parameters give.
fn page_after(id_column: &str, position: &str) -> String {
    let order = format!("t.orion_change, t.{id_column}");
    format!("WHERE ({order}) > ({position}) ORDER BY {order} LIMIT {PAGE}")
}

pub enum PullPage {
    Rows {
        rows: Rows,
        next: Box<PullCursor>,
        more: bool,
    },
    /// The database was made anew or restored, so the cursor means nothing there.
    Replaced,
    /// Its tables need migrating.
    Outdated,
}

pub fn page(connection: &Connection, cursor: &PullCursor) -> Result<PullPage> {
    let key = cursor.learning_key;
    let sql = select(
        key,
        &page_after("id", "$1, $2"),
        &page_after(&key.to_string(), "$3, $4::uuid"),
        &page_after("id", "$5, $6"),
    );
    let parameters: Vec<_> = [&cursor.sessions, &cursor.learnings, &cursor.forgotten]
        .into_iter()
        .flat_map(|position| [(&position.change as _, Type::INT8), (&position.id as _, Type::TEXT)])
        .collect();
    let PullResponse { version, instance, snapshot, mut rows } =
        connection.ask(&sql, &parameters)?;
    schema::check_version(version)?;
    if version < schema::VERSION {
        return Ok(PullPage::Outdated);
    }
    if cursor.instance.as_ref().is_some_and(|known| *known != instance)
        || cursor.newest_change() >= snapshot.horizon
    {
        return Ok(PullPage::Replaced);
    }
    let mut next = PullCursor { instance: Some(instance), ..cursor.clone() };
    if let Some(row) = rows.sessions.last() {
        next.sessions = Position { change: row.orion_change, id: row.id.clone() };
    }
    if let Some(row) = rows.learnings.last() {
        next.learnings = Position { change: row.orion_change, id: row.id.clone() };
    }
    if let Some(row) = rows.forgotten.last() {
        next.forgotten = Position { change: row.orion_change, id: row.id.clone() };
    }
    if next.newest_change() >= snapshot.horizon {
        restamp(connection, snapshot.horizon)?;
        return Ok(PullPage::Rows {
            rows: Rows::default(),
            next: Box::new(cursor.clone()),
            more: true,
        });
    }
    next.note_unfinished(&snapshot);
    let more = [rows.sessions.len(), rows.learnings.len(), rows.forgotten.len()].contains(&PAGE);
    let late = cursor.late_commits(&snapshot);
    if !late.is_empty() {
        let of_late = "WHERE t.orion_change = ANY($1)";
        let sql = select(key, of_late, of_late, of_late);
        let late = connection.ask::<PullResponse>(&sql, &[(&late, Type::INT8_ARRAY)])?.rows;
        rows.sessions.extend(late.sessions);
        rows.learnings.extend(late.learnings);
        rows.forgotten.extend(late.forgotten);
    }
    Ok(PullPage::Rows { rows, next: Box::new(next), more })
}

/// Rows restored from another server carry its transaction ids, which may lie in this one's future.
fn restamp(connection: &Connection, horizon: i64) -> Result<()> {
    for table in ["sessions", "archival_memory", "orion_forgotten"] {
        let sql =
            format!("UPDATE {table} SET orion_change = txid_current() WHERE orion_change >= $1");
        connection.execute(&sql, &[(&horizon, Type::INT8)])?;
    }
    Ok(())
}

/// What one hook needs, out of turn, from a database with too much news to pull at once.
pub fn for_hook(
    connection: &Connection,
    key: LearningKey,
    session: Option<&SessionId>,
    project: &Project,
) -> Result<Rows> {
    let sessions = format!(
        "WHERE id = $1 OR coalesce(project_key, 'dir:' || project) = ANY($2)
         ORDER BY id = $1 DESC,
            (working_on <> '' AND closed_at IS NULL
                AND coalesce(outcome, orion->>'verdict', '') <> 'completed') IS TRUE DESC,
            t.last_heartbeat DESC NULLS LAST
         LIMIT {FOR_HOOK}"
    );
    let learnings = format!(
        "WHERE coalesce(t.project_key, s.project_key) = ANY($2)
            OR 'dir:' || coalesce(project_path, s.project) = ANY($2)
         ORDER BY t.orion @> '{{\"pinned\": true}}' IS TRUE DESC, t.created_at DESC NULLS LAST
         LIMIT {FOR_HOOK}"
    );
    let forgotten = format!("ORDER BY orion_change DESC LIMIT {FOR_HOOK}");
    let sql = select(key, &sessions, &learnings, &forgotten);
    let keys: Vec<String> = project.keys().into_iter().map(|key| key.0).collect();
    let session = session.map(SessionId::as_str);
    Ok(connection
        .ask::<PullResponse>(&sql, &[(&session, Type::TEXT), (&keys, Type::TEXT_ARRAY)])?
        .rows)
}
