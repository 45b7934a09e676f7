//! One connection's worth of pulling and pushing.

use anyhow::{Context, Result, ensure};
use tokio_postgres::error::SqlState;

use super::connection::{Connection, Timeout, server_error};
use super::cursor::Cursor;
use super::pull::{self, Page};
use super::push::Pusher;
use super::schema::{self, Consent};
use crate::config::{Config, Database};
use crate::model::project::Project;
use crate::model::session::SessionId;
use crate::store::{Remote, Store};

/// Numbers of sessions, learnings and erasures.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Tally {
    pub pushed: usize,
    pub pulled: usize,
    pub refused: usize,
}

#[derive(PartialEq)]
pub enum Progress {
    Done,
    More,
    /// Nothing was merged: another process was first, or the database had to be looked at anew.
    Again,
}

pub struct SyncSession<'a> {
    config: &'a Config,
    store: &'a Store,
    link: Remote,
    connection: Connection,
    consent: Consent,
    cursor: Cursor,
    has_surveyed: bool,
    pub tally: Tally,
}

impl<'a> SyncSession<'a> {
    /// A database that has been pulled before is not surveyed again: each pull checks its schema.
    pub fn open(
        config: &'a Config,
        store: &'a Store,
        database: &Database,
        patience: Timeout,
        consent: Consent,
    ) -> Result<Self> {
        let consent = Consent::of(database, consent);
        let connection = Connection::open(database, patience)?;
        let link = store.link(database)?;
        let (cursor, has_surveyed) = match stored_cursor(&link) {
            Some(cursor) => (cursor, false),
            None => (Cursor::start(schema::adopt(&connection, consent)?.learning_key), true),
        };
        Ok(Self {
            config,
            store,
            link,
            connection,
            consent,
            cursor,
            has_surveyed,
            tally: Tally::default(),
        })
    }

    /// `running` is the session whose hook this is.
    pub fn pull_page(&mut self, running: Option<&SessionId>) -> Result<Progress> {
        let page = match pull::page(&self.connection, &self.cursor) {
            Err(error) if lacks_our_tables(&error) && !self.has_surveyed => Page::Outdated,
            page => page?,
        };
        match page {
            Page::Outdated => {
                ensure!(!self.has_surveyed, "its schema changed during the sync");
                self.cursor.learning_key =
                    schema::adopt(&self.connection, self.consent)?.learning_key;
                self.has_surveyed = true;
                Ok(Progress::Again)
            }
            Page::Replaced => {
                tracing::info!(
                    "{} was replaced or restored, so everything is synced again",
                    self.link.address
                );
                self.advance(Cursor::start(self.cursor.learning_key), |store, link| {
                    store.owe_again(link).map(|()| 0)
                })?;
                Ok(Progress::Again)
            }
            Page::Rows { rows, next, more } => {
                let is_news = !rows.is_empty() || *next != self.cursor;
                let merged = !is_news
                    || self.advance(*next, |store, link| rows.merge_into(store, link, running))?;
                Ok(match (merged, more) {
                    (false, _) => Progress::Again,
                    (true, true) => Progress::More,
                    (true, false) => Progress::Done,
                })
            }
        }
    }

    /// Moves the cursor and does `merge` in one transaction, unless another process has moved it,
    /// whose rows may be newer than ours.
    fn advance(
        &mut self,
        to: Cursor,
        merge: impl FnOnce(&Store, &Remote) -> Result<usize>,
    ) -> Result<bool> {
        let text = serde_json::to_string(&to)?;
        let merged = self.store.write(|store| {
            store
                .move_cursor(&self.link, Some(&text))?
                .then(|| merge(store, &self.link))
                .transpose()
        })?;
        match merged {
            Some(changed) => {
                (self.link.cursor, self.cursor, self.tally.pulled) =
                    (Some(text), to, self.tally.pulled + changed)
            }
            None => {
                self.link = self
                    .store
                    .known_link(&self.link.address)?
                    .context("the database's entry has vanished")?;
                self.cursor = stored_cursor(&self.link).unwrap_or(Cursor::start(to.learning_key));
            }
        }
        Ok(merged.is_some())
    }

    pub fn pull_for_hook(&self, session: Option<&SessionId>, project: &Project) -> Result<()> {
        let rows = pull::for_hook(&self.connection, self.cursor.learning_key, session, project)?;
        self.store.write(|store| rows.merge_into(store, &self.link, session)).map(drop)
    }

    /// Call only after a pull, which shows that the database is still ours to write to.
    pub fn push_batch(&mut self) -> Result<Progress> {
        let Self { config, store, link, connection, .. } = &*self;
        let pushed =
            Pusher { config, store, link, connection, learning_key: self.cursor.learning_key }
                .batch()?;
        self.tally.pushed += pushed.sent;
        self.tally.refused += pushed.refused;
        Ok(if pushed.more { Progress::More } else { Progress::Done })
    }
}

fn stored_cursor(link: &Remote) -> Option<Cursor> {
    serde_json::from_str(link.cursor.as_ref()?).ok()
}

fn lacks_our_tables(error: &anyhow::Error) -> bool {
    let signs =
        [SqlState::UNDEFINED_TABLE, SqlState::UNDEFINED_COLUMN, SqlState::UNDEFINED_FUNCTION];
    server_error(error).is_some_and(|error| signs.contains(error.code()))
}
