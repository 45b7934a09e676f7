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

const COLUMNS: [&str; 13] = [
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
];

/// A time without a zone was written in the server's, and the cast reads it so.
pub fn select() -> String {
    format!(
        "SELECT orion_change, id, project, project_key, computer, branch, outcome,
            left(working_on, {MAX_FETCHED_CHARS}) AS working_on,
            left(summary, {MAX_FETCHED_CHARS}) AS summary,
            coalesce(started_at::timestamptz, created_at::timestamptz) AS started_at,
            last_heartbeat::timestamptz, prompted_at, closed_at, continued_in AS superseded_by, orion
         FROM sessions t"
    )
}

/// Continuous Claude's daemon runs a paid agent for each session in which this column is null.
pub const MARK_EXTRACTED: &str = "
    UPDATE sessions SET memory_extracted_at = now(), orion_change = txid_current()
    WHERE memory_extracted_at IS NULL AND orion IS NOT NULL";

/// A row is replaced by a later revision from its own store, or by a store in which the session went
/// on since, as after a resume there. A prompt voids an older closure.
pub fn upsert(has_extraction_time: bool) -> String {
    let (extracted_column, extracted) =
        if has_extraction_time { (", memory_extracted_at", ", now()") } else { ("", "") };
    // A title may be taken back, but what others wrote is not erased by a gap.
    let is_only_ours =
        "old.orion->'writer' = excluded.orion->'writer' AND NOT old.orion ? 'edited_outside'";
    format!(
        "
    INSERT INTO sessions AS old (
        id, project, project_key, computer, branch, working_on, summary, outcome, started_at,
        last_heartbeat, prompted_at, closed_at, continued_in, orion, created_at, updated_at,
        orion_change{extracted_column})
    SELECT *, started_at, now(), txid_current(){extracted}
    FROM json_to_recordset($1) AS new (
        id text, project text, project_key text, computer text, branch text, working_on text,
        summary text, outcome text, started_at timestamptz, last_heartbeat timestamptz,
        prompted_at timestamptz, closed_at timestamptz, superseded_by text, orion jsonb)
    WHERE NOT EXISTS (SELECT FROM orion_forgotten gone WHERE gone.id = new.id AND kind = 'session')
    ON CONFLICT (id) DO UPDATE SET
        project_key = excluded.project_key, computer = excluded.computer, branch = excluded.branch,
        working_on = CASE WHEN {is_only_ours} THEN excluded.working_on
          ELSE coalesce(excluded.working_on, old.working_on) END,
        summary = CASE WHEN {is_only_ours} THEN excluded.summary
          ELSE coalesce(excluded.summary, old.summary) END,
        outcome = excluded.outcome, last_heartbeat = excluded.last_heartbeat,
        prompted_at = greatest(old.prompted_at, excluded.prompted_at),
        closed_at = CASE WHEN excluded.prompted_at > coalesce(old.prompted_at, '-infinity')
            THEN excluded.closed_at
            ELSE coalesce(old.closed_at, excluded.closed_at) END,
        continued_in = CASE WHEN excluded.prompted_at > coalesce(old.prompted_at, '-infinity')
            OR old.closed_at IS NULL
            THEN excluded.continued_in ELSE old.continued_in END,
        orion = CASE WHEN excluded.prompted_at > coalesce(old.prompted_at, '-infinity')
                OR old.closed_at IS NULL THEN excluded.orion
            ELSE excluded.orion
                || jsonb_build_object('closed_because', old.orion->'closed_because') END,
        updated_at = now(), orion_change = excluded.orion_change
    WHERE CASE WHEN old.orion->'writer' = excluded.orion->'writer'
        THEN old.orion->'revision' < excluded.orion->'revision'
        ELSE (old.orion->'stamp' <= excluded.orion->'stamp') IS NOT FALSE END"
    )
}

/// The one change that is made to a row of somebody else's.
pub const CLOSE: &str = "
    UPDATE sessions old SET closed_at = new.closed_at, continued_in = new.superseded_by,
        orion = old.orion || jsonb_build_object('closed_because', new.orion->'closed_because'),
        orion_change = txid_current()
    FROM json_to_recordset($1) AS new (id text, prompted_at timestamptz, closed_at timestamptz,
        superseded_by text, orion jsonb)
    WHERE old.id = new.id AND old.closed_at IS NULL
        AND (old.prompted_at IS NULL OR old.prompted_at <= new.prompted_at)";

/// The row that [`upsert`] and [`CLOSE`] take.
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
