//! A learning as a row of `archival_memory`, or of `orion_personal`. No I/O.

use anyhow::Result;
use serde_json::{Value, json};

use super::schema::LearningKey;
use super::wire::{self, MAX_FETCHED_CHARS, Row};
use crate::config::Config;
use crate::memory::record::LearningRecord;
use crate::model::learning::version::Stamps;
use crate::model::learning::{Kind, Learning, Origin};
use crate::model::project::ProjectKey;
use crate::model::session::SessionId;

const COLUMNS: [&str; 7] =
    ["id", "session_id", "content", "context", "project", "project_key", "created_at"];

/// Stands in `session_id`, which Continuous Claude requires, for a learning that has no session.
const NO_SESSION: &str = "orion-hook";

/// Continuous Claude's `metadata.learning_type` for each kind. The first that fits is taken.
const LEARNING_TYPES: &[(Kind, &str)] = &[
    (Kind::Preference, "USER_PREFERENCE"),
    (Kind::Correction, "USER_PREFERENCE"),
    (Kind::Convention, "CODEBASE_PATTERN"),
    (Kind::Decision, "ARCHITECTURAL_DECISION"),
    (Kind::FailedApproach, "FAILED_APPROACH"),
    (Kind::ErrorFix, "ERROR_FIX"),
    (Kind::ErrorFix, "WORKING_SOLUTION"),
];

/// A row that names no project takes that of its session.
pub fn select(key: LearningKey) -> String {
    format!(
        "SELECT t.orion_change, t.{key} AS id, t.session_id, t.created_at::timestamptz, t.orion,
            left(t.content, {MAX_FETCHED_CHARS}) AS content,
            coalesce(t.context, t.metadata->>'context') AS context,
            t.metadata->>'learning_type' AS learning_type,
            coalesce(t.project_path, s.project) AS project,
            coalesce(t.project_key,
                CASE WHEN coalesce(t.project_path = s.project, true) THEN s.project_key END
            ) AS project_key
         FROM archival_memory t
         LEFT JOIN LATERAL (
            SELECT project, project_key FROM sessions WHERE id = t.session_id::text LIMIT 1
         ) s ON true"
    )
}

pub const SELECT_PERSONAL: &str = "
    SELECT orion_change, id, session_id, created_at, orion, content, context,
        NULL AS learning_type, project_path AS project, project_key
    FROM orion_personal t";

/// Where learnings are saved.
#[derive(Clone, Copy)]
pub enum Table {
    Team(LearningKey),
    /// The statement's second parameter is the person.
    Personal,
}

/// An existing row takes only the parts that have a higher stamp, and none from another person's
/// learning with the same words. Returns the ids that were not
/// saved because they are forgotten there.
pub fn upsert(table: Table) -> String {
    let (name, key_columns, key_values, key, is_forgotten) = match table {
        Table::Team(key) => (
            "archival_memory",
            key.to_string(),
            "id",
            key,
            "orion_forgotten gone WHERE gone.id = new.id::text AND kind = 'learning'",
        ),
        Table::Personal => (
            "orion_personal",
            "person, id".to_owned(),
            "$2, id",
            LearningKey::Id,
            "orion_personal gone WHERE person = $2 AND gone.id = new.id AND gone.content IS NULL",
        ),
    };
    format!(
        "WITH new AS (SELECT * FROM json_to_recordset($1) AS (
            id uuid, session_id text, content text, context text, project text,
            project_key text, metadata jsonb, created_at timestamptz, orion jsonb)),
         saved AS (
            INSERT INTO {name} AS old (
                {key_columns}, session_id, content, context, project_path, project_key, metadata,
                created_at, orion, orion_change)
            SELECT {key_values}, session_id, content, context, project, project_key, metadata,
                created_at, orion, txid_current()
            FROM new WHERE NOT EXISTS (SELECT FROM {is_forgotten})
            ON CONFLICT ({key_columns}) DO UPDATE
            SET orion_change = excluded.orion_change, (session_id, content, context, project_key, orion) = (
                SELECT
                    CASE WHEN newer ? 'session' THEN excluded.session_id ELSE old.session_id END,
               CASE WHEN newer ? 'content' THEN excluded.content ELSE old.content END,
                    CASE WHEN newer ? 'context' THEN excluded.context ELSE old.context END,
                    CASE WHEN newer ? 'project' THEN excluded.project_key ELSE old.project_key END,
                    excluded.orion || coalesce(old.orion, '{{}}') || newer_values || jsonb_build_object(
                        'stamps', coalesce(old.orion->'stamps', '{{}}') || newer,
                        'writer', excluded.orion->'writer',
                        'revision', excluded.orion->'revision',
                        'times_seen', greatest(old.orion->'times_seen', excluded.orion->'times_seen'),
                        'last_seen_at', greatest(old.orion->'last_seen_at', excluded.orion->'last_seen_at'),
                        'updated_at', greatest(old.orion->'updated_at', excluded.orion->'updated_at'))
                FROM (
                    SELECT coalesce(jsonb_object_agg(part, stamp), '{{}}') AS newer,
                        coalesce(jsonb_object_agg(part, excluded.orion->part)
                            FILTER (WHERE excluded.orion ? part), '{{}}') AS newer_values
                    FROM jsonb_each(excluded.orion->'stamps') AS stamps (part, stamp)
                    WHERE stamp > coalesce(old.orion->'stamps'->part, '0')
                 AND (lower(old.orion->>'person') = lower(excluded.orion->>'person')) IS NOT FALSE) edits)
            WHERE old.content IS NOT NULL
            RETURNING {key} AS id)
         SELECT to_json(ARRAY(SELECT id FROM new EXCEPT SELECT id FROM saved))"
    )
}

/// The row that [`upsert`] takes.
pub fn outgoing(record: LearningRecord, writer: &str, revision: i64) -> Result<Value> {
    let mut row = wire::split(record, &COLUMNS, &LearningRecord::HOME_FIELDS)?;
    row["orion"]["writer"] = json!(writer);
    row["orion"]["revision"] = json!(revision);
    let typed = LEARNING_TYPES.iter().find(|(kind, _)| row["orion"]["kind"] == kind.as_str());
    row["metadata"] =
        json!({"type": "session_learning", "learning_type": typed.map(|(_, name)| name)});
    if row["session_id"].is_null() {
        row["session_id"] = json!(NO_SESSION);
    }
    if row["project_key"] == ProjectKey::unknown().0 {
        (row["project"], row["project_key"]) = (Value::Null, Value::Null);
    }
    Ok(row)
}

/// None if the row cannot be one of ours.
pub fn incoming(row: &Row, config: &Config) -> Option<(Learning, Option<Stamps>)> {
    let typed = LEARNING_TYPES.iter().find(|(_, name)| row.text("learning_type") == Some(name));
    let defaults = json!({
        "project": "",
        "project_key": row.text("project").is_none().then(ProjectKey::unknown),
        "kind": typed.map_or(Kind::Convention, |(kind, _)| *kind),
        "origin": Origin::Payload,
        "stamps": {},
    });
    let overrides = json!({
        "session_id": row.text("session_id").filter(|id| *id != NO_SESSION && id.parse::<SessionId>().is_ok()),
        "created_at": row.time("created_at").unwrap_or_default().to_string(),
        "scope": null,
        "retired_here": false,
        "guards": null,
    });
    let (mut learning, stamps) =
        row.record::<LearningRecord>(defaults, overrides)?.open(config).ok()?;
    // A personal one comes from the same person's other computer.
    learning.remote = !learning.is_personal();
    Some((learning, stamps))
}
