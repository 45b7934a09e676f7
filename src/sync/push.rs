//! Sends the outbox. Every statement may be repeated or overtaken without harm, so a row arrives
//! exactly once wherever a process or the server dies.

use anyhow::Result;
use serde_json::{Value, json};
use tokio_postgres::error::DbError;
use tokio_postgres::types::{Json, Type};

use super::connection::{Connection, server_error};
use super::schema::LearningKey;
use super::{learning_row, session_row};
use crate::config::Config;
use crate::continuity::brief;
use crate::git;
use crate::store::{Item, OutboxEntry, Remote, Store};
use crate::text::redact::Redacted;

const BATCH: usize = 200;

/// In the order in which they run, since another program's learnings may refer to their sessions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Statement {
    SaveSession,
    CloseThread,
    SaveLearning,
    ForgetLearning,
    ForgetSession,
}

impl Statement {
    fn sql(self, key: LearningKey) -> String {
        match self {
            Self::SaveSession => session_row::UPSERT.into(),
            Self::CloseThread => session_row::CLOSE.into(),
            Self::SaveLearning => learning_row::upsert(key),
            Self::ForgetLearning => forget_sql(
                Item::Learning,
                &format!("DELETE FROM archival_memory WHERE {key} IN (SELECT id::uuid FROM gone)"),
            ),
            Self::ForgetSession => {
                forget_sql(Item::Session, "DELETE FROM sessions WHERE id IN (SELECT id FROM gone)")
            }
        }
    }
}

fn forget_sql(kind: Item, deletion: &str) -> String {
    format!(
        "WITH gone AS (SELECT json_array_elements_text($1) AS id),
         noted AS (
            INSERT INTO orion_forgotten (id, kind) SELECT id, '{kind}' FROM gone
            ON CONFLICT DO NOTHING)
         {deletion}"
    )
}

struct OutgoingRow {
    entry: OutboxEntry,
    statement: Statement,
    record: Value,
}

#[derive(Default)]
pub struct Pushed {
    pub sent: usize,
    pub refused: usize,
    /// The outbox may hold more.
    pub more: bool,
}

pub struct Pusher<'a> {
    pub config: &'a Config,
    pub store: &'a Store,
    pub remote: &'a Remote,
    pub connection: &'a Connection,
    pub learning_key: LearningKey,
}

impl Pusher<'_> {
    pub fn batch(&self) -> Result<Pushed> {
        self.store.set_shares_briefs(self.remote, self.config.share_briefs)?;
        let (mut rows, mut needless) = (Vec::new(), Vec::new());
        // One view of the store, so that each record is the one that its revision names.
        self.store.read(|store| {
            for entry in store.outbox(self.remote, BATCH)? {
                match self.row_for(&entry)? {
                    Some(row) => rows.push(row),
                    None => needless.push(entry),
                }
            }
            Ok(())
        })?;
        let mut pushed = Pushed { more: rows.len() + needless.len() == BATCH, ..Pushed::default() };
        self.settle(needless.iter())?;
        // Every process locks rows in one order, so none deadlock.
        rows.sort_by(|a, b| (a.statement, &a.entry.id).cmp(&(b.statement, &b.entry.id)));
        for alike in rows.chunk_by(|a, b| a.statement == b.statement) {
            self.send(alike, &mut pushed)?;
        }
        Ok(pushed)
    }

    /// None if there is nothing to send for this entry.
    fn row_for(&self, entry: &OutboxEntry) -> Result<Option<OutgoingRow>> {
        let writer = &self.remote.writer;
        let (statement, record) = match entry.kind {
            Item::Session => {
                let Some(session) = self.store.session(&entry.id.parse()?)? else {
                    return self.tombstone_for(entry, Statement::ForgetSession);
                };
                if (session.remote && session.closure.is_none())
                    || git::is_row_excluded(self.config, &session.project, &session.project_key)
                {
                    return Ok(None);
                }
                let statement =
                    if session.remote { Statement::CloseThread } else { Statement::SaveSession };
                let mut record = session_row::outgoing(&session, writer, entry.revision);
                if self.config.share_briefs && session.has_open_work() {
                    let parts = brief::gather(self.store, self.config, &session)?;
                    session_row::attach_brief(&mut record, &parts);
                }
                (statement, record)
            }
            Item::Learning => {
                let Some(learning) = self.store.learning(&entry.id.parse()?)? else {
                    return self.tombstone_for(entry, Statement::ForgetLearning);
                };
                if !learning.is_for_team() || git::is_row_excluded(self.config, &learning.project, &learning.project_key) {
                    return Ok(None);
                }
                (Statement::SaveLearning, learning_row::outgoing(&learning, writer, entry))
            }
        };
        Ok(Some(OutgoingRow { entry: entry.clone(), statement, record }))
    }

    fn tombstone_for(
        &self,
        entry: &OutboxEntry,
        statement: Statement,
    ) -> Result<Option<OutgoingRow>> {
        if !self.store.is_forgotten(entry.kind, &entry.id)? {
            return Ok(None);
        }
        Ok(Some(OutgoingRow { entry: entry.clone(), statement, record: json!(entry.id) }))
    }

    /// Halves a refused batch until the rows at fault stand alone.
    fn send(&self, rows: &[OutgoingRow], pushed: &mut Pushed) -> Result<()> {
        let records = Json(rows.iter().map(|row| &row.record).collect::<Vec<_>>());
        let sql = rows[0].statement.sql(self.learning_key);
        let Err(error) = self.connection.execute(&sql, &[(&records, Type::JSON)]) else {
            pushed.sent += rows.len();
            return self.settle(rows.iter().map(|row| &row.entry));
        };
        match (server_error(&error).filter(|error| blames_the_row(error)), rows) {
            (None, _) => Err(error),
            (Some(refusal), [OutgoingRow { entry, .. }]) => {
                tracing::warn!(
                    "{} refused {} {}: {}",
                    self.remote.address,
                    entry.kind,
                    entry.id,
                    refusal.message()
                );
                pushed.refused += 1;
                self.store.set_aside(
                    self.remote,
                    entry,
                    &Redacted::new(refusal.message()).line(300),
                )
            }
            (Some(_), _) => {
                rows.chunks(rows.len().div_ceil(2)).try_for_each(|half| self.send(half, pushed))
            }
        }
    }

    fn settle<'a>(
        &self,
        mut entries: impl ExactSizeIterator<Item = &'a OutboxEntry>,
    ) -> Result<()> {
        if entries.len() == 0 {
            return Ok(());
        }
        self.store.write(|store| entries.try_for_each(|entry| store.settle(self.remote, entry)))
    }
}

/// Bad data, a constraint, a size limit, a trigger's exception or a row-level policy.
fn blames_the_row(error: &DbError) -> bool {
    ["22", "23", "27", "44", "54", "P0"].iter().any(|class| error.code().code().starts_with(class))
        || error.routine() == Some("ExecWithCheckOptions")
}
