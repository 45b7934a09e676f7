//! A session as a row of the shared `sessions` table, and how such a row changes our copy. No I/O.

use serde::Deserialize;
use serde_json::{Value, json};

use super::wire::{MAX_FETCHED_CHARS, lenient, text, time};
use crate::model::project::ProjectKey;
use crate::model::session::brief::Brief;
use crate::model::session::verdict::Verdict;
use crate::model::session::{Closure, Field, HostName, Local, Outcome, Session, State};
use crate::model::version::Stamp;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

/// A time without a zone was written in the server's, and the cast reads it so.
pub fn select() -> String {
    format!(
        "SELECT orion_change, id, project, project_key, computer, branch, outcome,
            left(working_on, {MAX_FETCHED_CHARS}) AS working_on,
            left(summary, {MAX_FETCHED_CHARS}) AS summary,
            coalesce(started_at::timestamptz, created_at::timestamptz) AS started_at,
            last_heartbeat::timestamptz, prompted_at, closed_at, continued_in, orion
         FROM sessions t"
    )
}

/// Continuous Claude's daemon runs a paid agent for each session in which this column is null.
pub const MARK_EXTRACTED: &str = "
    UPDATE sessions SET memory_extracted_at = now(), orion_change = txid_current()
    WHERE memory_extracted_at IS NULL AND orion IS NOT NULL";

/// A row is replaced by a later revision from its own store, or by a store in which the session went
/// on since, as after a resume there. Release 0.1.0 sets no stamp, so against its rows the heartbeat
/// decides. A prompt voids an older closure.
pub fn upsert(has_extraction_time: bool) -> String {
    let (extracted_column, extracted) =
        if has_extraction_time { (", memory_extracted_at", ", now()") } else { ("", "") };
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
        prompted_at timestamptz, closed_at timestamptz, continued_in text, orion jsonb)
    WHERE NOT EXISTS (SELECT FROM orion_forgotten gone WHERE gone.id = new.id AND kind = 'session')
    ON CONFLICT (id) DO UPDATE SET
        project_key = excluded.project_key, computer = excluded.computer, branch = excluded.branch,
        working_on = coalesce(excluded.working_on, old.working_on),
        summary = coalesce(excluded.summary, old.summary),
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
        WHEN old.orion ? 'stamp' THEN old.orion->'stamp' <= excluded.orion->'stamp'
        ELSE old.orion IS NULL OR old.last_heartbeat IS NULL
            OR old.last_heartbeat <= excluded.last_heartbeat END"
    )
}

/// The one change that is made to a row of somebody else's.
pub const CLOSE: &str = "
    UPDATE sessions old SET closed_at = new.closed_at, continued_in = new.continued_in,
        orion = old.orion || jsonb_build_object('closed_because', new.orion->'closed_because'),
        orion_change = txid_current()
    FROM json_to_recordset($1) AS new (id text, prompted_at timestamptz, closed_at timestamptz,
        continued_in text, orion jsonb)
    WHERE old.id = new.id AND old.closed_at IS NULL
        AND (old.prompted_at IS NULL OR old.prompted_at <= new.prompted_at)";

/// The record that [`upsert`] and [`CLOSE`] take.
pub fn outgoing(session: &Session, writer: &str, revision: i64, stamp: Stamp) -> Value {
    let closure = session.closure.as_ref();
    let verdict = session
        .verdict
        .as_ref()
        .map(|verdict| session.outcome().or(session.stated_outcome).unwrap_or(verdict.outcome));
    let prompted_at = if session.prompted_at == Timestamp::default() {
        None
    } else {
        Some(session.prompted_at.to_string())
    };
    json!({
        "id": session.id,
        "project": session.project,
        "project_key": session.project_key,
        "computer": session.computer,
        "branch": session.branch,
        "working_on": session.working_on.text,
        "summary": session.summary.text,
        "outcome": session.outcome(),
        "started_at": session.started_at.to_string(),
        "last_heartbeat": session.last_heartbeat.to_string(),
        "prompted_at": prompted_at,
        "closed_at": closure.map(|closure| closure.at.to_string()),
        "continued_in": closure.and_then(|closure| closure.successor.as_ref()),
        "orion": {
            "closed_because": closure.and_then(|closure| closure.because.as_ref()),
            "writer": writer,
            "revision": revision,
            "stamp": stamp,
            "person": session.person,
            "scripted": session.local.unattended,
            "host": session.host,
            "state": session.state,
            "verdict": verdict,
            "reason": session.reason(),
            "left": session.left(),
            "derived_title": !session.working_on.stated,
            "derived_summary": !session.summary.stated,
        },
    })
}

/// A brief goes in the `orion` column, where releases that know no briefs pass over it. So it also
/// goes when the row is forgotten, or sent again without it.
pub fn attach_brief(record: &mut Value, brief: &Brief) {
    record["orion"]["brief"] = json!(brief);
}

#[derive(Deserialize)]
pub struct SessionRow {
    pub orion_change: i64,
    pub id: String,
    #[serde(deserialize_with = "lenient")]
    project: String,
    #[serde(deserialize_with = "lenient")]
    project_key: Option<ProjectKey>,
    #[serde(deserialize_with = "text")]
    computer: Option<Redacted>,
    #[serde(deserialize_with = "text")]
    branch: Option<Redacted>,
    #[serde(deserialize_with = "text")]
    working_on: Option<Redacted>,
    #[serde(deserialize_with = "text")]
    summary: Option<Redacted>,
    #[serde(deserialize_with = "text")]
    outcome: Option<Redacted>,
    #[serde(deserialize_with = "time")]
    started_at: Option<Timestamp>,
    #[serde(deserialize_with = "time")]
    last_heartbeat: Option<Timestamp>,
    #[serde(deserialize_with = "time")]
    prompted_at: Option<Timestamp>,
    #[serde(deserialize_with = "time")]
    closed_at: Option<Timestamp>,
    #[serde(deserialize_with = "lenient")]
    continued_in: Option<String>,
    #[serde(deserialize_with = "lenient")]
    orion: SessionDetails,
}

/// The `orion` column, which is empty in the rows of other programs.
#[derive(Default, Deserialize)]
#[serde(default)]
struct SessionDetails {
    writer: Option<String>,
    #[serde(deserialize_with = "lenient")]
    stamp: Option<Stamp>,
    /// Another program has changed the row since its writer did.
    edited_outside: bool,
    #[serde(deserialize_with = "text")]
    person: Option<Redacted>,
    #[serde(deserialize_with = "lenient")]
    scripted: bool,
    #[serde(deserialize_with = "lenient")]
    host: Option<HostName>,
    #[serde(deserialize_with = "lenient")]
    state: Option<State>,
    #[serde(deserialize_with = "lenient")]
    verdict: Option<Outcome>,
    #[serde(deserialize_with = "text")]
    reason: Option<Redacted>,
    #[serde(deserialize_with = "text")]
    left: Option<Redacted>,
    #[serde(deserialize_with = "text")]
    closed_because: Option<Redacted>,
    derived_title: bool,
    derived_summary: bool,
    /// Read only where the row is another computer's.
    brief: Value,
}

/// Our copy of a session, with what decides whether a pulled row may replace it.
pub struct OurCopy {
    pub session: Session,
    pub stamp: Stamp,
    /// It has changes that the database lacks.
    pub has_unsent_changes: bool,
    /// Its host, or one of its hooks, is running here.
    pub is_running: bool,
}

impl SessionRow {
    pub fn project_key(&self) -> ProjectKey {
        match &self.project_key {
            Some(key) => key.canonical(),
            None => ProjectKey::of_dir(&self.project),
        }
    }

    pub fn stamp(&self) -> Option<Stamp> {
        self.orion.stamp
    }

    /// Whether it lacks the closure that our merged copy has.
    pub fn lacks_closure_of(&self, merged: &Session) -> bool {
        merged.closure.is_some() && self.closed_at.is_none()
    }

    pub fn brief(&self) -> Option<Brief> {
        Brief::deserialize(&self.orion.brief).ok().map(Brief::cleaned)
    }

    /// The session as it is to be stored. None if the row's id cannot be one of ours.
    pub fn merged(&self, ours: Option<OurCopy>, writer: &str) -> Option<Session> {
        let theirs = self.session()?;
        let Some(OurCopy { session: ours, stamp, has_unsent_changes, is_running }) = ours else {
            return Some(theirs);
        };
        let by_other_store = self.orion.writer.as_deref().is_some_and(|theirs| theirs != writer);
        let order = match self.orion.stamp {
            Some(their_stamp) => their_stamp.cmp(&stamp),
            None => theirs.last_heartbeat.cmp(&ours.last_heartbeat),
        };
        let went_on_there = order.is_gt() || (order.is_eq() && !has_unsent_changes);
        // A database that was restored may hold an older state of somebody else's session.
        let is_outdated = self.orion.stamp.is_some() && order.is_lt();
        let latest = [&theirs, &ours]
            .into_iter()
            .max_by_key(|copy| (copy.prompted_at, copy.closure.is_some()))?;
        let (prompted_at, closure) = (latest.prompted_at, latest.closure.clone());
        let merged = if ours.remote && is_outdated {
            ours
        } else if ours.remote || (by_other_store && went_on_there && !is_running) {
            let local = Local {
                transcript: ours.local.transcript,
                unattended: self.orion.scripted,
                ..Local::default()
            };
            Session { local, ..theirs }
        } else if self.orion.writer.as_deref() != Some(writer) {
            self.taken_over(ours, theirs)
        } else if self.orion.edited_outside {
            with_outside_edits(ours, theirs, has_unsent_changes)
        } else {
            ours
        };
        Some(Session { prompted_at, closure, ..merged })
    }

    /// Our hooks ran for a session that somebody else began.
    fn taken_over(&self, mut ours: Session, theirs: Session) -> Session {
        if self.orion.writer.is_some() {
            ours.last_heartbeat = ours.last_heartbeat.max(theirs.last_heartbeat);
        } else if ProjectKey::of_dir(&ours.project) != theirs.project_key
            && !theirs.project.is_empty()
        {
            (ours.project, ours.project_key, ours.branch) =
                (theirs.project.clone(), theirs.project_key.clone(), None);
            ours.local.checkout = None;
        }
        if self.started_at.is_some() {
            ours.started_at = ours.started_at.min(theirs.started_at);
        }
        with_outside_edits(ours, theirs, true)
    }

    fn session(&self) -> Option<Session> {
        let details = &self.orion;
        let mut verdict = details.verdict.map(|outcome| Verdict {
            outcome,
            reason: details.reason.clone().unwrap_or_default(),
            left: details.left.clone(),
        });
        let outcome = self.outcome.as_ref().map(|word| {
            word.parse().unwrap_or_else(|_| {
                // Only the known outcomes make a thread.
                let reason = Redacted::assembled(format!(
                    "another program gave its outcome as {}",
                    word.line(40)
                ));
                verdict.insert(Verdict { outcome: Outcome::Completed, reason, left: None }).outcome
            })
        });
        let last_heartbeat = self.last_heartbeat.or(self.started_at).unwrap_or_default();
        let field = |text: &Option<Redacted>, derived: bool| Field {
            text: text.clone(),
            stated: text.is_some() && !derived,
        };
        Some(Session {
            id: self.id.parse().ok()?,
            project: self.project.clone(),
            project_key: self.project_key(),
            computer: self.computer.as_ref().map(|name| name.line(100).to_string()),
            person: details.person.as_ref().map(|name| name.line(254).to_string()),
            host: details.host,
            branch: self.branch.clone(),
            remote: true,
            state: match outcome {
                Some(_) => State::Ended,
                None => details.state.filter(|state| *state != State::Ended).unwrap_or(State::Idle),
            },
            working_on: field(&self.working_on, details.derived_title),
            summary: field(&self.summary, details.derived_summary),
            stated_outcome: outcome.filter(|outcome| match &verdict {
                Some(verdict) => verdict.outcome != *outcome,
                None => {
                    details.writer.is_none()
                        || details.reason.is_some()
                        || *outcome != Outcome::Completed
                }
            }),
            verdict,
            closure: self.closed_at.map(|at| Closure {
                at,
                successor: self.continued_in.as_ref().and_then(|id| id.parse().ok()),
                because: details.closed_because.clone(),
            }),
            prompted_at: self.prompted_at.unwrap_or_default(),
            started_at: self.started_at.unwrap_or(last_heartbeat).min(last_heartbeat),
            last_heartbeat,
            process: None,
            local: Local { unattended: details.scripted, ..Local::default() },
        })
    }
}

/// Takes on what others wrote into a session of ours. While ours has newer changes, only its gaps
/// are filled.
fn with_outside_edits(mut ours: Session, theirs: Session, only_gaps: bool) -> Session {
    let outcome = theirs.outcome();
    for (field, theirs) in
        [(&mut ours.working_on, theirs.working_on), (&mut ours.summary, theirs.summary)]
    {
        if field.text.is_none() {
            *field = theirs;
        } else if !only_gaps && field.text != theirs.text {
            field.state(theirs.text);
        }
    }
    if !only_gaps {
        if outcome != ours.outcome() {
            (ours.state, ours.stated_outcome) = (theirs.state, outcome);
        }
        (ours.started_at, ours.last_heartbeat) = (theirs.started_at, theirs.last_heartbeat);
    }
    ours
}
