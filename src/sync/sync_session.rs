//! One connection's worth of pulling and pushing.

use anyhow::{Context, Result, ensure};
use tokio_postgres::error::SqlState;

use super::connection::{Connection, Timeout, server_error};
use super::cursor::PullCursor;
use super::gate::Gate;
use super::merge::Merger;
use super::pull::{self, PullPage};
use super::push::Pusher;
use super::schema::{self, Consent, LearningKey};
use super::{failover, session_row, setback};
use crate::config::{Config, Database, DatabaseKind};
use crate::model::project::Project;
use crate::model::session::SessionId;
use crate::model::version::ServerClock;
use crate::store::{Remote, Store};
use crate::text;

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
    /// Whose personal learnings go to this database, if anybody's.
    person: Option<String>,
    clock: ServerClock,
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
        let shares_personal = config.share_personal && database.kind == DatabaseKind::Dedicated;
        let mut sync = Self {
            config,
            store,
            cursor: stored_cursor(&remote),
            remote,
            connection,
            consent,
            person: if shares_personal { Some(config.person.to_lowercase()) } else { None },
            clock: ServerClock::default(),
            has_surveyed: false,
            counts: SyncCounts::default(),
        };
        if sync.cursor.surveyed_for < schema::VERSION {
            sync.survey()?;
        }
        Ok(sync)
    }

    fn survey(&mut self) -> Result<()> {
        self.cursor.learning_key = schema::adopt(&self.connection, self.consent)?.learning_key;

        self.cursor.surveyed_for = schema::VERSION;
        self.has_surveyed = true;
        Ok(())
    }

    /// `running` is the session whose hook this is.
    pub fn pull_page(&mut self, running: Option<&SessionId>) -> Result<SyncProgress> {
        let config = self.config;
        let exclude = text::fingerprint(format!("{:?}", config.exclude));
        self.cursor.mind(&exclude);
        self.cursor.follow(self.person.as_deref());
        let page = match pull::page(&self.connection, &self.remote, &self.cursor) {
            Err(error) if lacks_our_tables(&error) && !self.has_surveyed => PullPage::Outdated,
            page => page?,
        };
        match page {
            PullPage::Outdated => {
                ensure!(!self.has_surveyed, "its schema changed during the sync");
                self.survey()?;
                Ok(SyncProgress::Again)
            }
            PullPage::Replaced => {
                self.start_over()?;
                Ok(SyncProgress::Again)
            }
            PullPage::Rows { rows, mut next, more, clock } => {
                self.clock = clock;
                if rows.has_excluded(config) {
                    next.excluded_by = Some(exclude);
                }
                if next.has_extraction_time && !self.cursor.has_extraction_time {
                    setback::unless_refused(
                        self.connection.execute(session_row::MARK_EXTRACTED, &[]),
                    )?;
                }
                let is_news = !rows.is_empty() || *next != stored_cursor(&self.remote);
                let merge = |store: &Store, remote: &Remote| {
                    Merger { store, config, remote, clock, running }.merge(&rows)
                };
                let merged = !is_news || self.advance(*next, merge)?;
                Ok(match (merged, more) {
                    (false, _) => SyncProgress::Again,
                    (true, true) => SyncProgress::More,
                    (true, false) => SyncProgress::Done,
                })
            }
        }
    }

    fn start_over(&mut self) -> Result<()> {
        tracing::info!("{} may have lost rows, so all is synced again", self.remote.address);
        self.survey()?;
        let start = PullCursor {
            surveyed_for: self.cursor.surveyed_for,
            ..PullCursor::start(self.cursor.learning_key)
        };
        self.advance(start, |store, remote| {
            store.set_mark(remote, None)?;
            store.queue_again(remote)?;
            Ok(0)
        })?;
        self.remote.mark = None;
        Ok(())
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
            self.cursor = stored_cursor(&self.remote);
            self.cursor.learning_key = to.learning_key;
            return Ok(false);
        };
        self.remote.cursor = Some(text);
        self.cursor = to;
        self.counts.pulled += changed;
        Ok(true)
    }

    pub fn pull_for_hook(&self, session: Option<&SessionId>, project: &Project) -> Result<()> {
        let rows = pull::for_hook(&self.connection, self.cursor.learning_key, session, project)?;
        let Self { store, config, remote, clock, .. } = self;
        store.write(|store| {
            Merger { store, config, remote, clock: *clock, running: session }.merge(&rows)
        })?;
        Ok(())
    }

    pub fn gate(&self) -> Gate<'_> {
        Gate::new(self.config, self.store, &self.remote, &self.connection)
    }

    /// Call only after a pull, which shows that the database is still ours to write to.
    pub fn push_batch(&mut self) -> Result<SyncProgress> {
        let Self { config, store, remote, connection, cursor, person, clock, .. } = &*self;
        let person = person.as_deref();
        let (gate, clock) = (self.gate(), *clock);
        let pushed =
            Pusher { config, store, remote, connection, cursor, person, clock, gate }.batch()?;
        // The gate may have let a project's earlier changes back in.
        let more = pushed.more || !store.outbox(remote, 1)?.is_empty();
        self.counts.pushed += pushed.sent;
        self.counts.refused += pushed.refused;
        if pushed.has_sent_to_team && !self.cursor.has_had_rows {
            self.advance(PullCursor { has_had_rows: true, ..self.cursor.clone() }, |_, _| Ok(0))?;
        }
        Ok(if more { SyncProgress::More } else { SyncProgress::Done })
    }

    /// Call last. See [`setback`].
    pub fn leave_mark(&self) -> Result<()> {
        if self.counts.pushed == 0 && setback::is_marked(self.remote.mark, &self.cursor) {
            return Ok(());
        }
        match setback::leave_mark(&self.connection, &self.remote)? {
            Some(mark) => self.store.set_mark(&self.remote, Some(mark)),
            None => Ok(()),
        }
    }
}

/// Without a stored one, the database has yet to be surveyed.
fn stored_cursor(remote: &Remote) -> PullCursor {
    let stored = remote.cursor.as_ref().and_then(|text| serde_json::from_str(text).ok());
    stored.unwrap_or_else(|| PullCursor::start(LearningKey::Id))
}

pub fn lacks_our_tables(error: &anyhow::Error) -> bool {
    let signs =
        [SqlState::UNDEFINED_TABLE, SqlState::UNDEFINED_COLUMN, SqlState::UNDEFINED_FUNCTION];
    server_error(error).is_some_and(|error| signs.contains(error.code()))
}
