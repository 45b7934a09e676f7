//! The process that looks after one worker for as long as it runs: it types, watches and clears up.

use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::typist::Typist;
use super::workspace::Workspace;
use super::{Workers, events};
use crate::ingest::queue;
use crate::log;
use crate::model::session::{Session, SessionId};
use crate::platform::detach;
use crate::time::Timestamp;

const TICK: Duration = Duration::from_millis(100);

/// Whether any hook has run for it.
pub(super) fn has_reported(session: &Session) -> bool {
    session.local.updated_at != Timestamp::default()
}

impl Workers<'_> {
    /// Makes up for keepers that a kill or a reboot took. Every tool call begins with it.
    pub(super) fn supervise(&self) -> Result<()> {
        for worker in self.store.live_workers()? {
            let Some(lock) = Workspace::of(self.config, &worker.id).try_lock()? else { continue };
            match self.store.worker(&worker.id)? {
                Some(worker) if worker.process.is_some() && worker.is_running() => {
                    drop(lock);
                    self.spawn_keeper(&worker.id)?;
                }
                current => self.clean_up(&current.unwrap_or(worker))?,
            }
        }
        events::release_finished(&self.store)
    }

    /// Goes through a process that exits at once, so that the keeper is no child of the caller's:
    /// it must survive the caller, who may be a worker that is about to be ended.
    pub(super) fn spawn_keeper(&self, id: &SessionId) -> Result<()> {
        let mut starter = Command::new(detach::own_program()?);
        starter.args(["workers", "keep", "--detach", id.as_str()]).current_dir("/");
        starter.env_clear().envs(self.environment());
        let status = starter
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .status()
            .context("cannot start a worker's keeper")?;
        ensure!(
            status.success(),
            "cannot start a worker's keeper; see {}",
            self.config.log_file().display()
        );
        Ok(())
    }

    /// Returns when the worker is gone, or at once if it has a keeper.
    pub fn keep(&self, id: &SessionId) -> Result<()> {
        let mut worker = self.store.worker(id)?.context("no such worker")?;
        let workspace = Workspace::of(self.config, &worker.id);
        let Some(_lock) = workspace.try_lock()? else { return Ok(()) };
        let mut typist = Typist::new(self, &worker.id);
        let mut last_failure = String::new();
        loop {
            if let Ok(Some(current)) = self.store.worker(id) {
                worker = current;
            }
            // Without its folder nobody could reach the worker, or end it.
            if worker.process.is_none()
                || !worker.is_running()
                || worker.end_by.is_some()
                || !workspace.exists()
            {
                self.clean_up(&worker)?;
                queue::push_soon(self.config)?;
                // The worker's own `process-turn` was ended with it.
                if queue::has_work(&self.store, self.config)? {
                    queue::wake(self.config)?;
                }
                return Ok(());
            }
            if let Err(error) = typist.tick(&worker) {
                let failure = format!("worker {id}: {error:#}");
                if failure != last_failure {
                    log::warn(&failure);
                }
                last_failure = failure;
            }
            thread::sleep(TICK);
        }
    }
}
