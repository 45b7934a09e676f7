//! Session rows.

use std::cmp::Reverse;

use anyhow::Result;
use rusqlite::{Params, Row, params};

use super::columns::Json;
use super::scope::{IN_SCOPE, Scope};
use super::{Edits, Item, Store};
use crate::model::session::verdict::Verdict;
use crate::model::session::{Closure, Field, Session, SessionId};
use crate::platform::process::Process;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

const RUNNING: &str = "pid NOTNULL AND outcome ISNULL";

/// Which sessions count: those in which a person typed, on one branch or on any, or scripts' too.
#[derive(Clone, Copy)]
pub enum Filter<'a> {
    PeoplesOn(&'a Redacted),
    Interactive,
    All,
}

impl Store {
    pub fn session(&self, id: &SessionId) -> Result<Option<Session>> {
        self.row("SELECT * FROM sessions WHERE id = ?", [id], session)
    }

    pub fn save_session(&self, session: &Session) -> Result<()> {
        self.write(|store| {
            store.put_session(session)?;
            let own_project = (!session.remote).then_some(&session.project_key);
            store.note_change((Item::Session, session.id.as_str()), own_project, Edits::NONE)
        })
    }

    pub(super) fn put_session(&self, session: &Session) -> Result<()> {
        let verdict = session.verdict.as_ref();
        // Replacing the row under its old number compiles much faster than an upsert of every column.
        self.execute(
            "INSERT OR REPLACE INTO sessions VALUES ((SELECT number FROM sessions WHERE id = ?1), \
             ?1, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                session.id,
                session.project,
                session.project_key,
                session.computer,
                session.host,
                session.branch,
                session.remote,
                session.state,
                session.working_on.text,
                session.working_on.stated,
                session.summary.text,
                session.summary.stated,
                verdict.map(|verdict| verdict.outcome),
                verdict.map(|verdict| &verdict.reason),
                verdict.and_then(|verdict| verdict.left.as_ref()),
                session.stated_outcome,
                session.closure.as_ref().map(|closure| closure.at),
                session.closure.as_ref().and_then(|closure| closure.successor.as_ref()),
                session.started_at,
                session.last_heartbeat,
                session.process.map(|process| process.pid),
                session.process.map(|process| process.started),
                Json(&session.local),
                session.outcome(),
                session.has_open_work(),
                session.prompted_at,
            ],
        )?;
        Ok(())
    }

    /// Newest first, as are all the lists below.
    pub fn sessions(&self, scope: &Scope, since: Timestamp) -> Result<Vec<Session>> {
        self.select_sessions(
            &format!("{IN_SCOPE} AND last_heartbeat >= ?2"),
            -1,
            (scope.parameter(), since),
        )
    }

    /// Those with open work, live ones included.
    pub fn open_sessions(&self, scope: &Scope) -> Result<Vec<Session>> {
        self.select_sessions(&format!("open AND {IN_SCOPE}"), -1, [scope.parameter()])
    }

    pub fn unended_sessions(&self, scope: &Scope) -> Result<Vec<Session>> {
        self.select_sessions(&format!("outcome ISNULL AND {IN_SCOPE}"), -1, [scope.parameter()])
    }

    /// The unended sessions of every project whose host's process is known, dead or alive.
    pub fn all_running_sessions(&self) -> Result<Vec<Session>> {
        let mut sessions =
            self.rows(&format!("SELECT * FROM sessions WHERE {RUNNING}"), [], session)?;
        sessions.sort_by_key(|session| Reverse(session.last_heartbeat));
        Ok(sessions)
    }

    pub fn running_sessions(&self, scope: &Scope, limit: usize) -> Result<Vec<Session>> {
        let condition = format!("project_key = ? AND {RUNNING}");
        newest(limit, scope.gather(|key| self.select_sessions(&condition, limit as i64, [key])))
    }

    /// The latest other session that this one's process has run since a time.
    pub fn session_before(&self, later: &Session, since: Timestamp) -> Result<Option<Session>> {
        let Some(Process { pid, started }) = later.process else { return Ok(None) };
        let condition =
            "project_key = ? AND last_heartbeat > ? AND pid = ? AND pid_started = ? AND id != ?";
        Ok(self
            .select_sessions(condition, 1, (&later.project_key, since, pid, started, &later.id))?
            .pop())
    }

    /// The latest that have a title.
    pub fn recent_sessions(&self, scope: &Scope, limit: usize) -> Result<Vec<Session>> {
        let condition = "project_key = ? AND working_on NOTNULL";
        newest(limit, scope.gather(|key| self.select_sessions(condition, limit as i64, [key])))
    }

    /// The latest with open work between two times.
    pub fn recent_open_sessions(
        &self,
        scope: &Scope,
        among: Filter,
        (since, until): (Timestamp, Timestamp),
        limit: usize,
    ) -> Result<Vec<Session>> {
        let (branch, whose) = match among {
            Filter::PeoplesOn(branch) => {
                (Some(branch), "branch = ?4 AND local->>'unattended' IS NOT 1")
            }
            Filter::Interactive => (None, "?4 ISNULL AND local->>'unattended' IS NOT 1"),
            Filter::All => (None, "?4 ISNULL"),
        };
        let condition =
            format!("project_key = ?1 AND open AND last_heartbeat BETWEEN ?2 AND ?3 AND {whose}");
        newest(
            limit,
            scope.gather(|key| {
                self.select_sessions(&condition, limit as i64, (key, since, until, branch))
            }),
        )
    }

    /// The threads that a session took up.
    pub fn predecessors(&self, id: &SessionId) -> Result<Vec<Session>> {
        self.select_sessions("successor = ?", -1, [id])
    }

    pub(super) fn select_sessions(
        &self,
        condition: &str,
        limit: i64,
        params: impl Params,
    ) -> Result<Vec<Session>> {
        let sql = format!(
            "SELECT * FROM sessions WHERE {condition} ORDER BY last_heartbeat DESC, number DESC LIMIT {limit}"
        );
        self.rows(&sql, params, session)
    }
}

fn newest(limit: usize, sessions: Result<Vec<Session>>) -> Result<Vec<Session>> {
    let mut sessions = sessions?;
    sessions.sort_by_key(|session| Reverse(session.last_heartbeat));
    sessions.truncate(limit);
    Ok(sessions)
}

pub(super) fn session(row: &Row) -> rusqlite::Result<Session> {
    let (reason, left, successor) =
        (row.get::<_, Option<Redacted>>(14)?, row.get(15)?, row.get(18)?);
    Ok(Session {
        id: row.get(1)?,
        project: row.get(2)?,
        project_key: row.get(3)?,
        computer: row.get(4)?,
        host: row.get(5)?,
        branch: row.get(6)?,
        remote: row.get(7)?,
        state: row.get(8)?,
        working_on: Field { text: row.get(9)?, stated: row.get(10)? },
        summary: Field { text: row.get(11)?, stated: row.get(12)? },
        verdict: row.get::<_, Option<_>>(13)?.map(|outcome| Verdict {
            outcome,
            reason: reason.unwrap_or_default(),
            left,
        }),
        stated_outcome: row.get(16)?,
        closure: row.get::<_, Option<_>>(17)?.map(|at| Closure { at, successor }),
        prompted_at: row.get(26)?,
        started_at: row.get(19)?,
        last_heartbeat: row.get(20)?,
        process: row
            .get::<_, Option<_>>(21)?
            .zip(row.get(22)?)
            .map(|(pid, started)| Process { pid, started }),
        local: row.get::<_, Json<_>>(23)?.0,
    })
}
