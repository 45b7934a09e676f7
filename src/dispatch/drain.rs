//! `process-turn`: drains the queue under a file lock, so that there is no resident process and
//! never more than one at work.

use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::{replay_spool, settle_running};
use crate::config::Config;
use crate::continuity::review;
use crate::folder::{self, Exchanged};
use crate::host;
use crate::ingest::catch_up;
use crate::ingest::queue::{MAX_ATTEMPTS, lock_file};
use crate::ingest::reread::reread_all;
use crate::lessons::{extract, host_memory};
use crate::log;
use crate::memory::forget;
use crate::model::session::Session;
use crate::platform::files::Lock;
use crate::store::{Job, Store};
use crate::sync::pending;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

/// How long after its last hook a host that buffers its transcript may still write to it.
const LATE_LINES: Duration = Duration::from_millis(1500);

/// Drains the queue, unless another process is doing so.
pub fn drain_in_background(store: &Store, config: &Config) -> Result<()> {
    let mut drainer = Drainer { store, config, failed: Vec::new(), max_attempts: MAX_ATTEMPTS };
    drainer.drain_unless_busy()?;
    forget::ordered(store)?;
    review::finish(store, config).unwrap_or_else(log::warn);
    pending::run_due(config, store)?;
    if reread_all(store, config, false)? {
        pending::run_due(config, store)?;
    }
    store.update_index()?;
    forget::finish(store, false).unwrap_or_else(log::warn);
    drainer.sync_folder()?;
    store.shorten_wal();
    // A model call can take a minute, so it comes after the sync, and what it finds needs another.
    if extract::extract(store, config, false)? {
        pending::run_due(config, store)?;
        drainer.sync_folder()?;
    }
    Ok(())
}

/// The folder may show a restored store that its transcripts have more than it has read. So this
/// also reads those, and writes what they bring.
pub fn sync_folder_now(store: &Store, config: &Config) -> Result<Exchanged> {
    let done = folder::now(config, store)?;
    let mut drainer = Drainer { store, config, failed: Vec::new(), max_attempts: MAX_ATTEMPTS };
    if config.sync_folder.is_none() || drainer.due()?.is_empty() {
        return Ok(done);
    }
    drainer.drain_all()?;
    Ok(done.and(folder::now(config, store)?))
}

/// Waits for any other drainer, then does everything. A job that fails is logged and stays queued.
pub fn drain_now(store: &Store, config: &Config) -> Result<()> {
    Drainer { store, config, failed: Vec::new(), max_attempts: u32::MAX }.drain_all()?;
    // Lines can trail in after the last hook, or a turn can be interrupted with no hook at all.
    for session in store.all_running_sessions()? {
        read_session(store, config, &session).unwrap_or_else(log::warn);
    }
    settle_running(store, config)?;
    forget::finish(store, true).unwrap_or_else(log::warn);
    reread_all(store, config, true)?;
    review::finish(store, config)?;
    store.update_index()?;
    extract::extract(store, config, true)?;
    pending::run_all(config, store)?;
    sync_folder_now(store, config).map(drop).unwrap_or_else(log::warn);
    store.update_index()
}

/// Reads what a session has written: its transcript, and its host's own memory.
fn read_session(store: &Store, config: &Config, session: &Session) -> Result<()> {
    if host::writes_transcript_late(session) {
        let since_hook = Timestamp::now().utc() - session.last_heartbeat.utc();
        thread::sleep(LATE_LINES.saturating_sub(since_hook.to_std().unwrap_or_default()));
    }
    host_memory::refresh_after(store, config, session).unwrap_or_else(log::warn);
    catch_up::read_all(store, config, session)
}

struct Drainer<'a> {
    store: &'a Store,
    config: &'a Config,
    /// The tickets that failed in this run, which tries each once.
    failed: Vec<i64>,
    max_attempts: u32,
}

impl Drainer<'_> {
    fn due(&self) -> Result<Vec<Job>> {
        let mut jobs = self.store.jobs()?;
        jobs.retain(|job| job.attempts < self.max_attempts && !self.failed.contains(&job.ticket));
        Ok(jobs)
    }

    fn drain_unless_busy(&mut self) -> Result<()> {
        while let Some(lock) = Lock::try_take(&lock_file(self.config))? {
            self.drain()?;
            drop(lock);
            if self.due()?.is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn drain_all(&mut self) -> Result<()> {
        loop {
            let lock = Lock::wait(&lock_file(self.config))?;
            self.drain()?;
            drop(lock);
            if self.due()?.is_empty() {
                return Ok(());
            }
        }
    }

    /// As [`sync_folder_now`], but it waits for no other process.
    fn sync_folder(&mut self) -> Result<()> {
        if self.config.sync_folder.is_none() {
            return Ok(());
        }
        // The settings may have changed while the drainer was at work.
        let config = Config::load()?;
        folder::in_background(&config, self.store);
        if !self.due()?.is_empty() {
            self.drain_unless_busy()?;
            folder::in_background(&config, self.store);
        }
        self.store.update_index()
    }

    fn drain(&mut self) -> Result<()> {
        replay_spool(self.store, self.config, usize::MAX)?;
        for job in self.due()? {
            let read = match self.store.session(&job.session)? {
                Some(session) => read_session(self.store, self.config, &session),
                None => Ok(()),
            };
            match read {
                Ok(()) => self.store.finish_job(&job)?,
                Err(error) => {
                    self.failed.push(job.ticket);
                    self.store.fail_job(&job, &Redacted::new(&format!("{error:#}")))?;
                    log::warn(error);
                }
            }
        }
        Ok(())
    }
}
