//! Sends the outbox. Every statement may be repeated or overtaken without harm, so a row arrives
//! exactly once wherever a process or the server dies.

use anyhow::Result;
use serde_json::Value;
use tokio_postgres::error::DbError;
use tokio_postgres::types::{Json, Type};

use super::connection::{Connection, server_error};
use super::cursor::PullCursor;
use super::gate::Gate;
use super::learning_row::Table;
use super::{learning_row, session_row, wire};
use crate::config::Config;
use crate::continuity::brief;
use crate::memory::Admitted;
use crate::memory::record::{LearningRecord, SessionRecord};
use crate::model::learning::Learning;
use crate::model::learning::version::Part;
use crate::model::version::ServerClock;
use crate::store::{Item, OutboxEntry, Remote, Scope, Store};
use crate::text::redact::Redacted;
use crate::time::Timestamp;

const BATCH: usize = 200;

/// In the order in which they run, since another program's learnings may refer to their sessions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Statement {
    SaveSession,
    CloseThread,
    SaveLearning,
    ForgetLearning,
    ForgetSession,
    SavePersonal,
    ForgetPersonal,
}

impl Statement {
    fn sql(self, cursor: &PullCursor) -> String {
        let key = cursor.learning_key;
        match self {
            Self::SaveSession => session_row::upsert(cursor.has_extraction_time),
            Self::SavePersonal => learning_row::upsert(Table::Personal),
            Self::ForgetPersonal => forget_personal_sql(),
            Self::CloseThread => session_row::close(),
            Self::SaveLearning => learning_row::upsert(Table::Team(key)),
            Self::ForgetLearning => {
                forget_sql(Item::Learning, "archival_memory", &key.to_string(), "uuid")
            }
            Self::ForgetSession => forget_sql(Item::Session, "sessions", "id", "text"),
        }
    }
}

/// As in the store, a tombstone gives way only to one that says more.
const SAYS_MORE: &str = "excluded.orion->>'person' IS NOT NULL AND (old.orion->>'person' IS NULL
    OR array_position('{withdrawn,along,named}', excluded.orion->>'why')
     > array_position('{withdrawn,along,named}', old.orion->>'why'))";

fn forget_personal_sql() -> String {
    format!(
        "INSERT INTO orion_personal AS old (person, id, orion, orion_change)
         SELECT $2, id, orion, txid_current() FROM json_to_recordset($1) AS (id uuid, orion jsonb)
         ON CONFLICT (person, id) DO UPDATE SET orion_change = excluded.orion_change, content = NULL,
           context = NULL, session_id = NULL, project_path = NULL, project_key = NULL, orion = excluded.orion
         WHERE old.content IS NOT NULL OR ({SAYS_MORE})"
    )
}

/// Another person's row goes only if it is withdrawn.
fn forget_sql(kind: Item, table: &str, key: &str, key_type: &str) -> String {
    format!(
        "WITH gone AS (
           SELECT * FROM json_to_recordset($1) AS new (id text, orion jsonb)
           WHERE orion->>'why' = 'withdrawn' OR NOT EXISTS (
             SELECT FROM {table} t WHERE t.{key} = new.id::{key_type}
               AND lower(t.orion->>'person') <> lower(new.orion->>'person'))),
         noted AS (
           INSERT INTO orion_forgotten AS old (id, kind, orion) SELECT id, '{kind}', orion FROM gone
           ON CONFLICT (id, kind) DO UPDATE SET orion = excluded.orion, orion_change = txid_current()
           WHERE {SAYS_MORE})
         DELETE FROM {table} WHERE {key} IN (SELECT id::{key_type} FROM gone)"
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
    /// A row has gone into one of the tables that everybody reads.
    pub has_sent_to_team: bool,
}

pub struct Pusher<'a> {
    pub config: &'a Config,
    pub store: &'a Store,
    pub remote: &'a Remote,
    pub connection: &'a Connection,
    pub cursor: &'a PullCursor,
    /// Whose personal learnings go to this database, if anybody's.
    pub person: Option<&'a str>,
    pub clock: ServerClock,
    pub gate: Gate<'a>,
}

impl Pusher<'_> {
    pub fn batch(&self) -> Result<Pushed> {
        self.store.set_shares_briefs(self.remote, self.config.share_briefs)?;
        self.store.set_shares_personal(self.remote, self.person.is_some())?;
        let entries = self.stamp_newest()?;
        let (mut rows, mut needless) = (Vec::new(), Vec::new());
        let mut pushed = Pushed { more: entries.len() == BATCH, ..Pushed::default() };
        let entries = self.gate.pass(entries)?;
        // One view of the store, so that each record is the one that its revision and stamps name.
        self.store.read(|store| {
            for entry in entries {
                let newest = store.outbox_entry(self.remote, entry.kind, &entry.id)?;
                if newest.is_none_or(|newest| newest.revision != entry.revision) {
                    pushed.more = true;
                    continue;
                }
                match self.row_for(&entry)? {
                    Some(row) => rows.push(row),
                    None => needless.push(entry),
                }
            }
            Ok(())
        })?;
        if !needless.is_empty() {
            self.store.write(|store| {
                needless.iter().try_for_each(|entry| store.settle(self.remote, entry))
            })?;
        }
        // Every process locks rows in one order, so none deadlock.
        rows.sort_by(|a, b| (a.statement, &a.entry.id).cmp(&(b.statement, &b.entry.id)));
        for alike in rows.chunk_by(|a, b| a.statement == b.statement) {
            self.send(alike, &mut pushed)?;
        }
        Ok(pushed)
    }

    /// The next entries of the outbox, with a stamp on each of their edits.
    fn stamp_newest(&self) -> Result<Vec<OutboxEntry>> {
        if self.store.outbox(self.remote, 1)?.is_empty() {
            return Ok(Vec::new());
        }
        let (clock, now) = (self.clock, Timestamp::now());
        self.store.write(|store| {
            let entries = store.outbox(self.remote, BATCH)?;
            for entry in &entries {
                if entry.kind == Item::Learning {
                    let id = entry.id.parse()?;
                    store
                        .change_learning_version(&id, |version| version.stamp_edits(clock, now))?;
                } else if let Some(session) = store.session(&entry.id.parse()?)? {
                    store.change_session_version(&session.id, |version| {
                        version.stamp_work(&session, clock, now);
                    })?;
                }
            }
            Ok(entries)
        })
    }

    /// None if there is nothing to send for this entry.
    fn row_for(&self, entry: &OutboxEntry) -> Result<Option<OutgoingRow>> {
        let writer = &self.remote.writer;
        let (statement, record) = match entry.kind {
            Item::Session => {
                let Some(session) = self.store.session(&entry.id.parse()?)? else {
                    return self.tombstone_for(entry, Statement::ForgetSession);
                };
                if (session.remote
                    && session.closure.is_none()
                    && session.local.reopened_at.is_none())
                    || Admitted::of_row(self.config, &session.project, &session.project_key)
                        .is_none()
                {
                    return Ok(None);
                }
                let statement =
                    if session.remote { Statement::CloseThread } else { Statement::SaveSession };
                let stamp = self.store.session_version(&session.id)?.stamp;
                let has_brief = self.config.share_briefs && session.has_open_work();
                let brief = has_brief
                    .then(|| brief::stored(self.store, self.config, &Scope::ALL, &session))
                    .transpose()?;
                let record = SessionRecord::of(self.store, &session, brief)?;
                (statement, session_row::outgoing(record, writer, entry.revision, stamp)?)
            }
            Item::Learning => {
                let Some(learning) = self.store.learning(&entry.id.parse()?)? else {
                    let statement = if entry.is_personal {
                        Statement::ForgetPersonal
                    } else {
                        Statement::ForgetLearning
                    };
                    return self.tombstone_for(entry, statement);
                };
                let Some(statement) = self.statement_for(&learning) else { return Ok(None) };
                let learning = self.gate.outgoing(learning)?;
                let record = LearningRecord::of(self.store, &learning)?;
                (statement, learning_row::outgoing(record, writer, entry.revision)?)
            }
        };
        Ok(Some(OutgoingRow { entry: entry.clone(), statement, record }))
    }

    /// None if the learning is not to leave this computer.
    fn statement_for(&self, learning: &Learning) -> Option<Statement> {
        let is_excluded = Admitted::of_learning(self.config, learning).is_err();
        if learning.suggested || is_excluded {
            None
        } else if learning.is_personal() {
            self.person.map(|_| Statement::SavePersonal)
        } else {
            Some(Statement::SaveLearning)
        }
    }

    fn tombstone_for(
        &self,
        entry: &OutboxEntry,
        statement: Statement,
    ) -> Result<Option<OutgoingRow>> {
        let Some(mut tombstone) = self.store.tombstone(entry.kind, &entry.id)? else {
            return Ok(None);
        };
        // Others compare it with the stamp of an addition, which is on the server's clock.
        tombstone.at.0 = self.clock.to_server(tombstone.at.0);
        let record = wire::split(tombstone, &["id"], &["kind", "project_key"])?;
        Ok(Some(OutgoingRow { entry: entry.clone(), statement, record }))
    }

    /// Halves a refused batch until the rows at fault stand alone.
    fn send(&self, rows: &[OutgoingRow], pushed: &mut Pushed) -> Result<()> {
        let error = match self.execute(rows) {
            Ok(forgotten) => {
                pushed.sent += rows.len();
                pushed.has_sent_to_team |=
                    matches!(rows[0].statement, Statement::SaveSession | Statement::SaveLearning);
                return self.settle(rows, &forgotten);
            }
            Err(error) => error,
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

    /// The rows share one statement. Returns the ids of learnings that are forgotten there.
    fn execute(&self, rows: &[OutgoingRow]) -> Result<Vec<String>> {
        let statement = rows[0].statement;
        let records = Json(rows.iter().map(|row| &row.record).collect::<Vec<_>>());
        let person = self.config.person.to_lowercase();
        let mut parameters = vec![(&records as _, Type::JSON)];
        if matches!(statement, Statement::SavePersonal | Statement::ForgetPersonal) {
            parameters.push((&person as _, Type::TEXT));
        }
        let sql = statement.sql(self.cursor);
        if matches!(statement, Statement::SaveLearning | Statement::SavePersonal) {
            return self.connection.ask(&sql, &parameters);
        }
        self.connection.execute(&sql, &parameters)?;
        Ok(Vec::new())
    }

    fn settle(&self, rows: &[OutgoingRow], forgotten: &[String]) -> Result<()> {
        self.store.write(|store| {
            store.set_mark(self.remote, Some(0))?;
            for OutgoingRow { entry, .. } in rows {
                store.settle(self.remote, entry)?;
                if entry.kind == Item::Learning && !forgotten.contains(&entry.id) {
                    store.change_learning_version(&entry.id.parse()?, |version| {
                        version.is_unsent_addition = version.edited.contains_key(&Part::Added);
                    })?;
                }
            }
            Ok(())
        })
    }
}

/// Bad data, a constraint, a size limit, a trigger's exception or a row-level policy.
fn blames_the_row(error: &DbError) -> bool {
    ["22", "23", "27", "44", "54", "P0"].iter().any(|class| error.code().code().starts_with(class))
        || error.routine() == Some("ExecWithCheckOptions")
}
