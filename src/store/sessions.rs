//! Session rows.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use anyhow::Result;
use rusqlite::{Params, ToSql, named_params, params_from_iter};

use super::columns::Json;
use super::named_row::{NamedRow, by_name};
use super::scope::{IN_SCOPE, OUTSIDE_GIT, Scope, VISITS_SCOPE};
use super::{SessionNumber, Store};
use crate::model::project::ProjectKey;
use crate::model::session::verdict::Verdict;
use crate::model::session::{Closure, Field, Session, SessionId};
use crate::platform::process::Process;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

const RUNNING: &str = "pid NOTNULL AND outcome ISNULL";

impl Store {
    pub fn session(&self, id: &SessionId) -> Result<Option<Session>> {
        self.row("SELECT * FROM sessions WHERE id = ?", [id], by_name(|row| self.read_session(row)))
    }

    /// Writes the row, and queues nothing.
    pub fn put_session(&self, session: &Session) -> Result<()> {
        let verdict = session.verdict.as_ref();
        let closure = session.closure.as_ref();
        // Replacing the row under its old number compiles much faster than an upsert.
        let sql = "INSERT OR REPLACE INTO sessions VALUES ( \
                   (SELECT number FROM sessions WHERE id = :id), \
                   :id, :project, :project_key, :computer, :host, :branch, :remote, \
                   :state, :working_on, :working_on_stated, :summary, :summary_stated, \
                   :verdict, :reason, :remaining, :stated_outcome, :closed_at, :successor, \
                   :started_at, :last_heartbeat, :pid, :pid_started, :local, :outcome, :open, \
                   :prompted_at, :closed_because, :person, :pid_namespace)";
        let values = named_params! {
            ":id": session.id,
            ":project": session.project,
            ":project_key": session.project_key,
            ":computer": session.computer,
            ":person": self.person_of(&session.person, session.remote),
            ":host": session.host,
            ":branch": session.branch,
            ":remote": session.remote,
            ":state": session.state,
            ":working_on": session.working_on.text,
            ":working_on_stated": session.working_on.stated,
            ":summary": session.summary.text,
            ":summary_stated": session.summary.stated,
            ":verdict": verdict.map(|verdict| verdict.outcome),
            ":reason": verdict.map(|verdict| &verdict.reason),
            ":remaining": verdict.and_then(|verdict| verdict.left.as_ref()),
            ":stated_outcome": session.stated_outcome,
            ":closed_at": closure.map(|closure| closure.at),
            ":successor": closure.and_then(|closure| closure.successor.as_ref()),
            ":closed_because": closure.and_then(|closure| closure.because.as_ref()),
            ":started_at": session.started_at,
            ":last_heartbeat": session.last_heartbeat,
            ":pid": session.process.map(|process| process.pid),
            ":pid_started": session.process.map(|process| process.started),
            ":pid_namespace": session.process.and_then(|process| process.namespace),
            ":local": Json(&session.local),
            ":outcome": session.outcome(),
            ":open": session.has_open_work(),
            ":prompted_at": session.prompted_at,
        };
        self.execute(sql, values)?;
        self.mark_heading_unindexed(SessionNumber(self.conn.last_insert_rowid()))
    }

    /// With its turns, its evidence and all else that is kept for it, except its learnings.
    pub fn delete_session(&self, id: &SessionId) -> Result<bool> {
        self.delete_turns_between(id, 0, u32::MAX)?;
        self.delete_evidence_between(id, 0, u32::MAX)?;
        let sql = "DELETE FROM workers WHERE ?1 IN (id, session_id) AND ended_at NOTNULL";
        self.execute(sql, [id])?;
        for table in [
            "readings",
            "briefs",
            "jobs",
            "scratch",
            "shown",
            "extractions",
            "notifications",
            "secrets",
        ] {
            self.execute(&format!("DELETE FROM {table} WHERE session_id = ?"), [id])?;
        }
        Ok(self.execute("DELETE FROM sessions WHERE id = ?", [id])? > 0)
    }

    /// Newest first, as are all the lists below.
    pub fn sessions(&self, scope: &Scope, since: Timestamp) -> Result<Vec<Session>> {
        self.select_sessions(
            &format!("{IN_SCOPE} AND last_heartbeat >= ?2"),
            -1,
            (scope.parameter(), since),
        )
    }

    pub fn sessions_under(&self, key: &ProjectKey) -> Result<Vec<Session>> {
        self.select_sessions("project_key = ?", -1, [key])
    }

    /// Those with open work, live ones included.
    pub fn open_sessions(&self, scope: &Scope) -> Result<Vec<Session>> {
        let condition = format!("open AND ({IN_SCOPE} OR {VISITS_SCOPE})");
        self.select_sessions(&condition, -1, [scope.parameter()])
    }

    /// Those with open work that ran outside git, and made all their edits in the scope.
    pub fn open_visitors(
        &self,
        scope: &Scope,
        period: &RangeInclusive<Timestamp>,
        limit: usize,
    ) -> Result<Vec<Session>> {
        let condition = format!(
            "{OUTSIDE_GIT} AND open AND last_heartbeat BETWEEN ?2 AND ?3 AND {VISITS_SCOPE}"
        );
        let values = (scope.parameter(), period.start(), period.end());
        let mut sessions = self.select_sessions(&condition, limit as i64, values)?;
        sessions.retain(|session| !scope.contains(&session.project_key));
        Ok(sessions)
    }

    pub fn unended_sessions(&self, scope: &Scope) -> Result<Vec<Session>> {
        self.select_sessions(&format!("outcome ISNULL AND {IN_SCOPE}"), -1, [scope.parameter()])
    }

    /// The unended sessions of every project whose host's process is known, dead or alive.
    pub fn all_running_sessions(&self) -> Result<Vec<Session>> {
        let sql = format!("SELECT * FROM sessions WHERE {RUNNING}");
        let mut sessions = self.rows(&sql, [], by_name(|row| self.read_session(row)))?;
        sessions.sort_by_key(|session| Reverse(session.last_heartbeat));
        Ok(sessions)
    }

    /// This computer's unended sessions whose process is not known, and that were active since then.
    pub fn unended_without_process(&self, since: Timestamp) -> Result<Vec<Session>> {
        // It goes from project to project in their index, which spares every hook another one.
        let sql = "WITH RECURSIVE keys (key) AS (SELECT min(project_key) FROM sessions UNION ALL \
                   SELECT (SELECT min(project_key) FROM sessions WHERE project_key > key) \
                   FROM keys WHERE key NOTNULL) \
                   SELECT sessions.* FROM keys CROSS JOIN sessions ON project_key = key \
                   WHERE last_heartbeat > ? AND outcome ISNULL AND pid ISNULL AND NOT remote";
        self.rows(sql, [since], by_name(|row| self.read_session(row)))
    }

    pub fn running_sessions(&self, scope: &Scope, limit: usize) -> Result<Vec<Session>> {
        let condition = format!("project_key = ? AND {RUNNING}");
        let sessions = scope.gather(|key| self.select_sessions(&condition, limit as i64, [key]))?;
        Ok(newest(limit, sessions))
    }

    /// The latest other session that this one's process has run since a time.
    pub fn session_before(&self, later: &Session, since: Timestamp) -> Result<Option<Session>> {
        let Some(Process { pid, started, .. }) = later.process else { return Ok(None) };
        let condition = "project_key = :project_key AND last_heartbeat > :since \
                         AND pid = :pid AND pid_started = :started AND id != :id";
        let values = named_params! {
            ":project_key": later.project_key,
            ":since": since,
            ":pid": pid,
            ":started": started,
            ":id": later.id,
        };
        Ok(self.select_sessions(condition, 1, values)?.pop())
    }

    /// The latest that have a title.
    pub fn recent_sessions(&self, scope: &Scope, limit: usize) -> Result<Vec<Session>> {
        let condition = "project_key = ? AND working_on NOTNULL";
        let sessions = scope.gather(|key| self.select_sessions(condition, limit as i64, [key]))?;
        Ok(newest(limit, sessions))
    }

    /// The latest with open work between two times.
    pub fn recent_open_sessions(
        &self,
        scope: &Scope,
        period: RangeInclusive<Timestamp>,
        limit: usize,
    ) -> Result<Vec<Session>> {
        let condition = "project_key = ? AND open AND last_heartbeat BETWEEN ? AND ?";
        let mut sessions = scope.gather(|key| {
            self.select_sessions(condition, limit as i64, (key, period.start(), period.end()))
        })?;
        sessions.extend(self.open_visitors(scope, &period, limit)?);
        Ok(newest(limit, sessions))
    }

    /// The latest whose threads git has closed.
    pub fn merged_sessions(
        &self,
        scope: &Scope,
        since: Timestamp,
        limit: usize,
    ) -> Result<Vec<Session>> {
        let condition = "project_key = ? AND last_heartbeat >= ? \
                         AND closed_because NOTNULL AND successor ISNULL";
        let sessions =
            scope.gather(|key| self.select_sessions(condition, limit as i64, (key, since)))?;
        Ok(newest(limit, sessions))
    }

    /// As [`Self::recent_sessions`], for a scope that may be every project.
    pub fn latest_titled(&self, scope: &Scope, limit: usize) -> Result<Vec<Session>> {
        self.latest(scope, "working_on NOTNULL", None, limit)
    }

    /// The latest with open work that is not stale, live ones included.
    pub fn latest_not_stale(&self, scope: &Scope, limit: usize) -> Result<Vec<Session>> {
        self.latest(scope, "open AND local->>'stale' ISNULL", None, limit)
    }

    /// The latest with a title that ended on the branch.
    pub fn latest_on_branch(
        &self,
        scope: &Scope,
        branch: &str,
        limit: usize,
    ) -> Result<Vec<Session>> {
        self.latest(scope, "branch = ? AND working_on NOTNULL", Some(branch), limit)
    }

    /// The latest whose id starts with the name, or whose branch contains it.
    pub fn latest_named(&self, scope: &Scope, name: &str, limit: usize) -> Result<Vec<Session>> {
        // Each half reads only an index.
        let condition = "number IN (\
             SELECT number FROM sessions WHERE id >= ?1 AND id < ?1 || char(1114111) UNION ALL \
             SELECT number FROM sessions WHERE instr(lower(branch), lower(?1)))";
        self.latest(scope, condition, Some(name), limit)
    }

    /// `value` is the condition's parameter, if it has one.
    fn latest(
        &self,
        scope: &Scope,
        condition: &str,
        value: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Session>> {
        if scope.parameter().is_some() {
            let condition = format!("{condition} AND project_key = ?");
            let rows = scope.gather(|key| {
                let values = value.iter().map(|value| value as &dyn ToSql).chain([key as _]);
                self.select_sessions(&condition, limit as i64, params_from_iter(values))
            })?;
            return Ok(newest(limit, rows));
        }
        // No index has this order, so only numbers are sorted, and not whole rows.
        let chosen = format!(
            "number IN (SELECT number FROM sessions WHERE {condition} \
             ORDER BY last_heartbeat DESC, number DESC LIMIT {limit})"
        );
        self.select_sessions(&chosen, -1, params_from_iter(value))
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
            "SELECT * FROM sessions WHERE {condition} \
             ORDER BY last_heartbeat DESC, number DESC LIMIT {limit}"
        );
        self.rows(&sql, params, by_name(|row| self.read_session(row)))
    }

    fn read_session(&self, row: &NamedRow) -> rusqlite::Result<Session> {
        let stored = session(row)?;
        Ok(Session { person: self.person_of(&stored.person, stored.remote), ..stored })
    }
}

fn newest(limit: usize, mut sessions: Vec<Session>) -> Vec<Session> {
    sessions.sort_by_key(|session| Reverse(session.last_heartbeat));
    sessions.truncate(limit);
    sessions
}

pub(super) fn session(row: &NamedRow) -> rusqlite::Result<Session> {
    Ok(Session {
        id: row.get("id")?,
        project: row.get("project")?,
        project_key: row.get("project_key")?,
        computer: row.get("computer")?,
        person: row.get("person")?,
        host: row.get("host")?,
        branch: row.get("branch")?,
        remote: row.get("remote")?,
        state: row.get("state")?,
        stated_outcome: row.get("stated_outcome")?,
        prompted_at: row.get("prompted_at")?,
        started_at: row.get("started_at")?,
        last_heartbeat: row.get("last_heartbeat")?,
        working_on: Field { text: row.get("working_on")?, stated: row.get("working_on_stated")? },
        summary: Field { text: row.get("summary")?, stated: row.get("summary_stated")? },
        verdict: verdict(row)?,
        closure: closure(row)?,
        process: process(row)?,
        local: row.json("local")?,
    })
}

fn verdict(row: &NamedRow) -> rusqlite::Result<Option<Verdict>> {
    let Some(outcome) = row.get("verdict")? else { return Ok(None) };
    let reason: Option<Redacted> = row.get("reason")?;
    Ok(Some(Verdict { outcome, reason: reason.unwrap_or_default(), left: row.get("remaining")? }))
}

fn closure(row: &NamedRow) -> rusqlite::Result<Option<Closure>> {
    let Some(at) = row.get("closed_at")? else { return Ok(None) };
    Ok(Some(Closure { at, successor: row.get("successor")?, because: row.get("closed_because")? }))
}

fn process(row: &NamedRow) -> rusqlite::Result<Option<Process>> {
    let Some(pid) = row.get("pid")? else { return Ok(None) };
    let Some(started) = row.get("pid_started")? else { return Ok(None) };
    Ok(Some(Process { pid, started, namespace: row.get("pid_namespace")? }))
}
