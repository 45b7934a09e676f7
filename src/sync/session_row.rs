//! A session as a row of the shared `sessions` table. No I/O.

use anyhow::Result;
use serde_json::{Value, json};

use super::wire::{self, MAX_FETCHED_CHARS, Row};
use crate::config::Config;
use crate::memory::record::SessionRecord;
use crate::model::session::brief::Brief;
use crate::model::session::{Outcome, Session, SessionId, State};
use crate::model::version::Stamp;
use crate::text;

const COLUMNS: [&str; 14] = [
    "id",
    "project",
    "project_key",
    "computer",
    "branch",
    "working_on",
    "summary",
    "outcome",
    "started_at",
    "last_heartbeat",
    "prompted_at",
    "closed_at",
    "superseded_by",
    "reopened_at",
];

/// A time without a zone was written in the server's, and the cast reads it so.
pub fn select() -> String {
    format!(
        "SELECT orion_change, id, project, project_key, computer, branch, outcome,
            left(working_on, {MAX_FETCHED_CHARS}) AS working_on,
            left(summary, {MAX_FETCHED_CHARS}) AS summary,
            coalesce(started_at::timestamptz, created_at::timestamptz) AS started_at,
            last_heartbeat::timestamptz, prompted_at, closed_at, continued_in AS superseded_by,
            reopened_at, orion
         FROM sessions t"
    )
}

/// Continuous Claude's daemon runs a paid agent for each session in which this column is null.
pub const MARK_EXTRACTED: &str = "
    UPDATE sessions SET memory_extracted_at = now(), orion_change = txid_current()
    WHERE memory_extracted_at IS NULL AND orion IS NOT NULL";

/// A row is replaced by a later revision from its own store, or by a store in which the session went
/// on since, as after a resume there.
pub fn upsert(has_extraction_time: bool) -> String {
    let (extracted_column, extracted) =
        if has_extraction_time { (", memory_extracted_at", ", now()") } else { ("", "") };
    // A title may be taken back, but what others wrote is not erased by a gap.
    let is_only_ours =
        "old.orion->'writer' = excluded.orion->'writer' AND NOT old.orion ? 'edited_outside'";
    let closure = merged_closure("excluded", "excluded.orion");
    format!(
        "
    INSERT INTO sessions AS old (
        id, project, project_key, computer, branch, working_on, summary, outcome, started_at,
        last_heartbeat, prompted_at, closed_at, continued_in, reopened_at, orion, created_at,
        updated_at, orion_change{extracted_column})
    SELECT *, started_at, now(), txid_current(){extracted}
    FROM json_to_recordset($1) AS new (
        id text, project text, project_key text, computer text, branch text, working_on text,
        summary text, outcome text, started_at timestamptz, last_heartbeat timestamptz,
        prompted_at timestamptz, closed_at timestamptz, superseded_by text, reopened_at timestamptz,
        orion jsonb)
    WHERE NOT EXISTS (SELECT FROM orion_forgotten gone WHERE gone.id = new.id AND kind = 'session')
    ON CONFLICT (id) DO UPDATE SET
        project_key = excluded.project_key, computer = excluded.computer, branch = excluded.branch,
        working_on = CASE WHEN {is_only_ours} THEN excluded.working_on
          ELSE coalesce(excluded.working_on, old.working_on) END,
        summary = CASE WHEN {is_only_ours} THEN excluded.summary
          ELSE coalesce(excluded.summary, old.summary) END,
        outcome = excluded.outcome, last_heartbeat = excluded.last_heartbeat,
        prompted_at = greatest(old.prompted_at, excluded.prompted_at),
        {closure},
        updated_at = now(), orion_change = excluded.orion_change
    WHERE CASE WHEN old.orion->'writer' = excluded.orion->'writer'
        THEN old.orion->'revision' < excluded.orion->'revision'
        ELSE (old.orion->'stamp' <= excluded.orion->'stamp') IS NOT FALSE END"
    )
}

/// The only changes that are made to a row of somebody else's: its thread is closed or reopened.
pub fn close() -> String {
    format!(
        "
    UPDATE sessions old SET {}, orion_change = txid_current()
    FROM (SELECT *, superseded_by AS continued_in FROM json_to_recordset($1) AS given (
        id text, prompted_at timestamptz, closed_at timestamptz, superseded_by text,
        reopened_at timestamptz, orion jsonb)) new
    WHERE old.id = new.id AND (new.reopened_at > coalesce(old.reopened_at, '-infinity')
        OR (old.closed_at IS NULL AND {}))",
        merged_closure("new", "old.orion"),
        stays_closed("new", "old"),
    )
}

/// Sets the columns of a closure as `Session::merge_closure` does, and `orion` to `details` with it.
fn merged_closure(new: &str, details: &str) -> String {
    let (keeps_old, takes_new) = (stays_closed("old", new), stays_closed(new, "old"));
    let pick = |column: &str| {
        format!("CASE WHEN {keeps_old} THEN old.{column} WHEN {takes_new} THEN {new}.{column} END")
    };
    format!(
        "closed_at = {}, continued_in = {},
        reopened_at = greatest(old.reopened_at, {new}.reopened_at),
        orion = {details} || jsonb_build_object('closed_because', {})",
        pick("closed_at"),
        pick("continued_in"),
        pick("orion->'closed_because'"),
    )
}

fn stays_closed(row: &str, other: &str) -> String {
    format!(
        "({row}.closed_at IS NOT NULL
        AND ({other}.prompted_at IS NULL OR {row}.prompted_at >= {other}.prompted_at)
        AND ({other}.reopened_at IS NULL OR {row}.reopened_at >= {other}.reopened_at
            OR ({row}.orion->>'closed_because' IS NULL AND {row}.closed_at > {other}.reopened_at)))"
    )
}

/// The row that [`upsert`] and [`close`] take.
pub fn outgoing(record: SessionRecord, writer: &str, revision: i64, stamp: Stamp) -> Result<Value> {
    let mut row = wire::split(record, &COLUMNS, &SessionRecord::HOME_FIELDS)?;
    row["orion"]["writer"] = json!(writer);
    row["orion"]["revision"] = json!(revision);
    row["orion"]["stamp"] = json!(stamp);
    Ok(row)
}

/// None if the row cannot be one of ours.
pub fn incoming(row: &Row, config: &Config) -> Option<(Session, Option<Brief>)> {
    let word = row.text("outcome");
    let outcome = word.map(|word| word.parse().unwrap_or(Outcome::Completed));
    let last_heartbeat = row.time("last_heartbeat").or(row.time("started_at")).unwrap_or_default();
    let started_at = row.time("started_at").unwrap_or(last_heartbeat).min(last_heartbeat);
    let time = |column| row.time(column).map(|at| at.to_string());
    // Another program's values are all given outright.
    let defaults = json!({
        "project": "",
        "state": State::Idle,
        "stated": {"working_on": true, "summary": true, "outcome": outcome},
    });
    let mut overrides = json!({
        "remote": true,
        "transcript": null,
        "outcome": outcome,
        "started_at": started_at.to_string(),
        "last_heartbeat": last_heartbeat.to_string(),
        "prompted_at": time("prompted_at"),
        "closed_at": time("closed_at"),
        "reopened_at": time("reopened_at"),
        "superseded_by": row.text("superseded_by").filter(|id| id.parse::<SessionId>().is_ok()),
    });
    if let Some(word) = word {
        overrides["state"] = json!(State::Ended);
        // Only the known outcomes make a thread.
        if word.parse::<Outcome>().is_err() {
            let reason = format!("another program gave its outcome as {}", text::line(word, 40));
            overrides["verdict"] = json!({"outcome": outcome, "reason": reason});
        }
    }
    let (mut session, brief) =
        row.record::<SessionRecord>(defaults, overrides)?.open(config).ok()?;
    if word.is_none() && session.state == State::Ended {
        (session.state, session.stated_outcome) = (State::Idle, None);
    }
    Some((session, brief))
}
