//! The terms that each session is most about, by which a hook finds it.

use anyhow::Result;

use super::Store;
use super::named_row::by_name;
use super::parts::SessionNumber;
use super::scope::Scope;
use crate::model::project::ProjectKey;
use crate::model::session::evidence::EvidenceKind;
use crate::model::session::topic::TopicTerm;
use crate::model::session::{Session, SessionId};

/// A session whose topic has a term.
pub struct TopicMatch {
    pub session: SessionNumber,
    pub percent: u8,
}

/// What tells whether a prompt names a session's work.
pub struct Outline {
    pub number: SessionNumber,
    pub branch: Option<String>,
    pub summary: String,
}

impl Store {
    pub(super) fn add_topic(
        &self,
        session: SessionNumber,
        project: &ProjectKey,
        topic: &[TopicTerm],
    ) -> Result<()> {
        let mut terms = Vec::new();
        for TopicTerm { term, percent } in topic {
            let sql = "INSERT OR REPLACE INTO topic_terms VALUES (?, ?, ?, ?)";
            self.execute(sql, (project, term, session.0, percent))?;
            terms.push(term.as_str());
        }
        self.execute("INSERT INTO topics VALUES (?, ?, ?)", (session.0, project, terms.join(" ")))?;
        Ok(())
    }

    pub(super) fn delete_topic(&self, session: SessionNumber) -> Result<()> {
        let sql = "SELECT project_key, terms FROM topics WHERE session = ?";
        let stored: Option<(ProjectKey, String)> =
            self.row(sql, [session.0], |row| Ok((row.get("project_key")?, row.get("terms")?)))?;
        let Some((project, terms)) = stored else { return Ok(()) };
        for term in terms.split(' ') {
            let sql = "DELETE FROM topic_terms WHERE project_key = ? AND term = ? AND session = ?";
            self.execute(sql, (&project, term, session.0))?;
        }
        self.execute("DELETE FROM topics WHERE session = ?", [session.0])?;
        Ok(())
    }

    /// Hooks must not have to wait until a session that changes its project is indexed again.
    pub fn move_topic(&self, session: &SessionId, into: &ProjectKey) -> Result<()> {
        let sql = "SELECT * FROM topics WHERE session = (SELECT number FROM sessions WHERE id = ?)";
        let stored: Option<(i64, ProjectKey, String)> = self.row(sql, [session], |row| {
            Ok((row.get("session")?, row.get("project_key")?, row.get("terms")?))
        })?;
        let Some((number, from, terms)) = stored else { return Ok(()) };
        for term in terms.split(' ') {
            let sql = "UPDATE topic_terms SET project_key = ? \
                       WHERE project_key = ? AND term = ? AND session = ?";
            self.execute(sql, (into, &from, term, number))?;
        }
        self.execute("UPDATE topics SET project_key = ? WHERE session = ?", (into, number))?;
        Ok(())
    }

    /// The sessions stored last whose topic has the term, at most `limit` a key.
    pub fn topics_with(&self, scope: &Scope, term: &str, limit: usize) -> Result<Vec<TopicMatch>> {
        let sql = format!(
            "SELECT session, percent FROM topic_terms WHERE project_key = ? AND term = ? \
             ORDER BY session DESC LIMIT {limit}"
        );
        scope.gather(|key| {
            let read = by_name(|row| {
                let session = SessionNumber(row.get("session")?);
                Ok(TopicMatch { session, percent: row.get("percent")? })
            });
            self.rows(&sql, (key, term), read)
        })
    }

    /// Counts no further than `limit` a key.
    pub fn count_sessions(&self, scope: &Scope, limit: usize) -> Result<u32> {
        let sql = format!(
            "SELECT count(*) AS count FROM \
             (SELECT 1 FROM sessions WHERE project_key = ? LIMIT {limit})"
        );
        let counts: Vec<u32> =
            scope.gather(|key| self.rows(&sql, [key], |row| row.get("count")))?;
        Ok(counts.iter().sum())
    }

    pub fn session_id(&self, number: SessionNumber) -> Result<Option<SessionId>> {
        self.row("SELECT id FROM sessions WHERE number = ?", [number.0], |row| row.get("id"))
    }

    pub fn session_by_number(&self, number: SessionNumber) -> Result<Option<Session>> {
        match self.session_id(number)? {
            Some(id) => self.session(&id),
            None => Ok(None),
        }
    }

    /// The newest sessions but one, at most `limit` a key.
    pub fn outlines(&self, scope: &Scope, but: &SessionId, limit: usize) -> Result<Vec<Outline>> {
        let sql = format!(
            "SELECT number, branch, summary FROM sessions WHERE project_key = ? AND id != ? \
             ORDER BY last_heartbeat DESC LIMIT {limit}"
        );
        scope.gather(|key| {
            let read = by_name(|row| {
                let summary: Option<String> = row.get("summary")?;
                Ok(Outline {
                    number: SessionNumber(row.get("number")?),
                    branch: row.get("branch")?,
                    summary: summary.unwrap_or_default(),
                })
            });
            self.rows(&sql, (key, but), read)
        })
    }

    /// Of the newest sessions, at most `limit` a key, those that made a commit.
    pub fn makers_of(&self, scope: &Scope, hash: &str, limit: usize) -> Result<Vec<SessionNumber>> {
        let sql = format!(
            "SELECT DISTINCT number FROM (SELECT id, number FROM sessions WHERE project_key = ?1 \
             ORDER BY last_heartbeat DESC LIMIT {limit}) s JOIN readings ON session_id = s.id \
             AND bytes > 0, json_each(digest, '$.commit_hashes') \
             WHERE instr(value->>'hash', lower(?2)) = 1 OR instr(lower(?2), value->>'hash') = 1"
        );
        scope.gather(|key| self.rows(&sql, (key, hash), |row| row.get(0).map(SessionNumber)))
    }

    /// The lines of the session's last commands and edits, newest first, with each edit's file.
    pub fn last_actions(
        &self,
        session: SessionNumber,
        limit: usize,
    ) -> Result<Vec<(u32, Option<String>)>> {
        let sql = format!(
            "SELECT line, CASE kind WHEN ?3 THEN text END FROM evidence \
             WHERE session = ?1 AND kind != ?2 ORDER BY line DESC LIMIT {limit}"
        );
        let values = (session.0, EvidenceKind::Read, EvidenceKind::Write);
        self.rows(&sql, values, |row| Ok((row.get(0)?, row.get(1)?)))
    }
}
