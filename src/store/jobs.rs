//! The queue of transcripts that wait to be read.

use anyhow::Result;

use super::Store;
use crate::model::session::SessionId;
use crate::text::redact::Redacted;

#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub session: SessionId,
    /// Changes when the session is queued again, so that finishing the old job keeps the new one.
    pub ticket: i64,
    pub attempts: u32,
    pub error: Option<Redacted>,
}

impl Store {
    pub fn queue(&self, id: &SessionId) -> Result<()> {
        self.execute("INSERT OR REPLACE INTO jobs VALUES (?, random(), 0, NULL)", [id])?;
        Ok(())
    }

    pub fn jobs(&self) -> Result<Vec<Job>> {
        self.rows("SELECT * FROM jobs ORDER BY attempts", [], |row| {
            Ok(Job {
                session: row.get("session_id")?,
                ticket: row.get("ticket")?,
                attempts: row.get("attempts")?,
                error: row.get("error")?,
            })
        })
    }

    pub fn finish_job(&self, job: &Job) -> Result<()> {
        self.execute(
            "DELETE FROM jobs WHERE session_id = ? AND ticket = ?",
            (&job.session, job.ticket),
        )?;
        Ok(())
    }

    pub fn fail_job(&self, job: &Job, error: &Redacted) -> Result<()> {
        let sql = "UPDATE jobs SET attempts = attempts + 1, error = ? \
                   WHERE session_id = ? AND ticket = ?";
        self.execute(sql, (error, &job.session, job.ticket))?;
        Ok(())
    }
}
