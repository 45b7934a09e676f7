//! A learning as a row of the shared `archival_memory` table, and how such a row changes our copy.
//! No I/O.

use serde::Deserialize;
use serde_json::{Value, json};

use super::schema::LearningKey;
use super::wire::{MAX_FETCHED_CHARS, lenient, text, time};
use crate::model::learning::prerequisites::Prerequisites;
use crate::model::learning::{Kind, Learning, Origin};
use crate::model::project::ProjectKey;
use crate::model::session::SessionId;
use crate::store::{Edits, OutboxEntry};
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

/// An existing row takes only the parts that were edited, and never an older revision from the same
/// store.
pub fn upsert(key: LearningKey) -> String {
    format!(
        "WITH new AS (SELECT * FROM json_to_recordset($1) AS (
            id uuid, session_id text, content text, context text, project_path text,
            project_key text, metadata jsonb, created_at timestamptz, orion jsonb, edits jsonb,
            reworded boolean))
         INSERT INTO archival_memory AS old (
            {key}, session_id, content, context, project_path, project_key, metadata, created_at,
            orion, orion_change)
         SELECT id, session_id, content, context, project_path, project_key, metadata, created_at,
            orion, txid_current()
         FROM new
         WHERE NOT EXISTS (
            SELECT FROM orion_forgotten gone WHERE gone.id = new.id::text AND kind = 'learning')
         ON CONFLICT ({key}) DO UPDATE
         SET orion_change = excluded.orion_change, (content, context, orion) = (SELECT
            CASE WHEN reworded THEN new.content ELSE old.content END,
            CASE WHEN reworded THEN new.context ELSE old.context END,
            new.orion || coalesce(old.orion, '{{}}') || edits || jsonb_build_object(
                'times_seen', greatest(old.orion->'times_seen', new.orion->'times_seen'),
                'seen_at', greatest(old.orion->'seen_at', new.orion->'seen_at'),
                'updated_at', greatest(old.orion->'updated_at', new.orion->'updated_at'))
            FROM new WHERE new.id = excluded.{key})
         WHERE (old.orion->'writer' = excluded.orion->'writer'
             AND old.orion->'revision' >= excluded.orion->'revision') IS NOT TRUE"
    )
}

/// The record that [`upsert`] takes.
pub fn outgoing(learning: &Learning, writer: &str, entry: &OutboxEntry) -> Value {
    let parts: [(Edits, &[&str]); 3] = [
        (Edits::TEXT, &["kind", "origin", "prerequisites"]),
        (Edits::PIN, &["pinned"]),
        (Edits::STANDING, &["rating", "replaced_by"]),
    ];
    let details = json!({
        "writer": writer,
        "revision": entry.revision,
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
    let edited =
        parts.into_iter().filter(|(part, _)| entry.edits.has(*part)).flat_map(|(_, keys)| keys);
    let edits: Value =
        edited.chain(&["writer", "revision"]).map(|key| (*key, details[key].clone())).collect();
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
        "edits": edits,
        "reworded": entry.edits.has(Edits::TEXT),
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

    /// The learning as it is to be stored, keeping the `edits` that we have not pushed yet.
    pub fn merged(&self, ours: Option<&Learning>, edits: Edits) -> Option<Learning> {
        let mut theirs = self.learning()?;
        if !self.orion.judged {
            theirs.judge_again();
        }
        let Some(ours) = ours else { return Some(theirs) };
        if ours.suggested && theirs.suggested {
            let times_seen = ours.times_seen.max(theirs.times_seen);
            return Some(Learning { times_seen, ..ours.clone() });
        }
        let [text, pin, standing] = [Edits::TEXT, Edits::PIN, Edits::STANDING]
            .map(|part| if edits.has(part) { ours } else { &theirs });
        let home = if ours.project_key == ProjectKey::unknown() { &theirs } else { ours };
        Some(Learning {
            project: home.project.clone(),
            project_key: home.project_key.clone(),
            content: text.content.clone(),
            context: text.context.clone(),
            kind: text.kind,
            origin: text.origin,
            prerequisites: text.prerequisites.clone(),
            suggested: false,
            pinned: pin.pinned,
            rating: standing.rating,
            replaced_by: standing.replaced_by.clone(),
            times_seen: ours.times_seen.max(theirs.times_seen),
            created_at: theirs.created_at,
            seen_at: if self.orion.seen_at.is_some() {
                ours.seen_at.max(theirs.seen_at)
            } else {
                theirs.seen_at
            },
            updated_at: ours.updated_at.max(theirs.updated_at),
            ..ours.clone()
        })
    }

    fn learning(&self) -> Option<Learning> {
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
