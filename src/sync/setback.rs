//! Notices that a database has gone back to an earlier state, and so has lost rows.
//!
//! A dump, or a table that was emptied, shows in the catalogue. A disk snapshot, or a copy of the
//! database, does not. So each store leaves a mark, a transaction later than all that it has pushed
//! or pulled, and looks for it at each pull. A database that has the mark has all of those too.
//! A store without a mark trusts the database only until that is restarted or swapped.

use anyhow::{Result, ensure};
use serde::Deserialize;
use tokio_postgres::types::Type;

use super::connection::{Connection, server_error};
use super::cursor::PullCursor;
use crate::store::Remote;

/// An expression that gives [`ServerState`] in a query on `orion_schema`.
pub const STATE: &str = "json_build_object(
    'instance', concat_ws(':', instance, 'sessions'::regclass::oid, 'archival_memory'::regclass::oid),
    'files', concat_ws(':', pg_relation_filenode('sessions'), pg_relation_filenode('archival_memory')),
    'started', concat_ws(':', extract(epoch FROM pg_postmaster_start_time()),
        (SELECT oid FROM pg_database WHERE datname = current_database())),
    'is_empty', NOT EXISTS (SELECT FROM sessions) AND NOT EXISTS (SELECT FROM archival_memory)
        AND NOT EXISTS (SELECT FROM orion_forgotten),
    'is_standby', pg_is_in_recovery())";

#[derive(Deserialize)]
pub struct ServerState {
    pub instance: String,
    /// Changes with a `TRUNCATE`.
    pub files: String,
    /// Changes with a restart, and when another database takes this one's name.
    pub started: String,
    pub is_empty: bool,
    pub is_standby: bool,
}

/// A standby does not say which transactions still run, so a slow one's rows would be missed.
pub fn refuse_standby(is_standby: bool) -> Result<()> {
    ensure!(
        !is_standby,
        "the server is a standby; name the primary, or list both and add \
         target_session_attrs=primary"
    );
    Ok(())
}

/// Whether the database may lack something that we have pushed or pulled. `horizon` is its next
/// transaction.
pub fn has_gone_back(
    connection: &Connection,
    remote: &Remote,
    cursor: &PullCursor,
    state: &ServerState,
    horizon: i64,
) -> Result<bool> {
    if has_changed(&cursor.instance, &state.instance)
        || has_changed(&cursor.files, &state.files)
        || cursor.newest_change() >= horizon
    {
        return Ok(true);
    }
    if state.is_empty && cursor.has_had_rows {
        // Only the first computer to come finds it empty.
        announce(connection)?;
        return Ok(true);
    }
    let has_mark = has_mark(connection, remote)?;
    let is_covered =
        is_marked(remote.mark, cursor) && (remote.mark.is_none() || has_mark.is_some());
    Ok(has_mark == Some(false)
        || (has_changed(&cursor.server_started, &state.started) && !is_covered))
}

fn has_changed(known: &Option<String>, found: &str) -> bool {
    known.as_ref().is_some_and(|known| known != found)
}

/// Whether our mark covers all that we have pushed and pulled.
pub fn is_marked(mark: Option<i64>, cursor: &PullCursor) -> bool {
    match mark {
        Some(mark) => mark > cursor.newest_change().max(0),
        None => cursor.newest_change() < 0,
    }
}

/// None if we have no mark, or this role cannot look.
fn has_mark(connection: &Connection, remote: &Remote) -> Result<Option<bool>> {
    let Some(mark) = remote.mark.filter(|mark| *mark > 0) else { return Ok(None) };
    let sql = "SELECT to_json(coalesce(max(orion_change), 0)) FROM orion_marks WHERE writer = $1";
    let found = unless_refused(connection.ask::<i64>(sql, &[(&remote.writer, Type::TEXT)]))?;
    Ok(found.map(|found| found >= mark))
}

/// Returns the mark's transaction; none where this role cannot leave one. A mark that is lost costs
/// only a needless exchange, so it does not wait for the disk. The lock keeps a store's marks in
/// the order of their transactions.
pub fn leave_mark(connection: &Connection, remote: &Remote) -> Result<Option<i64>> {
    let sql = "INSERT INTO orion_marks AS old
        SELECT $1, txid_current() FROM set_config('synchronous_commit', 'off', true),
            pg_advisory_xact_lock(hashtext($1))
        ON CONFLICT (writer) DO UPDATE
        SET orion_change = excluded.orion_change
        RETURNING to_json(orion_change)";
    unless_refused(connection.ask(sql, &[(&remote.writer, Type::TEXT)]))
}

/// Has every other computer send all that it has, as far as this role may.
fn announce(connection: &Connection) -> Result<()> {
    let sql = "UPDATE orion_schema SET instance = gen_random_uuid()";
    unless_refused(connection.execute(sql, &[])).map(drop)
}

/// None if the server said no, as it does to a role that lacks the right.
pub fn unless_refused<T>(answer: Result<T>) -> Result<Option<T>> {
    match answer {
        Ok(answer) => Ok(Some(answer)),
        Err(error) if server_error(&error).is_some() => {
            tracing::debug!("{error:#}");
            Ok(None)
        }
        Err(error) => Err(error),
    }
}
