//! The changes that are kept from a database, and which projects go there. `sync::gate` decides.

use anyhow::Result;

use super::sync_outbox::THIS_REVISION;
use super::{OutboxEntry, Remote, Store};
use crate::model::project::ProjectKey;
use crate::model::session::{HostName, SessionId};

/// The project of the row of `shared`, whether its item is stored or forgotten.
pub(super) const PROJECT_OF_ENTRY: &str = "coalesce(
    (SELECT project_key FROM sessions WHERE shared.kind = 'session' AND id = shared.id),
    (SELECT project_key FROM learnings WHERE shared.kind = 'learning' AND id = shared.id),
    (SELECT project_key FROM forgotten WHERE kind = shared.kind AND id = shared.id), 'unknown')";

/// What an entry of the outbox stands for.
pub struct QueuedItem {
    pub project_key: ProjectKey,
    /// None if the item is forgotten.
    pub folder: Option<String>,
    /// The database has it, or has had it.
    pub was_sent: bool,
    /// It is, or comes from, a session that an application reads from this database.
    pub is_for_app: bool,
    /// That of the session which it is, or comes from.
    pub host: Option<HostName>,
}

impl Store {
    pub fn queued_item(&self, remote: &Remote, entry: &OutboxEntry) -> Result<QueuedItem> {
        let session = "iif(?2 = 'session', ?3, (SELECT session_id FROM learnings WHERE id = ?3))";
        let sql = format!(
            "SELECT {PROJECT_OF_ENTRY} AS project_key, NOT never_sent AS was_sent,
                (SELECT project FROM {kind}s WHERE id = ?3) AS folder,
                (SELECT host FROM sessions WHERE id = {session} AND NOT remote) AS host,
                EXISTS (SELECT 1 FROM shared
                    WHERE database = ?1 AND kind = 'session' AND id = {session} AND for_app) AS for_app
             FROM shared WHERE database = ?1 AND kind = ?2 AND id = ?3",
            kind = entry.kind
        );
        self.with_statement(&sql, |statement| {
            statement.query_row((remote.number, entry.kind, &entry.id), |row| {
                Ok(QueuedItem {
                    project_key: row.get("project_key")?,
                    folder: row.get("folder")?,
                    was_sent: row.get("was_sent")?,
                    is_for_app: row.get("for_app")?,
                    host: row.get("host")?,
                })
            })
        })
    }

    pub fn mark_for_app(&self, remote: &Remote, session: &SessionId) -> Result<()> {
        let sql = "UPDATE shared SET for_app = 1,
            revision = iif(withheld, (SELECT revision FROM databases WHERE number = ?1), revision)
            WHERE database = ?1 AND kind = 'session' AND id = ?2 AND NOT for_app";
        self.execute(sql, (remote.number, session)).map(drop)
    }

    /// The item's next change puts it in the outbox again.
    pub fn withhold(&self, remote: &Remote, entry: &OutboxEntry) -> Result<()> {
        let sql = format!("UPDATE shared SET revision = NULL, withheld = 1 WHERE {THIS_REVISION}");
        self.execute(&sql, (remote.number, entry.kind, &entry.id, entry.revision)).map(drop)
    }

    pub fn withheld_projects(&self, remote: &Remote) -> Result<Vec<ProjectKey>> {
        let sql = format!(
            "SELECT DISTINCT {PROJECT_OF_ENTRY} AS key FROM shared WHERE database = ? AND withheld"
        );
        self.rows(&sql, [remote.number], |row| row.get("key"))
    }

    pub fn release_withheld(&self, remote: &Remote, project: &ProjectKey) -> Result<()> {
        let sql = format!(
            "UPDATE shared SET withheld = 0,
                revision = coalesce(revision, (SELECT revision FROM databases WHERE number = ?1))
             WHERE database = ?1 AND withheld AND {PROJECT_OF_ENTRY} = ?2"
        );
        self.write(|store| {
            store.next_revision()?;
            store.execute(&sql, (remote.number, project)).map(drop)
        })
    }

    pub fn projects_sent_to(&self, remote: &Remote) -> Result<Vec<ProjectKey>> {
        let sql = "SELECT project_key FROM shared_projects WHERE database = ? AND goes";
        self.rows(sql, [remote.number], |row| row.get("project_key"))
    }

    /// Returns whether that is new.
    pub fn note_project_goes(&self, remote: &Remote, key: &ProjectKey, goes: bool) -> Result<bool> {
        let sql = "INSERT INTO shared_projects VALUES (?1, ?2, ?3, 0) \
                   ON CONFLICT DO UPDATE SET goes = ?3, is_told = 0 WHERE goes != ?3";
        Ok(self.execute(sql, (remote.number, key, goes))? > 0)
    }

    /// Each with whether it goes.
    pub fn untold_projects(&self, remote: &Remote) -> Result<Vec<(ProjectKey, bool)>> {
        let sql = "SELECT * FROM shared_projects WHERE database = ? AND NOT is_told";
        self.rows(sql, [remote.number], |row| Ok((row.get("project_key")?, row.get("goes")?)))
    }

    /// False if another process was first.
    pub fn mark_project_told(&self, remote: &Remote, key: &ProjectKey) -> Result<bool> {
        let sql = "UPDATE shared_projects SET is_told = 1 \
                   WHERE database = ? AND project_key = ? AND NOT is_told";
        Ok(self.execute(sql, (remote.number, key))? > 0)
    }
}
