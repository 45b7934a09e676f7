//! One connection's worth of pulling and pushing.

use anyhow::{Context, Result, ensure};
use tokio_postgres::error::SqlState;

use super::connection::{Connection, Timeout, server_error};
use super::cursor::PullCursor;
use super::failover;
use super::pull::{self, PullPage};
use super::push::Pusher;
use super::schema::{self, Consent};
use crate::config::{Config, Database};
use crate::model::project::Project;
use crate::model::session::SessionId;
use crate::store::{Remote, Store};

/// Numbers of sessions, learnings and erasures.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct SyncCounts {
    pub pushed: usize,
    pub pulled: usize,
    pub refused: usize,
}

#[derive(PartialEq)]
pub enum SyncProgress {
    Done,
    More,
    /// Nothing was merged: another process was first, or the database had to be looked at anew.
    Again,
}

pub struct SyncSession<'a> {
    config: &'a Config,
    store: &'a Store,
    remote: Remote,
    connection: Connection,
    consent: Consent,
    cursor: PullCursor,
    has_surveyed: bool,
    pub counts: SyncCounts,
}

impl<'a> SyncSession<'a> {
    /// A database that has been pulled before is not surveyed again: each pull checks its schema.
    pub fn open(
        config: &'a Config,
        store: &'a Store,
        database: &Database,
        timeout: Timeout,
        consent: Consent,
    ) -> Result<Self> {
        let consent = Consent::of(database, consent);
        let connection = failover::connect(database, timeout)?;
        let remote = store.remote(database)?;
        let (cursor, has_surveyed) = match stored_cursor(&remote) {
            Some(cursor) => (cursor, false),
            None => (PullCursor::start(schema::adopt(&connection, consent)?.learning_key), true),
        };
        Ok(Self {
            config,
            store,
            remote,
            connection,
            consent,
            cursor,
            has_surveyed,
            counts: SyncCounts::default(),
        })
    }

    /// `running` is the session whose hook this is.
    pub fn pull_page(&mut self, running: Option<&SessionId>) -> Result<SyncProgress> {
        let page = match pull::page(&self.connection, &self.cursor) {
            Err(error) if lacks_our_tables(&error) && !self.has_surveyed => PullPage::Outdated,
            page => page?,
        };
        match page {
            PullPage::Outdated => {
                ensure!(!self.has_surveyed, "its schema changed during the sync");
                self.cursor.learning_key =
                    schema::adopt(&self.connection, self.consent)?.learning_key;
                self.has_surveyed = true;
                Ok(SyncProgress::Again)
            }
            PullPage::Replaced => {
                tracing::info!(
                    "{} was replaced or restored, so everything is synced again",
                    self.remote.address
                );
                self.advance(PullCursor::start(self.cursor.learning_key), |store, remote| {
                    store.queue_again(remote).map(|()| 0)
                })?;
                Ok(SyncProgress::Again)
            }
            PullPage::Rows { rows, next, more } => {
                let is_news = !rows.is_empty() || *next != self.cursor;
                let merged = !is_news
                    || self
                        .advance(*next, |store, remote| rows.merge_into(store, remote, running))?;
                Ok(match (merged, more) {
                    (false, _) => SyncProgress::Again,
                    (true, true) => SyncProgress::More,
                    (true, false) => SyncProgress::Done,
                })
            }
        }
    }

    /// Moves the cursor and does `merge` in one transaction, unless another process has moved it,
    /// whose rows may be newer than ours.
    fn advance(
        &mut self,
        to: PullCursor,
        merge: impl FnOnce(&Store, &Remote) -> Result<usize>,
    ) -> Result<bool> {
        let text = serde_json::to_string(&to)?;
        let merged = self.store.write(|store| {
            if !store.move_cursor(&self.remote, Some(&text))? {
                return Ok(None);
            }
            Ok(Some(merge(store, &self.remote)?))
        })?;
        let Some(changed) = merged else {
            let stored = self.store.known_remote(&self.remote.address)?;
            self.remote = stored.context("the database's entry has vanished")?;
            self.cursor = stored_cursor(&self.remote).unwrap_or(PullCursor::start(to.learning_key));
            return Ok(false);
        };
        self.remote.cursor = Some(text);
        self.cursor = to;
        self.counts.pulled += changed;
        Ok(true)
    }

    pub fn pull_for_hook(&self, session: Option<&SessionId>, project: &Project) -> Result<()> {
        let rows = pull::for_hook(&self.connection, self.cursor.learning_key, session, project)?;
        self.store.write(|store| rows.merge_into(store, &self.remote, session)).map(drop)
    }

    /// Call only after a pull, which shows that the database is still ours to write to.
    pub fn push_batch(&mut self) -> Result<SyncProgress> {
        let Self { config, store, remote, connection, .. } = &*self;
        let pushed =
            Pusher { config, store, remote, connection, learning_key: self.cursor.learning_key }
                .batch()?;
        self.counts.pushed += pushed.sent;
        self.counts.refused += pushed.refused;
        Ok(if pushed.more { SyncProgress::More } else { SyncProgress::Done })
    }
}

fn stored_cursor(remote: &Remote) -> Option<PullCursor> {
    serde_json::from_str(remote.cursor.as_ref()?).ok()
}

fn lacks_our_tables(error: &anyhow::Error) -> bool {
    let signs =
        [SqlState::UNDEFINED_TABLE, SqlState::UNDEFINED_COLUMN, SqlState::UNDEFINED_FUNCTION];
    server_error(error).is_some_and(|error| signs.contains(error.code()))
}
