//! A learning as a row of `archival_memory`, or of `orion_personal`, and how such a row changes our
//! copy. No I/O.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};
use strum::VariantArray;

use super::schema::LearningKey;
use super::wire::{MAX_FETCHED_CHARS, lenient, text, time};
use crate::model::learning::prerequisites::Prerequisites;
use crate::model::learning::version::{LearningVersion, Part, Stamps};
use crate::model::learning::{Kind, Learning, Origin};
use crate::model::project::ProjectKey;
use crate::model::session::SessionId;
use crate::model::version::Stamp;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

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

/// An existing row takes only the parts that have a higher stamp. Returns the ids that were not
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
            id uuid, session_id text, content text, context text, project_path text,
            project_key text, metadata jsonb, created_at timestamptz, orion jsonb)),
         saved AS (
            INSERT INTO {name} AS old (
                {key_columns}, session_id, content, context, project_path, project_key, metadata,
                created_at, orion, orion_change)
            SELECT {key_values}, session_id, content, context, project_path, project_key, metadata,
                created_at, orion, txid_current()
            FROM new WHERE NOT EXISTS (SELECT FROM {is_forgotten})
            ON CONFLICT ({key_columns}) DO UPDATE
            SET orion_change = excluded.orion_change, (content, context, project_key, orion) = (
                SELECT
                    CASE WHEN newer ? 'content' THEN excluded.content ELSE old.content END,
                    CASE WHEN newer ? 'context' THEN excluded.context ELSE old.context END,
                    CASE WHEN newer ? 'project' THEN excluded.project_key ELSE old.project_key END,
                    excluded.orion || coalesce(old.orion, '{{}}') || newer_values || jsonb_build_object(
                        'stamps', coalesce(old.orion->'stamps', '{{}}') || newer,
                        'writer', excluded.orion->'writer',
                        'revision', excluded.orion->'revision',
                        'times_seen', greatest(old.orion->'times_seen', excluded.orion->'times_seen'),
                        'seen_at', greatest(old.orion->'seen_at', excluded.orion->'seen_at'),
                        'updated_at', greatest(old.orion->'updated_at', excluded.orion->'updated_at'))
                FROM (
                    SELECT coalesce(jsonb_object_agg(part, stamp), '{{}}') AS newer,
                        coalesce(jsonb_object_agg(part, excluded.orion->part)
                            FILTER (WHERE excluded.orion ? part), '{{}}') AS newer_values
                    FROM jsonb_each(excluded.orion->'stamps') AS stamps (part, stamp)
                    WHERE stamp > coalesce(old.orion->'stamps'->part, '0')) edits)
            WHERE old.content IS NOT NULL
            RETURNING {key} AS id)
         SELECT to_json(ARRAY(SELECT id FROM new EXCEPT SELECT id FROM saved))"
    )
}

/// The record that [`upsert`] takes.
pub fn outgoing(learning: &Learning, writer: &str, revision: i64, stamps: &Stamps) -> Value {
    let details = json!({
        "writer": writer,
        "revision": revision,
        "stamps": stamps,
        "judged": true,
        "kind": learning.kind,
        "origin": learning.origin,
        "prerequisites": learning.prerequisites,
        "pinned": learning.pinned,
        "rating": learning.rating,
        "replaced_by": learning.replaced_by,
        "line": learning.line,
        "times_seen": learning.times_seen,
        "seen_at": learning.seen_at,
        "updated_at": learning.updated_at,
    });
    let learning_type =
        LEARNING_TYPES.iter().find(|(kind, _)| *kind == learning.kind).map(|(_, name)| name);
    let has_project = learning.project_key != ProjectKey::unknown();
    json!({
        "id": learning.id,
        "session_id": learning.session.as_ref().map_or(NO_SESSION, SessionId::as_str),
        "content": learning.content,
        "context": learning.context,
        "project_path": has_project.then_some(&learning.project),
        "project_key": has_project.then_some(&learning.project_key),
        "metadata": {"type": "session_learning", "learning_type": learning_type},
        "created_at": learning.created_at.to_string(),
        "orion": details,
    })
}

#[derive(Deserialize)]
pub struct LearningRow {
    pub orion_change: i64,
    pub id: String,
    #[serde(deserialize_with = "lenient")]
    session_id: Option<String>,
    #[serde(deserialize_with = "text")]
    content: Option<Redacted>,
    #[serde(deserialize_with = "text")]
    context: Option<Redacted>,
    learning_type: Option<String>,
    #[serde(deserialize_with = "lenient")]
    project: Option<String>,
    #[serde(deserialize_with = "lenient")]
    project_key: Option<ProjectKey>,
    #[serde(deserialize_with = "time")]
    created_at: Option<Timestamp>,
    #[serde(deserialize_with = "lenient")]
    orion: LearningDetails,
}

/// The `orion` column, which is empty in the rows of other programs.
#[derive(Default, Deserialize)]
#[serde(default)]
struct LearningDetails {
    #[serde(deserialize_with = "lenient")]
    kind: Option<Kind>,
    #[serde(deserialize_with = "lenient")]
    origin: Option<Origin>,
    #[serde(deserialize_with = "lenient")]
    prerequisites: Prerequisites,
    /// Missing from the rows of a release that put every guess in use.
    judged: bool,
    /// By the names of the parts, of which a later release may have more.
    #[serde(deserialize_with = "lenient")]
    stamps: BTreeMap<String, Stamp>,
    pinned: bool,
    rating: i32,
    replaced_by: Option<String>,
    line: Option<u32>,
    times_seen: u32,
    seen_at: Option<Timestamp>,
    updated_at: Option<Timestamp>,
}

impl LearningRow {
    pub fn project_key(&self) -> ProjectKey {
        match (&self.project_key, &self.project) {
            (Some(key), _) => key.canonical(),
            (None, Some(folder)) => ProjectKey::of_dir(folder),
            (None, None) => ProjectKey::unknown(),
        }
    }

    pub fn session_id(&self) -> Option<SessionId> {
        self.session_id.as_ref().filter(|id| *id != NO_SESSION)?.parse().ok()
    }

    pub fn stamps(&self) -> Stamps {
        let mut stamps = Stamps::new();
        for &part in Part::VARIANTS {
            stamps.extend(self.orion.stamps.get(part.as_str()).map(|stamp| (part, *stamp)));
        }
        stamps
    }

    /// For a row of the personal table.
    pub fn is_tombstone(&self) -> bool {
        self.content.is_none()
    }

    /// The learning as it is to be stored. `version` is that of our copy, and is brought up to date.
    pub fn merged(
        &self,
        ours: Option<&Learning>,
        version: &mut LearningVersion,
    ) -> Option<Learning> {
        let mut theirs = self.learning()?;
        if !self.orion.judged {
            theirs.judge_again();
        }
        let ours = ours.unwrap_or(&theirs);
        let times_seen = ours.times_seen.max(theirs.times_seen);
        if ours.suggested && theirs.suggested {
            return Some(Learning { times_seen, ..ours.clone() });
        }
        let mut merged = version.merge(ours, &theirs, &self.stamps());
        if ours.project_key == ProjectKey::unknown() {
            merged.project = theirs.project.clone();
            merged.project_key = theirs.project_key.clone();
        }
        let seen_at = match self.orion.seen_at {
            Some(_) => ours.seen_at.max(theirs.seen_at),
            None => theirs.seen_at,
        };
        Some(Learning {
            suggested: false,
            times_seen,
            created_at: theirs.created_at,
            seen_at,
            updated_at: ours.updated_at.max(theirs.updated_at),
            ..merged
        })
    }

    pub fn learning(&self) -> Option<Learning> {
        let details = &self.orion;
        let created_at = self.created_at.unwrap_or_default();
        let typed =
            LEARNING_TYPES.iter().find(|(_, name)| self.learning_type.as_deref() == Some(name));
        Some(Learning {
            id: self.id.parse().ok()?,
            project: self.project.clone().unwrap_or_default(),
            project_key: self.project_key(),
            content: self.content.clone()?,
            context: self.context.clone(),
            kind: details.kind.or(typed.map(|(kind, _)| *kind)).unwrap_or(Kind::Convention),
            origin: details.origin.unwrap_or(Origin::Payload),
            suggested: false,
            pinned: details.pinned,
            times_seen: details.times_seen.max(1),
            session: self.session_id(),
            line: details.line,
            prerequisites: details.prerequisites.clone(),
            rating: details.rating,
            replaced_by: details.replaced_by.as_ref().and_then(|id| id.parse().ok()),
            created_at,
            seen_at: details.seen_at.unwrap_or(created_at),
            updated_at: details.updated_at.unwrap_or(created_at),
        })
    }
}
