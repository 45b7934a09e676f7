//! Two indexes over the commands in the evidence: which errors they met, and which checks passed.
//! They are written and deleted with the evidence, and by nothing else.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use rusqlite::{Row, named_params};
use serde::Serialize;

use super::evidence::evidence;
use super::named_row::by_name;
use super::scope::IN_SCOPE;
use super::{Scope, Store};
use crate::model::project::ProjectKey;
use crate::model::session::error_signature::ErrorSignature;
use crate::model::session::evidence::{Evidence, EvidenceKind, RunResult};
use crate::model::session::{SessionId, checks, fix};
use crate::text::redact::Redacted;
use crate::time::Timestamp;

/// The most rows that a hook reads of each table.
const MAX_FAILURES: usize = 64;
const MAX_RECENT_CHECKS: usize = 200;

pub struct PastFailure {
    pub session: SessionId,
    pub project_key: ProjectKey,
    pub line: u32,
    pub at: Timestamp,
}

#[derive(Serialize)]
pub struct PassedCheck {
    pub command: Redacted,
    pub sessions: u32,
    #[serde(serialize_with = "crate::time::as_rfc3339")]
    pub last_passed_at: Timestamp,
}

struct SessionRow {
    number: i64,
    project: String,
    started_at: Timestamp,
}

impl Store {
    pub(super) fn index_runs(&self, id: &SessionId, evidence: &[Evidence]) -> Result<()> {
        let sql = "SELECT number, project, started_at FROM sessions WHERE id = ?";
        let Some(session) = self.row(sql, [id], session_row)? else { return Ok(()) };
        for run in evidence.iter().filter(|item| item.kind == EvidenceKind::Command) {
            let at = run.at.unwrap_or(session.started_at);
            self.index_failure(session.number, run, at)?;
            if run.result != Some(RunResult::Passed) {
                continue;
            }
            for check in checks::checks_in(&run.text, Path::new(&session.project)) {
                let sql = "INSERT OR REPLACE INTO checks VALUES (:session, :command, :line, :at)";
                let values = named_params! {
                    ":session": session.number,
                    ":command": check,
                    ":line": run.line,
                    ":at": at,
                };
                self.execute(sql, values)?;
            }
        }
        Ok(())
    }

    fn index_failure(&self, session: i64, run: &Evidence, at: Timestamp) -> Result<()> {
        for error in fix::error_in(run).iter().flat_map(ErrorSignature::fingerprints) {
            let sql = "INSERT OR IGNORE INTO failures VALUES (:session, :line, :error, :at)";
            let values = named_params! { ":session": session, ":line": run.line, ":error": error, ":at": at };
            self.execute(sql, values)?;
        }
        Ok(())
    }

    /// For an upgrade that changes the fingerprints.
    pub(super) fn index_all_failures(&self) -> Result<()> {
        let sql = "SELECT evidence.*, started_at FROM evidence CROSS JOIN sessions \
                   ON sessions.number = session WHERE result = 'failed' AND errors NOTNULL";
        let read = by_name(|row| Ok((row.get("session")?, evidence(row)?, row.get("started_at")?)));
        for (session, run, started_at) in self.rows(sql, [], read)? {
            self.index_failure(session, &run, run.at.unwrap_or(started_at))?;
        }
        Ok(())
    }

    /// Those on the lines after `after`, up to and with `until`.
    pub(super) fn unindex_runs(&self, id: &SessionId, after: u32, until: u32) -> Result<()> {
        for table in ["failures", "checks"] {
            let sql = format!(
                "DELETE FROM {table} WHERE session = (SELECT number FROM sessions WHERE id = ?1) \
                 AND line > ?2 AND line <= ?3"
            );
            self.execute(&sql, (id, after, until))?;
        }
        Ok(())
    }

    /// The newest failures with an error's fingerprint, in any project.
    pub fn failures(&self, fingerprint: &str) -> Result<Vec<PastFailure>> {
        let sql = format!(
            "SELECT id, project_key, line, at \
             FROM failures CROSS JOIN sessions ON number = session WHERE error = ? \
             ORDER BY at DESC, session DESC, line DESC LIMIT {MAX_FAILURES}"
        );
        let read = by_name(|row| {
            Ok(PastFailure {
                session: row.get("id")?,
                project_key: row.get("project_key")?,
                line: row.get("line")?,
                at: row.get("at")?,
            })
        });
        self.rows(&sql, [fingerprint], read)
    }

    /// Every check that has passed, the most used first.
    pub fn passed_checks(&self, scope: &Scope) -> Result<Vec<PassedCheck>> {
        let sql = format!(
            "SELECT command, at FROM checks CROSS JOIN sessions ON number = session \
             WHERE {IN_SCOPE}"
        );
        Ok(tally(self.rows(&sql, [scope.parameter()], pass())?))
    }

    /// The same for a hook: among a project's newest sessions, and from a bounded number of rows.
    pub fn recent_checks(&self, scope: &Scope, sessions: usize) -> Result<Vec<PassedCheck>> {
        let sql = format!(
            "SELECT command, at FROM ( \
               SELECT number FROM sessions WHERE project_key = ? \
               ORDER BY last_heartbeat DESC LIMIT {sessions} \
             ) CROSS JOIN checks ON session = number LIMIT {MAX_RECENT_CHECKS}"
        );
        Ok(tally(scope.gather(|key| self.rows(&sql, [key], pass()))?))
    }

    /// Those that one session passed and that have not failed since, the latest first.
    pub fn checks_of(&self, id: &SessionId, limit: usize) -> Result<Vec<Redacted>> {
        let sql = "SELECT number, project, started_at FROM sessions WHERE id = ?";
        let Some(session) = self.row(sql, [id], session_row)? else { return Ok(Vec::new()) };
        let read = |row: &Row| Ok((row.get::<_, Redacted>(0)?, row.get::<_, u32>(1)?));
        let sql = "SELECT text, line FROM evidence WHERE session = ? AND result = ? ORDER BY line";
        let mut last_failed = HashMap::new();
        for (run, line) in self.rows(sql, (session.number, RunResult::Failed), read)? {
            for check in checks::checks_in(&run, Path::new(&session.project)) {
                last_failed.insert(checks::without_options(&check), line);
            }
        }
        let sql = "SELECT command, line FROM checks WHERE session = ? ORDER BY line DESC";
        let mut passed = self.rows(sql, [session.number], read)?;
        passed
            .retain(|(check, line)| last_failed.get(&checks::without_options(check)) < Some(line));
        Ok(passed.into_iter().take(limit).map(|(check, _)| check).collect())
    }
}

fn session_row(row: &Row) -> rusqlite::Result<SessionRow> {
    Ok(SessionRow {
        number: row.get("number")?,
        project: row.get("project")?,
        started_at: row.get("started_at")?,
    })
}

/// Reads one session's pass of a check.
fn pass() -> impl FnMut(&Row) -> rusqlite::Result<PassedCheck> {
    by_name(|row| {
        Ok(PassedCheck {
            command: row.get("command")?,
            sessions: 1,
            last_passed_at: row.get("at")?,
        })
    })
}

fn tally(passes: Vec<PassedCheck>) -> Vec<PassedCheck> {
    let mut by_command: HashMap<String, PassedCheck> = HashMap::new();
    for pass in passes {
        if let Some(known) = by_command.get_mut(&*pass.command) {
            known.sessions += 1;
            known.last_passed_at = known.last_passed_at.max(pass.last_passed_at);
        } else {
            by_command.insert(pass.command.to_string(), pass);
        }
    }
    let mut checks: Vec<PassedCheck> = by_command.into_values().collect();
    checks.sort_by(|a, b| str::cmp(&a.command, &b.command));
    checks.sort_by_key(|check| Reverse((check.sessions, check.last_passed_at)));
    checks
}
