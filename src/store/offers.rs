//! The sessions that a briefing chooses from.

use std::cmp::Reverse;

use anyhow::Result;
use rusqlite::named_params;

use super::{Scope, Store};
use crate::config::Config;
use crate::model::session::Session;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

/// Narrows the open sessions that are not stale. The default lets all of them pass.
#[derive(Clone, Copy, Default)]
pub struct OfferFilter<'a> {
    /// Only those in which a person typed.
    pub interactive: bool,
    /// Only those of this configuration's person.
    pub own: Option<&'a Config>,
    pub branch: Option<&'a Redacted>,
    /// Only those that ran in this folder or below it.
    pub folder: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub enum OnBranch<'a> {
    Any,
    Named(&'a Redacted),
    Unknown,
}

const INTERACTIVE: &str = "(local->>'unattended' IS NOT 1 AND local->>'scripted' IS NOT 1)";

pub struct OpenCount {
    pub sessions: usize,
    /// If counting stopped at its limit, when the oldest one counted was last active.
    pub stopped_at: Option<Timestamp>,
}

impl Store {
    /// Counts those with open work, live ones included, and up to `limit` for each key.
    pub fn count_open_sessions(&self, scope: &Scope, limit: usize) -> Result<OpenCount> {
        let sql = format!(
            "SELECT count(*) AS count, min(last_heartbeat) AS oldest FROM ( \
             SELECT last_heartbeat FROM sessions WHERE project_key = ? AND open \
             ORDER BY last_heartbeat DESC LIMIT {limit})"
        );
        let counts = scope.gather(|key| {
            self.rows(&sql, [key], |row| {
                let sessions = row.get::<_, u32>("count")? as usize;
                let stopped_at = if sessions == limit { row.get("oldest")? } else { None };
                Ok(OpenCount { sessions, stopped_at })
            })
        })?;
        Ok(OpenCount {
            sessions: counts.iter().map(|count| count.sessions).sum(),
            stopped_at: counts.iter().filter_map(|count| count.stopped_at).max(),
        })
    }

    /// Newest first.
    pub fn sessions_to_offer(
        &self,
        scope: &Scope,
        filter: OfferFilter,
        since: Timestamp,
        limit: usize,
    ) -> Result<Vec<Session>> {
        // Compiling costs more than running, so only a branch, which has its own index, gets a
        // statement of its own.
        let branch = if filter.branch.is_some() { "branch = :branch" } else { ":branch ISNULL" };
        let condition = format!(
            "project_key = :key AND open AND last_heartbeat >= :since AND {branch} \
             AND (:folder ISNULL OR instr(project || :separator, :folder || :separator) = 1) \
             AND (:names ISNULL OR instr(:names, char(10) || lower(person) || char(10)) \
                  OR (person ISNULL AND NOT remote)) \
             AND (NOT :interactive OR {INTERACTIVE}) \
             AND local->>'stale' ISNULL"
        );
        let mut sessions = scope.gather(|key| {
            let values = named_params! {
                ":key": key,
                ":since": since,
                ":branch": filter.branch,
                ":folder": filter.folder,
                ":separator": std::path::MAIN_SEPARATOR_STR,
                ":names": filter.own.map(|config| format!("\n{}\n", config.names.present.join("\n"))),
                ":interactive": filter.interactive,
            };
            self.select_sessions(&condition, limit as i64, values)
        })?;
        sessions.sort_by_key(|session| Reverse(session.last_heartbeat));
        sessions.truncate(limit);
        Ok(sessions)
    }

    /// The newest that have a title: those in which a person typed, or else the others.
    pub fn sessions_on(
        &self,
        scope: &Scope,
        on: OnBranch,
        interactive: bool,
        limit: usize,
    ) -> Result<Vec<Session>> {
        let (of_branch, branch) = match on {
            OnBranch::Any => ("?2 ISNULL", None),
            OnBranch::Named(branch) => ("branch IS ?2", Some(branch)),
            OnBranch::Unknown => ("branch IS ?2", None),
        };
        let condition = format!(
            "project_key = ?1 AND {of_branch} AND working_on NOTNULL AND {INTERACTIVE} = ?3"
        );
        let mut sessions = scope.gather(|key| {
            self.select_sessions(&condition, limit as i64, (key, branch, interactive))
        })?;
        sessions.sort_by_key(|session| Reverse(session.last_heartbeat));
        sessions.truncate(limit);
        Ok(sessions)
    }

    /// How many sessions the thread's person has begun since it stopped, up to `limit` a key.
    pub fn count_later_sessions(
        &self,
        scope: &Scope,
        thread: &Session,
        limit: usize,
    ) -> Result<usize> {
        let sql = format!(
            "SELECT count(*) AS count FROM (SELECT 1 FROM sessions \
             WHERE project_key = ?1 AND last_heartbeat > ?2 AND started_at > ?2 AND working_on NOTNULL \
             AND coalesce(person = ?3 COLLATE NOCASE, 1) AND {INTERACTIVE} LIMIT {limit})"
        );
        let since = thread.last_heartbeat.max(thread.local.reopened_at.unwrap_or_default());
        let counts: Vec<u32> = scope
            .gather(|key| self.rows(&sql, (key, since, &thread.person), |row| row.get("count")))?;
        Ok(counts.into_iter().sum::<u32>() as usize)
    }
}
