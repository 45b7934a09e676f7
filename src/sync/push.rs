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
        let forget = |kind: Item, deletion: String| {
            format!(
                "WITH gone AS (SELECT json_array_elements_text($1) AS id), buried AS \
                 (INSERT INTO orion_forgotten (id, kind) SELECT id, '{kind}' FROM gone ON CONFLICT DO NOTHING) {deletion}"
            )
        };
        match self {
            Self::SaveSession => session_row::UPSERT.into(),
            Self::CloseThread => session_row::CLOSE.into(),
            Self::SaveLearning => learning_row::upsert(key),
            Self::ForgetLearning => forget(
                Item::Learning,
                format!("DELETE FROM archival_memory WHERE {key} IN (SELECT id::uuid FROM gone)"),
            ),
            Self::ForgetSession => forget(
                Item::Session,
                "DELETE FROM sessions WHERE id IN (SELECT id FROM gone)".into(),
            ),
        }
    }
}

struct Parcel {
    owed: OutboxEntry,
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
    pub link: &'a Remote,
    pub connection: &'a Connection,
    pub learning_key: LearningKey,
}

impl Pusher<'_> {
    pub fn batch(&self) -> Result<Pushed> {
        let (mut parcels, mut needless) = (Vec::new(), Vec::new());
        // One view of the store, so that each record is the one that its revision names.
        self.store.read(|store| {
            for owed in store.outbox(self.link, BATCH)? {
                match self.pack(&owed)? {
                    Some((statement, record)) => parcels.push(Parcel { owed, statement, record }),
                    None => needless.push(owed),
                }
            }
            Ok(())
        })?;
        let mut pushed =
            Pushed { more: parcels.len() + needless.len() == BATCH, ..Pushed::default() };
        self.settle(needless.iter())?;
        // Every process locks rows in one order, so none deadlock.
        parcels.sort_by(|a, b| (a.statement, &a.owed.id).cmp(&(b.statement, &b.owed.id)));
        for alike in parcels.chunk_by(|a, b| a.statement == b.statement) {
            self.send(alike, &mut pushed)?;
        }
        Ok(pushed)
    }

    fn pack(&self, owed: &OutboxEntry) -> Result<Option<(Statement, Value)>> {
        let (store, writer) = (self.store, &self.link.writer);
        let may_leave = |dir: &str| {
            self.config.exclude.is_empty()
                || !git::is_excluded(self.config, &git::project_at(self.config, dir))
        };
        let tombstone = |statement| {
            Ok(store.is_forgotten(owed.kind, &owed.id)?.then(|| (statement, json!(owed.id))))
        };
        match owed.kind {
            Item::Session => match store.session(&owed.id.parse()?)? {
                None => tombstone(Statement::ForgetSession),
                Some(session)
                    if (session.remote && session.closure.is_none())
                        || !may_leave(&session.project) =>
                {
                    Ok(None)
                }
                Some(session) => {
                    let statement = if session.remote {
                        Statement::CloseThread
                    } else {
                        Statement::SaveSession
                    };
                    Ok(Some((statement, session_row::outgoing(&session, writer, owed.revision))))
                }
            },
            Item::Learning => match store.learning(&owed.id.parse()?)? {
                None => tombstone(Statement::ForgetLearning),
                Some(learning) => Ok(may_leave(&learning.project).then(|| {
                    (Statement::SaveLearning, learning_row::outgoing(&learning, writer, owed))
                })),
            },
        }
    }

    /// Halves a refused batch until the rows at fault stand alone.
    fn send(&self, parcels: &[Parcel], pushed: &mut Pushed) -> Result<()> {
        let records = Json(parcels.iter().map(|parcel| &parcel.record).collect::<Vec<_>>());
        let sql = parcels[0].statement.sql(self.learning_key);
        let Err(error) = self.connection.execute(&sql, &[(&records, Type::JSON)]) else {
            pushed.sent += parcels.len();
            return self.settle(parcels.iter().map(|parcel| &parcel.owed));
        };
        match (server_error(&error).filter(|error| blames_the_row(error)), parcels) {
            (None, _) => Err(error),
            (Some(refusal), [Parcel { owed, .. }]) => {
                tracing::warn!(
                    "{} refused {} {}: {}",
                    self.link.address,
                    owed.kind,
                    owed.id,
                    refusal.message()
                );
                pushed.refused += 1;
                self.store.set_aside(self.link, owed, &Redacted::new(refusal.message()).line(300))
            }
            (Some(_), _) => parcels
                .chunks(parcels.len().div_ceil(2))
                .try_for_each(|half| self.send(half, pushed)),
        }
    }

    fn settle<'a>(
        &self,
        mut entries: impl ExactSizeIterator<Item = &'a OutboxEntry>,
    ) -> Result<()> {
        if entries.len() == 0 {
            return Ok(());
        }
        self.store.write(|store| entries.try_for_each(|owed| store.settle(self.link, owed)))
    }
}

/// Bad data, a constraint, a size limit, a trigger's exception or a row-level policy.
fn blames_the_row(error: &DbError) -> bool {
    ["22", "23", "27", "44", "54", "P0"].iter().any(|class| error.code().code().starts_with(class))
        || error.routine() == Some("ExecWithCheckOptions")
}
