//! Fetches the rows that changed in the database.

use anyhow::Result;
use serde::Deserialize;
use tokio_postgres::types::Type;

use super::connection::Connection;
use super::cursor::{Position, PullCursor, TransactionSnapshot};
use super::schema::{self, LearningKey};
use super::setback::{self, ServerState};
use super::wire::Row;
use super::{learning_row, session_row};
use crate::model::project::Project;
use crate::model::session::SessionId;
use crate::model::version::ServerClock;
use crate::store::Remote;
use crate::time::Timestamp;

/// Rows a table. It bounds the time that a hook spends, and that the store stays locked.
const PAGE: usize = 100;
/// Rows a table, several times what a briefing shows.
const FOR_HOOK: usize = 40;

#[derive(Default, Deserialize)]
pub struct Rows {
    pub sessions: Vec<Row>,
    pub learnings: Vec<Row>,
    pub forgotten: Vec<Row>,
    pub personal: Vec<Row>,
}

#[derive(Deserialize)]
struct PullResponse {
    version: usize,
    state: ServerState,
    now: Timestamp,
    has_extraction_time: bool,
    snapshot: TransactionSnapshot,
    #[serde(flatten)]
    rows: Rows,
}

/// Which rows of each table are wanted, as the clauses that follow `FROM`.
struct Clauses<'a> {
    sessions: &'a str,
    learnings: &'a str,
    forgotten: &'a str,
    /// None leaves that table unread.
    personal: Option<&'a str>,
}

/// One statement, so that all of it is one snapshot.
fn select(key: LearningKey, clauses: Clauses) -> String {
    let Clauses { sessions, learnings, forgotten, personal } = clauses;
    let session_rows = session_row::select();
    let learning_rows = learning_row::select(key);
    let personal = match personal {
        Some(clauses) => {
            let rows = learning_row::SELECT_PERSONAL;
            format!("to_json(ARRAY(SELECT r FROM ({rows} {clauses}) r))")
        }
        None => "'[]'::json".into(),
    };
    let state = setback::STATE;
    format!(
        "SELECT json_build_object(
            'version', version,
            'snapshot', txid_current_snapshot()::text,
            'state', {state},
            'now', (extract(epoch FROM statement_timestamp()) * 1000)::bigint,
            'has_extraction_time', to_jsonb(json_populate_record(NULL::sessions, '{{}}'))
                ? 'memory_extracted_at',
            'sessions', to_json(ARRAY(SELECT r FROM ({session_rows} {sessions}) r)),
            'learnings', to_json(ARRAY(SELECT r FROM ({learning_rows} {learnings}) r)),
            'forgotten', to_json(ARRAY(
                SELECT r FROM (SELECT orion_change, id, kind, orion FROM orion_forgotten t {forgotten}) r)),
            'personal', {personal}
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
        clock: ServerClock,
    },
    /// The database was made anew or restored, so the cursor means nothing there.
    Replaced,
    /// Its tables need migrating.
    Outdated,
}

fn ask_for_page(connection: &Connection, cursor: &PullCursor) -> Result<PullResponse> {
    let key = cursor.learning_key;
    let of_person = page_after("id", "$7, $8::uuid").replace("WHERE", "WHERE person = $9 AND");
    let clauses = Clauses {
        sessions: &page_after("id", "$1, $2"),
        learnings: &page_after(&key.to_string(), "$3, $4::uuid"),
        forgotten: &page_after("id", "$5, $6"),
        personal: cursor.personal.as_ref().map(|_| of_person.as_str()),
    };
    let mut positions = vec![&cursor.sessions, &cursor.learnings, &cursor.forgotten];
    positions.extend(cursor.personal.as_ref().map(|personal| &personal.position));
    let mut parameters = Vec::new();
    for position in positions {
        parameters.push((&position.change as _, Type::INT8));
        parameters.push((&position.id as _, Type::TEXT));
    }
    if let Some(personal) = &cursor.personal {
        parameters.push((&personal.person as _, Type::TEXT));
    }
    connection.ask(&select(key, clauses), &parameters)
}

pub fn page(connection: &Connection, remote: &Remote, cursor: &PullCursor) -> Result<PullPage> {
    let sent_at = Timestamp::now();
    let PullResponse { version, state, now, has_extraction_time, snapshot, mut rows } =
        ask_for_page(connection, cursor)?;
    let clock = ServerClock::measure(sent_at, now);
    setback::refuse_standby(state.is_standby)?;
    schema::check_version(version)?;
    if version < schema::VERSION {
        return Ok(PullPage::Outdated);
    }
    if setback::has_gone_back(connection, remote, cursor, &state, snapshot.horizon)? {
        return Ok(PullPage::Replaced);
    }
    let mut next = PullCursor {
        instance: Some(state.instance),
        files: Some(state.files),
        server_started: Some(state.started),
        has_had_rows: !state.is_empty,
        has_extraction_time,
        ..cursor.clone()
    };
    if let (Some(personal), Some(row)) = (&mut next.personal, rows.personal.last()) {
        personal.position = Position { change: row.orion_change, id: row.id.clone() };
    }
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
        restamp(connection, cursor, snapshot.horizon)?;
        let next = Box::new(cursor.clone());
        return Ok(PullPage::Rows { rows: Rows::default(), next, more: true, clock });
    }
    next.note_unfinished(&snapshot);
    let lengths =
        [rows.sessions.len(), rows.learnings.len(), rows.forgotten.len(), rows.personal.len()];
    let late = cursor.late_commits(&snapshot);
    if !late.is_empty() {
        let late = written_by(connection, cursor, &late)?;
        rows.sessions.extend(late.sessions);
        rows.learnings.extend(late.learnings);
        rows.forgotten.extend(late.forgotten);
        rows.personal.extend(late.personal);
    }
    Ok(PullPage::Rows { rows, next: Box::new(next), more: lengths.contains(&PAGE), clock })
}

fn written_by(connection: &Connection, cursor: &PullCursor, transactions: &[i64]) -> Result<Rows> {
    let theirs = "WHERE t.orion_change = ANY($1)";
    let person = cursor.person();
    let personal = person.map(|_| "WHERE t.orion_change = ANY($1) AND person = $2");
    let clauses = Clauses { sessions: theirs, learnings: theirs, forgotten: theirs, personal };
    let sql = select(cursor.learning_key, clauses);
    let parameters = [(&transactions as _, Type::INT8_ARRAY), (&person as _, Type::TEXT)];
    Ok(connection.ask::<PullResponse>(&sql, &parameters)?.rows)
}

/// Rows restored from another server carry its transaction ids, which may lie in this one's future.
fn restamp(connection: &Connection, cursor: &PullCursor, horizon: i64) -> Result<()> {
    let mut tables = vec!["sessions", "archival_memory", "orion_forgotten"];
    tables.extend(cursor.person().map(|_| "orion_personal"));
    for table in tables {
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
                AND coalesce(outcome, orion->'stated'->>'outcome', orion->'verdict'->>'outcome', '')
             <> 'completed') IS TRUE DESC,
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
    let clauses = Clauses {
        sessions: &sessions,
        learnings: &learnings,
        forgotten: &forgotten,
        personal: None,
    };
    let sql = select(key, clauses);
    let keys: Vec<String> = project.keys().into_iter().map(|key| key.0).collect();
    let session = session.map(SessionId::as_str);
    Ok(connection
        .ask::<PullResponse>(&sql, &[(&session, Type::TEXT), (&keys, Type::TEXT_ARRAY)])?
        .rows)
}
